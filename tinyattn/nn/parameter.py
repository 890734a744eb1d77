"""The tensors that a module owns."""

from typing import Any

import numpy as np

from .. import noise
from ..tensor import Operand, Tensor


class Buffer(Tensor):
    """A tensor that a module saves, and that `-=` and its like update."""

    is_parameter = True

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "data" and isinstance(value, Tensor):  # p.data = p.data - p.grad
            value = value.data
        super().__setattr__(name, value)


class Parameter(Buffer):
    """A tensor that a module saves and, if it requires a gradient, learns."""

    def __init__(self, data: Operand, requires_grad: bool = True) -> None:
        super().__init__(data, requires_grad)


def uniform(*shape: int, fan_in: int) -> Parameter:
    """Weights from U(-1/√n, 1/√n), so that outputs are about as large as inputs."""
    values = noise.generator().uniform(-1, 1, shape) / fan_in**0.5
    return Parameter(values.astype(np.float32))
