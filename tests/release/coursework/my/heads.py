"""Stage 10: scaled dot-product attention, with several heads (Vaswani et al. 2017).

Each word is turned into three vectors. Its *query* says what it is looking for, its
*key* says what it can be found by, and its *value* is what it gives when it is found.
All T queries are scored against all S keys in one matrix product, with no loop.

One softmax can only make one average. So the width D is cut into H *heads* of width
d = D / H, and each head attends on its own.
"""

import numpy as np

from .bahdanau import attend
from .layers import Adam, Embedding, Linear, cross_entropy, parameters, random
from .tensor import Tensor


def scaled_dot_product(
    q: Tensor, k: Tensor, v: Tensor, mask: np.ndarray
) -> tuple[Tensor, Tensor]:
    """softmax(Q Kᵀ / √d) V, and the weights. Use `attend` from stage 7.

    q is (..., T, d), and k and v are (..., S, d). A sum of d products has a size of
    about √d. Without the division, one weight would be almost 1 from the start.
    """
    return attend(q @ k.swapaxes(-1, -2) / q.shape[-1] ** 0.5, v, mask)


def causal_mask(length: int) -> np.ndarray:
    """A boolean array (T, T). Row t is True for word t and for the words before it."""
    return np.tri(length, dtype=bool)


def split_heads(x: Tensor, heads: int) -> Tensor:
    """From (B, T, D) to (B, H, T, d). Head 0 gets the first d columns, and so on.

    `reshape` alone cannot do this, because it never moves one axis past another.
    """
    B, T, D = x.shape
    return x.reshape(B, T, heads, D // heads).swapaxes(1, 2)


def join_heads(x: Tensor) -> Tensor:
    """The opposite of `split_heads`: from (B, H, T, d) to (B, T, D)."""
    B, H, T, d = x.shape
    return x.swapaxes(1, 2).reshape(B, T, H * d)


class MultiHeadAttention:
    def __init__(self, width: int, heads: int) -> None:
        self.query, self.key = Linear(width, width), Linear(width, width)
        self.value, self.output = Linear(width, width), Linear(width, width)
        self.heads = heads

    def __call__(
        self, x: Tensor, memory: Tensor, mask: np.ndarray
    ) -> tuple[Tensor, Tensor]:
        """The words of x (B, T, D) attend to the words of `memory` (B, S, D).

        The queries are made from x, and the keys and values from the memory. Split them
        into heads, attend, join the heads, and apply `output`. Returns that result
        (B, T, D) and the weights (B, H, T, S), to whose shape the mask broadcasts.
        """
        q = split_heads(self.query(x), self.heads)
        k = split_heads(self.key(memory), self.heads)
        v = split_heads(self.value(memory), self.heads)
        context, weights = scaled_dot_product(q, k, v, mask)
        return self.output(join_heads(context)), weights


def demo() -> None:
    """One layer of attention learns to reverse six digits."""
    digit, place, output = Embedding(10, 32), Embedding(6, 32), Linear(32, 10)
    attention = MultiHeadAttention(32, heads=2)
    adam = Adam(parameters([digit, place, attention, output]))
    for _ in range(300):
        digits = random.integers(10, size=(32, 6))
        x = digit(digits) + place(np.arange(6))
        y, weights = attention(x, x, np.ones((6, 6), bool))
        logits = output(y).reshape(-1, 10)
        cross_entropy(logits, digits[:, ::-1].ravel()).backward()
        adam.step(rate=0.01)
    print(digits[0], "->", logits.data[:6].argmax(axis=1))
    print("Where each position looks, as the mean of the heads:")
    print(weights.data[0].mean(axis=0).round(1))


if __name__ == "__main__":
    demo()
