"""The mark on a plain function that has a fast twin in fused/."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from ..mode import mode

P = ParamSpec("P")
R = TypeVar("R")


def has_twin(plain: Callable[P, R]) -> Callable[P, R]:
    """While twins are enabled, the function that `twin_of` names runs instead.

    For inputs that it does not cover, the twin returns NotImplemented, and the plain
    function runs after all.
    """

    @functools.wraps(plain)
    def either(*args: P.args, **kwargs: P.kwargs) -> R:
        result = marked.twin(*args, **kwargs) if mode.fused else NotImplemented
        return plain(*args, **kwargs) if result is NotImplemented else result

    marked: Any = either
    return either


def twin_of(plain: Any) -> Callable[[R], R]:
    """Decorates the twin of a function that is marked `@has_twin`."""

    def decorate(fast: R) -> R:
        plain.twin = fast
        return fast

    return decorate
