"""Records in JSON and JSON Lines: a row for each, and a column for each key."""

import json
import math
import re
from collections.abc import Sequence

from ...errors import InputError
from . import legacy
from .tables import Row, Table
from .text import normalize

JSON_START = re.compile(r'\s*(\[\s*)?[\[{]\s*"')


def json_table(name: str, text: str, encoding: str) -> Table:
    records: list[tuple[int, dict[str, str]]] = []
    decoder, start, line = json.JSONDecoder(strict=False), 0, 1
    next_value = re.compile(r"[^\s\ufeff\x1a,]")
    while found := next_value.search(text, start):
        line += text.count("\n", start, found.start())
        try:
            value, start = decoder.raw_decode(text, found.start())
            if not (records or next_value.search(text, start) or legacy.is_on()):
                value = from_pandas(value)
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
    return record_table(name, form, encoding, records)


def record_table(
    name: str, form: str, encoding: str, records: Sequence[tuple[int, dict[str, str]]]
) -> Table:
    labels = list(dict.fromkeys(key for _, record in records for key in record))
    if len(labels) > (200 if len(records) > 1 else 5):
        raise InputError(
            f"{name} is not a list of like records. Write one for each pair, such as "
            '{"en": "Hello.", "fr": "Bonjour."}.'
        )
    rows: list[Row] = [
        (n, [record.get(key, "") for key in labels]) for n, record in records
    ]
    unit = "line" if form == "JSON Lines" else "record"
    return Table(name, form, encoding, rows, labels, unit=unit)


def from_pandas(value: object) -> object:
    """A list of records, if the value is a table stored by column or by row number."""
    if not isinstance(value, dict) or len(value) < 2:
        return value
    if all(key.isdigit() and isinstance(row, dict) for key, row in value.items()):
        return list(value.values())  # {"0": {"en": "Hi", "fr": "Salut"}, ...}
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


def flatten(value: object, key: str = "") -> dict[str, str]:
    """{"translation": {"en": "Hi"}} gives {"translation.en": "Hi"}."""
    if isinstance(value, list):
        value = dict(enumerate(value, 1))
    if isinstance(value, float) and math.isnan(value) and not legacy.is_on():
        value = None
    if not isinstance(value, dict):
        return {key: "" if value is None else normalize(str(value))}
    cells: dict[str, str] = {}
    for inner, item in value.items():
        cells |= flatten(item, f"{key}.{normalize(str(inner))}".lstrip("."))
    return cells
