"""Scores that know how far apart two words are, so that no positions need be added.

Both are for self-attention. A decoder with a cache has more keys than queries, and its
queries are then the last of those words.
"""

import numpy as np

from .. import fused
from ..ops import floats, stack
from ..tensor import Operand, Tensor
from .extras.checks import expect
from .layers import Embedding
from .scores import ScaledDot


@fused.twin(fused.rotate)
def rotate(
    x: Tensor, positions: Operand, base: float = 10_000, speeds: Operand = 1
) -> Tensor:
    """Turn each pair (x_2i, x_2i+1) by the angle m θ_i, where θ_i = base^(-2i / d).

    x is (..., T, d), and `positions` gives m for each of its T rows (Su et al. 2021,
    equation 15). `speeds` multiplies each θ_i: slower turns suit longer texts.
    """
    [x], positions, d = floats(x), np.asarray(positions), x.shape[-1]
    expect("positions", positions, *x.shape[-2:-1])
    if d % 2:
        raise ValueError(f"Rotary positions need heads of an even width, not {d}.")
    theta = base ** (-np.arange(0, d, 2) / d) * np.asarray(speeds)
    angles = positions[..., None] * theta  # (T, d / 2)
    cos, sin = np.cos(angles).astype(x.dtype), np.sin(angles).astype(x.dtype)
    a, b = x[..., 0::2], x[..., 1::2]
    return stack([a * cos - b * sin, a * sin + b * cos], axis=-1).reshape(x.shape)


def places(query: Tensor, keys: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the queries, (T,), and of the keys, (S,)."""
    T, S = query.shape[-2], keys.shape[-2]
    return np.arange(S - T, S), np.arange(S)


class Rotary(ScaledDot):
    """e_mn = (R_m q)ᵀ (R_n k) / √d (Su et al. 2021, equation 16).

    R_m is `rotate`. Since R_mᵀ R_n = R_n-m, only the distance n - m counts.
    """

    def __init__(self, base: float = 10_000, speeds: Operand = 1) -> None:
        self.base, self.speeds = base, speeds

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        m, n = places(query, keys)
        query = rotate(query, m, self.base, self.speeds)
        return super().forward(query, rotate(keys, n, self.base, self.speeds))


class RelativeBias(ScaledDot):
    """e_mn = qᵀ k / √d + b[bucket(n - m)], with a learned b for each head.

    This is T5's (Raffel et al. 2020, section 2.1), except that T5 does not divide by
    √d. A `causal` layer never looks ahead, so all its buckets are for looking back.
    """

    def __init__(
        self, heads: int, causal: bool = False, buckets: int = 32, farthest: int = 128
    ) -> None:
        if not 4 <= buckets <= farthest:
            raise ValueError(f"buckets is {buckets}; give from 4 to {farthest}.")
        self.table = Embedding(buckets, heads)
        self.causal, self.farthest = causal, farthest

    def bucket(self, offset: np.ndarray) -> np.ndarray:
        """Near distances have a bucket each. Far ones share ever wider buckets."""
        count = len(self.table.weight) // (1 if self.causal else 2)  # for each side
        near, distance = count // 2, abs(offset)
        share = np.log(np.maximum(distance, near) / near) / np.log(self.farthest / near)
        far = np.minimum(near + (share * (count - near)).astype(int), count - 1)
        bucket = np.where(distance < near, distance, far)
        return np.where(offset <= 0, bucket, 0 if self.causal else count + bucket)

    def bias(self, query: Tensor, keys: Tensor) -> Tensor:
        m, n = places(query, keys)
        bias = self.table(self.bucket(n - m[:, None]))  # (T, S, H)
        return bias.transpose(2, 0, 1)

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        return super().forward(query, keys) + self.bias(query, keys)
