"""The public names of a package."""

import sys
from collections.abc import Callable, Collection
from typing import NoReturn

PART = "This is only a part of PyTorch: docs/pytorch.md says what to write instead."


def lacking(owner: str, advice: str = PART) -> Callable[[str], NoReturn]:
    """A module's `__getattr__`, which Python calls for a name that is not there."""

    def refuse(name: str) -> NoReturn:
        raise AttributeError(f"{owner} has no attribute {name!r}. {advice}")

    return refuse


def publish(package: str, *also: str, but: Collection[str] = ()) -> list[str]:
    """For `__all__`: the package's functions and classes, and the names in `also`."""
    names = vars(sys.modules[package])
    found = [name for name, x in names.items() if callable(x) and name not in but]
    if package in ("tinyattn", "tinyattn.nn", "tinyattn.optim"):
        names["__getattr__"] = lacking(package, "See tinyattn.torch for more.")
    return sorted([*also, *(name for name in found if name[0] != "_")])
