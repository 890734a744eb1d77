"""The engine's few switches. Each thread has its own, so threads cannot interfere."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


class Mode(threading.local):
    grad: bool = True  # do ops record the graph?
    fused: bool = False  # do layers use their fast twins?
    watcher: Callable[..., None] | None = None  # is shown each op as it runs
    statistics: bool = True  # may buffers, such as running means, be updated?
    noise: np.random.Generator | None = None  # stands in for the global generator
    notes: list[Any] | None = None  # what `hessian` and its like have seen of rules
    hooks: tuple[Any, ...] = ()  # the open `watch` and `replace` blocks

    @contextmanager
    def set(self, **switches: Any) -> Iterator[None]:
        """Change some switches for the length of a `with` block."""
        before = {name: getattr(self, name) for name in switches}
        vars(self).update(switches)
        try:
            yield
        finally:
            vars(self).update(before)


mode = Mode()
