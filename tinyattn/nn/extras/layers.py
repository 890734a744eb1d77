"""Activations and reshaping as layers, so that they can stand in a `Sequential`.

`inplace` is accepted because PyTorch programs pass it. The input is never changed.
"""

from typing import Any

from ... import ops
from ...extras.elementwise import gelu
from ...tensor import Tensor
from ..module import Module


class Identity(Module):
    """Stands in for any layer, so it takes any arguments and ignores them."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def forward(self, x: Tensor) -> Tensor:
        return x


class Flatten(Module):
    """Join the axes from `start_dim` to `end_dim`, both included, into one."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        self.start_dim, self.end_dim = int(start_dim), int(end_dim)

    def forward(self, x: Tensor) -> Tensor:
        return x.flatten(self.start_dim, self.end_dim)


class Activation(Module):
    def __init__(self, inplace: bool = False) -> None:
        pass


class ReLU(Activation):
    """max(x, 0), as a layer."""

    forward = staticmethod(ops.relu)


class LeakyReLU(Module):
    """A relu with a small slope below 0, so that no unit is ever without a gradient."""

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        self.negative_slope = float(negative_slope)

    def forward(self, x: Tensor) -> Tensor:
        return ops.where(x > 0, x, x * self.negative_slope)


class Tanh(Module):
    """tanh x, as a layer."""

    forward = staticmethod(ops.tanh)


class Sigmoid(Module):
    """1 / (1 + e⁻ˣ), as a layer."""

    forward = staticmethod(ops.sigmoid)


class GELU(Module):
    """A smooth ReLU: x Φ(x), where Φ is the normal distribution function."""

    def __init__(self, approximate: str = "none") -> None:
        self.approximate = approximate

    def forward(self, x: Tensor) -> Tensor:
        return gelu(x, self.approximate)


class SiLU(Activation):
    """y = x σ(x), which is also called swish."""

    def forward(self, x: Tensor) -> Tensor:
        return x * ops.sigmoid(x)


class Softmax(Module):
    """Without `dim`, PyTorch takes axis 0 of one or three axes, and else axis 1."""

    def __init__(self, dim: int | None = None) -> None:
        self.dim = dim

    def forward(self, x: Tensor) -> Tensor:
        guess = 0 if x.ndim in (0, 1, 3) else 1
        return ops.softmax(x, guess if self.dim is None else self.dim)
