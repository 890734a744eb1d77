"""Tables in plain text: TSV, CSV and pairs with three bars."""

import contextlib
import csv
import re
from collections import Counter
from collections.abc import Iterator

from .files import File
from .tables import Table
from .text import split_lines

FORMS = {"|||": "||| pairs", "\t": "TSV", ";": "CSV (;)", ",": "CSV", "|": "CSV (|)"}
WRAPPING = re.compile(r"^(```\w*|sep=.)$", re.MULTILINE)  # Markdown's, and Excel's
QUOTED_TSV_CELL = re.compile(r'(?<![^\t\n])"([^"]*(?:""[^"]*)*)"(?![^\t\n])')


def delimited_table(file: File, least: float) -> Table | None:
    """None, unless some separator cuts `least` of the rows into equally many cells."""
    text = WRAPPING.sub("", file.text)
    if not (separator := find_separator(text, least)):
        return None
    table, quoting = Table(file.name, FORMS[separator]), separator in ";,|"
    if separator == "\t" and is_quoted(text):  # "Run<TAB>Cours" is still two cells
        quoting = evenness(text, "\t", True) >= evenness(text, "\t", False)
    if quoting and separator == "\t":
        table.note("removed a spreadsheet's quotes round cells.")
    table.rows = list(split_rows(text, separator, quoting))
    return table


def one_column(file: File, is_csv: bool) -> Table:
    rows = split_rows(file.text, "\t", is_csv and is_quoted(file.text))
    form = "CSV" if is_csv else "plain text"
    return Table(file.name, form, [(n, ["\t".join(cells)]) for n, cells in rows])


def split_rows(
    text: str, separator: str, quoting: bool
) -> Iterator[tuple[int, list[str]]]:
    """Rows of cells. In a row that is not well quoted, quotes are ordinary text.

    So one stray quote cannot swallow the rest of the file.
    """
    padding = rf'(?<=[^"]") +(?={re.escape(separator)}|$)'  # after a closing quote
    lines, start = split_lines(text.replace("\r", " ")), 0
    while start < len(lines):
        cells, used = lines[start].split(separator), 1
        if quoting and '"' in lines[start]:
            rest = (
                re.sub(padding, "", lines[i]) + "\n" for i in range(start, len(lines))
            )
            reader = csv.reader(
                rest, delimiter=separator, skipinitialspace=True, strict=True
            )
            with contextlib.suppress(csv.Error):
                cells, used = next(reader), reader.line_num
        yield start + 1, cells
        start += used


def evenness(text: str, separator: str, quoting: bool) -> float:
    """The share of rows that the separator cuts into the same number of cells."""
    rows = split_rows(text, separator, quoting)
    widths = [len(cells) for _, cells in rows if "".join(cells).strip()]
    counts = Counter(width for width in widths if width > 1)
    return max(counts.values(), default=0) / max(1, len(widths))


def first_lines(text: str) -> list[str]:
    lines = text.lstrip("\n").split("\n", 1000)[:1000]
    return [line for line in lines if line.strip()] or [""]


def find_separator(text: str, least: float) -> str | None:
    """Prose has commas too, so `least` of the rows must have equally many."""
    lines = first_lines(text)
    for separator in "|||", "\t":  # these hardly occur inside sentences
        if sum(separator in line for line in lines) >= len(lines) / 2:
            return separator
    shares = {s: evenness("\n".join(lines), s, True) for s in ";,|"}
    best = max(shares, key=lambda separator: shares[separator])
    return best if shares[best] >= least else None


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
