"""How a twin takes the place of its plain function, and joins the graph."""

import functools
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, ParamSpec, TypeVar

from ..autograd import Gradient, Piece, record_many
from ..backend import Array
from ..mode import mode
from ..tensor import Tensor

P = ParamSpec("P")
R = TypeVar("R")


def enabled(on: bool = True) -> AbstractContextManager[None]:
    """In this block, and in this thread, layers run their twins."""
    return mode.set(fused=on)


def twin(fast: Callable[..., Any]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Decorates a plain function: while twins are enabled, `fast` runs instead."""

    def decorate(plain: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(plain)
        def either(*args: P.args, **kwargs: P.kwargs) -> R:
            return (fast if mode.fused else plain)(*args, **kwargs)

        return either

    return decorate


def record_twin(
    name: str,
    values: Sequence[Array],
    inputs: Sequence[Tensor],
    backward: Callable[..., Sequence[Any]],
) -> list[Tensor]:
    """`record_many`, for a `backward(*dys)` that takes and returns raw arrays."""

    def rule(dys: list[Tensor], ys: list[Tensor]) -> list[Gradient]:
        if mode.grad:
            raise RuntimeError(
                f"The fused `{name}` has no second derivative. Compute the result "
                "outside fused.enabled(), or with --plain."
            )
        dxs = backward(*(dy.data for dy in dys))
        return [dx if isinstance(dx, Piece) else Tensor.wrap(dx) for dx in dxs]

    return record_many(values, inputs, rule, f"fused.{name}")
