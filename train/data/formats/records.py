"""Records in JSON and JSON Lines: a row for each, and a column for each key."""

import json
import re
from typing import Any

from ...errors import InputError
from .languages import labelled
from .tables import Row, Table
from .text import normalize

JSON_START = re.compile(r'\s*(\[\s*)?[\[{]\s*"')
NEXT_VALUE = re.compile(r"[^\s\ufeff\x1a,]")


def json_table(name: str, text: str, encoding: str) -> Table:
    """One JSON value that holds the records, or a value for each record."""
    values: list[tuple[int, dict[str, Any]]] = []
    decoder, start, line = json.JSONDecoder(strict=False), 0, 1
    try:
        while found := NEXT_VALUE.search(text, start):
            line += text.count("\n", start, found.start())
            value, start = decoder.raw_decode(text, found.start())
            is_alone = not (values or NEXT_VALUE.search(text, start))
            inner = unwrap(from_pandas(value)) if is_alone else several(value)
            values += [(line, flatten(record)) for record in inner]
            line += text.count("\n", found.start(), start)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name}, line {getattr(error, 'lineno', line)}: this is not valid "
            f"JSON ({getattr(error, 'msg', error)}). Fix or remove that line."
        ) from None
    if len(records := dict(values)) == len(values):
        return record_table(name, "JSON Lines", encoding, records)
    return record_table(
        name, "JSON", encoding, dict(enumerate((r for _, r in values), 1))
    )


def several(value: object) -> list[Any]:
    """A line is one record, unless it is a list of records with keys."""
    is_many = isinstance(value, list) and all(isinstance(x, dict) for x in value)
    return unwrap(value) if is_many else [value]


def record_table(
    name: str, form: str, encoding: str, records: dict[int, dict[str, Any]]
) -> Table:
    labels = list(dict.fromkeys(key for record in records.values() for key in record))
    if len(labels) > (200 if len(records) > 1 else 5):
        raise InputError(
            f"{name} is not a list of like records. Write one for each pair, such as "
            '{"en": "Hello.", "fr": "Bonjour."}.'
        )
    columns = {key: [record.get(key) for record in records.values()] for key in labels}
    twos = [key for key in labels if all(map(is_pair, columns[key]))]
    if len(twos) == 1 and not any(labelled(key) for key in labels if key not in twos):
        sides = zip(*columns.pop(twos[0]), strict=True)
        columns |= {f"{twos[0]}.{n}": list(side) for n, side in enumerate(sides, 1)}
    texts = zip(records, *map(as_texts, columns.values()), strict=True)
    rows: list[Row] = [(n, cells) for n, *cells in texts]
    unit = "line" if form == "JSON Lines" else "record"
    return Table(name, form, encoding, rows, list(columns), unit=unit)


def is_pair(cell: object) -> bool:
    """As in {"id": 7, "translation": ["Hi.", "Salut."]}."""
    return isinstance(cell, list) and len(cell) == 2 and dict not in map(type, cell)


def as_texts(cells: list[Any]) -> list[str]:
    """Lists of tokens are joined by spaces. Any other list keeps its brackets."""
    items = [x for cell in cells if isinstance(cell, list) and cell[1:] for x in cell]
    tokens = sum(" " not in str(item).strip() for item in items) >= 0.9 * len(items)

    def as_text(cell: object) -> str:
        if isinstance(cell, list) and tokens and not {dict, list} & {*map(type, cell)}:
            cell = " ".join(map(str, cell))
        return "" if cell is None or cell != cell else str(cell)  # or NaN

    return list(map(as_text, cells))


def from_pandas(value: object) -> object:
    """A list of records, if the value is a table stored by column or by row number."""
    if not isinstance(value, dict) or len(value) < 2:
        return value
    if all(key.isdigit() and isinstance(row, dict) for key, row in value.items()):
        return list(value.values())  # {"0": {"en": "Hi", "fr": "Salut"}, ...}
    if len({len(x) for x in value.values() if isinstance(x, list)}) > 1:
        return value
    records: dict[str, dict[str, object]] = {}
    for label, column in value.items():  # {"en": {"0": "Hi"}, ...} or {"en": ["Hi"]}
        if isinstance(column, list):
            if any(isinstance(cell, dict | list) for cell in column):
                return value
            column = {str(i): cell for i, cell in enumerate(column)}
        if not (isinstance(column, dict) and all(map(str.isdigit, column))):
            return value
        for number, cell in column.items():
            records.setdefault(number, {})[label] = cell
    return list(records.values())


def unwrap(value: object) -> list[object]:
    """The records in [record, ...], in {"data": [record, ...]} or in one record."""
    inside = value.values() if isinstance(value, dict) else [value]
    lists = [inner for inner in inside if isinstance(inner, list)]
    records = [r for inner in lists for r in inner if isinstance(r, dict | list)]
    return list(records) or [value]


def flatten(value: object, key: str = "") -> dict[str, Any]:
    """{"translation": {"en": "Hi"}} gives {"translation.en": "Hi"}."""
    if isinstance(value, list) and not key:
        value = dict(enumerate(value, 1))
    if not isinstance(value, dict):
        return {key: value}
    cells: dict[str, Any] = {}
    for inner, item in value.items():
        cells |= flatten(item, f"{key}.{normalize(str(inner))}".lstrip("."))
    return cells
