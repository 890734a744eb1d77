"""How well a query matches each key. This is where the kinds of attention differ."""

import math

import numpy as np

from .. import fused
from ..ops import tanh
from ..tensor import Tensor
from .layers import Linear
from .module import Module
from .parameter import uniform


class Score(Module):
    """Queries (..., T, D) and keys (..., S, D) give scores (..., T, S).

    To make your own, write `forward` and assign it to any attention layer's `.score`.
    """

    def keys(self, memory: Tensor) -> Tensor:
        """The part of the work that no query affects, done once per sentence."""
        return memory


@fused.twin(fused.dot)
def dot(query: Tensor, keys: Tensor) -> Tensor:
    return query @ keys.mT


@fused.twin(fused.scaled_dot)
def scaled_dot(query: Tensor, keys: Tensor) -> Tensor:
    return dot(query, keys) / math.sqrt(query.shape[-1])


@fused.twin(fused.additive)
def additive(query: Tensor, keys: Tensor, v: Tensor) -> Tensor:
    hidden = tanh(query[..., :, None, :] + keys[..., None, :, :])  # (..., T, S, D)
    return hidden @ v


class Additive(Score):
    """e = vᵀ tanh(W q + U h) (Bahdanau et al. 2014, appendix A.1.2).

    Luong's "concat", vᵀ tanh(W_a [q; h]), is the same with W_a = [W U].
    """

    def __init__(self, query_size: int, memory_size: int, hidden_size: int) -> None:
        self.W = Linear(query_size, hidden_size, bias=False)
        self.U = Linear(memory_size, hidden_size, bias=False)
        self.v = uniform(hidden_size, fan_in=hidden_size)

    def keys(self, memory: Tensor) -> Tensor:
        return self.U(memory)  # U h

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        return additive(self.W(query), keys, self.v)


class Dot(Score):
    """e = qᵀ h (Luong et al. 2015, section 3.1)."""

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        return dot(query, keys)


class General(Dot):
    """e = qᵀ W h: a `Dot` whose keys are W h (Luong et al. 2015, section 3.1)."""

    def __init__(self, size: int) -> None:
        self.W = Linear(size, size, bias=False)

    def keys(self, memory: Tensor) -> Tensor:
        return self.W(memory)  # W h


class Location(Score):
    """e = W q: a score for each position, whichever word is there (Luong).

    Positions past the table share its last row. `fit` makes the table long enough.
    """

    def __init__(self, size: int, positions: int = 64) -> None:
        self.W = Linear(size, positions, bias=False)

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        rows = np.minimum(np.arange(keys.shape[-2]), len(self.W.weight) - 1)
        return self.W(query)[..., rows]  # from (..., T, positions) to (..., T, S)


class ScaledDot(Score):
    """e = qᵀ k / √d, for keys of width d (Vaswani et al. 2017, section 3.2.1).

    A sum of d products has a standard deviation of about √d. Without the division,
    such large scores would saturate the softmax.
    """

    def forward(self, query: Tensor, keys: Tensor) -> Tensor:
        return scaled_dot(query, keys)
