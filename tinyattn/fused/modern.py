"""The parts of today's language models: RMSNorm, rotary positions, and activations."""

import functools
import math
from typing import Any

import numpy as np

from .. import ops
from ..backend import Array
from ..extras import elementwise
from ..extras.gaussian import exact_gelu
from ..extras.twins import twin_of
from ..tensor import Operand, Tensor
from .linear import as_rows, column_sums, row_means
from .recurrent import sigmoid
from .switch import record_twin, record_unary, usual


def rms_norm(x: Tensor, weight: Tensor, eps: float) -> Any:
    """y = γ n, where n = x / r and r = √(mean(x²) + ε).

    This is layer_norm.py without the mean: dx = (dn - n mean(dn n)) / r.
    """
    if not (usual(x, weight) and isinstance(eps, float)):
        return NotImplemented
    if weight.ndim != 1 or x.shape[-1:] != weight.shape:
        return NotImplemented
    rows, gain = as_rows(x.data), weight.data
    inverse_r = (row_means(rows * rows) + float(eps)) ** -0.5
    n = rows * inverse_r

    def backward(dy: Array) -> list[Array]:
        dy = as_rows(dy)
        dn = dy * gain
        dx = (dn - n * row_means(dn * n)) * inverse_r
        return [dx.reshape(x.shape), column_sums(dy * n)]

    y = (n * gain).reshape(x.shape)
    return record_twin("rms_norm", [y], [x, weight], backward)[0]


def rotate(
    x: Tensor, positions: Operand, base: float = 10_000, speeds: Operand = 1
) -> Any:
    """A pair (a, b) is the complex number a + ib, and turning it multiplies by e^iθ.

    The gradient is turned back.
    """
    m, s = np.asarray(positions), np.asarray(speeds)
    if not (usual(x) and x.device == "cpu" and x.ndim > 1 and x.shape[-1] % 2 == 0):
        return NotImplemented
    if m.shape != x.shape[-2:-1] or m.dtype.kind != "i" or s.ndim > 1:
        return NotImplemented
    table = turns(tuple(m.tolist()), x.shape[-1], float(base), x.dtype, *s.flat)

    def turned(a: Array, by: Array) -> Array:
        return (np.ascontiguousarray(a).view(by.dtype) * by).view(a.dtype)

    y = turned(x.data, table)
    return record_twin("rotate", [y], [x], lambda dy: [turned(dy, table.conj())])[0]


@functools.lru_cache(maxsize=8)  # every layer asks for the same
def turns(m: tuple[int, ...], d: int, base: float, dtype: Any, *speeds: float) -> Array:
    angles = np.outer(m, base ** (-np.arange(0, d, 2) / d) * speeds)
    return np.exp(1j * angles).astype(np.result_type(dtype, np.complex64))


def swish(x: Tensor) -> Any:
    """y = x σ(x), so dx = (σ + y (1 - σ)) dy."""
    if not (usual(x) and x.ndim):
        return NotImplemented
    s = sigmoid(x.data)
    y = x.data * s
    return record_twin("swish", [y], [x], lambda dy: [dy * (s + y * (1 - s))])[0]


def gelu_tanh(x: Tensor) -> Any:
    """y = x σ(u), where u = c (x + 0.044715 x³) and c = √(8 / π).

    So dx = (σ + y (1 - σ) u') dy. Beyond ±40, σ is 0 or 1, and x³ might overflow.
    """
    if not (usual(x) and x.ndim):
        return NotImplemented
    c, z = math.sqrt(8 / math.pi), x.xp.minimum(x.xp.maximum(x.data, -40), 40)
    cubic = c * 0.044715 * z * z
    s = sigmoid(z * (c + cubic))
    y = x.data * s

    def backward(dy: Array) -> Array:
        return dy * (s + y * (1 - s) * (c + 3 * cubic))

    return record_unary("gelu", y, x, backward, lambda x: elementwise.gelu(x, "tanh"))


@twin_of(elementwise.gelu)
def gelu(x: Operand, approximate: str = "none") -> Any:
    """The plain Φ keeps its digits even where it is 1e-30. In float32 this one is only
    within 3e-7 of the truth, and so a shorter polynomial will do."""
    if approximate == "none" and usual(x):
        return exact_gelu(x, degree=6, reach=3)
    return gelu_tanh(x) if approximate == "tanh" else NotImplemented


@twin_of(ops.power)
def power(a: Operand, b: Operand) -> Any:
    """a² and a³ as products, so da = b aᵇ⁻¹ dy. NumPy's power is far slower."""
    if not (isinstance(b, int | float | np.number) and b in (2, 3) and usual(a)):
        return NotImplemented
    lower = a.data if b == 2 else a.data * a.data  # aᵇ⁻¹
    y, n = a.data * lower, int(b)
    return record_unary("power", y, a, lambda dy: n * lower * dy, lambda a: a**n)
