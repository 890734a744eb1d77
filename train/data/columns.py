"""From a table to pairs: find the header, pick two columns, report what is left out."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError
from . import languages
from .tables import Row, Table

Pair = tuple[str, str]

MAX_CHARACTERS = 10_000  # in one sentence

CREDIT = "CC-BY"  # opens the third column of Anki's files
NOT_A_SENTENCE = re.compile(rf"[\W\d_]*|({CREDIT}|https?://).*|[a-zA-Z_-]*\d[\w:.-]*")


@dataclass
class Column:
    index: int
    label: str
    language: str | None  # or a role: "source" or "target"
    guessed: bool = False

    def __str__(self) -> str:
        return f"column {self.index + 1}" + (f" ({self.label})" if self.label else "")

    def answers_to(self, name: str) -> bool:
        label = self.label.casefold()
        if name.casefold() in (label, label.rpartition(".")[2], str(self.index + 1)):
            return True
        return self.language is not None and self.language == languages.labelled(name)


@dataclass
class Part:
    """The pairs of one table, and how it was understood."""

    name: str
    form: str
    encoding: str
    columns: list[str]
    langs: tuple[str, str]
    pairs: list[Pair]
    notes: list[str]


def read_part(table: Table, langs: Sequence[str] | None) -> Part:
    notes = list(table.notes)
    rows = [(line, cells) for line, cells in table.rows if any(cells)]
    labels = table.labels
    if labels is None:
        labels, rows = take_header(table, rows, langs, notes)
    columns = text_columns(table, labels, rows)
    source, target = pick(table, columns, langs, notes)
    pairs = []
    dropped = defaultdict(list)
    extra = []
    for line, cells in rows:
        padded = cells + [""] * len(labels)
        pair = padded[source.index], padded[target.index]
        overfull = any(cells[len(labels) :])
        if not all(pair):
            dropped["with one side missing"].append(line)
        elif max(map(len, pair)) > MAX_CHARACTERS:
            dropped[f"with over {MAX_CHARACTERS:,} characters"].append(line)
        elif overfull and table.form.startswith("CSV"):
            dropped["with too many cells, perhaps for want of quotes"].append(line)
        elif table.labels is None and pair == (source.label, target.label):
            dropped["repeating the header"].append(line)
        else:
            pairs.append(pair)
            extra += [line] * overfull
    for why, lines in dropped.items():
        count = f"{len(lines):,} pair" + "s" * (len(lines) > 1)
        notes.append(f"{table.name}: dropped {count} {why} ({where(table, lines)}).")
    if extra:
        notes.append(f"{table.name}: ignored extra cells ({where(table, extra)}).")
    if not pairs:
        raise InputError(
            " ".join([*notes, f"{table.name} has no usable pair. Check --langs."])
        )
    names = source.language or "source", target.language or "target"
    chosen = [str(source), str(target)]
    return Part(table.name, table.form, table.encoding, chosen, names, pairs, notes)


def where(table: Table, lines: list[int]) -> str:
    unit = ("record" if table.form == "JSON" else "line") + "s" * (len(lines) > 1)
    return f"{unit} {', '.join(map(str, lines[:5]))}" + ", ..." * (len(lines) > 5)


def take_header(
    table: Table, rows: list[Row], langs: Sequence[str] | None, notes: list[str]
) -> tuple[list[str], list[Row]]:
    """The columns' labels (empty ones if there is no header) and the rows below."""
    asked = {name.casefold() for name in langs or () if not name.isdigit()}
    for i, (line, cells) in enumerate(rows[:10]):
        named = {languages.labelled(cell) for cell in cells} - {None}
        found = len(named) > 1 or len(asked & {cell.casefold() for cell in cells}) > 1
        if found or (i == 0 and heads_numbers(rows)):
            if i:
                above = where(table, [line for line, _ in rows[:i]])
                notes.append(f"{table.name}: skipped {above}, above the header.")
            return cells, rows[i + 1 :]
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    if rows and table.form.startswith("CSV"):
        line, cells = rows[0]
        notes.append(
            f"{table.name}: read as {table.form} without a header. If line {line} is "
            "one, give its two labels to --langs."
        )
    return [""] * max(sorted(widths), key=lambda w: widths[w], default=0), rows


def heads_numbers(rows: list[Row]) -> bool:
    """Whether the first row has a word above a column of numbers, as "id" is."""
    columns = zip(*(cells for _, cells in rows[:10]), strict=False)
    return len(rows) > 2 and any(
        not top.isdigit() and all(map(str.isdigit, rest)) for top, *rest in columns
    )


def text_columns(table: Table, labels: list[str], rows: list[Row]) -> list[Column]:
    """The columns that hold sentences, as opposed to numbers, codes or credits."""
    sample = [cells for _, cells in rows[:: 1 + len(rows) // 1000]]
    columns = []
    for index, label in enumerate(labels):
        cells = [row[index] for row in sample if index < len(row) and row[index]]
        prose = [cell for cell in cells if not NOT_A_SENTENCE.fullmatch(cell)]
        is_tag = len(set(cells)) == 1 and (
            len(cells) > 2 or cells[0] in languages.CODES
        )
        if len(labels) > 2 and (len(prose) <= len(cells) / 2 or is_tag):
            continue
        column = Column(index, label, languages.labelled(label))
        if column.language is None:
            column.language, column.guessed = languages.guess(prose), True
        columns.append(column)
    if len(columns) < 2:
        raise InputError(
            f"{table.name} has fewer than two columns of sentences. Each line needs "
            "a sentence and its translation; or give two aligned files."
        )
    return columns


def pick(
    table: Table, columns: list[Column], langs: Sequence[str] | None, notes: list[str]
) -> list[Column]:
    """The source column and the target column."""
    listing = ", ".join(map(str, columns))
    if langs:
        found = [next((c for c in columns if c.answers_to(n)), None) for n in langs]
        rest = [c for c in columns if c not in found]
        # A name that no column bears goes to a column that may be any language.
        free = [c for c in rest if c.guessed or c.language in languages.ROLES]
        free.sort(key=lambda c: c.language == "target")
        chosen = []
        for name, column in zip(langs, found, strict=True):
            if column is None and free and not name.isdigit():
                column = free.pop(0)
                column.language, column.guessed = name, True
            if column is None or column in chosen:
                raise InputError(
                    f"{table.name} has no column for --langs {name}. Give two "
                    f"different labels or numbers of these: {listing}."
                )
            chosen.append(column)
        if any(c.guessed for c in chosen) and not langs[0].isdigit():
            notes.append(
                f"{table.name}: took {chosen[0]} for {langs[0]} and {chosen[1]} for "
                f"{langs[1]}. --langs also takes column numbers."
            )
        return chosen
    named = [c for c in columns if not c.guessed]
    if len(named) > 2:
        raise InputError(f"{table.name} has {listing}. Choose two with --langs.")
    chosen = named if len(named) == 2 else columns[:2]
    unordered = table.form.startswith("JSON") and len(named) == 2
    first = ("source", "en") if unordered else ("source",)
    chosen.sort(key=lambda c: (c.language == "target", c.language not in first))
    if (len(columns) > 2 and len(named) < 2) or unordered:
        notes.append(
            f"{table.name}: translating {chosen[0]} into {chosen[1]}; --langs chooses."
        )
    return chosen
