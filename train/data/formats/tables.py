"""Every form of parallel text becomes one thing: a table of sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...errors import InputError

Place = int | str  # a row's number, with the file's name if there are several files
Row = tuple[Place, list[str]]

ALIGNED = "aligned files"
MAX_NOTES = 10  # on the single files of a joined table


@dataclass
class Table:
    name: str
    form: str
    encoding: str
    rows: list[Row]
    labels: list[str] | None = None  # None: the first rows may hold a header
    notes: list[str] = field(default_factory=list)
    labels_are_languages: bool = False  # the format says so, as TMX does
    unit: str = "line"  # what the number of a row counts

    def note(self, message: str) -> None:
        self.notes.append(f"{self.name}: {message}")

    def where(self, places: Sequence[Place]) -> str:
        listed = ", ".join(map(str, places[:5])) + ", ..." * (len(places) > 5)
        return f"{self.unit}{'s' * (len(places) > 1)} {listed}"


def join_tables(name: str, tables: dict[str, Table]) -> Table:
    """One table with the rows of all. `tables` has each under a short name."""
    first, *others = tables.values()
    if not others:
        return first
    for table in others:
        if table.labels != first.labels:
            raise InputError(
                f"{first.name} and {table.name} have different columns, so they are "
                "not one corpus. Name the file to read."
            )
    rows: list[Row] = [
        (f"{place} of {short}", cells)
        for short, table in tables.items()
        for place, cells in table.rows
    ]
    notes = [note for table in tables.values() for note in table.notes]
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"{name}: {len(notes) - MAX_NOTES:,} more such notes."]
    return replace(first, name=name, rows=rows, notes=notes)
