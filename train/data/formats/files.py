"""Finding the files in a path, which may be a folder, a .zip or a .gz."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...errors import InputError
from .text import decode

MAX_BYTES = 500_000_000  # of one file, unpacked
MAX_LINES = 5_000_000

EXPORT = "Save the sentences as CSV or as plain text, in UTF-8."
NOT_TEXT = {
    rb"%PDF-": f"a PDF. {EXPORT}",
    rb"\xd0\xcf\x11\xe0": (
        f"an old .xls spreadsheet, one with a password, or a Word document. {EXPORT}"
    ),
    rb"\{\\rtf": f"rich text. {EXPORT}",
    rb"PAR1\x15": f"a Parquet file, and plain text is needed here. {EXPORT}",
    rb"ARROW1|\xff{4}": "an Arrow file. Export it as Parquet or JSON Lines.",
    rb"\x89PNG|\xff\xd8\xff": f"a picture. {EXPORT}",
    rb"PK\x03\x04": (
        "a damaged .zip or spreadsheet, or one that cannot be opened here. Fetch it "
        "again, or unpack it or save it as text first."
    ),
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|.{257}ustar[ \0]": (
        "an archive other than one plain .zip or .gz. Unpack it first."
    ),
}
DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!utf)([\w-]+)""", re.IGNORECASE)
OFFICE_PARTS = {"[Content_Types].xml", "content.xml", "Index/Document.iwa"}
CLUTTER = re.compile(
    r"(^|/)(\.|~\$|__macosx|_about|readme|licen[cs]e)|\.(md|py|sh|ipynb|db|ini)$"
)
# What the standard library raises for a cut, corrupt or encrypted archive.
DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class File:
    """A file on disk or inside an archive. Nothing is read until it is needed."""

    name: str  # for messages
    inner: str  # its path below the folder or archive, in lower case and without .gz
    load: Callable[[], bytes]

    def read(self) -> bytes:
        """The file's bytes, unpacked."""
        try:
            raw = self.load()
            return gunzip(raw, self.name) if raw.startswith(b"\x1f\x8b") else raw
        except InputError:
            raise
        except DAMAGE as error:
            raise unreadable(self.name, error) from None

    def text(self, encoding: str | None) -> tuple[str, str]:
        """The file's text, and the encoding that it was in."""
        return self.decode(self.read(), encoding)

    def decode(self, raw: bytes, encoding: str | None) -> tuple[str, str]:
        for signature, what in NOT_TEXT.items():
            if re.match(signature, raw, re.DOTALL):
                raise InputError(f"{self.name} is {what}")
        if encoding is None and (declared := DECLARED.match(raw)):
            encoding = declared[1].decode().lower()
        text, encoding = decode(raw, self.name, encoding)
        check_lines(text.count("\n"), self.name)
        return text, encoding


def find_files(source: str | Path) -> list[File]:
    """The file itself, or the files of a folder (two levels deep) or of a .zip."""
    path = Path(source).expanduser()
    try:
        if path.is_dir():
            paths = sorted([*path.glob("*"), *path.glob("*/*")])
            files = [on_disk(p, p.relative_to(path)) for p in paths if p.is_file()]
        elif path.is_file() and zipfile.is_zipfile(path) and not is_workbook(path):
            files = in_zip(path)
        elif path.exists():
            return [on_disk(path, Path(path.name))]
        else:
            raise InputError(
                f"{source} is not a file or a folder. Check the path, or name a "
                "corpus: toy, multi30k, multi30k-tok, tatoeba or sonnets."
            )
    except InputError:
        raise
    except DAMAGE as error:
        raise unreadable(str(source), error) from None
    if files := [file for file in files if not CLUTTER.search(file.inner)]:
        return files
    raise InputError(f"{source} holds no files. Name the file that has the sentences.")


def on_disk(path: Path, inner: Path) -> File:
    def load() -> bytes:
        check_size(path.stat().st_size, str(path))
        with path.open("rb") as stream:
            raw = stream.read(MAX_BYTES + 1)  # a pipe does not tell its size
        check_size(len(raw), str(path))
        return raw

    return File(str(path), inner.as_posix().lower().removesuffix(".gz"), load)


def is_workbook(source: Path | io.BytesIO) -> bool:
    """An .xlsx file is a zip too."""
    try:
        with zipfile.ZipFile(source) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except DAMAGE:
        return False


def in_zip(path: Path) -> list[File]:
    def load(member: str) -> bytes:
        with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
            size = archive.getinfo(member).file_size
            check_size(size, f"{path}/{member}")
            return stream.read(size)

    with zipfile.ZipFile(path) as archive:
        members = sorted(m for m in archive.namelist() if not m.endswith("/"))
    if OFFICE_PARTS.intersection(members):
        raise InputError(
            f"{path} is an office document, or a spreadsheet other than .xlsx. {EXPORT}"
        )
    return [
        File(f"{path}/{m}", m.lower().removesuffix(".gz"), partial(load, m))
        for m in members
    ]


def gunzip(raw: bytes, name: str) -> bytes:
    """Measure first and keep nothing, as a small .gz can unpack to fill the memory."""
    with gzip.GzipFile(fileobj=io.BytesIO(raw)) as stream:
        check_size(stream.seek(MAX_BYTES + 1), name)  # it stops at the end
    return gzip.decompress(raw)


def check_total(files: Sequence[File], name: str) -> None:
    """The limits also hold for many files that are read as one corpus."""
    size = lines = 0
    for file in files:
        raw = file.read()
        size += len(raw)
        lines += raw.count(b"\n")
        check_size(size, name)
        check_lines(lines, name)


def largest_batch(row_bytes: int) -> int:
    """How many rows of this size are sure to be within the limit."""
    return min(10_000, max(1, MAX_BYTES // row_bytes))


def check_lines(count: int, name: str) -> None:
    if count > MAX_LINES:
        raise InputError(f"{name} has over {MAX_LINES:,} lines, the limit. Use a part.")


def check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} is over the limit of {MAX_BYTES // 10**6} MB unpacked. Use a part "
            "of it, such as its first million lines."
        )


def unreadable(name: str, error: Exception) -> InputError:
    return InputError(
        f"{name} cannot be read: {error}. Check its permissions; if it is damaged or "
        "has a password, fetch it again or unpack it yourself."
    )
