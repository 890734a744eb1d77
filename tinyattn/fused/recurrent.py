"""One step of the LSTM and of the GRU, each as one op.

Both use σ' = σ (1 - σ) and tanh' = 1 - tanh², and both defer dU and db, which are then
computed for all the time steps at once. What lies between the products is
`@pointwise`, so that a GPU does it in one launch.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ..backend import Array, module_of
from ..tensor import Tensor
from .deferred import deferred
from .kernels import pointwise
from .linear import bias_gradient, products, sums
from .switch import record_twin, usual
from .tiles import times_weight

# The next state, and a function from its gradients to those of all the inputs.
Stepped: TypeAlias = tuple[list[Array], Callable[..., list[Any]]]


def sigmoid(x: Array) -> Array:
    """σ(x) = (1 + tanh(x / 2)) / 2: quick in NumPy, and it cannot overflow."""
    y = x * 0.5
    np.tanh(y, out=y)
    y *= 0.5
    y += 0.5
    return y


def gates(x: Array, count: int) -> list[Array]:
    width = x.shape[-1] // count
    return [x[:, k * width : (k + 1) * width] for k in range(count)]


def shapes_fit(count: int, wx: Tensor, h: Tensor, U: Tensor, bias: Tensor) -> bool:
    """Whether they suit a cell with that many gates, with no broadcasting."""
    if h.ndim != 2:
        return False
    batch, width = h.shape
    rows = count * width
    return (wx.shape, U.shape, bias.shape) == ((batch, rows), (rows, width), (rows,))


def lstm_step(wx: Tensor, h: Tensor, c: Tensor, U: Tensor, bias: Tensor) -> Any:
    inputs = [wx, h, c, U, bias]
    if not (usual(*inputs) and shapes_fit(4, wx, h, U, bias) and c.shape == h.shape):
        return NotImplemented
    state, backward = lstm(*(x.data for x in inputs))
    return tuple(record_twin("lstm_step", state, inputs, backward))


def lstm(wx: Array, h: Array, c: Array, u: Array, b: Array) -> Stepped:
    """c' = f c + i g;  h' = o tanh c'.

    c' is used by the next step and by h', so in all dc' ← dc' + dh' o (1 - tanh² c').
    Then di = dc' g, df = dc' c, dg = dc' i, do = dh' tanh c' and dc = dc' f. Through
    the gates' own slopes these give dz, the gradient of z = wx + U h + b, and the rest
    is a linear layer's.
    """
    z = times_weight(h, u.T)
    add_both(z, wx, b)
    i, f, g, o = gates(z, 4)
    h_new, c_new, *saved = lstm_gates(i, f, g, o, c)

    def backward(dh: Array, dc: Array) -> list[Array]:
        dz, dc = lstm_gates_backward(dh, dc, h_new, *saved)
        dh = times_weight(dz, u)
        return [dz, dh, dc, deferred(u, products, (dz, h)), bias_gradient(dz)]

    return [h_new, c_new], backward


@pointwise
def add_both(total: Array, a: Array, b: Array) -> None:
    total += a
    total += b


@pointwise
def lstm_gates(i: Array, f: Array, g: Array, o: Array, c: Array) -> tuple[Array, ...]:
    i, f, g, o = sigmoid(i), sigmoid(f), np.tanh(g), sigmoid(o)
    kept, written = f * c, i * g
    c = kept + written
    squashed = np.tanh(c)
    return o * squashed, c, i, f, g, o, kept, written, squashed


@pointwise
def lstm_gates_backward(dh: Array, dc: Array, *saved: Array) -> tuple[Array, Array]:
    h, i, f, g, o, kept, written, squashed = saved
    dc = dc + dh * (o - h * squashed)
    dz_i = dc * written * (1 - i)
    dz_f = dc * kept * (1 - f)
    dz_g = dc * (i - written * g)
    dz_o = dh * h * (1 - o)
    return np.concatenate([dz_i, dz_f, dz_g, dz_o], axis=1), dc * f


def gru_step(wx: Tensor, h: Tensor, U: Tensor, bias: Tensor, reset_after: bool) -> Any:
    inputs = [wx, h, U, bias]
    if not (usual(*inputs) and shapes_fit(3, *inputs)):
        return NotImplemented
    state, backward = gru(bool(reset_after), *(x.data for x in inputs))
    return record_twin("gru_step", state, inputs, backward)[0]


def gru(reset_after: bool, wx: Array, h: Array, u: Array, b: Array) -> Stepped:
    """h' = n + z (h - n), where n = tanh(x_n + U_n (r h)) or tanh(x_n + r (U_n h)).

    dz = dh' (h - n), and inside n's tanh the gradient is da = dh' (1 - z)(1 - n²).
    Reset before:  d(r h) = da U_n, which gives dr = d(r h) h and adds d(r h) r to dh.
    Reset after:   dr = da (U_n h), and U_n h gets da r.
    Besides, h reaches h' directly, times z, and through the two gates.
    """
    cut = 2 * h.shape[1]  # the rows of r and z, then those of n
    r, z = gates(gru_gates(times_weight(h, u[:cut].T), b[:cut], wx[:, :cut]), 2)
    seen = h if reset_after else r * h  # what U_n multiplies
    past = times_weight(seen, u[cut:].T)
    new, n, gap = gru_blend(wx[:, cut:], past, b[cut:], r, z, h, reset_after)

    def backward(dnew: Array) -> list[Array]:
        direct, dz, da, dpast = gru_blend_backward(dnew, r, z, n, gap, reset_after)
        dseen = times_weight(dpast, u[cut:])
        scaled = past if reset_after else h  # by r
        dx, dh = gru_gates_backward(direct, dz, da, dseen, scaled, r, z, reset_after)
        drz = dx[:, :cut]
        dh += times_weight(drz, u[:cut])
        dU = deferred(u, gru_products, ((drz, h), (dpast, seen)))
        return [dx, dh, dU, deferred(b, gru_sums, (drz, dpast))]

    return [new], backward


@pointwise
def gru_gates(uh: Array, bias: Array, wx: Array) -> Array:
    return sigmoid(uh + bias + wx)


@pointwise
def gru_blend(
    wx: Array, past: Array, b: Array, r: Array, z: Array, old: Array, reset_after: bool
) -> tuple[Array, Array, Array]:
    past += b
    n = np.tanh(wx + (r * past if reset_after else past))
    gap = old - n
    return n + z * gap, n, gap


@pointwise
def gru_blend_backward(
    dh: Array, r: Array, z: Array, n: Array, gap: Array, reset_after: bool
) -> tuple[Array, ...]:
    direct = dh * z
    da = (dh - direct) * (1 - n * n)
    return direct, dh * gap, da, da * r if reset_after else da


@pointwise
def gru_gates_backward(
    direct: Array,
    dz: Array,
    da: Array,
    dseen: Array,
    scaled: Array,
    r: Array,
    z: Array,
    reset_after: bool,
) -> tuple[Array, Array]:
    dr = (da if reset_after else dseen) * scaled
    dx = np.concatenate([(1 - r) * r * dr, (1 - z) * z * dz, da], axis=1)
    return dx, direct + (dseen if reset_after else dseen * r)


def gru_products(steps: list[Array]) -> Array:
    """dU in two blocks, because U_n does not multiply what U_r and U_z do."""
    blocks = [products(list(pairs)) for pairs in zip(*steps, strict=True)]
    return module_of(blocks[0]).concatenate(blocks)


def gru_sums(steps: list[Array]) -> Array:
    """db, in the same two blocks."""
    blocks = [sums(list(rows)) for rows in zip(*steps, strict=True)]
    return module_of(blocks[0]).concatenate(blocks)
