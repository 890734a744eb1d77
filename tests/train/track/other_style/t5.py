import numpy as np

from .bahdanau import attend
from .heads import causal_mask, join_heads, split_heads
from .tensor import Tensor

PAD, EOS = 0, 1


def buckets(length: int, causal: bool) -> np.ndarray:
    offset = np.arange(length) - np.arange(length)[:, None]
    count = 32 if causal else 16
    near, distance = count // 2, abs(offset)
    far = near + near * np.log(np.maximum(distance / near, 1)) / np.log(128 / near)
    row = np.where(distance < near, distance, np.minimum(far.astype(int), count - 1))
    return row if causal else row + count * (offset > 0)


def run_stack(model, stack, ids, mask, memory):
    kinds = ["SelfAttention", "DenseReluDense"]
    own_mask = mask
    if stack == "decoder":
        kinds.insert(1, "EncDecAttention")
        own_mask = causal_mask(ids.shape[1])
    x, bias = model.weight("shared")[ids], model.position_bias(stack, ids.shape[1])
    for block in range(model.layers):
        for layer, kind in enumerate(kinds):
            at = f"{stack}.block.{block}.layer.{layer}."
            n = model.norm(at + "layer_norm", x)
            if kind == "SelfAttention":
                x += model.attention(at + kind, n, n, own_mask, bias)
            elif kind == "EncDecAttention":
                x += model.attention(at + kind, n, memory, mask, 0)
            else:
                x += model.feed_forward(at + kind, n)
    return model.norm(stack + ".final_layer_norm", x)


class T5:
    def __init__(self, weights: dict[str, np.ndarray], heads: int, layers: int) -> None:
        self.weights = {name: Tensor(array) for name, array in weights.items()}
        self.heads, self.layers = heads, layers

    def weight(self, name: str) -> Tensor:
        return self.weights[f"{name}.weight"]

    def linear(self, name: str, x: Tensor) -> Tensor:
        return (self.weight(name) @ x.swapaxes(-1, -2)).swapaxes(-1, -2)

    def norm(self, name: str, x: Tensor) -> Tensor:
        return x / ((x**2).mean(-1) + 1e-6) ** 0.5 * self.weight(name)

    def position_bias(self, stack: str, length: int) -> Tensor:
        table = self.weight(
            stack + ".block.0.layer.0.SelfAttention.relative_attention_bias"
        )
        return table.swapaxes(0, 1)[:, buckets(length, stack == "decoder")]

    def attention(
        self, name: str, x: Tensor, memory: Tensor, mask: np.ndarray, bias: Tensor | int
    ) -> Tensor:
        q, k, v = (
            split_heads(self.linear(f"{name}.{letter}", y), self.heads)
            for letter, y in zip("qkv", (x, memory, memory), strict=True)
        )
        context = attend(bias + q @ k.swapaxes(2, 3), v, mask)[0]
        return self.linear(name + ".o", join_heads(context))

    def feed_forward(self, name: str, x: Tensor) -> Tensor:
        return self.linear(name + ".wo", self.linear(name + ".wi", x).relu())

    def encode(self, source: np.ndarray, mask: np.ndarray) -> Tensor:
        return run_stack(self, "encoder", source, mask, None)

    def __call__(self, source: np.ndarray, previous: np.ndarray) -> tuple[Tensor, None]:
        mask = (source != PAD)[:, None, None]
        y = run_stack(self, "decoder", previous, mask, self.encode(source, mask))
        return self.linear("shared", y) / np.sqrt(y.shape[-1]), None
