"""float16 is too coarse for a sum of many numbers: 2048 + 1 is 2048."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec

import numpy as np

from ..tensor import Tensor

P = ParamSpec("P")


def in_float32(op: Callable[P, Tensor]) -> Callable[P, Tensor]:
    """float16 goes in as float32, and the result is rounded once, at the end."""

    def is_half(x: Any) -> bool:
        return isinstance(x, Tensor) and x.data.dtype.char == "e"

    def widen(x: Any) -> Any:
        return x.astype(np.float32) if is_half(x) else x

    @functools.wraps(op)
    def widened(*args: Any, **kwargs: Any) -> Tensor:
        values = [*args, *kwargs.values()]
        if not any(map(is_half, values)):
            return op(*args, **kwargs)
        arrays = [x for x in values if isinstance(x, Tensor | np.ndarray)]
        dtype = np.result_type(*(x.dtype for x in arrays if x.dtype.kind == "f"))
        wide = {key: widen(x) for key, x in kwargs.items()}
        return op(*map(widen, args), **wide).astype(dtype)

    return widened
