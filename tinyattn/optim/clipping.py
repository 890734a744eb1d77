"""Gradient clipping: one huge gradient must not undo all the steps before it."""

import math
from collections.abc import Iterable

import numpy as np

from .. import backend
from ..backend import widened
from ..tensor import Tensor


def clip_grad_norm(parameters: Iterable[Tensor] | Tensor, limit: float) -> float:
    """Scale the gradients, as one long vector, down to `limit`. Returns its norm."""
    limit = float(limit)
    if not limit > 0:
        raise ValueError(f"The limit is {limit}; it must be above 0 (inf for none).")
    parameters = [parameters] if isinstance(parameters, Tensor) else parameters
    gradients = {p: p.grad for p in parameters if p.grad is not None}
    parts = [g.data.reshape(-1) for g in gradients.values()] or [np.zeros(1)]
    vector = widened(backend.module_of(parts[0]).concatenate(parts))
    with np.errstate(over="ignore"):
        norm = math.sqrt(float(vector @ vector))
    if norm == math.inf:  # perhaps only the squares are too large for float32
        norm = math.sqrt(float((vector.astype(np.float64) ** 2).sum()))
    if limit < norm < math.inf:
        for p, g in gradients.items():
            scaled = widened(g.data) * (limit / norm)
            p.grad = Tensor.wrap(scaled).astype(g.dtype)
    return norm
