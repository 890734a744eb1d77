"""PyTorch's initialisers. Each gives a tensor new values, and returns that tensor.

A weight is (out, in). Its fan-in is how many inputs each output sums, and its fan-out
is how many outputs each input reaches.
"""

import math
import re
from typing import TypeVar

import numpy as np

from ... import backend, noise
from ...backend import Array
from ...tensor import Tensor
from .checks import one_of

T = TypeVar("T", Tensor, np.ndarray)


def fill(tensor: T, values: Array) -> T:
    if tensor.dtype.kind != "f" and values.dtype.kind == "f":
        raise TypeError(f"These values would be rounded in a tensor of {tensor.dtype}.")
    values = np.asarray(values).astype(tensor.dtype)
    if not isinstance(tensor, Tensor):  # as in `normal_(weight.data)`
        tensor[...] = backend.move(values, backend.device_of(tensor))
        return tensor
    is_variable = tensor.is_parameter or tensor.requires_grad
    is_part = tensor.data.base is not None or tensor.ndim == 0  # as `bias[0]` is
    if tensor.node or (is_part and not is_variable):
        raise ValueError(
            "This tensor was made from another, which would not change. Pass the "
            "parameter itself, or a part of its array, such as `weight.data[0]`."
        )
    tensor.data = backend.move(values, tensor.device)  # a new array, as after a step
    return tensor


def constant_(tensor: T, val: float) -> T:
    """Fill it with one value."""
    return fill(tensor, np.full(tensor.shape, val))


def zeros_(tensor: T) -> T:
    """Fill it with zeros."""
    return constant_(tensor, 0)


def ones_(tensor: T) -> T:
    """Fill it with ones."""
    return constant_(tensor, 1)


def normal_(tensor: T, mean: float = 0.0, std: float = 1.0) -> T:
    """Fill it from a normal distribution."""
    return fill(tensor, noise.generator().normal(mean, std, tensor.shape))


def uniform_(tensor: T, a: float = 0.0, b: float = 1.0) -> T:
    """Fill it with random numbers between a and b."""
    return fill(tensor, noise.generator().uniform(a, b, tensor.shape))


def fans(tensor: T) -> dict[str, int]:
    if tensor.ndim < 2:
        raise ValueError(
            f"This initialiser is for matrices, not for shape {tensor.shape}. For a "
            "bias, use zeros_."
        )
    rows, columns, *rest = tensor.shape
    return {"fan_in": columns * math.prod(rest), "fan_out": rows * math.prod(rest)}


def xavier_std(tensor: T, gain: float) -> float:
    """A compromise between the two passes' variances (Glorot and Bengio 2010)."""
    return float(gain) * math.sqrt(2 / sum(fans(tensor).values()))


def xavier_normal_(tensor: T, gain: float = 1.0) -> T:
    """Normal values, with the variance 2 gain² / (fan-in + fan-out)."""
    return normal_(tensor, std=xavier_std(tensor, gain))


def xavier_uniform_(tensor: T, gain: float = 1.0) -> T:
    """Uniform values, with the variance 2 gain² / (fan-in + fan-out)."""
    bound = math.sqrt(3) * xavier_std(tensor, gain)  # U(-b, b) has variance b² / 3
    return uniform_(tensor, -bound, bound)


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor that restores the variance that an activation takes away."""
    slope = 0.01 if param is None else float(param)
    gains = {"linear": 1, "sigmoid": 1, "tanh": 5 / 3, "selu": 3 / 4, "relu": 2**0.5}
    gains["leaky_relu"] = math.sqrt(2 / (1 + slope**2))
    one_of("nonlinearity", nonlinearity, gains)
    return gains[nonlinearity]


def kaiming_std(tensor: T, a: float, mode: str, nonlinearity: str) -> float:
    """The variance stays the same in one pass, through a relu (He et al. 2015)."""
    one_of("mode", mode, fans(tensor))
    return calculate_gain(nonlinearity, a) / math.sqrt(fans(tensor)[mode])


def kaiming_normal_(
    tensor: T, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> T:
    """Normal values, with the variance gain² / fan."""
    return normal_(tensor, std=kaiming_std(tensor, a, mode, nonlinearity))


def kaiming_uniform_(
    tensor: T, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> T:
    """Uniform values, with the variance gain² / fan."""
    bound = math.sqrt(3) * kaiming_std(tensor, a, mode, nonlinearity)
    return uniform_(tensor, -bound, bound)


def orthogonal_(tensor: T, gain: float = 1) -> T:
    """Orthonormal rows, or columns if they are fewer (Saxe et al. 2014)."""
    columns, rows = fans(tensor)["fan_in"], len(tensor)
    tall = noise.generator().normal(size=(max(rows, columns), min(rows, columns)))
    q, r = np.linalg.qr(tall)
    q = q * np.sign(np.diag(r))  # otherwise QR favours some directions
    q = q if rows >= columns else q.T
    return fill(tensor, float(gain) * np.ascontiguousarray(q).reshape(tensor.shape))


__all__ = [name for name in dir() if re.fullmatch(r"[a-z].*_|calculate_gain", name)]
