import numpy as np

from tinyattn.train.data.practice import PAD

from .heads import MultiHeadAttention, causal_mask
from .layers import Embedding, Linear
from .tensor import Tensor


def sinusoids(length: int, width: int) -> np.ndarray:
    table = np.zeros((length, width))
    for j in range(width):
        wave = np.cos if j % 2 else np.sin
        table[:, j] = wave(np.arange(length) / 10000 ** ((j - j % 2) / width))
    return table


class LayerNorm:
    def __init__(self, width: int) -> None:
        self.gain, self.bias = Tensor(np.ones(width)), Tensor(np.zeros(width))

    def __call__(self, x: Tensor) -> Tensor:
        centred = x - x.mean(-1)
        spread = (centred * centred).mean(-1) + 1e-5
        return self.bias + centred * (spread.log() * -0.5).exp() * self.gain


class FeedForward:
    def __init__(self, width: int) -> None:
        self.widen, self.narrow = Linear(width, 2 * width), Linear(2 * width, width)

    def __call__(self, x: Tensor) -> Tensor:
        for f in (self.widen, Tensor.relu, self.narrow):
            x = f(x)
        return x


class EncoderBlock:
    def __init__(self, width: int, heads: int) -> None:
        self.self_attention = MultiHeadAttention(width, heads)
        self.feed_forward = FeedForward(width)
        self.norms = [LayerNorm(width), LayerNorm(width)]

    def __call__(self, x: Tensor, mask: np.ndarray) -> Tensor:
        first, second = self.norms
        n = first(x)
        x += self.self_attention(n, n, mask)[0]
        return self.feed_forward(second(x)) + x


class DecoderBlock:
    def __init__(self, width: int, heads: int) -> None:
        self.self_attention = MultiHeadAttention(width, heads)
        self.cross_attention = MultiHeadAttention(width, heads)
        self.feed_forward = FeedForward(width)
        self.norms = [LayerNorm(width), LayerNorm(width), LayerNorm(width)]

    def __call__(
        self, x: Tensor, memory: Tensor, mask: np.ndarray
    ) -> tuple[Tensor, Tensor]:
        n = self.norms[0](x)
        x += self.self_attention(n, n, causal_mask(x.shape[1])[None, None])[0]
        read, weights = self.cross_attention(self.norms[1](x), memory, mask)
        x += read
        return x + self.feed_forward(self.norms[2](x)), weights


class Transformer:
    def __init__(self, words: int, width: int, heads: int, layers: int) -> None:
        self.embedding = Embedding(words, width)
        self.encoder = [EncoderBlock(width, heads) for _ in range(layers)]
        self.decoder = [DecoderBlock(width, heads) for _ in range(layers)]
        self.encoder_norm, self.decoder_norm = LayerNorm(width), LayerNorm(width)
        self.output = Linear(width, words)

    def embed(self, ids: np.ndarray) -> Tensor:
        x = self.embedding(ids)
        return sinusoids(*x.shape[1:]) + x

    def __call__(
        self, source: np.ndarray, previous: np.ndarray
    ) -> tuple[Tensor, Tensor]:
        mask = np.expand_dims(source != PAD, (1, 2))
        memory, y = self.embed(source), self.embed(previous)
        for block in self.encoder:
            memory = block(memory, mask)
        memory = self.encoder_norm(memory)
        for block in self.decoder:
            y, weights = block(y, memory, mask)
        return self.output(self.decoder_norm(y)), weights
