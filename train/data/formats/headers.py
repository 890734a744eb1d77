"""Telling a table's header, and any titles above it, from its first pair."""

from collections import Counter
from collections.abc import Sequence

from . import languages
from .tables import Row, Table


def take_header(
    table: Table, rows: list[Row], langs: Sequence[str] | None
) -> tuple[list[str], list[Row]]:
    """The columns' labels (empty ones if there is no header) and the rows below."""
    asked = {name.casefold() for name in langs or () if not name.isdigit()}
    top = [cells for _, cells in rows[:20]]
    full = [i for i, cells in enumerate(top) if sum(map(bool, cells)) > 1]
    for i in full[:8]:
        line, cells = rows[i]
        if is_data(cells, top):
            continue
        named = {languages.labelled(cell) for cell in cells} - {None}
        sure = len(named) > 1 or len(asked & {cell.casefold() for cell in cells}) > 1
        if sure or (i == full[0] and may_be_header(cells, top[i + 1 :])):
            if i:
                above = table.where([line for line, _ in rows[:i]])
                table.note(f"skipped {above}, above the header.")
            if not sure:
                table.note(f"took line {line} for a header.")
            return cells, rows[i + 1 :]
    if full and not is_data(top[full[0]], top):
        table.note(
            f"read line {rows[full[0]][0]} as a pair. If it is a header, give its two "
            "labels to --langs."
        )
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return [""] * max(sorted(widths), key=lambda w: widths[w], default=0), rows


def is_data(cells: list[str], rows: list[list[str]]) -> bool:
    """Whether a row has sentences, or a tag such as "eng" that every row has."""
    filled = [cell for cell in cells if cell]
    sentences = [cell for cell in filled if cell.endswith(languages.SENTENCE_END)]
    others = [row for row in rows if row != cells]
    tags = [cell for cell in filled if others and all(cell in row for row in others)]
    return len(sentences) > len(filled) / 3 or bool(tags)


def may_be_header(cells: list[str], below: list[list[str]]) -> bool:
    """Such as "English,Twi", "text,translation", or a word above numbers."""
    above_numbers = any(
        top[:1].isalpha() and len(rest) > 1 and all(map(str.isdigit, rest))
        for top, *rest in zip(cells, *below, strict=False)
    )
    english = "en" in map(languages.labelled, cells)
    return english or above_numbers or sum(map(languages.is_label, cells)) > 1
