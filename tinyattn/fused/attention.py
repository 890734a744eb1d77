"""The two commonest scores, and the weighted average that follows them."""

from ..backend import Array
from ..ops import as_mask, floats
from ..tensor import Operand, Tensor
from .linear import as_rows, product, row_sums
from .switch import record_twin


def dot(query: Tensor, keys: Tensor) -> Tensor:
    """E = Q Kᵀ, so dQ = dE K and dK = dEᵀ Q."""
    query, keys = floats(query, keys)
    q, k = query.data, keys.data

    def backward(de: Array) -> list[Array]:
        return [de @ k, product(de, q)]

    return record_twin("dot", [q @ k.swapaxes(-1, -2)], [query, keys], backward)[0]


def additive(query: Tensor, keys: Tensor, v: Tensor) -> Tensor:
    """e_ts = vᵀ a_ts, where a_ts = tanh(q_t + k_s).

    dv = Σ de_ts a_ts. Inside the tanh the gradient is g_ts = de_ts v (1 - a_ts²), and
    since each q_t met every k_s, dq_t = Σ_s g_ts and dk_s = Σ_t g_ts.
    """
    query, keys, v = floats(query, keys, v)
    xp, w = query.xp, v.data
    a = query.data[..., :, None, :] + keys.data[..., None, :, :]  # (..., T, S, D)
    xp.tanh(a, out=a)

    def backward(de: Array) -> list[Array]:
        g = a * a
        xp.subtract(1, g, out=g)
        g *= w
        dq = (de[..., None, :] @ g)[..., 0, :]
        g *= de[..., None]
        dk = g[..., 0, :, :] if g.shape[-3] == 1 else g.sum(axis=-3)
        return [dq, dk, de.reshape(-1) @ as_rows(a)]

    e = (as_rows(a) @ w).reshape(a.shape[:-1])
    return record_twin("additive", [e], [query, keys, v], backward)[0]


def attend(
    scores: Tensor, values: Tensor, mask: Operand = None
) -> tuple[Tensor, Tensor]:
    """A = softmax(E);  C = A V.

    dV = Aᵀ dC. The weights are an output too, so in all dA' = dA + dC Vᵀ, and then
    softmax's rule gives dE = A (dA' - Σ_s A dA'). Masked weights are 0, and so is
    their dE.

    NumPy is slow to reduce along a short last axis, so the softmax is taken with the
    keys' axis moved to the front.
    """
    scores, values = floats(scores, values)
    xp, v, last = scores.xp, values.data, scores.ndim - 1
    to_front, to_back = (last, *range(last)), (*range(1, last + 1), 0)
    e = scores.data.transpose(to_front).copy()  # (S, ..., T)
    if mask is not None:
        hidden = ~as_mask(mask, scores).data.transpose(to_front)
        xp.copyto(e, e.dtype.type(-xp.inf), where=hidden)
    e -= xp.maximum(e.max(axis=0), xp.finfo(e.dtype).min)
    xp.exp(e, out=e)
    e /= xp.maximum(e.sum(axis=0), 1)
    a = e.transpose(to_back).copy()  # (..., T, S)

    def backward(dc: Array, da: Array) -> list[Array]:
        de = dc @ v.swapaxes(-1, -2)
        de += da
        de *= a
        de -= a * row_sums(de)
        return [de, product(a, dc)]

    context, weights = record_twin("attend", [a @ v, a], [scores, values], backward)
    return context, weights
