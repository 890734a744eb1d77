"""How a twin takes the place of its plain function, and joins the graph."""

import functools
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, ParamSpec, TypeVar

import numpy as np

from ..autograd import Gradient, Node, propagate, record_many, reverse_topological_order
from ..backend import Array
from ..extras.twins import has_twin, twin_of
from ..mode import mode
from ..tensor import Tensor

P = ParamSpec("P")
R = TypeVar("R")

DTYPES = np.dtype("float32"), np.dtype("float64")


def twin(fast: Callable[..., Any]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Decorates a plain function: while twins are enabled, `fast` runs instead.

    For inputs that it does not cover, `fast` returns NotImplemented, and the plain
    function runs after all.
    """

    def decorate(plain: Callable[P, R]) -> Callable[P, R]:
        twin_of(marked := has_twin(plain))(fast)
        return marked

    return decorate


def usual(*tensors: Any) -> bool:
    """Whether these are tensors on one device, all float32 or all float64, none empty.

    Twins are written for this case alone, and each also checks the shapes that it
    expects. The plain code handles all other inputs, or explains what is wrong.
    """
    if not isinstance(tensors[0], Tensor):
        return False
    kind, dtype = type(tensors[0].data), tensors[0].data.dtype
    for x in tensors:
        data: Array = isinstance(x, Tensor) and x.data
        if type(data) is not kind or data.dtype != dtype or not data.size:
            return False
    return dtype in DTYPES


def unchanged(layer: Any, *classes: type) -> bool:
    """Whether the layer is exactly of such a class, and runs that class's methods.

    Only then may a twin rely on what it computes. `watch` and `replace` change it.
    """
    kind: Any = type(layer)
    return kind in classes and methods(kind).isdisjoint(vars(layer))


@functools.cache
def methods(kind: type) -> frozenset[str]:
    return frozenset(name for name in dir(kind) if callable(getattr(kind, name)))


def record_twin(
    name: str,
    values: Sequence[Array],
    inputs: Sequence[Tensor],
    backward: Callable[..., Sequence[Any]],
) -> list[Tensor]:
    """`record_many`, for a `backward(*dys)` that takes and returns raw arrays.

    It may give None for an input that needs no gradient.
    """
    if not (mode.grad or mode.watcher):
        return list(map(Tensor.wrap, values))

    def rule(dys: list[Tensor], ys: list[Tensor]) -> list[Gradient]:
        if mode.grad:
            raise RuntimeError(
                f"The fused `{name}` has no second derivative. Compute the result "
                "outside fused.enabled(), or with --plain."
            )
        dxs = backward(*(dy.data for dy in dys))
        return [x if isinstance(x, Tensor | None) else Tensor.wrap(x) for x in dxs]

    return record_many(values, inputs, rule, f"fused.{name}")


def record_unary(
    name: str, value: Array, x: Tensor, backward: Callable[..., Array], plain: Any
) -> Tensor:
    """`record_twin` for the twin of `plain(x)`, which has one input and one output.

    For a second derivative, it runs the plain function and goes back through that.
    """

    def rule(dys: list[Tensor], ys: list[Tensor]) -> list[Gradient]:
        if not mode.grad:
            return [Tensor.wrap(backward(dys[0].data))]
        with mode.set(fused=False):
            y = plain(start := x.copy())
        nodes = takewhile(lambda n: n is not start.node, reverse_topological_order(y))
        propagate(nodes, gradients := {y: dys[0]}, (), Node.backward)
        return [gradients[start]]

    return record_many([value], [x], rule, f"fused.{name}")[0]
