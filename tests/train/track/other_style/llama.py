import numpy as np

from .heads import join_heads, scaled_dot_product, split_heads
from .tensor import Tensor, concatenate


def rotate(x, start):
    T, d = x.shape[-2:]
    speeds = np.tile([100_000 ** (-2 * i / d) for i in range(d // 2)], 2)
    angles = np.outer(start + np.arange(T), speeds)
    turned = concatenate([-x[:, :, :, d // 2 :], x[:, :, :, : d // 2]], -1)
    return np.cos(angles) * x + np.sin(angles) * turned


def share(x, heads):
    return Tensor(np.repeat(x.data, heads // x.shape[1], axis=1))


class Llama:
    def __init__(self, weights, heads, groups, layers):
        self.weights, self.heads, self.groups = weights, heads, groups
        self.layers = layers

    def weight(self, name):
        weight, array = Tensor(0.0), self.weights[f"{name}.weight"]
        weight.data, weight.shape = array, array.shape
        return weight

    def linear(self, name, x):
        weight = self.weight(name).data
        return Tensor(x.data.astype(weight.dtype) @ weight.T)

    def norm(self, name, x):
        return self.weight(name) * x / ((x * x).mean(axis=-1) + 1e-5) ** 0.5

    def feed_forward(self, name, x):
        g = self.linear(name + ".gate_proj", x)
        gated = self.linear(name + ".up_proj", x) * g / (1 + (-g).exp())
        return self.linear(name + ".down_proj", gated)

    def attention(self, name, x, past, mask):
        counts = self.heads, self.groups, self.groups
        q, k, v = (
            split_heads(self.linear(f"{name}.{letter}_proj", x), count)
            for letter, count in zip("qkv", counts, strict=True)
        )
        S = mask.shape[1] - mask.shape[0]
        k = concatenate([Tensor(past[0]), rotate(k, S)], 2)
        v = concatenate([Tensor(past[1]), v], 2)
        shared = share(k, self.heads), share(v, self.heads)
        y = join_heads(scaled_dot_product(rotate(q, S), *shared, mask)[0])
        return self.linear(name + ".o_proj", y), [k.data, v.data]

    def __call__(self, ids, cache):
        cache, T, S = list(cache), len(ids), cache[0][1].shape[-2]
        mask = np.arange(S + T) <= S + np.arange(T)[:, None]
        x = self.weight("model.embed_tokens")[ids].reshape(1, T, -1)
        for n in range(self.layers):
            at = f"model.layers.{n}."
            normed = self.norm(at + "input_layernorm", x)
            y, cache[n] = self.attention(at + "self_attn", normed, cache[n], mask)
            x += y
            normed = self.norm(at + "post_attention_layernorm", x)
            x += self.feed_forward(at + "mlp", normed)
        logits = self.linear("model.embed_tokens", self.norm("model.norm", x))
        return logits.data[0, -1], cache
