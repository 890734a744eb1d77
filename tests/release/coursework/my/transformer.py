"""Stage 11: the Transformer (Vaswani et al. 2017).

It has no recurrent cell. In *self-attention*, the words of one sentence attend to each
other. In *cross-attention*, the target's words attend to the encoder's output. A
feed-forward layer then works on each word alone.

Each of these sublayers f is wired as x + f(norm(x)). It only adds to x, so gradients
pass easily through many of them. The paper normalises after the sum. Doing it before,
as most later models do, makes training easier.
"""

import numpy as np

from tinyattn.train.data.practice import PAD, WORDS

from .heads import MultiHeadAttention, causal_mask
from .layers import Embedding, Linear
from .seq2seq import train_and_report
from .tensor import Tensor


def sinusoids(length: int, width: int) -> np.ndarray:
    """An array (length, D), whose row p tells a word that its position is p.

    Attention alone does not see the order of the words. For i = 0, 1, ..., D/2 - 1,
    column 2i is sin(p / 10000^(2i/D)), and column 2i + 1 is the cosine of the same.
    """
    angles = np.arange(length)[:, None] / 10_000 ** (np.arange(0, width, 2) / width)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(length, width)


class LayerNorm:
    def __init__(self, width: int) -> None:
        self.gain, self.bias = Tensor(np.ones(width)), Tensor(np.zeros(width))

    def __call__(self, x: Tensor) -> Tensor:
        """gain (x - μ) / √(σ² + 1e-5) + bias, where μ is the mean of the last axis.

        σ² is the mean of (x - μ)² along the same axis.
        """
        centred = x - x.mean(axis=-1)
        variance = (centred * centred).mean(axis=-1)
        return self.gain * centred / (variance + 1e-5) ** 0.5 + self.bias


class FeedForward:
    def __init__(self, width: int) -> None:
        self.widen, self.narrow = Linear(width, 2 * width), Linear(2 * width, width)

    def __call__(self, x: Tensor) -> Tensor:
        """narrow(relu(widen(x)))."""
        return self.narrow(self.widen(x).relu())


class EncoderBlock:
    def __init__(self, width: int, heads: int) -> None:
        self.self_attention = MultiHeadAttention(width, heads)
        self.feed_forward = FeedForward(width)
        self.norms = [LayerNorm(width), LayerNorm(width)]

    def __call__(self, x: Tensor, mask: np.ndarray) -> Tensor:
        """Self-attention with this mask, then the feed-forward layer.

        Each is wired as x + f(norm(x)), with its own norm, in the order of the list.
        In self-attention, norm(x) is both the first argument and the memory.
        """
        h = self.norms[0](x)
        x = x + self.self_attention(h, h, mask)[0]
        return x + self.feed_forward(self.norms[1](x))


class DecoderBlock:
    def __init__(self, width: int, heads: int) -> None:
        self.self_attention = MultiHeadAttention(width, heads)
        self.cross_attention = MultiHeadAttention(width, heads)
        self.feed_forward = FeedForward(width)
        self.norms = [LayerNorm(width), LayerNorm(width), LayerNorm(width)]

    def __call__(
        self, x: Tensor, memory: Tensor, mask: np.ndarray
    ) -> tuple[Tensor, Tensor]:
        """Self-attention, then cross-attention, then the feed-forward layer.

        They are wired as in the encoder. Self-attention has a causal mask, so that no
        word sees the answer. Cross-attention reads the memory as it is, with `mask`.
        Returns the new x, and the weights of the cross-attention.
        """
        h = self.norms[0](x)
        x = x + self.self_attention(h, h, causal_mask(x.shape[1]))[0]
        context, weights = self.cross_attention(self.norms[1](x), memory, mask)
        x = x + context
        return x + self.feed_forward(self.norms[2](x)), weights


class Transformer:
    def __init__(self, words: int, width: int, heads: int, layers: int) -> None:
        self.embedding = Embedding(words, width)
        self.encoder = [EncoderBlock(width, heads) for _ in range(layers)]
        self.decoder = [DecoderBlock(width, heads) for _ in range(layers)]
        self.encoder_norm, self.decoder_norm = LayerNorm(width), LayerNorm(width)
        self.output = Linear(width, words)

    def embed(self, ids: np.ndarray) -> Tensor:
        """The embeddings plus the sinusoids of their positions: (B, length, D)."""
        x = self.embedding(ids)
        return x + sinusoids(x.shape[1], x.shape[2])

    def __call__(
        self, source: np.ndarray, previous: np.ndarray
    ) -> tuple[Tensor, Tensor]:
        """Returns the logits (B, T, V), and the last block's weights (B, H, T, S).

        The memory is the embedded source, after the encoder's blocks and then its norm.
        The logits are the embedded `previous`, after the decoder's blocks, its norm and
        `output`. Nothing attends to the source's padding: the mask is (B, 1, 1, S).
        """
        mask = (source != PAD)[:, None, None]
        memory = self.embed(source)
        for encoder_block in self.encoder:
            memory = encoder_block(memory, mask)
        memory = self.encoder_norm(memory)
        x = self.embed(previous)
        for decoder_block in self.decoder:
            x, weights = decoder_block(x, memory, mask)
        return self.output(self.decoder_norm(x)), weights


def demo() -> None:
    """The same training once more, with attention alone."""
    train_and_report(Transformer(len(WORDS), 48, heads=4, layers=2))


if __name__ == "__main__":
    demo()
