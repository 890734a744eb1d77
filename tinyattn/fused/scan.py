"""All the steps of a recurrent cell over a sentence, as one op."""

from functools import partial
from typing import Any

import numpy as np

from ..backend import Array, move
from ..nest import Nest
from ..tensor import Tensor
from .deferred import add_up
from .kernels import pointwise
from .recurrent import gru, lstm
from .switch import record_twin, unchanged, usual


def scan(
    kinds: tuple[type, type], cell: Any, x: Tensor, state: Nest, mask: np.ndarray
) -> Any:
    """The steps of recurrent.py in a loop, and then their backwards in reverse.

    Where a row is padding, the state is carried on. So there its gradient goes around
    the step, and the step itself gets none.

    It covers only a cell whose class is exactly one of `kinds`, the LSTM's or GRU's.
    """
    if not (unchanged(cell, *kinds) and usual(x, *cell.parameters()) and x.ndim == 3):
        return NotImplemented
    is_lstm, U, bias = type(cell) is kinds[0], cell.weight_hh, cell.bias_hh
    state = cell.start(x.detach()[:, 0]) if state is None else state
    first = list(state) if type(state) is tuple else [state]
    if len(first) != 1 + is_lstm or (not is_lstm and first[0] is not state):
        return NotImplemented
    if not usual(x, *first) or any(s.shape != (len(x), U.shape[1]) for s in first):
        return NotImplemented
    if mask.shape != x.shape[:2] or mask.dtype != bool:
        return NotImplemented
    step: Any = lstm if is_lstm else partial(gru, bool(cell.reset_after))
    xp, wx = x.xp, cell.project(x.swapaxes(0, 1))  # (S, B, gates): steps are contiguous
    real, padded = move(mask.T[:, :, None], x.device), (~mask).sum(axis=0)

    now, outputs, backwards = [s.data for s in first], [], []
    for t in range(len(padded)):
        new, back = step(wx.data[t], *now, U.data, bias.data)
        if padded[t]:
            new = [xp.where(real[t], a, b) for a, b in zip(new, now, strict=True)]
        now = new
        outputs.append(now[0])
        backwards.append(back)
    y = xp.stack(outputs, axis=1)
    if padded.any():
        y = xp.where(real.swapaxes(0, 1), y, y.dtype.type(0))

    def backward(dy: Array, *last: Array) -> list[Array]:
        dy = dy * real.swapaxes(0, 1) if padded.any() else dy
        dstate, dwx, dU, db = list(last), [], [], []
        for t in reversed(range(len(padded))):
            dstate[0] = dstate[0] + dy[:, t]
            if padded[t]:
                parts = [divided(d, real[t]) for d in dstate]
                dstate = [through for through, _ in parts]
            dx, *dstate, du_term, db_term = backwards[t](*dstate)
            if padded[t]:
                dstate = [d + part[1] for d, part in zip(dstate, parts, strict=True)]
            dwx.append(dx)
            dU.append(du_term)
            db.append(db_term)
        return [xp.stack(dwx[::-1]), *dstate, add_up(dU), add_up(db)]

    y, *final = record_twin("scan", [y, *now], [wx, *first, U, bias], backward)
    return y, tuple(final) if is_lstm else final[0]


@pointwise
def divided(gradient: Array, real: Array) -> tuple[Array, Array]:
    """The part that goes through a step, and the part that goes around it."""
    through = gradient * real
    return through, gradient - through
