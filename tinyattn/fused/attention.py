"""The commonest scores, and the weighted average that follows them."""

from typing import Any

import numpy as np

from ..backend import Array
from ..ops import as_mask
from ..tensor import Operand, Tensor
from .kernels import pointwise
from .linear import as_rows, product, row_sums
from .softmax import unshifted
from .switch import record_twin, usual


def dot(query: Tensor, keys: Tensor) -> Any:
    """E = Q Kᵀ, so dQ = dE K and dK = dEᵀ Q."""
    if not (usual(query, keys) and same_width(query, keys)):
        return NotImplemented
    q, k = query.data, keys.data

    def backward(de: Array) -> list[Array]:
        return [de @ k, product(de, q)]

    return record_twin("dot", [q @ k.swapaxes(-1, -2)], [query, keys], backward)[0]


def scaled_dot(query: Tensor, keys: Tensor) -> Any:
    """E = c Q Kᵀ, with c = 1 / √d. The rule is that of `dot`, for c dE."""
    if not (usual(query, keys) and same_width(query, keys)):
        return NotImplemented
    q, k = query.data, keys.data
    scale = q.shape[-1] ** -0.5
    e = q @ k.swapaxes(-1, -2)
    e *= scale

    def backward(de: Array) -> list[Array]:
        de = de * scale
        return [laid_out_like(q, de, k), by_key(de, q, k)]

    return record_twin("scaled_dot", [e], [query, keys], backward)[0]


def additive(query: Tensor, keys: Tensor, v: Tensor) -> Any:
    """e_ts = vᵀ a_ts, where a_ts = tanh(q_t + k_s).

    dv = Σ de_ts a_ts. Inside the tanh the gradient is g_ts = de_ts v (1 - a_ts²), and
    since each q_t met every k_s, dq_t = Σ_s g_ts and dk_s = Σ_t g_ts.
    """
    if not (usual(query, keys, v) and same_width(query, keys)):
        return NotImplemented
    if v.shape != keys.shape[-1:]:
        return NotImplemented
    xp, w = query.xp, v.data
    a = query.data[..., :, None, :] + keys.data[..., None, :, :]  # (..., T, S, D)
    xp.tanh(a, out=a)

    def backward(de: Array) -> list[Array]:
        g = slope_times(a, w)
        dq = (de[..., None, :] @ g)[..., 0, :]
        g *= de[..., None]
        dk = g[..., 0, :, :] if g.shape[-3] == 1 else g.sum(axis=-3)
        return [dq, dk, de.reshape(-1) @ as_rows(a)]

    e = (as_rows(a) @ w).reshape(a.shape[:-1])
    return record_twin("additive", [e], [query, keys, v], backward)[0]


@pointwise
def slope_times(a: Array, v: Array) -> Array:
    g = a * a
    np.subtract(1, g, out=g)
    g *= v
    return g


def same_width(query: Tensor, keys: Tensor) -> bool:
    """Whether they are (..., T, D) and (..., S, D)."""
    return query.ndim > 1 and keys.ndim > 1 and query.shape[-1] == keys.shape[-1]


def attend(scores: Tensor, values: Tensor, mask: Operand = None) -> Any:
    """A = softmax(E);  C = A V.

    dV = Aᵀ dC. The weights are an output too, so in all dA' = dA + dC Vᵀ, and then
    softmax's rule gives dE = A (dA' - Σ_s A dA'). Masked weights are 0, and so is
    their dE.
    """
    if not (usual(scores, values) and 2 <= values.ndim <= scores.ndim):
        return NotImplemented
    batch = zip(values.shape[-3::-1], scores.shape[-3::-1], strict=False)
    if values.shape[-2] != scores.shape[-1] or any(n not in (1, m) for n, m in batch):
        return NotImplemented  # each row of weights must serve one row of the context
    if values.requires_grad and not scores.requires_grad:
        return NotImplemented  # the weights must stay a constant
    v, mask = values.data, None if hides_nothing(mask, scores) else mask
    if (a := unshifted(scores, -1, mask)) is None:
        a = shifted_softmax(scores, mask)

    def backward(dc: Array, da: Array) -> list[Array]:
        de = dc @ v.swapaxes(-1, -2)
        add_and_weigh(de, da, a)
        subtract_share(de, a, row_sums(de))
        return [de, by_key(a, dc, v)]

    results = [laid_out_like(v, a, v), a]
    context, weights = record_twin("attend", results, [scores, values], backward)
    return context, weights


def shifted_softmax(scores: Tensor, mask: Operand) -> Array:
    """The keys' axis is moved to the front, as a short last axis reduces slowly."""
    xp, e = scores.xp, scores.xp.moveaxis(scores.data, -1, 0).copy()  # (S, ..., T)
    if mask is not None:
        hidden = ~xp.moveaxis(as_mask(mask, scores).data, -1, 0)
        xp.copyto(e, e.dtype.type(-xp.inf), where=hidden)
    exp_below(e, e.max(axis=0), float(xp.finfo(e.dtype).min))
    divide_by_total(e, e.sum(axis=0))
    return xp.moveaxis(e, 0, -1).copy()  # (..., T, S)


def laid_out_like(heads: Array, a: Array, b: Array) -> Array:
    """a @ b, with its axes in the same order in memory as those of `heads`.

    Heads (B, H, T, d) are a view of (B, T, D), and are joined into that shape again. In
    this order, joining them needs no copy.
    """
    if type(a) is not np.ndarray or a.ndim != 4 or a.shape[:-2] != b.shape[:-2]:
        return a @ b
    result = np.empty_like(heads, shape=(*a.shape[:-1], b.shape[-1]))
    return np.matmul(a, b, out=result)


def by_key(a: Array, b: Array, heads: Array) -> Array:
    """Aᵀ B: the gradient of keys or values. It is deferred if there is one query."""
    if a.shape[-2] == 1:
        return product(a, b)
    return laid_out_like(heads, a.swapaxes(-1, -2), b)


@pointwise
def exp_below(e: Array, peak: Array, lowest: float) -> None:
    e -= np.maximum(peak, lowest)  # if all is masked, the peak is -inf
    np.exp(e, out=e)


@pointwise
def divide_by_total(e: Array, total: Array) -> None:
    e /= np.maximum(total, 1)


@pointwise
def add_and_weigh(de: Array, da: Array, a: Array) -> None:
    de += da
    de *= a


@pointwise
def subtract_share(de: Array, a: Array, total: Array) -> None:
    de -= a * total


def hides_nothing(mask: Operand, scores: Tensor) -> bool:
    """As when a decoder reads one word, or a source has no padding."""
    if not (isinstance(mask, np.ndarray) and mask.dtype == bool and mask.all()):
        return False
    sizes = zip(mask.shape, scores.shape, strict=False)
    return mask.ndim == scores.ndim and all(n in (1, m) for n, m in sizes)
