"""Choose NumPy or CuPy from the array's type, and hide their differences."""

import functools
import math
import platform
import sys
import warnings
from typing import Any, TypeAlias

import numpy as np

from .debug import cuda

Array: TypeAlias = Any  # a numpy.ndarray or a cupy.ndarray


# On Apple's M4, NumPy warns of a division by zero in matrix products that are right.
MATMUL_WARNS_FALSELY = sys.platform == "darwin" and platform.machine() == "arm64"
if MATMUL_WARNS_FALSELY:
    warnings.filterwarnings("ignore", ".* in matmul", RuntimeWarning, r"tinyattn\.")


class DeviceError(RuntimeError):
    """A device cannot be used, or two were mixed."""


def device_of(array: Array) -> str:
    cupy = sys.modules.get("cupy")  # if it was never imported, no array is CuPy's
    return "cuda" if cupy and isinstance(array, cupy.ndarray) else "cpu"


def module_of(array: Array) -> Any:
    """`numpy` or `cupy`, whichever made the array. By custom it is called `xp`."""
    return np if device_of(array) == "cpu" else sys.modules["cupy"]


@functools.cache  # a failure is not cached, so a notebook can fix it and try again
def module_for(device: str) -> Any:
    """`numpy` or `cupy`, once the device is known to work. It never falls back."""
    if device == "cpu":
        return np
    if device != "cuda":
        raise DeviceError(f"There is no device {device!r}; choose 'cpu' or 'cuda'.")
    if obstacle := cuda.obstacle():
        raise DeviceError(f"{obstacle}, or use --device cpu.")
    return sys.modules["cupy"]


def move(array: Array, device: str) -> Array:
    """The array on that device, copied only if it is not there yet."""
    if device_of(array) == device:
        return array
    return array.get() if device == "cpu" else module_for(device).asarray(array)


def widened(array: Array) -> Array:
    """float16 as float32. In float16, 2048 + 1 is 2048 and 300² is infinite."""
    return array.astype(np.float32) if array.dtype == np.float16 else array


def add_at(total: Array, index: tuple[Any, ...], values: Array) -> None:
    """total[index] += values, where an index that occurs twice is added to twice."""
    arrays = [p for p in index if getattr(p, "ndim", 0) and p.dtype.kind != "b"]
    if not arrays:
        total[index] += values  # only an array of integers can name a place twice
    elif device_of(total) == "cpu" and len(arrays) == len(index):
        # NumPy's add.at is quick only on a flat array, so number the places.
        rows = np.ravel_multi_index(index, total.shape[: len(index)], mode="wrap")
        width = math.prod(total.shape[len(index) :])
        places = rows[..., None] * width + np.arange(width)
        np.add.at(total.reshape(-1), places.reshape(-1), values.reshape(-1))
    else:
        module_of(total).add.at(total, index, values)
