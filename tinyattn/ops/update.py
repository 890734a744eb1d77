"""`x -= other` and its like: a new value, or an update of a variable."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..mode import mode
from ..tensor import Operand, Tensor


def assign(x: Tensor, operator: Callable[[Operand], Tensor], other: Operand) -> Tensor:
    """What the name x stands for after `x -= other`, where `operator` is x's minus.

    A parameter is updated. So is a leaf that requires a gradient, under `no_grad`.
    Any other tensor is a value like a Python float: its other names see no change.
    """
    new = operator(other)
    is_variable = x.is_parameter or (x.requires_grad and not x.node)
    if is_variable and not new.node:
        if new.shape != x.shape or (new.dtype.kind == "f") > (x.dtype.kind == "f"):
            raise ValueError(
                f"A tensor of {x.dtype} and shape {x.shape} cannot be updated to "
                f"{new.dtype} and {new.shape}. For a new tensor, write `y = x + ...`."
            )
        # A new array, so that a graph can tell that the values it read are gone.
        if mode.statistics or x.requires_grad:
            x.data = new.data.astype(x.dtype, copy=False)
        return x
    is_step = x.grad is not None and not getattr(other, "requires_grad", False)
    if x.is_parameter or (is_variable and is_step):
        raise RuntimeError(
            "This would not update the tensor, because ops are being recorded. Update "
            "it inside `with ta.no_grad():`. For a new tensor, write `y = x + ...`."
        )
    return new


# NumPy's name for `array + tensor`, and the tensor's method that computes it.
REFLECTED = {
    "add": "__radd__",
    "subtract": "__rsub__",
    "multiply": "__rmul__",
    "divide": "__rtruediv__",
    "power": "__rpow__",
    "matmul": "__rmatmul__",
    "less": "__gt__",
    "less_equal": "__ge__",
    "greater": "__lt__",
    "greater_equal": "__le__",
    "equal": "__eq__",
    "not_equal": "__ne__",
    "bitwise_and": "__rand__",
    "bitwise_or": "__ror__",
    "bitwise_xor": "__rxor__",
}


def from_numpy(ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    """NumPy sends `array * tensor` here, and `p.data -= tensor` with `out` set."""
    first, last = inputs[0], inputs[-1]
    name = REFLECTED.get(ufunc.__name__) if method == "__call__" else None
    if name and isinstance(last, Tensor) and not isinstance(first, Tensor):
        if not options:
            return getattr(last, name)(first)
        if not (last.requires_grad and mode.grad):
            return ufunc(first, last.data, **options)
    raise TypeError(
        f"NumPy's `{ufunc.__name__}` would lose a tensor's gradient. Use tinyattn's "
        "own ops, or call `.numpy()` for the values alone."
    )
