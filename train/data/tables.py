"""Every form of parallel text becomes one thing: a table of sentences."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from ..errors import InputError
from .files import File
from .text import normalize, split_lines

Row = tuple[int, list[str]]  # the number of its first line, and its cells

SEPARATORS = {
    "|||": "||| pairs",
    "\t": "TSV",
    ";": "CSV (;)",
    ",": "CSV",
    "|": "CSV (|)",
}
QUOTED_TSV_CELL = re.compile(r'(?<![^\t\n])"[^"\t]*(?:""[^"\t]*)*"(?![^\t\n])')


@dataclass
class Table:
    name: str
    form: str
    encoding: str
    rows: list[Row]
    labels: list[str] | None = None  # None: the first rows may hold a header
    notes: list[str] = field(default_factory=list)


def aligned_table(
    files: Sequence[File], labels: list[str], encoding: str | None
) -> Table:
    """Two files in which line n of one translates line n of the other."""
    texts, encodings = zip(*(file.text(encoding) for file in files), strict=True)
    a, b = (file.name for file in files)
    if all(is_table(f.inner, text) for f, text in zip(files, texts, strict=True)):
        raise InputError(
            f"{a} and {b} each have several columns, but two files must hold one "
            "language each. Give one file, or a folder with train, val and test files."
        )
    table = Table(f"{a} and {b}", "aligned files", encodings[0], [], labels)
    table.encoding = " and ".join(dict.fromkeys(encodings))
    left, right = ([normalize(line) for line in split_lines(text)] for text in texts)
    for longer, shorter in (left, right), (right, left):
        while len(longer) > len(shorter) and not longer[-1]:
            longer.pop()
    if len(left) != len(right):
        counts = f"{a} has {len(left):,} lines but {b} has {len(right):,}"
        left, right = list(filter(None, left)), list(filter(None, right))
        if len(left) != len(right):
            raise InputError(f"{counts}; the two files must match line by line.")
        table.notes.append(f"{counts}; they match without their blank lines.")
    table.rows = list(enumerate(map(list, zip(left, right, strict=True)), 1))
    return table


def is_table(name: str, text: str) -> bool:
    lines = split_lines(text[:100_000].strip())
    marked = sum(bool(re.search(r'\S *(\t|\|\|\|) *\S|^\{ *"', s)) for s in lines)
    return marked > len(lines) / 2 or (name.endswith(".json") and text[:1] == "[")


def single_table(file: File, encoding: str | None) -> Table:
    """One file with both languages. Its content decides the form, not its name."""
    text, encoding = file.text(encoding)
    if not text.strip():
        raise InputError(f"{file.name} is empty. Give a file with sentence pairs.")
    if re.match(r'\s*(\[\s*)?(\{\s*"|\[\s*"|\["[^\t\n]*\]\s*(\n|$))', text) or (
        file.inner.endswith((".json", ".jsonl")) and text.lstrip()[0] in "[{"
    ):
        return json_table(file.name, text, encoding)
    separator = find_separator(file, text)
    table = Table(file.name, SEPARATORS[separator], encoding, [])
    quoting = separator != "|||" and (separator != "\t" or is_quoted_tsv(text))
    if quoting and separator == "\t":
        table.notes.append(f"{file.name}: removed a spreadsheet's quotes round cells.")
    rows = split_rows(text, separator, quoting)
    table.rows = [(line, [normalize(cell) for cell in row]) for line, row in rows]
    return table


def split_rows(text: str, separator: str, quoting: bool) -> Iterator[Row]:
    """Rows of cells. A quoted cell may hold separators, line breaks and "" for ".

    Unlike in the csv module, a quote that does not enclose its whole cell is ordinary
    text, so one stray quote cannot swallow the rest of the file.
    """
    if not quoting:
        yield from enumerate((s.split(separator) for s in split_lines(text)), 1)
        return
    s = re.escape(separator)
    cell = rf'(?: *"([^"]*(?:""[^"]*)*)"[ \r]*|([^{s}\n]*))({s}|\n)'
    line, breaks, cells = 1, 0, []
    for match in re.finditer(cell, text + "\n"):
        quoted, plain, end = match.groups()
        cells.append(plain if quoted is None else quoted.replace('""', '"'))
        breaks += match[0].count("\n")
        if end == "\n":
            yield line, cells
            line, cells = breaks + 1, []


def find_separator(file: File, text: str) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    shares = {}
    for separator in SEPARATORS:
        rows = split_rows(text[:1_000_000], separator, quoting=separator in ",;|")
        widths = [len(row) for _, row in islice(rows, 1000) if "".join(row).strip()]
        if (
            separator in ("|||", "\t")
            and sum(w > 1 for w in widths) * 2 >= len(widths) > 0
        ):
            return separator  # these hardly occur in sentences
        counts = Counter(width for width in widths if width > 1)
        shares[separator] = max(counts.values(), default=0) / max(1, len(widths))
    best = max(shares, key=lambda separator: shares[separator])
    # Prose has commas too, so a file not named .csv has to be very regular.
    if shares[best] >= (0.4 if file.inner.endswith((".csv", ".tsv")) else 0.8):
        return best
    raise InputError(
        f"{file.name} seems to have one column: no tab, comma, semicolon or ||| "
        f"divides its lines evenly (line 1 is {text.splitlines()[0][:40]!r}). Put a "
        "tab between a sentence and its translation, or give two aligned files."
    )


def is_quoted_tsv(text: str) -> bool:
    """Spreadsheets quote some cells of a TSV; for Anki and Tatoeba, quotes are text."""
    rest = QUOTED_TSV_CELL.sub("", text)
    if '"' in rest or rest == text:
        return False
    cells = [cell[1:-1] for cell in QUOTED_TSV_CELL.findall(text)]
    return (
        any('"' in cell or "\n" in cell for cell in cells)
        or all("," in cell for cell in cells)  # Excel quotes these
        or not any(map(str.isalpha, rest))  # all text is quoted
    )


def json_table(name: str, text: str, encoding: str) -> Table:
    """JSON or JSON Lines: a row for each record and a column for each key."""
    records = []
    decoder, start, line = json.JSONDecoder(strict=False), 0, 1
    next_value = re.compile(r"[^\s\ufeff\x1a,]")
    while found := next_value.search(text, start):
        line += text.count("\n", start, found.start())
        try:
            value, start = decoder.raw_decode(text, found.start())
            records += [(line, flatten(record)) for record in unwrap(value)]
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{name}, line {getattr(error, 'lineno', line)}: this is not valid "
                f"JSON ({getattr(error, 'msg', error)}). Mend or remove that line."
            ) from None
        line += text.count("\n", found.start(), start)
    form = "JSON Lines"
    if len({line for line, _ in records}) < len(records):
        form, records = "JSON", list(enumerate((r for _, r in records), 1))
    keys = Counter(key for _, record in records for key in record)
    labels = sorted(key for key, _ in keys.most_common(500))
    rows = [(n, [record.get(key, "") for key in labels]) for n, record in records]
    return Table(name, form, encoding, rows, labels)


def unwrap(value: object) -> list[object]:
    """The records in [record, ...], {"data": [record, ...]} or a single record."""
    if isinstance(value, list):
        return value if any(isinstance(v, dict | list) for v in value) else [value]
    if isinstance(value, dict):
        lists = [v for v in value.values() if isinstance(v, list) and v]
        if (
            len(lists) == 1
            and len(flatten(value)) > 0
            and isinstance(lists[0][0], dict | list)
        ):
            return lists[0]
    return [value]


def flatten(value: object, key: str = "") -> dict[str, str]:
    """{"translation": {"en": "Hi"}} gives {"translation.en": "Hi"}."""
    if isinstance(value, list):
        value = dict(enumerate(value, 1))
    if not isinstance(value, dict):
        return {key: "" if value is None else normalize(str(value))}
    cells: dict[str, str] = {}
    for inner, item in value.items():
        cells |= flatten(item, f"{key}.{normalize(str(inner))}".lstrip("."))
    return cells
