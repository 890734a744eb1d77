"""The normal distribution function Φ, which `gelu` needs and NumPy lacks.

Φ(-z√2) = erfc(z) / 2. Python's `math.erfc` takes one number at a time, which is slow.
But erfc(z) exp(z²) is a very smooth function of u = (z - 3) / (z + 3), so a polynomial
in u that agrees with it at a few points agrees with it everywhere.
"""

import functools
import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from .. import ops
from ..autograd import record
from ..tensor import Tensor


def normal_cdf(x: Tensor) -> Tensor:
    """y = Φ(x), so dx = exp(-x² / 2) / √(2π) dy. It is meant for |x| ≤ 40."""
    z = abs(x.data) / math.sqrt(2)
    u = (z - 3) / (z + 3)
    scaled = x.xp.zeros_like(u)
    for coefficient in coefficients(degree=22 if x.dtype == np.float64 else 10):
        scaled *= u  # Horner's rule
        scaled += coefficient
    tail = scaled * x.xp.exp(-z * z) / 2
    return record(
        x.xp.where(x.data < 0, tail, 1 - tail),
        (x, lambda dy, y: dy * ops.exp(x * x / -2) / math.sqrt(2 * math.pi)),
    )


@functools.cache
def coefficients(degree: int) -> list[float]:
    """The polynomial's coefficients, highest power first. It covers z = 0 to 26."""

    def scaled_erfc(us: np.ndarray) -> np.ndarray:
        zs = 3 * (1 + us) / (1 - us)
        return np.array([math.erfc(z) * math.exp(z * z) for z in zs])

    fit = Chebyshev.interpolate(scaled_erfc, degree, domain=[-1, 23 / 29])
    return [float(c) for c in reversed(fit.convert(kind=Polynomial).coef)]
