"""tinyattn's initialisers, which are PyTorch's, and one more."""

import numpy as np

from ... import noise
from ...nn.extras.init import *  # noqa: F403
from ...nn.extras.init import T, fill


def trunc_normal_(
    tensor: T, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0
) -> T:
    """Normal values between a and b: draw a share of the area, and find its place."""
    from statistics import NormalDist  # here, because it is slow to import

    normal = NormalDist(mean, std)
    shares = noise.generator().uniform(normal.cdf(a), normal.cdf(b), tensor.shape)
    return fill(tensor, np.vectorize(normal.inv_cdf)(shares).clip(a, b))
