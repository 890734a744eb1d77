"""Functions of one number, applied to every element."""

from ..autograd import record
from ..tensor import Tensor
from .convert import floats
from .indexing import where


def exp(x: Tensor) -> Tensor:
    """y = eˣ, so dx = y dy."""
    (x,) = floats(x)
    return record(x.xp.exp(x.data), (x, lambda dy, y: dy * y))


def log(x: Tensor) -> Tensor:
    """y = log x, so dx = dy / x."""
    (x,) = floats(x)
    return record(x.xp.log(x.data), (x, lambda dy, y: dy / x))


def sqrt(x: Tensor) -> Tensor:
    """y = √x, so dx = dy / 2y."""
    (x,) = floats(x)
    return record(x.xp.sqrt(x.data), (x, lambda dy, y: dy / (2 * y)))


def sin(x: Tensor) -> Tensor:
    """y = sin x, so dx = cos(x) dy."""
    (x,) = floats(x)
    return record(x.xp.sin(x.data), (x, lambda dy, y: dy * cos(x)))


def cos(x: Tensor) -> Tensor:
    """y = cos x, so dx = -sin(x) dy."""
    (x,) = floats(x)
    return record(x.xp.cos(x.data), (x, lambda dy, y: -dy * sin(x)))


def tanh(x: Tensor) -> Tensor:
    """y = tanh x, so dx = (1 - y²) dy."""
    (x,) = floats(x)
    return record(x.xp.tanh(x.data), (x, lambda dy, y: dy * (1 - y * y)))


def sigmoid(x: Tensor) -> Tensor:
    """y = 1 / (1 + e⁻ˣ), so dx = y (1 - y) dy.

    For negative x, numerator and denominator are multiplied by eˣ to avoid overflow.
    """
    (x,) = floats(x)
    value = x.xp.exp(x.xp.minimum(x.data, 0)) / (1 + x.xp.exp(-abs(x.data)))
    return record(value, (x, lambda dy, y: dy * y * (1 - y)))


def relu(x: Tensor) -> Tensor:
    """y = max(x, 0), so dx = dy where x > 0, and 0 elsewhere.

    The rule uses `where`, not a product, because dy may be infinite and 0 × ∞ is NaN.
    """
    (x,) = floats(x)
    return record(x.xp.maximum(x.data, 0), (x, lambda dy, y: where(x > 0, dy, 0)))


def absolute(x: Tensor) -> Tensor:
    """y = |x|, so dx = sign(x) dy."""
    return record(abs(x.data), (x, lambda dy, y: dy * x.xp.sign(x.data)))
