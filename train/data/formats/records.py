"""Records in JSON and JSON Lines: a row for each, and a column for each key."""

import json
import re
from collections.abc import Iterator

from .tables import Record, Table, is_flat_list
from .text import normalize

JSON_START = re.compile(r'\s*(\[\s*)?[\[{]\s*"')
NEXT_VALUE = re.compile(r"[^\s\ufeff\x1a,]")


def json_table(name: str, text: str) -> Table:
    """One JSON value that holds the records, or a value for each record."""
    values = list(values_in(text))
    if len(values) == 1:
        values = [(values[0][0], x) for x in unwrap(from_pandas(values[0][1]))]
    records = []
    for line, value in values:  # a line may also be a list of records with keys
        is_many = isinstance(value, list) and all(isinstance(x, dict) for x in value)
        records += [(line, flatten(x)) for x in (unwrap(value) if is_many else [value])]
    if len(dict(records)) == len(records):
        return Table(name, "JSON Lines").with_records(records)
    numbered = enumerate((record for _, record in records), 1)
    return Table(name, "JSON", unit="record").with_records(numbered)


def values_in(text: str) -> Iterator[tuple[int, object]]:
    """Each JSON value, with the number of the line on which it begins."""
    decoder, start, end, line = json.JSONDecoder(strict=False), 0, 0, 1
    while found := NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        value, end = decoder.raw_decode(text, start := found.start())
        yield line, value


def from_pandas(value: object) -> object:
    """A list of records, if the value is a table stored by column or by row number."""
    if not isinstance(value, dict) or len(value) < 2:
        return value
    if all(key.isdigit() and isinstance(row, dict) for key, row in value.items()):
        return list(value.values())  # {"0": {"en": "Hi", "fr": "Salut"}, ...}
    # {"en": {"0": "Hi"}, ...}, or {"en": ["Hi"], ...} with lists of one length
    if all(map(is_flat_list, value.values())) and len({*map(len, value.values())}) == 1:
        rows = zip(*value.values(), strict=True)
        return [dict(zip(value, row, strict=True)) for row in rows]
    if all(isinstance(x, dict) and all(map(str.isdigit, x)) for x in value.values()):
        numbers = dict.fromkeys(n for column in value.values() for n in column)
        return [{label: value[label].get(n) for label in value} for n in numbers]
    return value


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
