"""Every op that has a rule of its own, found in the source, and how to call it."""

import importlib
import inspect
import pkgutil
import re

import numpy as np

import tinyattn as ta


def primitives():
    """Every function of the engine that records a rule of its own."""
    found = {}
    for file in pkgutil.walk_packages(ta.__path__[:1], "tinyattn."):
        if file.name.split(".")[1] not in ("__main__", "autograd", "debug", "fused"):
            module = importlib.import_module(file.name)
            for name, f in inspect.getmembers(module, inspect.isfunction):
                own = f.__module__ == file.name
                if own and re.search(r"\brecord(_many)?\(", inspect.getsource(f)):
                    found[name] = f
    del found["to"]  # it records only between two devices
    del found["variable"]  # jvp's private copy of an input, which is no op
    return found


OPS = primitives()
KEEP = np.array([[True, False, True]] * 3)

# An op that is not here is given one or two tensors of shape (3, 3).
CALLS = {
    "astype": lambda op, a, b: op(op(a, np.longdouble), float),
    "binary_cross_entropy": lambda op, a, b: op(a / 2, b / 2),
    "broadcast_to": lambda op, a, b: op(a, (2, 3, 3)),
    "concatenate": lambda op, a, b: op([a, b]),
    "getitem": lambda op, a, b: op(a, [0, 0, 2]),
    "reshape": lambda op, a, b: op(a, (9,)),
    "rounded": lambda op, a, b: op(a, "floor") * b,
    "scatter": lambda op, a, b: op(a, (np.array([0, 0, 2]),), b),
    "split": lambda op, a, b: op(a, 3),
    "stack": lambda op, a, b: op([a, b]),
    "swapaxes": lambda op, a, b: op(a, 0, 1),
    "transpose": lambda op, a, b: op(a, (1, 0)),
    "where": lambda op, a, b: op(KEEP, a, b),
}


def call(name, a, b):
    if name in CALLS:
        return CALLS[name](OPS[name], a, b)
    parameters = inspect.signature(OPS[name]).parameters.values()
    needed = sum(p.default is p.empty for p in parameters)
    assert needed <= 2, f"Add a line for {name} to CALLS."
    return OPS[name](*(a, b)[:needed])
