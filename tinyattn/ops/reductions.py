"""Ops that combine the elements along an axis."""

import math

from ..autograd import record
from ..extras.twins import has_twin
from ..tensor import Axis, Operand, Shape, Tensor
from .convert import common_device, floats
from .elementwise import exp
from .indexing import where


def sum(x: Tensor, axis: Axis = None, keepdims: bool = False) -> Tensor:
    """Every term counts once, so each gets dy."""
    return record(
        x.data.sum(axis, keepdims=bool(keepdims)),
        (x, lambda dy, y: dy.reshape(kept(x, axis)).broadcast_to(x.shape)),
    )


def mean(x: Tensor, axis: Axis = None, keepdims: bool = False) -> Tensor:
    count = math.prod(n for n, m in zip(x.shape, kept(x, axis), strict=True) if n != m)
    return sum(x, axis, keepdims) / count


def max(x: Tensor, axis: Axis = None, keepdims: bool = False) -> Tensor:
    """The largest element takes the gradient; ties share it."""

    def rule(dy: Tensor, y: Tensor) -> Tensor:
        winners = x == y.reshape(kept(x, axis))
        ties = sum(winners, axis, keepdims=True)
        return where(winners, dy.reshape(kept(x, axis)) / ties, 0)

    return record(x.data.max(axis, keepdims=bool(keepdims)), (x, rule))


def kept(x: Tensor, axis: Axis) -> Shape:
    """The shape of a reduction that keeps the reduced axes, with length 1."""
    axes = range(x.ndim) if axis is None else axis if type(axis) is tuple else [axis]
    return tuple(
        1 if i in axes or i - x.ndim in axes else n for i, n in enumerate(x.shape)
    )


@has_twin
def softmax(x: Tensor, axis: int = -1, mask: Operand = None) -> Tensor:
    """y = eˣ / Σ eˣ, so dx = y (dy - Σ y dy).

    Where the mask is False, y is 0. A row that is masked throughout is all zeros.
    """
    x = masked(x, mask)
    powers = x.xp.exp(shifted(x, axis))
    # The largest power is e⁰ = 1, so only a masked row sums to less than 1.
    value = powers / x.xp.maximum(powers.sum(axis, keepdims=True), 1)
    return record(value, (x, lambda dy, y: y * (dy - sum(y * dy, axis, True))))


def log_softmax(x: Tensor, axis: int = -1, mask: Operand = None) -> Tensor:
    """y = x - log Σ eˣ, so dx = dy - eʸ Σ dy. Where the mask is False, y is -∞."""
    x = masked(x, mask)
    z = shifted(x, axis)
    value = z - x.xp.log(x.xp.maximum(x.xp.exp(z).sum(axis, keepdims=True), 1))
    y = record(value, (x, lambda dy, y: dy - exp(y) * sum(dy, axis, True)))
    return masked(y, mask)  # a constant there, which takes no gradient


def shifted(x: Tensor, axis: int) -> Operand:
    """x - max x. Softmax does not change, and eˣ cannot overflow."""
    peak = x.data.max(axis, keepdims=True)
    return x.data - x.xp.where(peak == -math.inf, 0, peak)


def masked(x: Tensor, mask: Operand) -> Tensor:
    """x, with -∞ where the mask is False."""
    (x,) = floats(x)
    return x if mask is None else where(as_mask(mask, x), x, -math.inf)


def as_mask(mask: Operand, x: Tensor) -> Tensor:
    """Check that the mask fits x, and return it as a tensor on x's device."""
    common_device((mask, x))
    mask = Tensor(mask)
    if mask.dtype != bool:
        raise TypeError(f"A mask is boolean, with True for 'keep'; not {mask.dtype}.")
    sizes = zip(mask.shape, x.shape, strict=False)
    if mask.ndim != x.ndim or any(n not in (1, m) for n, m in sizes):
        raise ValueError(
            f"A mask of shape {mask.shape} does not fit {x.shape}. It needs every "
            "axis, if only of length 1: for padded keys, mask[:, None, :]."
        )
    return mask.to(x.device)
