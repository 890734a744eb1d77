"""One step of the LSTM and of the GRU, each as one op.

Both use σ' = σ (1 - σ) and tanh' = 1 - tanh², and both defer dU, which is then
computed for all the time steps in one product. What lies between the products is
`@pointwise`, so that a GPU does it in one launch.
"""

from typing import Any

import numpy as np

from ..backend import Array, module_of
from ..tensor import Tensor
from .deferred import deferred
from .kernels import pointwise
from .linear import column_sums, products
from .switch import record_twin, usual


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
    """c' = f c + i g;  h' = o tanh c'.

    c' is used by the next step and by h', so in all dc' ← dc' + dh' o (1 - tanh² c').
    Then di = dc' g, df = dc' c, dg = dc' i, do = dh' tanh c' and dc = dc' f. Through
    the gates' own slopes these give dz, the gradient of z = wx + U h + b, and the rest
    is a linear layer's.
    """
    inputs = [wx, h, c, U, bias]
    if not (usual(*inputs) and shapes_fit(4, wx, h, U, bias) and c.shape == h.shape):
        return NotImplemented
    x, h_old, c_old, u, b = (tensor.data for tensor in inputs)
    z = h_old @ u.T
    z += x
    z += b
    i, f, g, o = gates(z, 4)
    h_new, c_new, *saved = lstm_gates(i, f, g, o, c_old)

    def backward(dh: Array, dc: Array) -> list[Array]:
        dz, dc = lstm_gates_backward(dh, dc, h_new, *saved)
        return [dz, dz @ u, dc, deferred(u, products, (dz, h_old)), column_sums(dz)]

    h, c = record_twin("lstm_step", [h_new, c_new], inputs, backward)
    return h, c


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
    """h' = n + z (h - n), where n = tanh(x_n + U_n (r h)) or tanh(x_n + r (U_n h)).

    dz = dh' (h - n), and inside n's tanh the gradient is da = dh' (1 - z)(1 - n²).
    Reset before:  d(r h) = da U_n, which gives dr = d(r h) h and adds d(r h) r to dh.
    Reset after:   dr = da (U_n h), and U_n h gets da r.
    Besides, h reaches h' directly, times z, and through the two gates.
    """
    inputs, reset_after = [wx, h, U, bias], bool(reset_after)
    if not (usual(*inputs) and shapes_fit(3, *inputs)):
        return NotImplemented
    x, old, u, b = (tensor.data for tensor in inputs)
    xp, cut = module_of(x), 2 * old.shape[1]  # the rows of r and z, then those of n
    rz = gru_gates(old @ u[:cut].T, b[:cut], x[:, :cut])
    r, z = gates(rz, 2)
    seen = old if reset_after else r * old  # what U_n multiplies
    past = seen @ u[cut:].T + b[cut:]
    new, n, gap = gru_blend(x[:, cut:], past, r, z, old, reset_after)

    def backward(dh: Array) -> list[Array]:
        direct, dz, da, dpast = gru_blend_backward(dh, r, z, n, gap, reset_after)
        dseen = dpast @ u[cut:]
        dr = da * past if reset_after else dseen * old
        dx = gru_gates_backward(dr, dz, da, r, z)
        drz = dx[:, :cut]
        dold = direct + drz @ u[:cut] + (dseen if reset_after else dseen * r)
        dU = deferred(u, gru_products, ((drz, old), (dpast, seen)))
        db = column_sums(xp.concatenate([drz, dpast], axis=1) if reset_after else dx)
        return [dx, dold, dU, db]

    return record_twin("gru_step", [new], inputs, backward)[0]


@pointwise
def gru_gates(uh: Array, bias: Array, wx: Array) -> Array:
    return sigmoid(uh + bias + wx)


@pointwise
def gru_blend(
    wx: Array, past: Array, r: Array, z: Array, old: Array, reset_after: bool
) -> tuple[Array, Array, Array]:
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
def gru_gates_backward(dr: Array, dz: Array, da: Array, r: Array, z: Array) -> Array:
    return np.concatenate([(1 - r) * r * dr, (1 - z) * z * dz, da], axis=1)


def gru_products(steps: list[Array]) -> Array:
    """dU in two blocks, because U_n does not multiply what U_r and U_z do."""
    blocks = [products(list(pairs)) for pairs in zip(*steps, strict=True)]
    return module_of(blocks[0]).concatenate(blocks)
