"""One step of the LSTM and of the GRU, each as one op.

Both use σ' = σ (1 - σ) and tanh' = 1 - tanh², and both leave dU as a piece, to be
finished for all the time steps in one product.
"""

from ..autograd import Piece
from ..backend import Array, module_of
from ..ops import floats
from ..tensor import Tensor
from .linear import column_sums, products
from .switch import record_twin


def sigmoid(x: Array) -> Array:
    """σ(x) = (1 + tanh(x / 2)) / 2: quick in NumPy, and it cannot overflow."""
    y = x * 0.5
    module_of(y).tanh(y, out=y)
    y *= 0.5
    y += 0.5
    return y


def gates(x: Array, count: int) -> list[Array]:
    width = x.shape[-1] // count
    return [x[:, k * width : (k + 1) * width] for k in range(count)]


def lstm_step(
    wx: Tensor, h: Tensor, c: Tensor, U: Tensor, bias: Tensor
) -> tuple[Tensor, Tensor]:
    """c' = f c + i g;  h' = o tanh c'.

    c' is used by the next step and by h', so in all dc' ← dc' + dh' o (1 - tanh² c').
    Then di = dc' g, df = dc' c, dg = dc' i, do = dh' tanh c' and dc = dc' f. Through
    the gates' own slopes these give dz, the gradient of z = wx + U h + b, and the rest
    is a linear layer's.
    """
    inputs = floats(wx, h, c, U, bias)
    x, h_old, c_old, u, b = (tensor.data for tensor in inputs)
    xp = module_of(x)
    z = h_old @ u.T
    z += x
    z += b
    i, f, g, o = gates(z, 4)
    i, f, g, o = sigmoid(i), sigmoid(f), xp.tanh(g), sigmoid(o)
    kept, written = f * c_old, i * g
    c_new = kept + written
    squashed = xp.tanh(c_new)
    h_new = o * squashed

    def backward(dh: Array, dc: Array) -> list[Array]:
        dc = dc + dh * (o - h_new * squashed)
        dz_i = dc * written * (1 - i)
        dz_f = dc * kept * (1 - f)
        dz_g = dc * (i - written * g)
        dz_o = dh * h_new * (1 - o)
        dz = xp.concatenate([dz_i, dz_f, dz_g, dz_o], axis=1)
        return [dz, dz @ u, dc * f, Piece(products, (dz, h_old)), column_sums(dz)]

    h, c = record_twin("lstm_step", [h_new, c_new], inputs, backward)
    return h, c


def gru_step(
    wx: Tensor, h: Tensor, U: Tensor, bias: Tensor, reset_after: bool
) -> Tensor:
    """h' = n + z (h - n), where n = tanh(x_n + U_n (r h)) or tanh(x_n + r (U_n h)).

    dz = dh' (h - n), and inside n's tanh the gradient is da = dh' (1 - z)(1 - n²).
    Reset before:  d(r h) = da U_n, which gives dr = d(r h) h and adds d(r h) r to dh.
    Reset after:   dr = da (U_n h), and U_n h gets da r.
    Besides, h reaches h' directly, times z, and through the two gates.
    """
    inputs = floats(wx, h, U, bias)
    x, old, u, b = (tensor.data for tensor in inputs)
    xp, cut = module_of(x), 2 * old.shape[1]  # the rows of r and z, then those of n
    rz = sigmoid(old @ u[:cut].T + b[:cut] + x[:, :cut])
    r, z = gates(rz, 2)
    seen = old if reset_after else r * old  # what U_n multiplies
    past = seen @ u[cut:].T + b[cut:]
    n = xp.tanh(x[:, cut:] + (r * past if reset_after else past))
    gap = old - n

    def backward(dh: Array) -> list[Array]:
        direct = dh * z
        da = (dh - direct) * (1 - n * n)
        dpast = da * r if reset_after else da
        dseen = dpast @ u[cut:]
        dr = da * past if reset_after else dseen * old
        drz = xp.concatenate([dr, dh * gap], axis=1)
        drz *= rz * (1 - rz)
        dold = direct + drz @ u[:cut] + (dseen if reset_after else dseen * r)
        dU = Piece(gru_products, ((drz, old), (dpast, seen)))
        db = xp.concatenate([column_sums(drz), column_sums(dpast)])
        return [xp.concatenate([drz, da], axis=1), dold, dU, db]

    return record_twin("gru_step", [n + z * gap], inputs, backward)[0]


def gru_products(U: Tensor, steps: list[Array]) -> Tensor:
    """dU in two blocks, because U_n does not multiply what U_r and U_z do."""
    blocks = [products(U, list(pairs)).data for pairs in zip(*steps, strict=True)]
    return Tensor.wrap(U.xp.concatenate(blocks))
