"""Finding the files in a path, which may be a folder, a .zip or a .gz."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from ...errors import InputError
from .text import decode

MAX_BYTES = 500_000_000  # of one file, unpacked
MAX_LINES = 5_000_000

EXPORT = "Save the sentences as CSV or as plain text, in UTF-8."
NOT_TEXT = {
    rb"%PDF-|\x89PNG|\xff\xd8\xff": f"a PDF or a picture. {EXPORT}",
    rb"\xd0\xcf\x11\xe0|\{\\rtf|PK\x03\x04": (
        "an office document, a spreadsheet other than a plain .xlsx, or a .zip that "
        f"is damaged or inside another. {EXPORT}"
    ),
    rb"ARROW1|\xff{4}": "an Arrow file. Export it as Parquet or JSON Lines.",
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
DAMAGE = (OSError, EOFError, RuntimeError, ValueError, BadZipFile, zlib.error)


@dataclass(eq=False)
class File:
    """A file on disk or inside a .zip. Nothing is read until it is needed."""

    name: str  # for messages
    path: Path
    inner: str  # its path below the folder or archive, in lower case and without .gz
    encoding: str | None  # what the user gave; once `text` is read, what was used
    member: str | None = None  # of the .zip

    @cached_property
    def raw(self) -> bytes:
        """The file's bytes, unpacked."""
        with explaining_damage(self.name), self.path.open("rb") as file:
            stream: Any = file
            if self.member:
                stream = ZipFile(file).open(self.member)  # noqa: SIM115
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = gzip.GzipFile(fileobj=stream)
            raw: bytes = stream.read(MAX_BYTES + 1)
        check_limits(self.name, size=len(raw))
        return raw

    @cached_property
    def text(self) -> str:
        for signature, what in NOT_TEXT.items():
            if re.match(signature, self.raw, re.DOTALL):
                raise InputError(f"{self.name} is {what}")
        if self.encoding is None and (declared := DECLARED.match(self.raw)):
            self.encoding = declared[1].decode().lower()
        text, self.encoding = decode(self.raw, self.name, self.encoding)
        check_limits(self.name, lines=text.count("\n"))
        return text


def find_files(source: str | Path, encoding: str | None = None) -> list[File]:
    """The file itself, or the files of a folder (two levels deep) or of a .zip."""
    path = Path(source).expanduser()

    def file(place: Path, inner: str, member: str | None = None) -> File:
        name = f"{place}/{member}" if member else str(place)
        return File(name, place, inner.lower().removesuffix(".gz"), encoding, member)

    with explaining_damage(str(source)):
        is_there, members = path.exists(), members_of(path) if path.is_file() else []
        inside = sorted(p for p in [*path.glob("*"), *path.glob("*/*")] if p.is_file())
    if not is_there:
        raise InputError(
            f"{source} is not a file or a folder. Check the path, or name a corpus: "
            "toy, multi30k, multi30k-tok, tatoeba or sonnets."
        )
    if not path.is_dir() and (not members or OFFICE_PARTS.intersection(members)):
        return [file(path, path.name)]
    files = [file(path, member, member) for member in members]
    files += [file(p, p.relative_to(path).as_posix()) for p in inside]
    if files := [file for file in files if not CLUTTER.search(file.inner)]:
        return files
    raise InputError(f"{source} holds no files. Name the file that has the sentences.")


def members_of(source: Path | io.BytesIO) -> list[str]:
    """The files in a .zip. Any other file, and a damaged .zip, has none."""
    try:
        with ZipFile(source) as archive:
            return sorted(m for m in archive.namelist() if not m.endswith("/"))
    except DAMAGE:
        return []


def check_limits(name: str, size: int = 0, lines: int = 0) -> None:
    if size > MAX_BYTES or lines > MAX_LINES:
        raise InputError(
            f"{name} is over the limit of {MAX_BYTES // 10**6} MB unpacked, or of "
            f"{MAX_LINES:,} lines. Use a part of it, such as its first million lines."
        )


@contextmanager
def explaining_damage(name: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise InputError(
            f"{name} cannot be read: {error}. Check its permissions; if it is damaged "
            "or has a password, fetch it again or unpack it yourself."
        ) from None
