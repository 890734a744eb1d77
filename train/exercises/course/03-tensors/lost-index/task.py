"""Find the bug: an embedding whose commonest words hardly learn.

An embedding looks up a row of a table for each token: y[b, s] = table[ids[b, s]]. Its
backward rule must give dtable = ∂loss/∂table from dy = ∂loss/∂y.

    table (V, D)     ids (B, S), whole numbers below V     y and dy (B, S, D)

The code below passed its author's gradient check, and a model trains with it. But "the"
learns no faster than "aardvark". There is one bug. Fix it, using only NumPy.
"""

import numpy as np


def lookup(table: np.ndarray, ids: np.ndarray) -> np.ndarray:
    return table[ids]


def lookup_backward(table: np.ndarray, ids: np.ndarray, dy: np.ndarray) -> np.ndarray:
    """Returns dtable, (V, D)."""
    rows = ids.reshape(-1)  # (B S,)
    gradients = dy.reshape(len(rows), -1)  # (B S, D)
    dtable = np.zeros_like(table)  # a row that nobody looked up has no gradient
    dtable[rows] += gradients
    return dtable
