"""Linear, Embedding, Dropout and LayerNorm."""

import numpy as np

from .. import fused, noise
from ..extras.float16 import in_float32
from ..ops import sqrt, where
from ..tensor import Operand, Tensor
from .extras.checks import checked_ids
from .module import Module
from .parameter import Parameter, uniform


@fused.twin(fused.linear)
def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """y = x Wᵀ + b. W is (out, in), as in PyTorch."""
    y = x @ weight.T
    return y if bias is None else y + bias


class Linear(Module):
    """y = x Wᵀ + b, with a learned W and b."""

    def __init__(self, in_features: int, out_features: int, bias: bool = True) -> None:
        self.weight = uniform(out_features, in_features, fan_in=in_features)
        self.bias = uniform(out_features, fan_in=in_features) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


class Embedding(Module):
    """A table with a row for each token, drawn from N(0, std²).

    The row `padding_idx` starts at zero, and looking it up gives it no gradient.
    """

    padding_idx: int | None = None

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        std: float = 1.0,
        *,
        padding_idx: int | None = None,
    ) -> None:
        table = noise.generator().normal(0, std, (num_embeddings, embedding_dim))
        if padding_idx is not None:
            table[padding_idx] = 0
            self.padding_idx = int(padding_idx) % len(table)
        self.weight = Parameter(table.astype(np.float32))

    def forward(self, ids: Operand) -> Tensor:
        ids = checked_ids(ids, len(self.weight))
        rows = self.weight[ids]
        if self.padding_idx is None:
            return rows
        return where(ids[..., None] == self.padding_idx, rows.detach(), rows)


@fused.twin(fused.dropout)
def dropout(x: Tensor, p: float) -> Tensor:
    """Zero each element with probability p. Scale up the rest, to keep the mean."""
    keep = fused.random_like(x) >= p  # the numbers are uniform between 0 and 1
    return x * keep / (1 - p)


class Dropout(Module):
    """`dropout` in training, and no change otherwise (Srivastava et al. 2014)."""

    def __init__(self, p: float = 0.5) -> None:
        if not 0 <= p < 1:
            raise ValueError(f"dropout is {p}; it must be at least 0 and below 1.")
        self.p = float(p)

    def forward(self, x: Tensor) -> Tensor:
        return dropout(x, self.p) if self.training and self.p else x


@in_float32
@fused.twin(fused.layer_norm)
def layer_norm(x: Tensor, weight: Tensor, bias: Tensor, eps: float) -> Tensor:
    """y = γ (x - μ) / σ + β, with μ and σ of each vector alone (Ba et al. 2016)."""
    centred = x - x.mean(-1, keepdims=True)
    variance = (centred * centred).mean(-1, keepdims=True)
    return centred / sqrt(variance + eps) * weight + bias


class LayerNorm(Module):
    """`layer_norm`, with a learned gain and bias."""

    def __init__(self, width: int, eps: float = 1e-5) -> None:
        self.weight = Parameter([1.0] * width)
        self.bias = Parameter([0.0] * width)
        self.eps = float(eps)

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[-1:] != self.weight.shape:  # a width of 1 would broadcast
            raise ValueError(f"LayerNorm({len(self.weight)}) was given {x.shape}.")
        return layer_norm(x, self.weight, self.bias, self.eps)
