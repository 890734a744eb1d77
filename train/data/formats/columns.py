"""From a table to pairs: pick two columns, and report what is left out."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from ...errors import InputError
from . import languages
from .headers import take_header
from .tables import Row, Table

Pair = tuple[str, str]

MAX_CHARACTERS = 10_000  # in one sentence

# Numbers, ids and dates; links; the credit in the third column of Anki's files.
NOT_A_SENTENCE = re.compile(r"[\W\d_]*|[a-zA-Z_-]*\d[\w:.+-]*|(https?://|CC-BY).*")


@dataclass
class Column:
    index: int
    label: str
    named: str | None  # the language or the role that its label names
    language: str | None  # from its label, or else a guess
    is_text: bool

    def __str__(self) -> str:
        about = self.label or (self.language and f"{self.language}?")
        return f"column {self.index + 1}" + (f" ({about})" if about else "")

    def answers_to(self, name: str) -> bool:
        label = self.label.casefold()
        if name.casefold() in (label, label.rpartition(".")[2], str(self.index + 1)):
            return True
        code = languages.labelled(name)
        return self.is_text and code is not None and code in (self.named, self.language)

    @property
    def is_certain(self) -> bool:
        return self.named not in (None, *languages.ROLES)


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
    rows = [(line, cells) for line, cells in table.rows if any(cells)]
    labels = table.labels
    if labels is None:
        labels, rows = take_header(table, rows, langs)
    columns = describe_columns(table, labels, rows)
    source, target = asked(table, columns, langs) if langs else default(table, columns)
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
        table.note(f"dropped {count} {why} ({table.where(lines)}).")
    if extra:
        table.note(f"ignored extra cells ({table.where(extra)}).")
    notes = table.notes
    if not pairs:
        raise InputError("\n".join([*notes, f"{table.name} has no usable pair."]))
    names = source.language or "source", target.language or "target"
    chosen = [str(source), str(target)]
    return Part(table.name, table.form, table.encoding, chosen, names, pairs, notes)


def describe_columns(table: Table, labels: list[str], rows: list[Row]) -> list[Column]:
    sample = [cells for _, cells in rows[:: 1 + len(rows) // 1000]]
    columns = []
    for index, label in enumerate(labels):
        cells = [row[index] for row in sample if index < len(row) and row[index]]
        prose = [cell for cell in cells if not NOT_A_SENTENCE.fullmatch(cell)]
        named = languages.labelled(label)
        is_tag = len(cells) > 1 and len(set(cells)) == 1 and cells[0].isalpha()  # "eng"
        is_text = not is_tag and (len(prose) > len(cells) / 2 or named is not None)
        column = Column(index, label, named, named, is_text)
        if not column.is_certain:
            column.language = languages.guess(prose)
        columns.append(column)
    # A name such as fra-eng.txt says which languages there are, but not always where.
    texts = [column for column in columns if column.is_text]
    hints = list(dict.fromkeys(languages.in_name(PurePath(table.name).name)))
    if len(texts) == len(hints) == 2 and not set(hints) & set(languages.ROLES):
        spare = [hint for hint in hints if hint not in (c.language for c in texts)]
        for column in texts:
            if column.language not in hints and not column.is_certain:
                column.language = spare.pop(0)
    return columns


def candidates(table: Table, columns: list[Column]) -> list[Column]:
    """The columns of sentences, with the best labelled first."""
    # Two columns are both taken as they are: numbers to words is a fair task too.
    texts = [column for column in columns if column.is_text or len(columns) == 2]
    if len(texts) < 2:
        raise InputError(
            f"{table.name} has fewer than two columns of sentences. Each line needs "
            "a sentence and its translation; or give two aligned files."
        )
    return sorted(texts, key=lambda c: (not c.is_certain, not c.named))


def in_order(columns: list[Column]) -> list[Column]:
    """As in the file, but a source before a target."""
    return sorted(
        columns, key=lambda c: (c.named == "target", c.named != "source", c.index)
    )


def default(table: Table, columns: list[Column]) -> list[Column]:
    """The source and the target column when --langs does not say."""
    texts = candidates(table, columns)
    certain = [str(column) for column in texts if column.is_certain]
    if len(certain) > 2:
        raise InputError(
            f"{table.name} has {', '.join(certain)}. Choose two with --langs."
        )
    source, target = in_order(texts[:2])
    if table.form.startswith("JSON") and certain[1:] and target.named == "en":
        source, target = target, source  # the order of keys means nothing
    has_roles = (source.named, target.named) == languages.ROLES
    if table.form != "aligned files" and not has_roles:
        table.note(f"read as {table.form}, {source} to {target}; --langs chooses.")
    for column in source, target:
        if not column.is_text:
            table.note(f"{column} does not look like sentences.")
    return [source, target]


def asked(table: Table, columns: list[Column], langs: Sequence[str]) -> list[Column]:
    """The columns that --langs names, by label, language or number."""
    found = [next((c for c in columns if c.answers_to(n)), None) for n in langs]
    chosen: list[Column] = []
    guesses = []
    for name, column in zip(langs, found, strict=True):
        if column is None and not name.isdigit():
            # A name that no column bears goes to the first that could be anything.
            texts = candidates(table, columns)
            texts = in_order(texts[:2]) + texts[2:]
            free = [c for c in texts if not c.is_certain and c not in found + chosen]
            if column := next(iter(free), None):
                column.language = languages.labelled(name) or name
        if column is None or column in chosen:
            raise InputError(
                f"{table.name} has no column for --langs {name}. Give the labels or "
                f"numbers of two of these: {', '.join(map(str, columns))}."
            )
        by_label = name.isdigit() or name.casefold() == column.label.casefold()
        if not (by_label or column.is_certain):
            guesses.append(f"column {column.index + 1} for {name}")
        chosen.append(column)
    if guesses:
        table.note(f"took {' and '.join(guesses)}; --langs also takes column numbers.")
    return chosen
