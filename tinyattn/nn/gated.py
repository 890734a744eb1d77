"""The feed-forward layer of today's language models."""

from collections.abc import Callable

from .. import fused
from ..extras.elementwise import gelu
from ..ops import sigmoid
from ..tensor import Tensor
from .layers import Linear
from .module import Module


@fused.twin(fused.swish)
def swish(x: Tensor) -> Tensor:
    return x * sigmoid(x)


def gelu_tanh(x: Tensor) -> Tensor:
    """The approximate GELU that GPT-2 and later models were trained with."""
    return gelu(x, approximate="tanh")


class GatedFeedForward(Module):
    """y = (f(x W) ⊙ x V) W_2, with no biases (Shazeer 2020, equation 6).

    One projection decides how much of the other gets through. If f is swish, which is
    the default, this is SwiGLU. If f is `gelu`, it is GEGLU.
    """

    def __init__(
        self,
        width: int,
        hidden: int,
        activation: Callable[[Tensor], Tensor] | None = None,
    ) -> None:
        self.gate = Linear(width, hidden, bias=False)
        self.widen = Linear(width, hidden, bias=False)
        self.narrow = Linear(hidden, width, bias=False)
        self.activation = activation or swish

    def forward(self, x: Tensor) -> Tensor:
        return self.narrow(self.activation(self.gate(x)) * self.widen(x))
