"""`where(condition, dy, 0)`, which the rules of `relu` and `maximum` compute."""

from typing import Any

import numpy as np

from .. import ops
from ..extras.twins import twin_of
from ..mode import mode
from ..tensor import Tensor
from .switch import usual


@twin_of(ops.where)
def where(condition: Any, a: Any, b: Any) -> Any:
    """NumPy's `where` is slow on a condition that has no pattern. It is several times
    faster to multiply the bits of a, as integers, by 1 or 0."""
    if mode.grad or mode.watcher or not (type(b) is int and b == 0 and usual(a)):
        return NotImplemented
    keep = condition.data if isinstance(condition, Tensor) else condition
    if not (type(keep) is type(a.data) is np.ndarray and keep.dtype == bool):
        return NotImplemented
    bits = np.asarray(a.data.view(f"i{a.data.itemsize}") * keep)
    return Tensor.wrap(bits.view(a.dtype))
