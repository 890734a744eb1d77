"""A table of results as text, for `tinyattn compare` and the experiments."""

import re
import statistics
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import TypeAlias

from ..console import printable

Cell: TypeAlias = str | int | float | list[float] | None  # a list has one for each seed

LATEX = {x: f"\\{x}" for x in "&%$#_{}"} | {x: f"{{{x}}}" for x in "[*"}
LATEX |= {"\\": r"\textbackslash{}", "|": r"\textbar{}", "±": r"$\pm$"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}"}
LATEX |= {"^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}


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

        # A bar in a run's name is not the end of its cell.
        rows = [[cell.replace("|", r"\|") for cell in row] for row in self.cells()]
        table = tabulate(rows, self.columns, "github", disable_numparse=True)
        return f"{wrapped(self.title)}\n\n{table}"

    def cells(self) -> list[list[str]]:
        forms = repeat(self.formats) if isinstance(self.formats, str) else self.formats
        return [[*map(printable, map(written, row, forms))] for row in self.rows]

    def latex(self, notes: Sequence[str]) -> str:
        """A tabular that needs no package, below its title and notes as comments."""
        from tabulate import tabulate

        head, *rows = ([*map(in_latex, row)] for row in [self.columns, *self.cells()])
        sides = ["left"] * 2 + ["right"] * (len(head) - 2)
        table = tabulate(rows, head, "latex_raw", disable_numparse=True, colalign=sides)
        lines = "\n".join(map(wrapped, [self.title, *notes])).splitlines()
        return "".join(f"% {line}\n" for line in lines) + f"{table}\n"


def in_latex(text: str) -> str:
    """As typed. tabulate's own rules miss some, such as a [ that begins a row."""
    text = " ".join(text.split()).translate(str.maketrans(LATEX))
    return re.sub(r"([-`',])(?=\1)|[!?](?=`)", r"\g<0>{\\kern0pt}", text)  # ligatures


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
