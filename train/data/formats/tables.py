"""Every form of parallel text becomes one thing: a table of sentences."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...errors import InputError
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
QUOTED = r'"([^"]*(?:""[^"]*)*)"'
QUOTED_TSV_CELL = re.compile(rf"(?<![^\t\n]){QUOTED}(?![^\t\n])")
WRAPPING = re.compile(r"^(```\w*|sep=.)$", re.MULTILINE)  # Markdown's, and Excel's
JSON_START = re.compile(r'\s*(\[\s*)?[\[{]\s*"')

ONE_LANGUAGE_EACH = (
    "Two files must hold one language each; give one file, or a folder with train, "
    "val and test files."
)


@dataclass
class Table:
    name: str
    form: str
    encoding: str
    rows: list[Row]
    labels: list[str] | None = None  # None: the first rows may hold a header
    notes: list[str] = field(default_factory=list)

    def note(self, message: str) -> None:
        self.notes.append(f"{self.name}: {message}")

    def where(self, lines: list[int]) -> str:
        unit = ("record" if self.form == "JSON" else "line") + "s" * (len(lines) > 1)
        return f"{unit} {', '.join(map(str, lines[:5]))}" + ", ..." * (len(lines) > 5)


def aligned_table(
    files: Sequence[File], labels: list[str], encoding: str | None
) -> Table:
    """Two files in which line n of one translates line n of the other."""
    texts, encodings = zip(*(file.text(encoding) for file in files), strict=True)
    a, b = (file.name for file in files)
    if all(map(is_table, texts)):
        raise InputError(f"{a} and {b} each have several columns. {ONE_LANGUAGE_EACH}")
    encoding = " and ".join(dict.fromkeys(encodings))
    table = Table(f"{a} and {b}", "aligned files", encoding, [], labels)
    left, right = map(one_column, files, texts)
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


def first_lines(text: str) -> list[str]:
    lines = text.lstrip("\n").split("\n", 1000)[:1000]
    return [line for line in lines if line.strip()] or [""]


def is_table(text: str) -> bool:
    lines = first_lines(text)
    marked = sum(bool(re.search(r"\S *(\t|\|\|\|) *\S", line)) for line in lines)
    return marked > len(lines) / 2 or bool(JSON_START.match(text))


def one_column(file: File, text: str) -> list[str]:
    quoting = file.inner.endswith(".csv") and is_quoted(text)
    return [normalize(" ".join(row)) for _, row in split_rows(text, "\t", quoting)]


def single_table(file: File, encoding: str | None) -> Table:
    """One file with both languages. Its content decides the form, not its name."""
    text, encoding = file.text(encoding)
    text = WRAPPING.sub("", text)
    if not text.strip():
        raise InputError(f"{file.name} is empty. Give a file with sentence pairs.")
    if JSON_START.match(text) or file.inner.endswith((".json", ".jsonl")):
        return json_table(file.name, text, encoding)
    separator = find_separator(file, text)
    table = Table(file.name, SEPARATORS[separator], encoding, [])
    quoting = separator != "|||"
    if separator == "\t":  # "Run<TAB>Cours" looks like one quoted cell, but is two
        quoting = is_quoted(text) and (
            evenness(text, "\t", True) >= evenness(text, "\t", False)
        )
    if quoting and separator == "\t":
        table.note("removed a spreadsheet's quotes round cells.")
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
                f"JSON ({getattr(error, 'msg', error)}). Fix or remove that line."
            ) from None
        line += text.count("\n", found.start(), start)
    form = "JSON Lines"
    if len({line for line, _ in records}) < len(records):
        form, records = "JSON", list(enumerate((r for _, r in records), 1))
    labels = list(dict.fromkeys(key for _, record in records for key in record))
    if len(labels) > (200 if len(records) > 1 else 5):
        raise InputError(
            f"{name} is not a list of like records. Write one for each pair, such as "
            '{"en": "Hello.", "fr": "Bonjour."}.'
        )
    rows = [(n, [record.get(key, "") for key in labels]) for n, record in records]
    return Table(name, form, encoding, rows, labels)


def unwrap(value: object) -> list[object]:
    """The records in [record, ...], in {"data": [record, ...]} or in one record."""
    inside = value.values() if isinstance(value, dict) else [value]
    lists = [inner for inner in inside if isinstance(inner, list)]
    records = [r for inner in lists for r in inner if isinstance(r, dict | list)]
    return list(records) or [value]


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
