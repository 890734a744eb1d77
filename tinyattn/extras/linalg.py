"""`ta.linalg`, which holds `norm` as `numpy.linalg` does."""

import math

from .. import ops
from ..tensor import Axis, Operand, Tensor
from .float16 import in_float32
from .reductions import root
from .shapes import axes_of

__all__ = ["norm"]


@in_float32
def norm(
    x: Operand,
    ord: float | str | None = None,
    axis: Axis = None,
    keepdims: bool = False,
) -> Tensor:
    """A vector's length, or with two axes a matrix's norm. Its gradient at 0 is 0."""
    (x,) = ops.floats(x)
    axes = axes_of(x, axis)
    if ord is None or (ord == "fro" and len(axes) == 2):
        y = vector_norm(x, 2, axes)
    elif len(axes) == 1 and not isinstance(ord, str):
        y = vector_norm(x, ord, axes)
    elif len(axes) == 2 and ord in (1, -1, math.inf, -math.inf):
        # The largest or smallest sum: of a column for ±1, and of a row for ±∞.
        summed, other = axes if ord in (1, -1) else reversed(axes)
        sums = vector_norm(x, 1, (summed,))
        y = vector_norm(sums, math.copysign(math.inf, float(ord)), (other,))
    else:
        raise ValueError(
            f"norm has no ord={ord!r} over {len(axes)} axes. Name one `axis` for the "
            'norm of vectors; for matrices, ord is "fro", ±1 or ±inf.'
        )
    return y if keepdims else y.reshape(y.data.squeeze(axes).shape)


def vector_norm(x: Tensor, p: float, axes: tuple[int, ...]) -> Tensor:
    """(Σ |x|ᵖ)^(1/p), and its limits. The axes are kept."""
    if p == 0:
        return (x != 0).sum(axes, keepdims=True).astype(x.dtype)
    if p == -math.inf:
        return abs(x).min(axes, keepdims=True)
    if not p >= 1:
        raise ValueError(f"norm has no ord={p!r}; use 1 or more, 0 or -inf.")
    if p == 1 or x.size == 0:
        return abs(x).sum(axes, keepdims=True)
    if p == math.inf:
        return abs(x).max(axes, keepdims=True)
    # ‖x‖ = c ‖x / c‖. With c near max |x|, the powers neither overflow nor vanish,
    # and dividing by a power of 2 rounds nothing.
    peak = abs(x.data).max(axes, keepdims=True)
    c = Tensor.wrap(x.xp.ldexp(x.xp.ones_like(peak), x.xp.frexp(peak)[1] - 1))
    z = x / c
    return c * root((z * z if p == 2 else abs(z) ** p).sum(axes, keepdims=True), p)
