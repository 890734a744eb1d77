"""More functions that are applied to every element."""

import math

import numpy as np

from .. import ops
from ..autograd import record
from ..tensor import Operand, Tensor
from .float16 import in_float32
from .gaussian import exact_gelu
from .twins import has_twin


def abs(x: Operand) -> Tensor:
    return ops.absolute(*ops.operands(x))


def square(x: Operand) -> Tensor:
    """y = x², element by element."""
    return ops.multiply(x, x)


def sign(x: Operand) -> Tensor:
    """-1, 0 or 1. The function is flat between its steps, so no gradient comes back."""
    (x,) = ops.operands(x)
    return record(x.xp.sign(x.data), (x, lambda dy, y: None))


def clip(
    x: Operand,
    a_min: Operand = None,
    a_max: Operand = None,
    *,
    min: Operand = None,
    max: Operand = None,
) -> Tensor:
    """Move each element inside the bounds. As in NumPy, each bound has two names.

    `maximum` alone would give half the gradient to an element that equals a bound.
    """
    (y,) = ops.operands(x)
    for low in a_min, min:
        y = y if low is None else ops.where(y >= low, y, ops.maximum(y, low))
    for high in a_max, max:
        y = y if high is None else ops.where(y <= high, y, ops.minimum(y, high))
    return y


def log1p(x: Operand) -> Tensor:
    """y = log(1 + x), so dx = dy / (1 + x). Computing 1 + x would lose a tiny x."""
    (x,) = ops.floats(x)
    return record(x.xp.log1p(x.data), (x, lambda dy, y: dy / (1 + x)))


def log2(x: Operand) -> Tensor:
    """y = log₂ x, so dx = dy / (x log 2). log x / log 2 is not exact at powers of 2."""
    (x,) = ops.floats(x)
    return record(x.xp.log2(x.data), (x, lambda dy, y: dy / x / math.log(2)))


def logaddexp(a: Operand, b: Operand) -> Tensor:
    """y = log(eᵃ + eᵇ), without overflow. da = eᵃ / (eᵃ + eᵇ) dy = σ(a - b) dy."""
    a, b = ops.floats(a, b)

    def share(mine: Tensor, other: Tensor) -> Tensor:
        tie = (mine == other) & (abs(mine) == math.inf)  # ∞ - ∞ would be NaN
        return ops.sigmoid(ops.where(tie, 0, mine) - ops.where(tie, 0, other))

    return record(
        a.xp.logaddexp(a.data, b.data),
        (a, lambda dy, y: dy * share(a, b)),
        (b, lambda dy, y: dy * share(b, a)),
    )


def softplus(x: Operand, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """log(1 + e^(βx)) / β, a smooth relu. Where βx is over the threshold, it is x."""
    (x,) = ops.floats(x)
    return ops.where(x * beta > threshold, x, logaddexp(x * beta, 0) / beta)


@has_twin
@in_float32
def gelu(x: Operand, approximate: str = "none") -> Tensor:
    """x Φ(x), where Φ is the normal distribution function (Hendrycks and Gimpel 2016).

    "tanh" is that paper's faster approximation of Φ, which GPT-2 uses.
    """
    if approximate not in ("none", "tanh"):
        raise ValueError(f'approximate is {approximate!r}; choose "none" or "tanh".')
    (x,) = ops.floats(x)
    if approximate == "none":
        return exact_gelu(x)
    z = ops.where(abs(x) > 40, sign(x) * 40, x)  # Φ is 0 or 1 there; z³ cannot overflow
    inner = math.sqrt(2 / math.pi) * (z + 0.044715 * z * z * z)
    return ops.multiply(x, (1 + ops.tanh(inner)) / 2)


def isnan(x: Operand) -> Tensor:
    """NaN is the only value that differs from itself."""
    return ops.compare("not_equal", x, x)


def allclose(
    a: Operand,
    b: Operand,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    equal_nan: bool = False,
) -> bool:
    """Whether |a - b| ≤ atol + rtol |b| everywhere. The two may be on any devices."""
    a, b = (x.numpy() if isinstance(x, Tensor) else x for x in (a, b))
    return np.allclose(a, b, rtol, atol, equal_nan)
