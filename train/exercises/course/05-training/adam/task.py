"""Build: one step of Adam.

Adam (Kingma and Ba 2014) keeps two running means for each weight: m of its gradient g,
and v of g². Both start at 0, which makes them too small at first. At step t = 1, 2, ...
the division by 1 - βᵗ corrects that.

    m = β1 m + (1 - β1) g        m̂ = m / (1 - β1ᵗ)
    v = β2 v + (1 - β2) g²       v̂ = v / (1 - β2ᵗ)
    w = w - rate m̂ / (√v̂ + ε)

w, g, m and v are arrays of one shape. Return new arrays for w, m and v, where m and v
are without the correction. Use NumPy alone.
"""

import numpy as np


def adam_step(
    w: np.ndarray,
    g: np.ndarray,
    m: np.ndarray,
    v: np.ndarray,
    t: int,
    rate: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns (w, m, v)."""
    raise NotImplementedError
