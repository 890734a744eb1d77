"""Records in JSON and JSON Lines: a row for each, and a column for each key."""

import json
import re
from typing import Any

from ...errors import InputError
from .tables import Record, Table
from .text import normalize

JSON_START = re.compile(r'\s*(\[\s*)?[\[{]\s*"')
NEXT_VALUE = re.compile(r"[^\s\ufeff\x1a,]")


def json_table(name: str, text: str) -> Table:
    """One JSON value that holds the records, or a value for each record."""
    records: list[tuple[int, Record]] = []
    decoder, start, line = json.JSONDecoder(strict=False), 0, 1
    try:
        while found := NEXT_VALUE.search(text, start):
            line += text.count("\n", start, found.start())
            value, start = decoder.raw_decode(text, found.start())
            is_alone = not (records or NEXT_VALUE.search(text, start))
            inner = unwrap(from_pandas(value)) if is_alone else several(value)
            records += [(line, flatten(record)) for record in inner]
            line += text.count("\n", found.start(), start)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name}, line {getattr(error, 'lineno', line)}: this is not valid "
            f"JSON ({getattr(error, 'msg', error)}). Fix or remove that line."
        ) from None
    if len(dict(records)) == len(records):
        return Table(name, "JSON Lines").with_records(records)
    numbered = enumerate((record for _, record in records), 1)
    return Table(name, "JSON", unit="record").with_records(numbered)


def several(value: object) -> list[Any]:
    """A line is one record, unless it is a list of records with keys."""
    is_many = isinstance(value, list) and all(isinstance(x, dict) for x in value)
    return unwrap(value) if is_many else [value]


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


def flatten(value: object, key: str = "") -> Record:
    """{"translation": {"en": "Hi"}} gives {"translation.en": "Hi"}."""
    if isinstance(value, list) and not key:
        value = dict(enumerate(value, 1))
    if not isinstance(value, dict):
        return {key: value}
    cells: Record = {}
    for inner, item in value.items():
        cells |= flatten(item, f"{key}.{normalize(str(inner))}".lstrip("."))
    return cells
