"""New tensors. NumPy makes the numbers on the host, and floats become float32.

The `options` are `requires_grad=False` and `device="cpu"`, which `leaf` takes.
"""

from typing import Any

import numpy as np

from .. import backend, noise
from ..tensor import Operand, Shape, Tensor


def leaf(
    array: Any, dtype: Any, *, requires_grad: bool = False, device: str = "cpu"
) -> Tensor:
    """Move the array first: the result of `.to` is not a leaf, so gets no `.grad`."""
    if dtype is None and array.dtype.kind == "f":
        dtype = np.float32
    return Tensor(backend.move(array, device), requires_grad, dtype)


def full(shape: Any, fill_value: Operand, dtype: Any = None, **options: Any) -> Tensor:
    """A tensor of that shape, with one value everywhere."""
    return leaf(np.full(shape, fill_value, dtype), dtype, **options)


def zeros(shape: int | Shape, *more: Any, dtype: Any = None, **options: Any) -> Tensor:
    """A tensor of zeros."""
    shape, dtype = shape_and_dtype(shape, more, dtype)
    return full(shape, 0.0, dtype, **options)


def ones(shape: int | Shape, *more: Any, dtype: Any = None, **options: Any) -> Tensor:
    """A tensor of ones."""
    shape, dtype = shape_and_dtype(shape, more, dtype)
    return full(shape, 1.0, dtype, **options)


def shape_and_dtype(first: Any, more: tuple[Any, ...], dtype: Any) -> tuple[Any, Any]:
    """Both NumPy's zeros((2, 3), int) and PyTorch's zeros(2, 3) are allowed."""
    if len(more) == 1 and not isinstance(more[0], int | np.integer):
        return first, more[0]
    return sizes((first, *more)), dtype


def zeros_like(x: Operand, dtype: Any = None, *, requires_grad: bool = False) -> Tensor:
    """It has the shape, the dtype and the device of x."""
    x = Tensor(x)
    return Tensor(x.xp.zeros_like(x.data), requires_grad, dtype)


def ones_like(x: Operand, dtype: Any = None, *, requires_grad: bool = False) -> Tensor:
    """Ones, with the shape, dtype and device of x."""
    x = Tensor(x)
    return Tensor(x.xp.ones_like(x.data), requires_grad, dtype)


def arange(
    start: float, stop: Any = None, step: float = 1, dtype: Any = None, **options: Any
) -> Tensor:
    """Like `range`. Whole numbers give integers."""
    return leaf(np.arange(start, stop, step), dtype, **options)


def linspace(
    start: Operand, stop: Operand, num: int = 50, endpoint: bool = True, **options: Any
) -> Tensor:
    """`num` evenly spaced numbers from `start` to `stop`. `dtype` is an option too."""
    dtype = options.pop("dtype", None)
    return leaf(np.linspace(start, stop, num, endpoint, dtype=dtype), dtype, **options)


def eye(N: int, M: Any = None, k: int = 0, dtype: Any = None, **options: Any) -> Tensor:
    """An N × M matrix with ones on diagonal k, and zeros elsewhere."""
    return leaf(np.eye(N, M, k), dtype, **options)


def randn(*shape: Any, dtype: Any = None, **options: Any) -> Tensor:
    """Draws from the standard normal distribution. `seed` makes them repeatable."""
    values = noise.generator().standard_normal(sizes(shape), dtype or np.float32)
    return leaf(values, dtype, **options)


def rand(*shape: Any, dtype: Any = None, **options: Any) -> Tensor:
    """Draws from [0, 1). They are drawn in their dtype, so none is rounded up to 1."""
    values = noise.generator().random(sizes(shape), dtype or np.float32)
    return leaf(values, dtype, **options)


def sizes(shape: tuple[Any, ...]) -> Any:
    """Both randn(2, 3) and randn((2, 3)) are allowed."""
    return shape[0] if len(shape) == 1 else shape


def one_hot(
    ids: Operand,
    num_classes: int = -1,
    *,
    dtype: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """A new last axis with a 1 at each id. By default it ends at the largest id."""
    ids = Tensor(ids)
    host = ids.numpy()
    if host.size and host.dtype.kind not in "iu":
        raise TypeError(f"one_hot needs integer ids, not {host.dtype}: .astype(int).")
    count = int(host.max(initial=0)) + 1 if num_classes == -1 else num_classes
    if wrong := host[(host < 0) | (host >= count)].tolist():
        raise ValueError(
            f"one_hot got the id {wrong[0]}; ids go from 0 to {count - 1}."
        )
    rows = (host[..., None] == np.arange(count)).astype(np.int64)
    return leaf(rows, dtype, requires_grad=requires_grad, device=ids.device)
