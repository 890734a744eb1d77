"""`x -= other` and its like: a new value, or an update of a variable."""

from collections.abc import Callable
from typing import Any

from ..mode import mode


def in_place(operator: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """The method for `x -= other`, if the operator is minus.

    A parameter is updated. So is a leaf that requires a gradient, under `no_grad`.
    Any other tensor is a value like a Python float: its other names see no change.
    """

    def method(x: Any, other: Any) -> Any:
        new = operator(x, other)
        is_variable = x.is_parameter or (x.requires_grad and not x.node)
        if is_variable and not new.node:
            return assign(x, new)
        is_step = x.grad is not None and not getattr(other, "requires_grad", False)
        if x.is_parameter or (is_variable and is_step):
            raise RuntimeError(
                "This would not update the tensor, because ops are being recorded. Do "
                "it inside `with ta.no_grad():`. For a new tensor, write `y = x + ...`."
            )
        return new

    return method


def assign(x: Any, new: Any) -> Any:
    """x gets a new array, so that a graph can tell that the values it read are gone."""
    if new.shape != x.shape or (new.dtype.kind == "f") > (x.dtype.kind == "f"):
        raise ValueError(
            f"A tensor of {x.dtype} and shape {x.shape} cannot be updated to "
            f"{new.dtype} and {new.shape}. For a new tensor, write `y = x + ...`."
        )
    if mode.statistics or x.requires_grad:
        x.data = new.data.astype(x.dtype, copy=False)
    return x
