"""Telling a table's header, and any titles above it, from its first pair."""

import re
from collections import Counter
from collections.abc import Sequence

from . import languages
from .tables import Table

FLORES_LABEL = re.compile(r"(\w+_)?[a-z]{3}_[A-Z][a-z]{3}")  # sentence_eng_Latn


def take_header(table: Table, langs: Sequence[str] | None) -> list[str]:
    """Remove the header and return its labels, which are empty if there is none."""
    rows = table.rows
    asked = {name.casefold() for name in langs or () if not name.isdigit()}
    top = [cells for _, cells in rows[:20]]
    full = [i for i, cells in enumerate(top) if sum(map(bool, cells)) > 1]
    for i in full[:8]:
        line, cells = rows[i]
        if is_data(cells, top):
            continue
        named = {languages.labelled(cell) for cell in cells} - {None}
        sure = len(named) > 1 or len(asked & {cell.casefold() for cell in cells}) > 1
        is_first = i == full[0] and may_be_header(cells, top[i + 1 :])
        if sure or is_first or is_numbering(cells, top[i + 1 :]):
            for above, _ in rows[:i]:
                table.mark("skipped what is above the header", above)
            if not sure:
                table.note(f"took {table.unit} {line} for a header.")
            table.rows = rows[i + 1 :]
            return ["" if cell.isdigit() else cell for cell in cells]
    if full and not is_data(top[full[0]], top):
        first = f"{table.unit} {rows[full[0]][0]}"
        table.note(f"read {first} as a pair. For a header, give its labels to --langs.")
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return [""] * max(sorted(widths), key=lambda w: widths[w], default=0)


def is_data(cells: list[str], rows: list[list[str]]) -> bool:
    """Whether a row has sentences, or a tag such as "eng" that every row has."""
    filled = [cell for cell in cells if cell]
    sentences = [cell for cell in filled if cell.endswith(languages.SENTENCE_END)]
    others = [row for row in rows if row != cells]
    tags = [cell for cell in filled if others and all(cell in row for row in others)]
    return len(sentences) > len(filled) / 3 or bool(tags)


def may_be_header(cells: list[str], below: list[list[str]]) -> bool:
    """Such as "English,Twi", "text,translation", or a word above numbers."""
    labels = [c for c in cells if languages.is_label(c) or FLORES_LABEL.fullmatch(c)]
    columns = enumerate(zip(cells, *below, strict=False))
    counts = any(is_above_numbers(top, rest, i == 0) for i, (top, *rest) in columns)
    return counts or len(labels) > 1 or "en" in map(languages.labelled, cells)


def is_above_numbers(top: str, cells: list[str], is_first: bool) -> bool:
    """pandas leaves the cell above its index empty, and counts the rows from 0."""
    if top:
        return top[0].isalpha() and len(cells) > 1 and all(map(str.isdigit, cells))
    numbers = [cell.removesuffix(".0") for cell in cells if cell[:1].isdigit()]
    is_count = is_first or numbers[:2] == ["0", "1"]
    return is_count and len(numbers) > max(1, len(cells) / 2)


def is_numbering(cells: list[str], below: list[list[str]]) -> bool:
    """pandas calls the columns 0, 1, ... if they have no names."""
    labels = cells if cells[0] else cells[1:]
    skip = len(cells) - len(labels)
    is_count = labels == [str(i) for i in range(len(labels))]
    words = [cell for row in below for cell in row[skip:] if not cell.isdigit()]
    return is_count and len(words) > len(below) * (len(labels) - 0.5)
