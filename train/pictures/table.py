"""A table of results as text, for `tinyattn compare` and the experiments."""

import statistics
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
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
        """Markdown, padded so that it also reads in a terminal."""
        formats = self.formats
        if isinstance(formats, str):
            formats = [formats] * len(self.columns)
        lines = [list(self.columns)]
        for row in self.rows:
            lines.append(
                [printable(written(*x)) for x in zip(row, formats, strict=True)]
            )
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        padded = (" | ".join(map(str.ljust, line, widths)) for line in lines)
        return "\n".join([wrapped(self.title), "", *(f"| {x} |" for x in padded)])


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
