"""GELU needs the normal distribution function Φ, which NumPy lacks.

Python's `math.erfc` gives Φ(-x) = erfc(x / √2) / 2, but only one number at a time. For
x ≥ 0, Φ(-x) exp(x² / 2) is a very smooth function of u = (x - MIDDLE) / (x + MIDDLE).
So a polynomial in u that agrees with it at a few points agrees with it everywhere.
"""

import functools
import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from .. import ops
from ..autograd import record
from ..backend import Array, module_of
from ..tensor import Tensor
from .blocks import blocks

MIDDLE = 3 * math.sqrt(2)


@np.errstate(over="ignore", invalid="ignore")  # x or x² may be ∞, and then φ is 0
def exact_gelu(x: Tensor, degree: int = 10, reach: float = 37) -> Tensor:
    """y = x Φ(x), so dx = (Φ + x φ) dy, where φ(x) = exp(-x² / 2) / √(2π).

    That slope is made together with y. Its own slope is (2 - x²) φ. The degree and the
    reach are those of the polynomial for float32.
    """
    xp, is_double = x.xp, x.dtype == np.float64
    polynomial = coefficients(22, 37) if is_double else coefficients(degree, reach)
    arrays = x.data, xp.empty(x.shape, x.dtype), xp.empty(x.shape, x.dtype)
    for part, y, slope in blocks(*(array.reshape(-1) for array in arrays)):
        cdf, pdf = cdf_and_pdf(part, polynomial)
        xp.multiply(part, cdf, out=y)
        pdf *= part
        xp.add(cdf, pdf, out=slope)

    def second_rule(dy: Tensor, _: Tensor) -> Tensor:
        square = ops.where(abs(x) > 40, 40, x) ** 2  # φ is 0 there
        return dy * (2 - square) * ops.exp(square / -2) / math.sqrt(2 * math.pi)

    slopes = record(arrays[2], (x, second_rule))
    return record(arrays[1], (x, lambda dy, _: dy * slopes))


def cdf_and_pdf(x: Array, polynomial: list[float]) -> tuple[Array, Array]:
    """Φ and φ. It works in place where it can: new arrays are slow to make."""
    xp, pdf = module_of(x), abs(x)
    u = pdf + MIDDLE
    xp.divide(-2 * MIDDLE, u, out=u)
    u += 1
    pdf *= pdf
    pdf *= -0.5
    xp.exp(pdf, out=pdf)
    tail = u * polynomial[0]
    for coefficient in polynomial[1:-1]:  # Horner's rule
        tail += coefficient
        tail *= u
    tail += polynomial[-1]
    tail *= pdf  # Φ(-|x|)
    pdf /= math.sqrt(2 * math.pi)
    u[...] = x > 0
    u -= tail  # 1 - tail where x > 0, and otherwise -tail
    return xp.abs(u, out=u), pdf


@functools.cache
def coefficients(degree: int, reach: float) -> list[float]:
    """The polynomial's coefficients, highest power first. It covers x up to `reach`."""

    def scaled_tail(us: np.ndarray) -> np.ndarray:
        zs = MIDDLE * (1 + us) / (1 - us) / math.sqrt(2)
        return np.array([math.erfc(z) * math.exp(z * z) / 2 for z in zs])

    domain = [-1, (reach - MIDDLE) / (reach + MIDDLE)]
    fit = Chebyshev.interpolate(scaled_tail, degree, domain)
    return [float(c) for c in reversed(fit.convert(kind=Polynomial).coef)]
