"""What each column of a table holds, and in which language."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath

from . import languages
from .tables import Table

TEXT, NUMBERS, IDS, CODES = "text", "numbers", "ids", "language codes"
CATEGORIES, LISTS = "categories", "lists"

# Numbers and dates; links; the credit in the third column of Anki's files.
NOT_A_SENTENCE = re.compile(r"[\W\d_]*|[a-zA-Z_-]*\d[\w:.+-]*|(https?://|CC-BY).*")
LIST = re.compile(r"""\[['"{\[].*\]""")  # as Python or JSON writes one
ID = re.compile(r"(?=.*([\d/_:#@\\]|\.\w))[!-~]*[\w/]", re.ASCII)  # news/a, doc_b
NUMBERED = re.compile(r"\d[^.?!。]*$")  # "talk 7", but not "I am 7."
ID_LABEL = re.compile(
    r"(.*[\W_])?(id|idx|index|key|uu?id|guid|url)|(doc|sent|seg|row)id|unnamed: \d+|"
    r"__index_level_\d+__"
)


@dataclass(eq=False)
class Column:
    index: int
    label: str
    sample: list[str]  # some of its cells, none of them empty
    named: str | None  # the language or the role that its label names
    language: str | None = None  # from its label, or else a guess
    holds: str = TEXT

    def __str__(self) -> str:
        about = self.label or (self.language and f"{self.language}?")
        return f"column {self.index + 1}" + (f" ({about})" if about else "")

    @property
    def key(self) -> str:
        """The fr of translation.fr."""
        return self.label.casefold().rpartition(".")[2]

    def is_called(self, name: str) -> bool:
        return name.casefold() in (self.label.casefold(), self.key, str(self.index + 1))

    @property
    def has_sentences(self) -> bool:
        return most(is_sentence, self.sample)

    @property
    def is_certain(self) -> bool:
        """Whether its label names a language."""
        return self.named not in (None, *languages.ROLES)


def describe_columns(table: Table, labels: list[str]) -> list[Column]:
    sample = [cells for _, cells in table.rows[:: 1 + len(table.rows) // 1000]]
    columns = []
    for i, label in enumerate(labels):
        named = languages.labelled(label)
        if table.labels_are_languages:
            named = languages.code(label) or label or None
        columns.append(Column(i, label, [row[i] for row in sample if row[i]], named))
    for column in columns:
        column.holds = contents(column, [c for c in columns if c is not column])
        column.language = column.named if column.is_certain else guess_language(column)
    # A name such as fra-eng.txt says which languages there are, but not always where.
    texts = [column for column in columns if column.holds == TEXT]
    hints = list(dict.fromkeys(languages.in_name(PurePath(table.name).name)))
    if len(texts) == len(hints) == 2 and not set(hints) & set(languages.ROLES):
        spare = [hint for hint in hints if hint not in (c.language for c in texts)]
        for column in texts:
            if column.language not in hints and not column.is_certain:
                column.language = spare.pop(0)
    return columns


def guess_language(column: Column) -> str | None:
    """From a label with a script or a region, such as twi_Latn, or from the text."""
    is_tag = languages.TAG.fullmatch(column.label) and not column.label.isalpha()
    if is_tag and languages.code(column.label) not in languages.ROLES:
        return languages.code(column.label)
    return languages.guess(column.sample) if column.holds != NUMBERS else None


def contents(column: Column, others: list[Column]) -> str:
    """What a column holds. The first rule that fits decides."""
    label, cells = column.label.casefold(), column.sample
    # "input" may well be dates. But "source" often says where a pair was found.
    is_origin = label == "source" and not any(c.is_called("target") for c in others)
    if most(LIST.fullmatch, cells):
        return LISTS
    if not column.is_certain and are_codes(label, cells):
        return CODES
    if column.named and not is_origin:
        return TEXT
    if not most(lambda cell: not NOT_A_SENTENCE.fullmatch(cell), cells):
        return NUMBERS
    if are_ids(column, others):
        return IDS
    return CATEGORIES if are_categories(column, others) else TEXT


def are_codes(label: str, cells: list[str]) -> bool:
    """Such as en, eng_Latn or English. But "it" and "cat" may be words to translate."""
    if "lang" in label or most(lambda cell: "_" in cell, cells, 0.9):
        return most(languages.code, cells, 0.9)
    known = most(lambda cell: languages.code(cell) in languages.NAMES, cells, 0.9)
    return len(set(cells)) < len(cells) and known


def are_ids(column: Column, others: list[Column]) -> bool:
    """A column called id is Indonesian if it has what the other languages have."""
    if column.key == "id" and not most(NUMBERED.search, column.sample, 0.9):
        beside_words = any(c.is_certain and not c.has_sentences for c in others)
        if beside_words or most(is_sentence, column.sample, 0.2):
            return False
    has_label = bool(ID_LABEL.fullmatch(column.label.casefold()))
    return has_label or most(ID.fullmatch, column.sample, 0.9)


def are_categories(column: Column, others: list[Column]) -> bool:
    """A few short names, such as "news" and "TED talks", that come again and again."""
    names = set(column.sample)
    short = all(c.count(" ") < 3 and c.isascii() and c[-1] not in ".?!" for c in names)
    is_spare = len(names) == 1 or sum(map(is_prose, others)) > 1
    return short and is_spare and len(names) <= len(column.sample) / 2


def is_prose(column: Column) -> bool:
    return column.has_sentences and not most(NOT_A_SENTENCE.fullmatch, column.sample)


def is_sentence(cell: str) -> bool:
    return " " in cell or cell.endswith(languages.SENTENCE_END)


def most(test: Callable[[str], object], cells: list[str], share: float = 0.5) -> bool:
    return sum(bool(test(cell)) for cell in cells) > share * len(cells)
