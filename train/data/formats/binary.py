"""Parquet files and Excel's .xlsx, through the libraries of the extra `tables`."""

import datetime
import io
import warnings
from typing import Any
from zipfile import ZipFile

from . import files
from .files import check_limits
from .records import flatten
from .tables import Table
from .text import clean

CELL_BYTES = 8  # what a cell counts towards the size limit, even an empty one


def parquet_table(name: str, raw: bytes) -> Table:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(raw))
    paths, rows = [leaf.path for leaf in file.schema], file.metadata.num_rows
    wanted = {i: paths[i] for i, leaf in enumerate(file.schema) if may_be_text(leaf)}
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    sizes = [sum(g.column(i).total_uncompressed_size for i in wanted) for g in groups]
    check_limits(name, sum(sizes) + CELL_BYTES * rows * len(wanted), rows)

    # Parquet stores a repeated string once, so a small file can still be huge. No row
    # is larger than its group, and that gives a number of rows that is safe to unpack.
    safe, size, records = max(1, files.MAX_BYTES // max([1, *sizes])), 0, []
    for batch in file.iter_batches(min(safe, 10_000), columns=[*wanted.values()]):
        check_limits(name, size := size + batch.nbytes)
        records += [flatten(record) for record in batch.to_pylist()]
    table = Table(name, "Parquet", unit="record").with_records(enumerate(records, 1))
    if others := [path for i, path in enumerate(paths) if i not in wanted]:
        table.note(f"left out columns that hold no text: {', '.join(others)}.")
    return table


def may_be_text(leaf: Any) -> bool:
    """Not bytes, such as a recording, and not lists of numbers."""
    is_plain = not ("BYTE_ARRAY" in leaf.physical_type or leaf.max_repetition_level)
    return is_plain or leaf.logical_type.type == "STRING"


def excel_table(name: str, raw: bytes) -> Table:
    """Of several sheets, the one with the most rows of two or more cells is read."""
    import openpyxl

    check_limits(name, sum(m.file_size for m in ZipFile(io.BytesIO(raw)).infolist()))
    sheets: dict[str, list[list[str]]] = {}
    size = 0  # Excel too stores a repeated string once
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # on styles
        book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs record a wrong size
            rows = sheets[sheet.title] = []
            for row in sheet.iter_rows(values_only=True):
                rows.append([*map(cell_text, row)])
                size += sum(CELL_BYTES + len(cell) for cell in rows[-1])
                check_limits(name, size, len(rows))
    filled = [title for title in sheets if any(map(any, sheets[title]))] or [*sheets]
    title = max(filled, key=lambda t: sum(sum(map(bool, r)) > 1 for r in sheets[t]))
    table = Table(name, "Excel", unit="row")
    rows = sheets[title]
    width = max((i for row in rows for i, cell in enumerate(row, 1) if cell), default=0)
    check_limits(name, CELL_BYTES * width * len(rows))
    table.rows = [(n, (row + [""] * width)[:width]) for n, row in enumerate(rows, 1)]
    if others := [other for other in filled if other != title]:
        table.note(f"read the sheet {title}, and not {', '.join(others)}.")
    return table


def cell_text(value: object) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else clean(unescape(str(value))).strip()  # _x000D_: CR
