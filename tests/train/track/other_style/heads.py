import numpy as np

from .bahdanau import attend
from .layers import Linear
from .tensor import Tensor, concatenate


def scaled_dot_product(
    q: Tensor, k: Tensor, v: Tensor, mask: np.ndarray
) -> tuple[Tensor, Tensor]:
    return attend((q * q.shape[-1] ** -0.5) @ k.swapaxes(-2, -1), v, mask)


def causal_mask(length: int) -> np.ndarray:
    return np.array([[s <= t for s in range(length)] for t in range(length)])


def split_heads(x: Tensor, heads: int) -> Tensor:
    d = x.shape[2] // heads
    return concatenate([x[:, None, :, h * d : (h + 1) * d] for h in range(heads)], 1)


def join_heads(x: Tensor) -> Tensor:
    return concatenate([x[:, h] for h in range(x.shape[1])], -1)


class MultiHeadAttention:
    def __init__(self, width: int, heads: int) -> None:
        self.query, self.key = Linear(width, width), Linear(width, width)
        self.value, self.output = Linear(width, width), Linear(width, width)
        self.heads = heads

    def __call__(
        self, x: Tensor, memory: Tensor, mask: np.ndarray
    ) -> tuple[Tensor, Tensor]:
        made = self.query(x), self.key(memory), self.value(memory)
        context, weights = scaled_dot_product(
            *(split_heads(m, self.heads) for m in made), mask
        )
        return self.output(join_heads(context)), weights
