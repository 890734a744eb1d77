"""A nest is a tensor or an array, or a list, tuple or dict of nests."""

from collections.abc import Callable
from typing import Any, TypeAlias

Nest: TypeAlias = Any


def map_nest(f: Callable[..., Any], *nests: Nest) -> Nest:
    """Apply f to the matching leaves of nests that have the same form."""
    first = nests[0]
    if isinstance(first, dict):
        return {key: map_nest(f, *(nest[key] for nest in nests)) for key in first}
    if isinstance(first, list | tuple):
        parts = [map_nest(f, *group) for group in zip(*nests, strict=True)]
        return getattr(first, "_make", type(first))(parts)  # a NamedTuple has _make
    return None if first is None else f(*nests)


def leaves(nest: Nest) -> list[Any]:
    found: list[Any] = []
    map_nest(found.append, nest)
    return found
