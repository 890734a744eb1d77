"""Parquet files and Excel's .xlsx, through the libraries of the extra `tables`."""

import datetime
import io
import warnings
import zipfile
from typing import Any

from ...errors import InputError
from .files import check_lines, check_size, is_workbook, largest_batch
from .records import flatten, record_table
from .tables import Table
from .text import normalize

CELL_BYTES = 8  # what a cell counts towards the size limit, even an empty one


def read_table(name: str, raw: bytes) -> Table | None:
    """The table, or None if the file is of neither kind."""
    if raw.startswith(b"PAR1\x15"):
        read, kind = parquet_table, "a Parquet file"
    elif is_workbook(io.BytesIO(raw)):
        read, kind = excel_table, "an Excel spreadsheet"
    else:
        return None
    try:
        return read(name, raw)
    except ModuleNotFoundError as error:
        raise InputError(
            f"{name} is {kind}, and reading it needs {error.name}. Install the extra "
            "`tables`: python -m pip install pyarrow openpyxl defusedxml"
        ) from None
    except InputError:
        raise
    except Exception as error:  # both libraries have many kinds of error for damage
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(
            f"{name} is {kind} that cannot be read ({cause:.200}). Save or fetch it "
            "again, or export it as CSV."
        ) from None


def parquet_table(name: str, raw: bytes) -> Table:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(raw))
    check_lines(file.metadata.num_rows, name)
    leaves = [file.schema.column(i) for i in range(len(file.schema))]
    wanted = [i for i, leaf in enumerate(leaves) if may_be_text(leaf)]
    paths = [leaves[i].path for i in wanted]
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    sizes = [sum(g.column(i).total_uncompressed_size for i in wanted) for g in groups]
    cells = file.metadata.num_rows * len(wanted)
    check_size(sum(sizes) + CELL_BYTES * cells, name)

    # Parquet stores a repeated string once, so a small file can still be huge. No row
    # is larger than its group, and that gives a number of rows that is safe to unpack.
    size = 0
    for batch in file.iter_batches(largest_batch(max([1, *sizes])), columns=paths):
        size += batch.nbytes
        check_size(size, name)

    batches = file.iter_batches(columns=paths)
    records = [flatten(record) for batch in batches for record in batch.to_pylist()]
    table = record_table(name, "Parquet", "utf-8", dict(enumerate(records, 1)))
    if others := [leaf.path for leaf in leaves if leaf.path not in paths]:
        table.note(f"left out columns that hold no text: {', '.join(others)}.")
    return table


def may_be_text(leaf: Any) -> bool:
    is_plain = not ("BYTE_ARRAY" in leaf.physical_type or leaf.max_repetition_level)
    return is_plain or leaf.logical_type.type == "STRING"


def excel_table(name: str, raw: bytes) -> Table:
    """Of several sheets, the one with the most rows of two or more cells is read."""
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), name)
    sheets, size = {}, 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about styles and the like
        book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs record a wrong size
            rows: list[tuple[object, ...]] = []
            for row in sheet.iter_rows(values_only=True):
                # Excel too stores a repeated string once.
                size += CELL_BYTES * len(row) + sum(
                    map(len, map(str, filter(None, row)))
                )
                check_size(size, name)
                check_lines(len(rows), name)
                rows.append(row)
            if any(map(any, rows)):
                sheets[sheet.title] = [[cell_text(x) for x in row] for row in rows]
    if not sheets:
        raise InputError(f"{name} is empty. Give a file with sentence pairs.")
    title = max(sheets, key=lambda t: sum(sum(map(bool, r)) > 1 for r in sheets[t]))
    chosen = sheets.pop(title)
    filled = (i + 1 for row in chosen for i, cell in enumerate(row) if cell)
    width = max(filled, default=0)
    check_size(CELL_BYTES * width * len(chosen), name)
    table = Table(name, "Excel", "utf-8", [], unit="row")
    table.rows = [(n, (row + [""] * width)[:width]) for n, row in enumerate(chosen, 1)]
    if sheets:
        table.note(f"read the sheet {title}, and not {', '.join(sheets)}.")
    return table


def cell_text(value: object) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else normalize(unescape(str(value)))  # _x000D_ is a CR
