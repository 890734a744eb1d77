"""Telling sentences from the other things that a table holds."""

import re
from collections.abc import Callable, Sequence

from . import languages

IDS, CODES, CATEGORIES, LISTS = "ids", "language codes", "categories", "lists"
LIST = re.compile(r"""\[['"{\[].*\]""")  # as Python or JSON writes one

# What a spreadsheet, pandas or a database writes where it has no value.
ERROR = re.compile(
    r"#(N/A|NV|(DIV/0|NULL|NUM|REF|VALUE|VALEUR|WERT|BEZUG|SPILL|CALC|ERROR)!|"
    r"(NAME|NOM)\?|#{2,})|Err:\d{3}|NaN|NaT|<NA>|\\N"
)
KEY_LABEL = re.compile(
    r"(.*[\W_])?(id|idx|index|key|uu?id|guid|url)|(doc|sent|seg|row)id|unnamed: \d+|"
    r"__index_level_\d+__"
)
KEY = re.compile(r"(?=.*([\d/_:#@\\]|\.\w))[!-~]*[\w/]", re.ASCII)  # news/a, doc_b


def is_error(cell: str, other: str) -> bool:
    """`nan` is a word in some languages, but it does not translate a sentence."""
    return bool(ERROR.fullmatch(cell)) or (cell == "nan" and is_sentence(other))


def is_sentence(cell: str) -> bool:
    return " " in cell or cell.endswith(languages.SENTENCE_END)


def most(test: Callable[[str], object], cells: Sequence[str], share: float) -> bool:
    return sum(bool(test(cell)) for cell in cells) > share * len(cells)


def are_codes(label: str, cells: Sequence[str]) -> bool:
    """Such as en, eng_Latn or English. But "it" and "cat" may be words to translate."""

    def is_code(cell: str) -> bool:
        is_tag = languages.TAG.fullmatch(cell)
        if is_tag and ("lang" in label.casefold() or "_" in cell):
            return True
        known = languages.base(cell) if is_tag else languages.labelled(cell)
        return known in languages.NAMES and len(cells) > 1

    few = len(set(cells)) < len(cells) or "lang" in label.casefold()
    return most(is_code, cells, 0.9) and (few or most(lambda c: "_" in c, cells, 0.9))


def are_keys(label: str, cells: Sequence[str], beside_words: bool) -> bool:
    """A column called id is Indonesian if it has what the other languages have."""
    if most(KEY.fullmatch, cells, 0.9):
        return True
    if label.casefold().rpartition(".")[2] != "id":
        return bool(KEY_LABEL.fullmatch(label.casefold()))
    has_numbers = most(re.compile(r"\d").search, cells, 0.9)
    if most(lambda cell: cell.endswith(languages.SENTENCE_END), cells, 0.5):
        return False
    return has_numbers or not (beside_words or most(is_sentence, cells, 0.2))


def are_categories(cells: Sequence[str]) -> bool:
    """A few short names, such as "news" and "TED talks", that come again and again."""
    names = set(cells)
    short = all(c.count(" ") < 3 and c.isascii() and c[-1] not in ".?!" for c in names)
    return short and 0 < len(names) <= len(cells) / 2
