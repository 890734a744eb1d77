"""Layers and losses as functions."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import nn, ops
from ...extras import creation, elementwise, shapes
from ...extras.names import lacking
from ...nn import layers
from ...nn.extras.checks import checked_ids, one_of
from ...nn.layers import linear as linear
from ...tensor import Operand, Tensor
from ..functions import norm, spelled


def of_layer(layer: Any) -> Callable[..., Tensor]:
    return lambda input, *args, **kwargs: layer(*args, **kwargs)(input)


def of_loss(loss: Any) -> Callable[..., Tensor]:
    return lambda input, target, *args, **kwargs: loss(*args, **kwargs)(input, target)


one_hot, sigmoid, tanh = creation.one_hot, ops.sigmoid, ops.tanh
gelu, softplus = elementwise.gelu, elementwise.softplus
relu, leaky_relu, silu = of_layer(nn.ReLU), of_layer(nn.LeakyReLU), of_layer(nn.SiLU)
cross_entropy, nll_loss = of_loss(nn.CrossEntropyLoss), of_loss(nn.NLLLoss)
mse_loss, l1_loss = of_loss(nn.MSELoss), of_loss(nn.L1Loss)
kl_div, binary_cross_entropy = of_loss(nn.KLDivLoss), of_loss(nn.BCELoss)
binary_cross_entropy_with_logits = of_loss(nn.BCEWithLogitsLoss)


def along(f: Callable[[Tensor, int], Tensor]) -> Callable[..., Tensor]:
    """Without `dim`, PyTorch takes axis 0 of one or three axes, and else axis 1."""
    return spelled(
        lambda x, dim=None: f(x, int(x.ndim not in (1, 3)) if dim is None else dim)
    )


softmax, log_softmax = along(ops.softmax), along(ops.log_softmax)


def logsigmoid(input: Tensor) -> Tensor:
    return -elementwise.logaddexp(-input, 0)


def dropout(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout is {p}; it must be from 0 to 1.")
    if not (training and p):
        return input
    return input * 0 if p == 1 else layers.dropout(input, p)


def embedding(input: Tensor, weight: Tensor) -> Tensor:
    return weight[checked_ids(input, len(weight))]


def layer_norm(
    input: Tensor,
    normalized_shape: Any,
    weight: Any = None,
    bias: Any = None,
    eps: float = 1e-5,
) -> Tensor:
    x, shape = input, tuple(normalized_shape)
    if x.shape[-len(shape) :] != shape:
        raise ValueError(f"LayerNorm({shape}) was given {x.shape}.")
    weight = ops.constant(np.ones(shape), x) if weight is None else weight
    bias = ops.constant(np.zeros(shape), x) if bias is None else bias
    if len(shape) == 1:
        return layers.layer_norm(x, weight, bias, eps)
    y = layers.layer_norm(x.flatten(-len(shape)), weight.flatten(), bias.flatten(), eps)
    return y.reshape(x.shape)


def normalize(input: Tensor, p: float = 2, dim: int = 1, eps: float = 1e-12) -> Tensor:
    return input / norm(input, p, dim, keepdim=True).clip(eps)


def cosine_similarity(
    x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8
) -> Tensor:
    shape = np.broadcast_shapes(x1.shape, x2.shape)
    a, b = (normalize(x.broadcast_to(shape), 2, dim, eps) for x in (x1, x2))
    return (a * b).sum(dim)


def pad(input: Tensor, pad: Any, mode: str = "constant", value: float = 0) -> Tensor:
    """The first two numbers are for the last axis, and so on."""
    one_of("mode", mode, ["constant"])
    pairs = np.reshape([*pad, *[0] * (2 * input.ndim - len(pad))], (-1, 2))[::-1]
    kept = tuple(slice(max(-a, 0), min(b, 0) or None) for a, b in pairs)  # below 0 cuts
    return shapes.pad(input[kept], pairs.clip(0), constant_values=value)


def attention(
    q: Tensor, k: Tensor, v: Tensor, masks: list[Tensor], dropout_p: float
) -> tuple[Tensor, Tensor]:
    """A boolean mask is True for "may attend". Any other is added to the scores."""
    keep, biases = None, [mask for mask in masks if mask.dtype != bool]
    for mask in masks:
        if mask.dtype == bool:
            mask = mask.reshape((1,) * (q.ndim - mask.ndim) + mask.shape)
            keep = mask if keep is None else keep & mask
        elif mask.dtype.kind != "f":
            raise TypeError(f"A mask cannot be of {mask.dtype}: use mask.bool().")
    if not (biases or dropout_p):
        return nn.scaled_dot_product_attention(q, k, v, keep)
    scores = sum(biases, q @ k.mT / math.sqrt(q.shape[-1]))
    weights = dropout(ops.softmax(scores, -1, keep), dropout_p)
    return weights @ v, weights


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Operand = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
) -> Tensor:
    masks = [] if attn_mask is None else [attn_mask]
    if is_causal:
        earlier = np.tri(query.shape[-2], key.shape[-2], dtype=bool)
        masks.append(Tensor.wrap(earlier).to(query.device))
    if scale is not None:
        query = query * (scale * math.sqrt(query.shape[-1]))
    return attention(query, key, value, masks, dropout_p)[0]


__getattr__ = lacking(__name__)
