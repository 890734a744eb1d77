"""Every form of text becomes one thing: a table of sentences."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ...console import listing
from ...errors import InputError
from .files import check_limits
from .languages import labelled
from .text import normalize

Place = int | str  # a row's number, with the file's name if there are several files
Row = tuple[Place, list[str]]
Record = dict[str, Any]

ALIGNED = "aligned files"
MAX_NOTES = 10  # on the single files of a joined table


@dataclass
class Table:
    name: str
    form: str
    rows: list[Row] = field(default_factory=list)
    labels: list[str] | None = None  # None: the first rows may hold a header
    labels_are_languages: bool = False  # the format says so, as TMX does
    unit: str = "line"  # what the number of a row counts
    notes: list[str] = field(default_factory=list)
    marked: dict[str, list[Place]] = field(default_factory=dict)

    def note(self, message: str) -> None:
        self.notes.append(f"{self.name}: {message}")

    def mark(self, what: str, place: Place) -> None:
        """Record what was done to one row. All such rows share a note."""
        self.marked.setdefault(what, []).append(place)

    def refusal(self, problem: str) -> InputError:
        """The notes come first, since they may explain it."""
        return InputError("\n".join([*self.all_notes(), f"{self.name} {problem}"]))

    def normalize(self) -> Self:
        """The readers leave each cell as it was typed."""
        self.rows = [(n, [*map(normalize, cells)]) for n, cells in self.rows]
        return self

    def all_notes(self) -> list[str]:
        notes = list(self.notes)
        for what, places in self.marked.items():
            where = listing([*map(str, dict.fromkeys(places))])
            many = "s" * (len(places) > 1)
            what = what.format(pairs=f"{len(places):,} pair{many}")
            notes.append(f"{self.name}: {what} ({self.unit}{many} {where}).")
        return notes

    def with_records(self, numbered: Iterable[tuple[int, Record]]) -> Self:
        """A row for each record, and a column for each key."""
        records = dict(numbered)
        keys = dict.fromkeys(key for record in records.values() for key in record)
        if len(keys) > (200 if len(records) > 1 or self.labels_are_languages else 5):
            raise InputError(
                f"{self.name} is not a list of like records. Write one for each pair, "
                'such as {"en": "Hello.", "fr": "Bonjour."}.'
            )
        columns = {key: [r.get(key) for r in records.values()] for key in keys}
        twos = [key for key in keys if all(map(is_pair, columns[key]))]
        if len(twos) == 1 and not any(map(labelled, keys.keys() - twos)):
            sides = enumerate(zip(*columns.pop(twos[0]), strict=True), 1)
            columns |= {f"{twos[0]}.{n}": list(side) for n, side in sides}
        rows = zip(records, *map(as_texts, columns.values()), strict=True)
        self.labels, self.rows = list(columns), [(n, cells) for n, *cells in rows]
        return self


def is_pair(cell: object) -> bool:
    """As in {"id": 7, "translation": ["Hi.", "Salut."]}."""
    return isinstance(cell, list) and len(cell) == 2 and dict not in map(type, cell)


def is_flat_list(value: object) -> bool:
    return isinstance(value, list) and not {dict, list} & {*map(type, value)}


def as_texts(cells: list[Any]) -> list[str]:
    """Lists of tokens are joined by spaces. Any other list keeps its brackets."""
    items = [x for cell in cells if isinstance(cell, list) and cell[1:] for x in cell]
    tokens = sum(" " not in str(item).strip() for item in items) >= 0.9 * len(items)

    def as_text(cell: Any) -> str:
        if tokens and is_flat_list(cell):
            cell = " ".join(map(str, cell))
        return "" if cell is None or cell != cell else str(cell)  # or NaN

    return list(map(as_text, cells))


def join_tables(name: str, tables: Iterable[tuple[str, Table]]) -> Table:
    """One table with the rows of all, each of which comes with a short name."""
    whole, size = Table(name, ""), 0
    for short, table in tables:
        if whole.form and table.labels != whole.labels:
            raise InputError(
                f"{table.name} has other columns than the files before it, so they "
                "are not one corpus. Name the file to read."
            )
        whole = replace(table, name=name, rows=whole.rows, notes=whole.notes, marked={})
        whole.rows += [(f"{place} of {short}", cells) for place, cells in table.rows]
        whole.notes += table.all_notes()
        size += sum(len(cell) + 1 for _, cells in table.rows for cell in cells)
        check_limits(name, size, len(whole.rows))
    if (more := len(whole.notes) - MAX_NOTES) > 0:
        whole.notes[MAX_NOTES:] = [f"{name}: {more:,} more such notes."]
    return whole
