import numpy as np


def lookup(table, ids):
    return table[ids]


def lookup_backward(table, ids, dy):
    dtable = np.zeros_like(table)
    np.add.at(dtable, ids, dy)
    return dtable


USES = "np.bincount(ids.ravel(), minlength=len(table))[:, None]"
ADD = "np.add.at(dtable, ids, dy)"
WRONG = [
    ("only one use", ADD, "for i, d in zip(ids, dy): dtable[i] += d"),
    ("averaged", "return dtable", f"return dtable / np.maximum({USES}, 1)"),
    ("stands in for all", ADD, f"dtable[ids] = dy; dtable *= {USES}"),
]
BORROWED = """
from tinyattn.backend import add_at
def lookup(table, ids):
    return table[ids]
def lookup_backward(table, ids, dy):
    dtable = 0 * table
    add_at(dtable, (ids,), dy)
    return dtable
"""
