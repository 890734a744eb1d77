"""Stage 16: a published language model on your engine (Llama, Touvron et al. 2023).

Llama is the GPT of stage 15 with T5's norm, no biases, and three new ideas. *Rotary
positions* turn each query and key by an angle that grows with its position. With
*grouped heads*, the H heads share only G sets of keys and values. And the feed-forward
layer has a *gate*. We run SmolLM2, a small model of this design.

A new token does not change the keys and values of the earlier ones. So we keep them in
a *cache*, and compute only the new token. The cache is a list with a pair of keys and
values for each layer. Both are arrays (1, G, S, d), for the S tokens that have been
read. They must not be tensors: a tensor keeps alive all that it was computed from, and
the memory would soon be full. Nothing is trained here, so you may compute with a
tensor's array `x.data` at any time, and make a new `Tensor` of the result.

The weights have these names, where N counts the layers from 0:

    model.embed_tokens                          the embeddings, (V, D)
    model.layers.N.input_layernorm              the norm before the attention
    model.layers.N.self_attn.q_proj             and .k_proj, .v_proj, .o_proj
    model.layers.N.post_attention_layernorm     the norm before the feed-forward layer
    model.layers.N.mlp.gate_proj                and .up_proj, .down_proj
    model.norm                                  the final norm

Apply them with `self.linear(name, x)` and `self.norm(name, x)`, which are given. Those
make no copy of a matrix. A copy would take more time than the product itself.
"""

import sys
from pathlib import Path

import numpy as np

from tinyattn.train.track import published

from . import bpe
from .heads import join_heads, scaled_dot_product, split_heads
from .recurrent import sigmoid
from .tensor import Tensor, concatenate

Past = tuple[np.ndarray, np.ndarray]  # one layer's keys and values
BASE = 100_000  # of SmolLM2's angles


def float32(array: np.ndarray) -> Tensor:
    # `Tensor(array)` would make a float64 copy, and SmolLM2 would need 1.1 GB.
    x = Tensor(0.0)
    x.data, x.shape = np.asarray(array, np.float32), array.shape
    return x


