"""`x -= other`, `x.mul_(other)` and their like: a new value, or an update of x.

An update gives x a new array and never writes into the old one. So a graph can tell
that the values it read are gone.
"""

import weakref
from collections.abc import Callable
from typing import Any

from ..mode import mode

NEEDS_NO_GRAD = (
    "This would not update the tensor, because ops are being recorded. Do it inside "
    "`with ta.no_grad():`. For a new tensor, write `y = x + ...`."
)


def is_variable(x: Any) -> bool:
    return x.is_parameter or (x.requires_grad and not x.node)


def in_place(operator: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """The method for `x -= other`, if the operator is minus.

    A parameter, a gradient or an optimiser's state is updated. So is a leaf that
    requires a gradient, under `no_grad`. Any other tensor is a value like a Python
    float: its other names see no change.
    """

    def method(x: Any, other: Any) -> Any:
        if x.is_updatable and not is_variable(x) and (mode.grad or not x.node):
            return update(x, operator, other)
        new = operator(x, other)
        if is_variable(x) and not new.node:
            return assign(x, new)
        is_step = x.grad is not None and not getattr(other, "requires_grad", False)
        if x.is_parameter or (is_variable(x) and is_step):
            raise RuntimeError(NEEDS_NO_GRAD)
        return new

    return method


def assign(variable: Any, new: Any) -> Any:
    if new.node:
        raise RuntimeError(NEEDS_NO_GRAD)
    new = fitted(new, variable)
    if mode.statistics or variable.requires_grad:
        variable.data = new.data
    return variable


def fitted(new: Any, x: Any) -> Any:
    if new.shape != x.shape or (new.dtype.kind == "f") > (x.dtype.kind == "f"):
        raise ValueError(
            f"A tensor of {x.dtype} and shape {x.shape} cannot be updated to "
            f"{new.dtype} and {new.shape}. For a new tensor, write `y = x + ...`."
        )
    return new.astype(x.dtype)


def update(x: Any, f: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """x becomes f(x, ...). In the graph, `old` stands for what x was before."""
    if is_variable(x):
        return assign(x, f(x, *args, **kwargs))
    old = x.wrap(x.data)
    old.node, old.requires_grad = x.node, x.requires_grad
    new = fitted(f(old, *(old if a is x else a for a in args), **kwargs), x)
    take_place(old, x)
    take_place(x, new)
    return x.updatable()


def take_place(x: Any, of: Any) -> None:
    """x gets the other's values, and becomes the output of the op that made them."""
    x.data, x.node, x.requires_grad = of.data, of.node, of.requires_grad
    for i, (output, data) in enumerate(x.node.made if x.node else ()):
        if output() is of:
            x.node.made[i] = weakref.ref(x), data
