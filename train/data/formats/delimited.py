"""Tables in plain text: TSV, CSV and pairs with three bars."""

import re
from collections import Counter
from collections.abc import Iterator

from ...errors import InputError
from .files import File
from .tables import Table
from .text import split_lines

SEPARATORS = {
    "|||": "||| pairs",
    "\t": "TSV",
    ";": "CSV (;)",
    ",": "CSV",
    "|": "CSV (|)",
}
QUOTED = r'"([^"]*(?:""[^"]*)*)"'
QUOTED_TSV_CELL = re.compile(rf"(?<![^\t\n]){QUOTED}(?![^\t\n])")


def delimited_table(file: File, text: str, encoding: str) -> Table:
    separator = find_separator(file, text)
    table = Table(file.name, SEPARATORS[separator], encoding, [])
    quoting = separator != "|||"
    if separator == "\t":  # "Run<TAB>Cours" looks like one quoted cell, but is two
        quoting = is_quoted(text) and (
            evenness(text, "\t", True) >= evenness(text, "\t", False)
        )
    if quoting and separator == "\t":
        table.note("removed a spreadsheet's quotes round cells.")
    table.rows = list(split_rows(text, separator, quoting))
    return table


def first_lines(text: str) -> list[str]:
    lines = text.lstrip("\n").split("\n", 1000)[:1000]
    return [line for line in lines if line.strip()] or [""]


def split_rows(
    text: str, separator: str, quoting: bool
) -> Iterator[tuple[int, list[str]]]:
    """Rows of cells. A quoted cell may hold separators, line breaks and "" for ".

    Unlike in the csv module, a quote that does not enclose its whole cell is ordinary
    text, so one stray quote cannot swallow the rest of the file.
    """
    if not quoting:
        yield from enumerate((s.split(separator) for s in split_lines(text)), 1)
        return
    s = re.escape(separator)
    cell = rf"(?: *{QUOTED}[ \r]*|([^{s}\n]*))({s}|\n)"
    line, breaks, cells = 1, 0, []
    for match in re.finditer(cell, text.removesuffix("\n") + "\n"):
        quoted, plain, end = match.groups()
        cells.append(plain if quoted is None else quoted.replace('""', '"'))
        breaks += match[0].count("\n")
        if end == "\n":
            yield line, cells
            line, cells = breaks + 1, []


def evenness(text: str, separator: str, quoting: bool) -> float:
    """The share of rows that the separator cuts into the same number of cells."""
    rows = split_rows(text, separator, quoting)
    widths = [len(cells) for _, cells in rows if "".join(cells).strip()]
    counts = Counter(width for width in widths if width > 1)
    return max(counts.values(), default=0) / max(1, len(widths))


def find_separator(file: File, text: str) -> str:
    lines = first_lines(text)
    for separator in "|||", "\t":  # these hardly occur inside sentences
        if sum(separator in line for line in lines) >= len(lines) / 2:
            return separator
    shares = {s: evenness("\n".join(lines), s, True) for s in ";,|"}
    best = max(shares, key=lambda separator: shares[separator])
    # Prose has commas too, so a file not named .csv has to be very regular.
    if shares[best] >= (0.4 if file.inner.endswith((".csv", ".tsv")) else 0.8):
        return best
    raise InputError(
        f"{file.name} seems to have one column: no tab, comma, semicolon or ||| "
        f"divides its lines evenly (the first is {lines[0][:40]!r}). Put a "
        "tab between a sentence and its translation, or give two aligned files."
    )


def is_quoted(text: str) -> bool:
    """Spreadsheets quote some cells of a TSV; for Anki and Tatoeba, quotes are text."""
    rest = QUOTED_TSV_CELL.sub("", text)
    if '"' in rest or rest == text:
        return False
    cells = QUOTED_TSV_CELL.findall(text)
    return (
        any(re.search(r'["\t\n]', cell) for cell in cells)
        or all("," in cell for cell in cells)  # Excel quotes these too
        or not any(map(str.isalpha, rest))  # all text is quoted
    )