def rotate(x: Tensor, start: int) -> Tensor:
    """Rotary positions (Su et al. 2021) for x (1, heads, T, d). The shape stays.

    The T rows stand at the positions m = start, start + 1, and so on. In each row, the
    columns i and i + d/2 are a point (a, b), for i = 0, 1, ..., d/2 - 1. With the angle
    θ = m / BASE^(2i/d), that point becomes (a cos θ - b sin θ, a sin θ + b cos θ).
    The product of a query and a key then depends on their distance, and not on m.
    """
    T, d = x.shape[2:]
    angles = np.arange(start, start + T)[:, None] / BASE ** (np.arange(0, d, 2) / d)
    a, b = x[..., : d // 2], x[..., d // 2 :]
    cos, sin = np.cos(angles), np.sin(angles)
    return concatenate([a * cos - b * sin, a * sin + b * cos], axis=3)


def share(x: Tensor, heads: int) -> Tensor:
    """Give each head its group's keys or values: from (1, G, S, d) to (1, H, S, d).

    Neighbours share. With 6 heads and 2 groups, the heads get groups 0, 0, 0, 1, 1, 1.
    """
    return x[:, np.arange(heads) // (heads // x.shape[1])]


class Llama:
    def __init__(
        self, weights: dict[str, np.ndarray], heads: int, groups: int, layers: int
    ) -> None:
        self.weights, self.heads, self.groups = weights, heads, groups
        d = self.weight("model.layers.0.self_attn.k_proj").shape[0] // groups
        nothing = np.zeros((1, groups, 0, d))
        self.layers, self.empty_cache = layers, [(nothing, nothing)] * layers

    def weight(self, name: str) -> Tensor:
        return float32(self.weights[f"{name}.weight"])

    def linear(self, name: str, x: Tensor) -> Tensor:
        # x Wᵀ, as in stage 12. With x in float32 too, NumPy makes no copy of W.
        return float32(x.data) @ float32(self.weight(name).data.T)

    def norm(self, name: str, x: Tensor) -> Tensor:
        return self.weight(name) * x / ((x * x).mean(axis=-1) + 1e-5) ** 0.5

    def feed_forward(self, name: str, x: Tensor) -> Tensor:
        """down_proj(g sigmoid(g) up_proj(x)), with g = gate_proj(x) (Shazeer 2020).

        The three are multiplied element by element. `name` is like
        "model.layers.0.mlp", so g is `self.linear(f"{name}.gate_proj", x)`.
        """
        g, up = self.linear(f"{name}.gate_proj", x), self.linear(f"{name}.up_proj", x)
        return self.linear(f"{name}.down_proj", g * sigmoid(g) * up)

    def attention(
        self, name: str, x: Tensor, past: Past, mask: np.ndarray
    ) -> tuple[Tensor, Past]:
        """T new tokens x (1, T, D) attend to the S earlier tokens and to themselves.

        `name` is like "model.layers.0.self_attn". `past` is (keys, values), two arrays
        (1, G, S, d). At the beginning of a text S is 0, so they are empty.

        1. Apply q_proj, k_proj and v_proj to x, for the queries, keys and values. Split
           the queries into H heads, and the keys and the values into G.
        2. Rotate the queries and the keys, which begin at position S.
        3. Put the new keys and values after those of `past`, along the axis of S.
        4. Share them, and call `scaled_dot_product` with this mask (T, S + T). It
           returns the context and the weights. Join the context's heads; apply o_proj.

        Returns that result, and the two longer arrays of step 3 as a pair.
        """
        q = split_heads(self.linear(f"{name}.q_proj", x), self.heads)
        k = split_heads(self.linear(f"{name}.k_proj", x), self.groups)
        v = split_heads(self.linear(f"{name}.v_proj", x), self.groups)
        keys, values = past
        q, k = rotate(q, keys.shape[2]), rotate(k, keys.shape[2])
        keys = np.concatenate([keys, k.data], axis=2)
        values = np.concatenate([values, v.data], axis=2)
        k, v = share(Tensor(keys), self.heads), share(Tensor(values), self.heads)
        context, _ = scaled_dot_product(q, k, v, mask)
        return self.linear(f"{name}.o_proj", join_heads(context)), (keys, values)

    def __call__(
        self, ids: list[int], cache: list[Past]
    ) -> tuple[np.ndarray, list[Past]]:
        """Read T more ids. Returns the logits (V,) after the last, and a new cache.

        x (1, T, D) is the ids' rows of `self.weight("model.embed_tokens")`, as a batch
        of one text. Each layer has attention and then the feed-forward layer, both
        wired as x + f(norm(x)). After the final norm, apply model.embed_tokens as a
        linear layer. That is the largest matrix, so apply it only to the last token,
        `x[:, -1:]`. The logits are an array.

        The mask is `np.tri(T, S + T, S, bool)`. That is the last T rows of the causal
        mask for all S + T tokens, without the cost of making the other rows.

        Leave the old cache as it is. Before the first token, it is `self.empty_cache`.
        """
        S, T = cache[0][0].shape[2], len(ids)
        mask, new_cache = np.tri(T, S + T, S, bool), []
        x = self.weight("model.embed_tokens")[np.array([ids])]
        for n, past in enumerate(cache):
            layer = f"model.layers.{n}"
            h = self.norm(f"{layer}.input_layernorm", x)
            h, past = self.attention(f"{layer}.self_attn", h, past, mask)
            new_cache.append(past)
            x = x + h
            h = self.norm(f"{layer}.post_attention_layernorm", x)
            x = x + self.feed_forward(f"{layer}.mlp", h)
        x = self.norm("model.norm", x[:, -1:])
        return self.linear("model.embed_tokens", x).data[0, 0], new_cache


def load(folder: Path) -> Llama:
    names = "num_attention_heads", "num_key_value_heads", "num_hidden_layers"
    return Llama(published.read_weights(folder), *published.read_sizes(folder, *names))


def demo() -> None:
    """SmolLM2 continues a text, or your own. The first time, this downloads 271 MB."""
    folder = published.download(published.SMOLLM2)
    model, tokenizer = load(folder), bpe.load(folder)
    ids = tokenizer.encode(" ".join(sys.argv[1:]) or "The capital of France is")
    logits, cache = model(ids, model.empty_cache)
    for _ in range(30):
        ids.append(int(logits.argmax()))
        logits, cache = model(ids[-1:], cache)
    print(tokenizer.decode(ids))


if __name__ == "__main__":
    demo()
