"""The weights at several moments of a training, for the page's slider."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

from . import storage
from .storage import Arrays


def file_of(folder: Path, number: int) -> Path:
    return folder / f"snapshot-{number}.safetensors"


def keep(
    folder: Path, count: int, spent: float, step: int, weights: Callable[[], Arrays]
) -> None:
    """Number n is due at (n / count)² of the budget, since most happens early."""
    number = math.floor(count * math.sqrt(spent))
    if number < count and not file_of(folder, number).exists():
        storage.save(file_of(folder, number), weights(), {"step": step})


def saved(folder: Path, count: int) -> Iterator[tuple[int, Arrays]]:
    """Those that are there. A run needs none of them, so they may be deleted."""
    for number in range(count):
        if file_of(folder, number).exists():
            weights, record = storage.read(file_of(folder, number))
            yield record["step"], weights
