"""Finding the files in a path, which may be a folder, a .zip or a .gz."""

import gzip
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ...errors import InputError
from .text import decode

MAX_BYTES = 500_000_000  # of one file, unpacked
MAX_LINES = 5_000_000

# How pictures, PDFs, office documents, Arrow files and archives begin.
NOT_TEXT = re.compile(
    rb"(?s)%PDF-|\x89PNG|\xff\xd8\xff|\xd0\xcf\x11\xe0|\{\\rtf|ARROW1|\xff{4}|"
    rb"PK\x03\x04|\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|.{257}ustar[ \0]"
)
DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!utf)([\w-]+)""", re.IGNORECASE)
OFFICE_PARTS = {"[Content_Types].xml", "content.xml", "Index/Document.iwa"}
CLUTTER = re.compile(
    r"(^|/)(\.|~\$|__macosx|_about|readme|licen[cs]e)|\.(pyc|ipynb|db|ini)$|/$"
)
CODE = ".md", ".py", ".sh"  # clutter too, except as running text
DAMAGE = "If it is damaged or locked, fetch it again or unpack it yourself."


@dataclass(eq=False)
class File:
    """A file on disk or inside a .zip. Nothing is read until it is needed."""

    name: str  # for messages
    open: Callable[[], Any]  # gives a stream of bytes
    inner: str  # its path below the folder or archive, in lower case and without .gz
    encoding: str | None  # what the user gave; once `text` is read, what was used

    @cached_property
    def raw(self) -> bytes:
        """The file's bytes, unpacked."""
        with explaining(self.name), self.open() as file:
            is_packed = file.peek(2).startswith(b"\x1f\x8b")
            stream = gzip.GzipFile(fileobj=file) if is_packed else file
            raw: bytes = stream.read(MAX_BYTES + 1)
        check_limits(self.name, size=len(raw))
        return raw

    @cached_property
    def text(self) -> str:
        if NOT_TEXT.match(self.raw):
            raise InputError(
                f"{self.name} is not text, or is damaged. Unpack any archive but a "
                "plain .zip or .gz. Export a PDF, a spreadsheet or Arrow data as CSV."
            )
        if self.encoding is None and (declared := DECLARED.match(self.raw)):
            self.encoding = declared[1].decode().lower()
        text, self.encoding = decode(self.raw, self.name, self.encoding)
        check_limits(self.name, lines=text.count("\n"))
        return text


def find_files(
    source: str | Path, encoding: str | None = None, with_code: bool = False
) -> list[File]:
    """The file itself, or the files of a folder (two levels deep) or of a .zip."""
    path = Path(source).expanduser()
    inside: dict[str, Callable[[], Any]] = {}
    with explaining(str(source)):
        if path.is_dir():
            for p in filter(Path.is_file, sorted([*path.glob("*"), *path.glob("*/*")])):
                inside[p.relative_to(path).as_posix()] = partial(p.open, "rb")
        elif not path.exists():
            raise InputError(
                f"{source} is not a file or a folder. Check the path, or name a "
                "corpus: toy, multi30k, multi30k-tok, tatoeba, sonnets or shakespeare."
            )
        elif path.is_file() and zipfile.is_zipfile(path):
            archive = zipfile.ZipFile(path)
            inside = {n: partial(archive.open, n) for n in sorted(archive.namelist())}
    if not path.is_dir() and (not inside or OFFICE_PARTS.intersection(inside)):
        opener = partial(path.open, "rb")
        return [File(str(path), opener, plain_name(path.name), encoding)]
    names = [name for name in inside if not CLUTTER.search(plain_name(name))]
    if names := [x for x in names if with_code or not plain_name(x).endswith(CODE)]:
        return [File(f"{path}/{n}", inside[n], plain_name(n), encoding) for n in names]
    raise InputError(f"{source} holds no files. Name the file that has the sentences.")


def plain_name(name: str) -> str:
    return name.lower().removesuffix(".gz")


def check_limits(name: str, size: int = 0, lines: int = 0) -> None:
    if size > MAX_BYTES or lines > MAX_LINES:
        raise InputError(
            f"{name} is over the limit of {MAX_BYTES // 10**6} MB unpacked, or of "
            f"{MAX_LINES:,} lines. Use a part of it, such as its first million lines."
        )


@contextmanager
def explaining(
    name: str, problem: str = "cannot be read", advice: str = DAMAGE
) -> Iterator[None]:
    """For a call to a library. Each has many kinds of error for a faulty file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        if isinstance(error, ModuleNotFoundError):
            advice = "Run: python -m pip install pyarrow openpyxl defusedxml"
        raise InputError(f"{name} {problem} ({cause:.200}). {advice}") from None
