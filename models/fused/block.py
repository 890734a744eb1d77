"""A Transformer's block during a search: the twin of `Block.forward`.

A search reads one word at a time, so its arrays are tiny, and most of its time would go
into making tensors and checking them. This computes the same on raw arrays. It has no
backward pass and no dropout, and it covers only the paper's parts, with pre-norm.
"""

from typing import Any

import numpy as np

from tinyattn import Tensor, nn
from tinyattn.extras.twins import twin_of
from tinyattn.fused.linear import mean_squares, row_means
from tinyattn.fused.switch import unchanged
from tinyattn.fused.tiles import times_weight
from tinyattn.mode import mode
from tinyattn.nest import Nest
from tinyattn.nn.scores import ScaledDot

from ..blocks import Block, Residual


@twin_of(Block.forward)
def block_in_search(self: Any, x: Tensor, mask: Any, past: Nest, source: Nest) -> Any:
    if mode.grad or mode.watcher or mode.hooks or not covers(self, x):
        return NotImplemented
    masks = [mask, source[2] if source else None]
    if not all(m is None or (type(m) is np.ndarray and m.ndim == 3) for m in masks):
        return NotImplemented
    y, layer, maps = x.data.reshape(-1, x.shape[2]), self.self_attention, {}
    shape = *x.shape[:2], layer.heads, layer.head_width

    def heads(projection: nn.Linear, h: np.ndarray) -> np.ndarray:
        return linear(projection, h).reshape(shape).swapaxes(1, 2)  # (B, H, T, d)

    h = layer_norm(self.around_self.norm, y)
    k, v = heads(layer.key, h), heads(layer.value, h)
    if past:
        k = np.concatenate([past[0].data, k], axis=2)
        v = np.concatenate([past[1].data, v], axis=2)
    context, maps["self"] = attend(heads(layer.query, h), k, v, mask)
    y = y + linear(layer.output, context)

    if source:
        layer, (keys, values, mask) = self.cross_attention, source
        shape = *x.shape[:2], layer.heads, layer.head_width
        q = heads(layer.query, layer_norm(self.around_cross.norm, y))
        context, maps["cross"] = attend(q, keys.data, values.data, mask)
        y += linear(layer.output, context)

    h = linear(self.widen, layer_norm(self.around_ffn.norm, y))
    y += linear(self.narrow, np.maximum(h, 0, out=h))
    return Tensor.wrap(y.reshape(x.shape)), (Tensor.wrap(k), Tensor.wrap(v)), maps


def covers(self: Any, x: Tensor) -> bool:
    if type(x.data) is not np.ndarray or x.ndim != 3 or x.data.itemsize < 4:
        return False
    if not unchanged(self, Block):
        return False
    layers, arounds = [self.self_attention], [self.around_self, self.around_ffn]
    if hasattr(self, "cross_attention"):
        layers.append(self.cross_attention)
        arounds.append(self.around_cross)
    linears = [self.widen, self.narrow]
    for layer in layers:
        if not unchanged(layer, nn.MultiHeadAttention):
            return False
        linears += [layer.query, layer.key, layer.value, layer.output]
    return (
        all(unchanged(layer.score, ScaledDot) for layer in layers)
        and all(unchanged(f, nn.Linear) and f.bias is not None for f in linears)
        and all(
            unchanged(around, Residual)
            and unchanged(around.norm, nn.LayerNorm)
            and unchanged(around.dropout, nn.Dropout)
            and around.pre
            and not around.dropout.training
            for around in arounds
        )
    )


def linear(layer: Any, rows: np.ndarray) -> np.ndarray:
    y: np.ndarray = times_weight(rows, layer.weight.data.T)
    y += layer.bias.data
    return y


def layer_norm(layer: Any, rows: np.ndarray) -> np.ndarray:
    y: np.ndarray = rows - row_means(rows)
    y *= (mean_squares(y) + layer.eps) ** -0.5
    y *= layer.weight.data
    y += layer.bias.data
    return y


def attend(
    q: np.ndarray, k: np.ndarray, v: np.ndarray, mask: np.ndarray | None
) -> tuple[np.ndarray, Tensor]:
    """The joined heads (B T, D), and the weights. The softmax has its axis in front."""
    e = np.multiply((q @ k.mT).transpose(3, 0, 1, 2), q.shape[3] ** -0.5, order="C")
    if mask is not None and not mask.all():
        np.copyto(e, -np.inf, where=~mask.transpose(2, 0, 1)[:, :, None])
    e -= np.maximum.reduce(e, initial=-1e30)  # finite, even if every key is hidden
    np.exp(e, out=e)
    e /= np.maximum(np.add.reduce(e), 1)
    weights = e.transpose(1, 2, 3, 0).copy()  # (B, H, T, S)
    context = (weights @ v).swapaxes(1, 2)
    return context.reshape(-1, q.shape[1] * q.shape[3]), Tensor.wrap(weights)
