"""More ways to combine the elements along an axis."""

import math

from .. import ops
from ..autograd import record
from ..ops.reductions import kept
from ..tensor import Axis, Operand, Tensor
from .float16 import in_float32
from .shapes import axes_of, flip, moveaxis


def sum(x: Operand, axis: Axis = None, keepdims: bool = False) -> Tensor:
    return ops.sum(ops.operands(x)[0], axis, keepdims)


def mean(x: Operand, axis: Axis = None, keepdims: bool = False) -> Tensor:
    """The mean along an axis, or of all the elements."""
    return ops.mean(ops.operands(x)[0], axis, keepdims)


@in_float32
def var(x: Tensor, axis: Axis, ddof: float, keepdims: bool) -> Tensor:
    """Σ (x - mean)² / (n - ddof)."""
    deviation = x - x.mean(axis, keepdims=True)
    count = math.prod(x.shape[i] for i in axes_of(x, axis))
    return (deviation * deviation).sum(axis, keepdims) / max(count - ddof, 0)


@in_float32
def std(x: Tensor, axis: Axis, ddof: float, keepdims: bool) -> Tensor:
    return root(var(x, axis, ddof, keepdims))


def root(x: Tensor, n: float = 2) -> Tensor:
    """The n-th root. Its slope at 0 is infinite, so the gradient there is set to 0.

    The second derivative there is NaN, because any number could be wrong.
    """
    zero = x == 0

    def rule(dy: Tensor, y: Tensor) -> Tensor:
        slope = ops.where(zero, 1, y) ** (1 - n) / n
        undefined = (x, lambda ds, _: ops.where(zero, math.nan, 0 * ds))
        slope = record(slope.data, (slope, lambda ds, _: ds), undefined)
        return ops.where(zero, 0, dy) * slope

    return record(x.data ** (1 / n), (x, rule))


@in_float32
def prod(x: Tensor, axis: Axis, keepdims: bool) -> Tensor:
    """Multiply the factors in pairs, until one is left.

    The short rule dx = y / x dy would fail where a factor is 0.
    """
    if x.dtype.kind != "f":
        return Tensor.wrap(x.data.prod(axis, keepdims=keepdims))
    axes = axes_of(x, axis)
    rest = [n for i, n in enumerate(x.shape) if i not in axes]
    count = math.prod(x.shape[i] for i in axes)
    factors = moveaxis(x, axes, range(len(axes))).reshape((count, *rest))
    one = ops.constant(1, x).broadcast_to((1, *rest))
    while len(factors) != 1:
        if len(factors) % 2 or len(factors) == 0:
            factors = ops.concatenate([factors, one])
        else:
            factors = factors[0::2] * factors[1::2]
    return factors.reshape(kept(x, axes) if keepdims else rest)


@in_float32
def cumsum(x: Operand, axis: int | None = None) -> Tensor:
    """y_i = Σ_{j ≤ i} x_j, so dx_j = Σ_{i ≥ j} dy_i, a running sum backwards."""
    (x,) = ops.operands(x)
    if axis is None:
        x, axis = x.reshape(-1), 0
    return record(
        x.data.cumsum(axis), (x, lambda dy, y: flip(cumsum(flip(dy, axis), axis), axis))
    )


@in_float32
def logsumexp(x: Operand, axis: Axis = None, keepdims: bool = False) -> Tensor:
    """log Σ eˣ = c + log Σ eˣ⁻ᶜ for any constant c. With c = max x nothing overflows.

    Where c is infinite, it is the answer already, and the gradient is 0.
    """
    (x,) = ops.floats(x)
    peak = x.detach().max(axis, keepdims=True)
    infinite = abs(peak) == math.inf
    shifted = ops.where(infinite, 0, x - ops.where(infinite, 0, peak))
    y = ops.log(ops.exp(shifted).sum(axis, keepdims))
    return ops.add(y, peak.reshape(y.shape))
