"""Adam's update, arranged to make few passes over memory."""

from typing import Any

import numpy as np

from ..backend import Array, module_of
from ..extras.blocks import blocks
from .kernels import pointwise
from .switch import DTYPES


def adam(
    w: Array,
    g: Array,
    m: Array,
    v: Array,
    step: int,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> Any:
    """With c1 = 1 - β1ᵗ and c2 = √(1 - β2ᵗ), the corrections move into two numbers:

    lr (m / c1) / (√v / c2 + eps) = (lr c2 / c1) m / (√v + c2 eps)
    """
    if w.dtype not in DTYPES or len({(x.shape, x.dtype) for x in (w, g, m, v)}) > 1:
        return NotImplemented
    c1, c2 = 1 - beta1**step, (1 - beta2**step) ** 0.5
    numbers = beta1, 1 - beta1, beta2, 1 - beta2, lr * c2 / c1, c2 * eps
    new = module_of(w).empty_like(w)
    for block in blocks(w, g, m, v, new):
        update(*block, *numbers)
    return new


@pointwise
def update(w: Array, g: Array, m: Array, v: Array, new: Array, *numbers: float) -> None:
    """Update one block. 1 - β is passed in, because float32 would lose its digits."""
    keep_m, mix_m, keep_v, mix_v, rate, eps = numbers
    m *= keep_m
    m += mix_m * g
    v *= keep_v
    v += mix_v * g * g
    np.subtract(w, rate * m / (np.sqrt(v) + eps), out=new)
