"""Stage 12: a published translator on your engine (T5, Raffel et al. 2020).

T5 is the Transformer of stage 11 with five small changes. Its norm does not subtract
the mean. No layer has a bias. Its scores are not divided by √d. Its output layer is its
table of embeddings. And in place of the sinusoids, self-attention adds a learned number
to each score, which depends on the distance between the two words.

The weights come in a dictionary. Every name ends in ".weight", which `weight` adds for
you. STACK is "encoder" or "decoder", and N counts the blocks from 0:

    shared                                        the embeddings, (V, D)
    STACK.block.N.layer.0.SelfAttention.q         and .k, .v, .o
    decoder.block.N.layer.1.EncDecAttention.q     and .k, .v, .o: cross-attention
    encoder.block.N.layer.1.DenseReluDense.wi     and .wo: widen and narrow
    decoder.block.N.layer.2.DenseReluDense.wi     and .wo
    STACK.block.N.layer.L.layer_norm              the norm before sublayer L
    STACK.final_layer_norm
    STACK.block.0.layer.0.SelfAttention.relative_attention_bias     (32, H)
"""

import sys

import numpy as np

from tinyattn.train.track import published
from tinyattn.train.track.running import t5_tokenizer

from .bahdanau import attend
from .heads import causal_mask, join_heads, split_heads
from .seq2seq import greedy
from .tensor import Tensor

PAD, EOS = 0, 1  # T5's own ids. Its decoder begins with PAD, in the place of BOS.


def buckets(length: int, causal: bool) -> np.ndarray:
    # For each query and key, (length, length), the row of the table of 32 biases. Near
    # words have a row each, and far words share rows. An encoder has 16 for each side.
    offset = np.arange(length) - np.arange(length)[:, None]
    count = 32 if causal else 16
    near, distance = count // 2, abs(offset)
    far = near + near * np.log(np.maximum(distance / near, 1)) / np.log(128 / near)
    row = np.where(distance < near, distance, np.minimum(far.astype(int), count - 1))
    return row if causal else row + count * (offset > 0)


class T5:
    def __init__(self, weights: dict[str, np.ndarray], heads: int, layers: int) -> None:
        self.weights = {name: Tensor(array) for name, array in weights.items()}
        self.heads, self.layers = heads, layers

    def weight(self, name: str) -> Tensor:
        return self.weights[f"{name}.weight"]

    def linear(self, name: str, x: Tensor) -> Tensor:
        """x Wᵀ, with no bias. The published matrices are (outputs, inputs)."""
        return x @ self.weight(name).swapaxes(0, 1)

    def norm(self, name: str, x: Tensor) -> Tensor:
        """weight x / √(mean(x²) + 1e-6), with the mean along the last axis."""
        return self.weight(name) * x / ((x * x).mean(axis=-1) + 1e-6) ** 0.5

    def position_bias(self, stack: str, length: int) -> Tensor:
        """What self-attention adds to its scores, (H, length, length), in every block.

        For head h, query i and key j it is table[buckets(...)[i, j], h]. The table is
        the stack's relative_attention_bias, and only the decoder is causal.
        """
        name = f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"
        return self.weight(name).swapaxes(0, 1)[:, buckets(length, stack == "decoder")]

    def attention(
        self, name: str, x: Tensor, memory: Tensor, mask: np.ndarray, bias: Tensor | int
    ) -> Tensor:
        """Multi-head attention with the matrices name.q, name.k, name.v and name.o.

        The scores are Q Kᵀ + bias. Returns only the result, (B, T, D).
        """
        q = split_heads(self.linear(f"{name}.q", x), self.heads)
        k = split_heads(self.linear(f"{name}.k", memory), self.heads)
        v = split_heads(self.linear(f"{name}.v", memory), self.heads)
        context, _ = attend(q @ k.swapaxes(2, 3) + bias, v, mask)
        return self.linear(f"{name}.o", join_heads(context))

    def feed_forward(self, name: str, x: Tensor) -> Tensor:
        """The matrix name.wi, then relu, then the matrix name.wo."""
        return self.linear(f"{name}.wo", self.linear(f"{name}.wi", x).relu())

    def encode(self, source: np.ndarray, mask: np.ndarray) -> Tensor:
        """The memory (B, S, D): the embeddings, the blocks, then the final norm.

        The embeddings are just rows of `shared`. The blocks are wired as in stage 11.
        Self-attention gets this mask, (B, 1, 1, S), and the encoder's position bias.
        """
        x = self.weight("shared")[source]
        bias = self.position_bias("encoder", source.shape[1])
        for n in range(self.layers):
            layer = f"encoder.block.{n}.layer"
            h = self.norm(f"{layer}.0.layer_norm", x)
            x = x + self.attention(f"{layer}.0.SelfAttention", h, h, mask, bias)
            h = self.norm(f"{layer}.1.layer_norm", x)
            x = x + self.feed_forward(f"{layer}.1.DenseReluDense", h)
        return self.norm("encoder.final_layer_norm", x)

    def __call__(self, source: np.ndarray, previous: np.ndarray) -> tuple[Tensor, None]:
        """Returns the logits (B, T, V), and None. The masks are as in stage 11.

        The decoder is like the encoder, with cross-attention in each block, whose bias
        is 0. After the final norm, divide by √D, and apply `shared` as a linear layer.
        """
        mask, T = (source != PAD)[:, None, None], previous.shape[1]
        memory = self.encode(source, mask)
        x = self.weight("shared")[previous]
        bias = self.position_bias("decoder", T)
        for n in range(self.layers):
            layer = f"decoder.block.{n}.layer"
            h = self.norm(f"{layer}.0.layer_norm", x)
            x = x + self.attention(
                f"{layer}.0.SelfAttention", h, h, causal_mask(T), bias
            )
            h = self.norm(f"{layer}.1.layer_norm", x)
            x = x + self.attention(f"{layer}.1.EncDecAttention", h, memory, mask, 0)
            h = self.norm(f"{layer}.2.layer_norm", x)
            x = x + self.feed_forward(f"{layer}.2.DenseReluDense", h)
        x = self.norm("decoder.final_layer_norm", x)
        return self.linear("shared", x / x.shape[-1] ** 0.5), None


def demo() -> None:
    """Translate with t5-small. The first time, this downloads 243 MB.

    To translate your own sentences, write them after the command, each in quotes.
    """
    folder = published.download(published.T5_SMALL)
    heads, layers = published.read_sizes(folder, "num_heads", "num_layers")  # 8 and 6
    model = T5(published.read_weights(folder), heads, layers)
    tokenizer = t5_tokenizer(folder, __package__)  # yours, once stage 13 is written
    for english in sys.argv[1:] or ["I wrote this translator myself, and it works."]:
        source = [*tokenizer.encode(f"translate English to French: {english}"), EOS]
        [ids] = greedy(model, np.array([source]), limit=100, bos=PAD, eos=EOS)
        print(tokenizer.decode(ids.tolist()))


if __name__ == "__main__":
    demo()
