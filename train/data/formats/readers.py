"""Choosing the reader for a file. Its content decides the form, and not its name."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ...errors import InputError
from . import sgml, xml_tables
from .binary import excel_table, parquet_table
from .delimited import WRAPPING, delimited_table, first_lines, one_column
from .describe import LIST, most
from .files import File, explaining
from .records import JSON_START, json_table
from .tables import ALIGNED, Table
from .text import normalize

DOCUMENT = re.compile(r"\s*<(\?xml|!doctype|tmx|html)", re.I)
TAGS = re.compile(
    r"\s*<(!--|(dataset|mteval|(src|ref|tst)set|doc|seg|p|s snum)\b)", re.I
)
HEADER = re.compile(r'([\w" ]*[,;])*"?text"?([,;][\w" ]*)*\n', re.I)  # of a CSV file
COLUMNS = re.compile(r"\S *(\t|\|\|\|) *\S")


def structured_table(file: File) -> Table | None:
    """The table in any file but those of plain lines. A new form is added here."""
    name, raw = file.name, file.raw
    with explaining(name, advice="Save or fetch it again, or export it as CSV."):
        if raw.startswith(b"PAR1\x15"):
            return parquet_table(name, raw)
        if raw.startswith(b"PK\x03\x04") and b"xl/workbook.xml" in raw:
            return excel_table(name, raw)
    text = file.text
    if DOCUMENT.match(text) or TAGS.match(text):
        if "<!ENTITY" in text:
            raise InputError(
                f"{name} defines its own XML entities, which can expand without limit. "
                "Save it without <!ENTITY ...>."
            )
        if xml_tables.ROOT.search(text):
            with explaining(name, "is not valid XML", "Fix that place."):
                return xml_tables.xml_table(name, text)
        if sgml.SEGMENT.search(text) and not has_columns(text):
            return sgml.segment_table(name, text)
    if DOCUMENT.match(text):
        raise InputError(
            f"{name}, line 1: this XML or web page cannot be read here. A corpus can "
            "be TMX, or WMT's or IWSLT's XML. Export anything else as plain text."
        )
    text = WRAPPING.sub("", text)
    if JSON_START.match(text) or file.inner.endswith((".json", ".jsonl")):
        with explaining(name, "is not valid JSON", "Fix or remove that line."):
            return json_table(name, text)
    return None


def both_languages(file: File) -> Table:
    least = 0.4 if file.inner.endswith((".csv", ".tsv")) else 0.8
    table = structured_table(file) or delimited_table(file, least)
    if table is None or table.form == sgml.SEGMENTS:
        raise InputError(
            f"{file.name} is empty, or has one column in one language. Put a tab, a "
            "comma or ||| between each sentence and its translation, or give two "
            "aligned files. Text in one language needs --model lm."
        )
    return table.normalize()


def one_language(file: File, running: bool = False) -> Table:
    """A table of one column: the file's lines or segments, or its column "text".

    In running text, such as a program or a play, tabs do not make columns.
    """
    table, is_csv = structured_table(file), file.inner.endswith(".csv")
    if running and table is None and not file.inner.endswith((".csv", ".tsv")):
        lines = enumerate(file.text.split("\n"), 1)
        return Table(file.name, "plain text", [(n, [line]) for n, line in lines])
    if table is None and (is_csv or HEADER.match(file.text) or has_columns(file.text)):
        table = delimited_table(file, 0.9)
    if table is None:
        table = one_column(file, is_csv)
        sgml.skip_tag_lines(table)
    return table if table.form in ("plain text", sgml.SEGMENTS) else text_column(table)


def text_column(table: Table) -> Table:
    header = table.labels or next((cells for _, cells in table.rows if any(cells)), [])
    labels = [normalize(label).lower() for label in header]
    i = labels.index("text") if "text" in labels else 0
    rows = [row for row in table.rows if row[1] is not header or "text" not in labels]
    rows = [(n, cells[i : i + 1] or [""]) for n, cells in rows]
    is_clear = "text" in labels or len(labels) < 2
    if not is_clear or most(LIST.fullmatch, [text for _, (text,) in rows]):
        raise InputError(
            f"{table.name} holds records or several columns, but text in one language "
            'is needed here. Put it under the key or the header "text", or save it as '
            'plain text. A language model also learns "messages", or "question" and '
            '"answer". A file with both languages of a corpus is given alone.'
        )
    return replace(table, rows=rows, labels=None)


def aligned_table(files: Sequence[File], labels: list[str]) -> Table:
    """Two files in which line or segment n of one translates that of the other."""
    a, b = (one_language(file).normalize() for file in files)
    table = Table(f"{a.name} and {b.name}", ALIGNED, labels=labels, unit=a.unit)
    table.notes = a.all_notes() + b.all_notes()
    if a.form == b.form == sgml.SEGMENTS:
        sgml.match_segments(a, b, table)
    left, right = a.rows, b.rows
    shorter = min(len(left), len(right))
    if any(text for _, (text,) in left[shorter:] + right[shorter:]):
        counts = f"{a.name} has {len(left):,} {a.unit}s but {b.name} has {len(right):,}"
        left, right = ([row for row in side if any(row[1])] for side in (left, right))
        if len(left) != len(right):
            raise InputError(f"{counts}; the files must match {a.unit} by {a.unit}.")
        table.notes.append(f"{counts}; they match without their blank lines.")
    table.rows = [(n, x + y) for (n, x), (_, y) in zip(left, right, strict=False)]
    return table


def has_columns(text: str) -> bool:
    return most(COLUMNS.search, first_lines(text))
