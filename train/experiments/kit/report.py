"""What an experiment finds: some tables, some notes and one figure."""

from typing import Any

import numpy as np

from ...pictures import plots
from ...pictures.table import Table
from . import charts


class Report:
    def __init__(self) -> None:
        self.tables: list[Table] = []
        self.notes: list[str] = []
        self.figure: Any = plots.new_figure(6.4, 4)

    def table(self, title: str, columns: dict[str, Any], formats: Any = ".1f") -> None:
        """Each column is a list of cells, or a dictionary whose values are the cells.

        A cell that is a list has a value for each seed. `formats` says how floats are
        written: one format for all the columns, or a list with one for each.
        """
        cells = [x.values() if isinstance(x, dict) else x for x in columns.values()]
        self.rows(title, list(columns), zip(*cells, strict=True), formats)

    def rows(self, title: str, heads: list[str], rows: Any, form: Any = ".1f") -> None:
        """A table that is given row by row."""
        self.tables.append(Table(title, heads, list(rows), form))

    def note(self, *paragraphs: str) -> None:
        self.notes += paragraphs

    def sample(self, lines: dict[str, str], title: str = "") -> None:
        """Sentences, one below the other, each with its label."""
        listed = [f"{label + ':':14}{text}" for label, text in lines.items()]
        self.note("\n".join([title, *listed]).lstrip())

    def rank(self, what: str, found: Any, best: Any = max, form: str = ".1f") -> None:
        """Say which name in `found` has the `max` or the `min`, and who is too close.

        A name has one number, or a list with one for each seed.
        """
        means = {name: np.mean(x) for name, x in found.items()}
        std = {n: np.std(x, ddof=1) if np.size(x) > 1 else 0 for n, x in found.items()}
        top = best(means, key=means.get)
        mean, end = means.pop(top), "highest" if best is max else "lowest"
        close = [n for n in means if abs(means[n] - mean) <= 2 * max(std[n], std[top])]
        text = f'The {end} {what} is {mean:{form}}, for "{top}".'
        if listed := ", ".join(f'"{name}"' for name in close):
            text += f" But it is too close to be ranked against {listed}."
        self.note(text)

    def panels(self, count: int, size: Any, title: str = "", **grid: Any) -> Any:
        """Give the figure its size in inches, and a list of axes side by side."""
        self.figure.set_size_inches(size)
        return charts.panels(self.figure, count, title, **grid)

    def as_json(self) -> dict[str, Any]:
        keys = "title", "columns", "rows"
        tables = [{key: plain(getattr(t, key)) for key in keys} for t in self.tables]
        return {"tables": tables, "notes": self.notes}


def plain(cell: Any) -> Any:
    """For JSON, which knows neither NumPy's numbers nor NaN."""
    if isinstance(cell, list | tuple):
        return [plain(value) for value in cell]
    if isinstance(cell, str | int | None):
        return cell
    return float(cell) if np.isfinite(cell) else None
