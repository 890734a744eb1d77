"""A table of results as text, for `tinyattn compare` and the experiments."""

import statistics
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import TypeAlias

from ..console import printable

Cell: TypeAlias = str | int | float | list[float] | None  # a list has one for each seed


@dataclass
class Table:
    """`formats` says how floats are written: one for all columns, or one for each."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    formats: str | Sequence[str] = ".1f"

    def __str__(self) -> str:
        """In Markdown, which also reads well in a terminal."""
        from tabulate import tabulate

        forms = repeat(self.formats) if isinstance(self.formats, str) else self.formats
        rows = [  # a bar in a run's name is not the end of its cell
            [printable(cell).replace("|", r"\|") for cell in map(written, row, forms)]
            for row in self.rows
        ]
        table = tabulate(rows, self.columns, "github", disable_numparse=True)
        return f"{wrapped(self.title)}\n\n{table}"


def written(cell: Cell, form: str) -> str:
    if isinstance(cell, list):
        mean = format(statistics.fmean(cell), form)
        return f"{mean} ± {statistics.stdev(cell):{form}}" if len(cell) > 1 else mean
    if isinstance(cell, int):
        return f"{cell:,}"
    return cell or "" if isinstance(cell, str | None) else format(cell, form)


def wrapped(text: str) -> str:
    """A paragraph is filled. Text with lines of its own keeps them."""
    text = printable(text)
    return text if "\n" in text else textwrap.fill(text, 88, break_on_hyphens=False)
