"""The public names of a package."""

import sys
from collections.abc import Collection


def publish(package: str, *also: str, but: Collection[str] = ()) -> list[str]:
    """For `__all__`: the package's functions and classes, and the names in `also`."""
    names = vars(sys.modules[package])
    found = [name for name, x in names.items() if callable(x) and name not in but]
    return sorted([*also, *(name for name in found if name[0] != "_")])
