"""What each column of a table holds, and in which language."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from . import cells as kinds
from . import languages
from .tables import Row, Table

# Numbers, ids and dates; links; the credit in the third column of Anki's files.
NOT_A_SENTENCE = re.compile(r"[\W\d_]*|[a-zA-Z_-]*\d[\w:.+-]*|(https?://|CC-BY).*")


@dataclass
class Column:
    index: int
    label: str
    named: str | None  # the language or the role that its label names
    language: str | None  # from its label, or else a guess
    is_text: bool
    sample: list[str]
    holds: str | None = None  # ids, language codes or categories, if not sentences

    def __str__(self) -> str:
        about = self.label or (self.language and f"{self.language}?")
        return f"column {self.index + 1}" + (f" ({about})" if about else "")

    @property
    def key(self) -> str:
        """The fr of translation.fr."""
        return self.label.casefold().rpartition(".")[2]

    def is_called(self, name: str) -> bool:
        return name.casefold() in (self.label.casefold(), self.key, str(self.index + 1))

    def is_in(self, language: str) -> bool:
        code = languages.code(language)
        return self.is_text and code is not None and code in (self.named, self.language)

    @property
    def has_sentences(self) -> bool:
        return kinds.most(kinds.is_sentence, self.sample, 0.5)

    @property
    def is_certain(self) -> bool:
        return self.named not in (None, *languages.ROLES)


def describe_columns(table: Table, labels: list[str], rows: list[Row]) -> list[Column]:
    sample = [cells for _, cells in rows[:: 1 + len(rows) // 1000]]
    columns = []
    for index, label in enumerate(labels):
        cells = [row[index] for row in sample if index < len(row) and row[index]]
        prose = [cell for cell in cells if not NOT_A_SENTENCE.fullmatch(cell)]
        named = languages.labelled(label)
        if table.labels_are_languages:
            named = languages.code(label) or label or None
        is_tag = len(cells) > 1 and len(set(cells)) == 1 and cells[0].isalpha()  # "eng"
        is_text = not is_tag and (len(prose) > len(cells) / 2 or named is not None)
        is_text |= table.labels_are_languages
        column = Column(index, label, named, named, is_text, cells)
        if not column.is_certain:
            column.language = language_of_tag(label) or languages.guess(prose)
        columns.append(column)
    set_aside_metadata(columns)
    # A name such as fra-eng.txt says which languages there are, but not always where.
    texts = [column for column in columns if column.is_text]
    hints = list(dict.fromkeys(languages.in_name(PurePath(table.name).name)))
    if len(texts) == len(hints) == 2 and not set(hints) & set(languages.ROLES):
        spare = [hint for hint in hints if hint not in (c.language for c in texts)]
        for column in texts:
            if column.language not in hints and not column.is_certain:
                column.language = spare.pop(0)
    return columns


def language_of_tag(label: str) -> str | None:
    """The language of a label with a script or a region, such as eng_Latn."""
    is_tag = languages.TAG.fullmatch(label) and not label.isalpha()
    code = languages.code(label) if is_tag else None
    return None if code in languages.ROLES else code


def set_aside_metadata(columns: list[Column]) -> None:
    """Ids, codes and categories are no text, as long as two other columns are."""
    beside_words = any(c.is_certain and not c.has_sentences for c in columns)
    beside_sentences = sum(c.is_text and c.has_sentences for c in columns) > 1
    has_target = any(c.label.casefold() == "target" for c in columns)
    for column in columns:
        # "input" may well be dates. But "source" often says where a pair was found.
        is_origin = column.label.casefold() == "source" and not has_target
        before = columns[: column.index]
        after_words = any(c.named == "source" and not c.has_sentences for c in before)
        if kinds.most(kinds.LIST.fullmatch, column.sample, 0.5):
            column.holds = kinds.LISTS
        elif column.is_certain:
            continue
        elif kinds.are_codes(column.label, column.sample):
            column.holds = kinds.CODES
        elif column.named and not is_origin:
            continue
        elif kinds.are_keys(column.label, column.sample, beside_words or after_words):
            column.holds = kinds.IDS
        elif beside_sentences and kinds.are_categories(column.sample):
            column.holds = kinds.CATEGORIES
    if sum(column.is_text and not column.holds for column in columns) > 1:
        for column in columns:
            column.is_text &= not column.holds or column.is_certain
    # Two columns of codes say which language each of two columns of sentences has.
    for code, text in coded_columns(columns):
        if len(set(code.sample)) == 1 and not text.is_certain:
            text.language = languages.code(code.sample[0]) or text.language


def coded_columns(columns: list[Column]) -> list[tuple[Column, Column]]:
    codes = in_order([c for c in columns if c.holds == kinds.CODES and not c.is_text])
    texts = in_order([column for column in columns if column.is_text])
    return list(zip(codes, texts, strict=True)) if len(codes) == len(texts) == 2 else []


def in_order(columns: list[Column]) -> list[Column]:
    """As in the file, but a source before a target."""
    return sorted(
        columns, key=lambda c: (c.named == "target", c.named != "source", c.index)
    )
