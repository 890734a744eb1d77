"""Choosing the reader for one file, or for two aligned files.

The content decides the form, not the name.
"""

import re
from collections.abc import Sequence

from ...errors import InputError
from . import binary, sgml, xml_tables
from .cells import LIST, most
from .delimited import delimited_table, first_lines, is_quoted, split_rows
from .files import File
from .names import TABLE_SUFFIXES
from .records import JSON_START, json_table
from .tables import ALIGNED, Table
from .text import normalize, split_lines

WRAPPING = re.compile(r"^(```\w*|sep=.)$", re.MULTILINE)  # Markdown's, and Excel's
MARKUP = re.compile(r"\s*<(\?xml|!doctype|tmx|html)", re.IGNORECASE)
ONE_LANGUAGE_EACH = (
    "Two files must hold one language each; give one file, or a folder with train, "
    "val and test files."
)


def single_table(file: File, encoding: str | None) -> Table:
    """One file with both languages."""
    table = typed_table(file, encoding)
    table.rows = [(line, list(map(normalize, cells))) for line, cells in table.rows]
    return table


def typed_table(file: File, encoding: str | None) -> Table:
    """Its cells are not yet normalised."""
    raw = file.read()
    if table := binary.read_table(file.name, raw):
        return table
    text, encoding = file.decode(raw, encoding)
    if xml_tables.is_table(text):
        return xml_tables.read_table(file.name, text, encoding)
    if sgml.has_segments(text) and not is_table(text):
        raise InputError(
            f"{file.name} holds the segments of one language. Give the file of the "
            "source and the file of the reference together."
        )
    refuse_markup(file, text)
    text = WRAPPING.sub("", text)
    if not text.strip():
        raise InputError(f"{file.name} is empty. Give a file with sentence pairs.")
    if JSON_START.match(text) or file.inner.endswith((".json", ".jsonl")):
        return json_table(file.name, text, encoding)
    return delimited_table(file, text, encoding)


def aligned_table(
    files: Sequence[File], labels: list[str], encoding: str | None
) -> Table:
    """Two files in which line or segment n of one translates that of the other."""
    texts, encodings = zip(*(side_text(file, encoding) for file in files), strict=True)
    a, b = (file.name for file in files)
    if all(map(is_table, texts)) or any(map(JSON_START.match, texts)):
        raise InputError(f"{a} or {b} has several columns. {ONE_LANGUAGE_EACH}")
    if any(map(xml_tables.is_table, texts)):
        raise InputError(f"{a} or {b} holds both languages. {ONE_LANGUAGE_EACH}")
    encoding = " and ".join(dict.fromkeys(encodings))
    table = Table(f"{a} and {b}", ALIGNED, encoding, [], labels)
    if all(map(sgml.has_segments, texts)):
        table.unit = "segment"
        pairs = sgml.match_segments([a, b], texts, table.notes)
        table.rows = list(enumerate(pairs, 1))
        return table
    left, right = (
        one_column(file, text, table.notes)
        for file, text in zip(files, texts, strict=True)
    )
    for longer, shorter in (left, right), (right, left):
        while len(longer) > len(shorter) and not longer[-1][1]:
            longer.pop()
    if len(left) != len(right):
        counts = f"{a} has {len(left):,} lines but {b} has {len(right):,}"
        left, right = ([row for row in side if row[1]] for side in (left, right))
        if len(left) != len(right):
            raise InputError(f"{counts}; the two files must match line by line.")
        table.notes.append(f"{counts}; they match without their blank lines.")
    both = zip(left, right, strict=True)
    table.rows = [(line, [source, target]) for (line, source), (_, target) in both]
    return table


def plain_lines(file: File, encoding: str | None, notes: list[str]) -> list[str]:
    """The lines of a text in one language, or the texts in a table's records."""
    text, _ = side_text(file, encoding)
    if is_table(text) or file.inner.endswith(TABLE_SUFFIXES):
        return texts_in(file, encoding, text, notes)
    typed = dict(enumerate(split_lines(text), 1))
    lines = {n: normalize(line) for n, line in typed.items()}
    kept = without_markup(file, text, list(lines.items()), notes)
    return [typed[n] if line == lines.get(n) else line for n, line in kept]


def texts_in(
    file: File, encoding: str | None, text: str, notes: list[str]
) -> list[str]:
    if file.inner.endswith((".csv", ".tsv")) and text.lower().startswith("text\n"):
        return [line for _, line in one_column(file, text, notes)[1:]]
    table = typed_table(file, encoding)
    rows = [cells for _, cells in table.rows if any(cells)] or [[]]
    labels = [normalize(label).lower() for label in table.labels or rows.pop(0)]
    if "text" in labels or len(labels) == 1 == len(table.labels or ()):
        i = labels.index("text") if "text" in labels else 0
        lines = [" ".join(cells[i : i + 1]) for cells in rows]
        if not most(LIST.fullmatch, lines, 0.5):
            notes += [*table.notes, f"{file.name}: read the column {labels[i]}."]
            return lines
    raise InputError(
        f"{file.name} holds records or columns, and a language model reads text. Put "
        'the text under the key or the header "text", or save it as plain text.'
    )


def side_text(file: File, encoding: str | None) -> tuple[str, str]:
    raw = file.read()
    if table := binary.read_table(file.name, raw):  # a sheet with one column
        lines = ("\t".join(map(normalize, cells)) for _, cells in table.rows)
        return "\n".join(lines), table.encoding
    return file.decode(raw, encoding)


def one_column(file: File, text: str, notes: list[str]) -> list[tuple[int, str]]:
    quoting = file.inner.endswith(".csv") and is_quoted(text)
    rows = split_rows(text, "\t", quoting)
    lines = [(n, normalize(" ".join(cells))) for n, cells in rows]
    return without_markup(file, text, lines, notes)


def without_markup(
    file: File, text: str, lines: list[tuple[int, str]], notes: list[str]
) -> list[tuple[int, str]]:
    if sgml.has_segments(text) and not xml_tables.is_table(text):
        return list(enumerate(sgml.segments(file.name, text, notes).values(), 1))
    refuse_markup(file, text)
    return sgml.without_tag_lines(file.name, lines, notes)


def is_table(text: str) -> bool:
    lines = first_lines(text)
    marked = sum(bool(re.search(r"\S *(\t|\|\|\|) *\S", line)) for line in lines)
    return marked > len(lines) / 2 or bool(JSON_START.match(text))


def refuse_markup(file: File, text: str) -> None:
    if MARKUP.match(text):
        raise InputError(
            f"{file.name}, line 1: this XML or web page cannot be read here. A corpus "
            "of pairs can be TMX, or WMT's or IWSLT's XML. Export anything else as "
            "plain text or TSV."
        )
