"""The Python code in files, folders, notebooks and zips.

A zip is read into memory and never extracted, so it cannot write anywhere.
"""

import io
import re
import zipfile
from calendar import timegm
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from ..errors import InputError
from .code import as_code
from .notebooks import code_in

MB = 1_000_000
LARGEST = {".py": 1 * MB, ".ipynb": 50 * MB, ".zip": 200 * MB}
MOST_IN_ZIP = 200 * MB  # read from one student's zip
MOST_IN_EXPORT = 2000 * MB  # read from the whole class
MOST_FILES = 500  # in one student's zip
MOST_DEPTH = 3  # of zips inside zips
IGNORED = re.compile(r"\.[^.].*|__MACOSX|__pycache__|site-packages")
EMPTY = "(empty folder)"


@dataclass(frozen=True)
class File:
    """A zip or a notebook is a folder in the `path` of what it holds."""

    path: PurePosixPath
    time: tuple[float, ...]  # when each zip around it was saved, and then the file
    text: str | None = None  # None if it is not code
    problem: str = ""  # why it could not be read


class Allowance:
    """How much more may be read out of a zip, counting the zips inside it."""

    def __init__(self, size: int, files: int, outer: "Allowance | None" = None) -> None:
        self.size, self.files, self.outer = size, files, outer

    def spend(self, size: int) -> None:
        self.size, self.files = self.size - size, self.files - 1
        if self.outer:
            self.outer.spend(size)
        if self.size < 0 or self.files < 0:
            raise LimitExceeded(self)


class LimitExceeded(Exception):
    """Its argument is the allowance that has run out."""


def files_in(path: Path, follow_links: bool) -> list[File]:
    """The files of a folder or a zip, with paths relative to it; or a single file."""
    allowance = Allowance(MOST_IN_EXPORT, 100 * MOST_FILES)

    def walk(name: PurePosixPath, on_disk: Path) -> Iterator[File]:
        if on_disk.is_symlink() and on_disk != path and not follow_links:
            yield File(name, (0,), problem="It is a link. Hand in the file itself.")
        elif on_disk.is_dir() and (on_disk == path or not on_disk.is_symlink()):
            entries = [x for x in sorted(on_disk.iterdir()) if not is_ignored(x)]
            for entry in entries:
                yield from walk(name / entry.name, entry)
            if name.parts and not entries:
                yield File(name / EMPTY, (0,))
        elif on_disk.is_file():
            time, opener = (on_disk.stat().st_mtime,), partial(io.FileIO, on_disk)
            yield from contents(name, time, opener, allowance, 0)

    try:
        if path.is_dir():
            return list(walk(PurePosixPath(), path))
        if path.suffix.lower() == ".zip":
            return list(members(PurePosixPath(), path, (), allowance, 0))
        if kind_of(path.name):
            return list(walk(PurePosixPath(path.name), path))
        # A file that is named is graded, whatever its name ends in.
        return [File(PurePosixPath(path.name), (0,), as_code(path.read_bytes()))]
    except LimitExceeded:
        raise InputError(
            f"{path} holds over {MOST_IN_EXPORT // MB:,} MB of code and zips, "
            f"or {100 * MOST_FILES:,} such files. Grade it in parts."
        ) from None
    except zipfile.BadZipFile:
        raise InputError(f"{path} is damaged, or no zip. Download it again.") from None


def kind_of(name: str) -> str:
    """Its suffix if that is .py, .ipynb or .zip. Notepad may have added .txt."""
    suffix = PurePosixPath(name.lower().removesuffix(".txt")).suffix
    return suffix if suffix in LARGEST else ""


def is_ignored(path: Path) -> bool:
    """The feedback of an earlier grading, in the class's folder, is no student."""
    gradebook, is_feedback, _ = path.name.rpartition("-feedback")
    is_ours = is_feedback and path.with_name(f"{gradebook}-students.csv").exists()
    return bool(is_ours or IGNORED.fullmatch(path.name))


def contents(
    path: PurePosixPath,
    time: tuple[float, ...],
    opener: Callable[[], IO[bytes]],
    allowance: Allowance,
    depth: int,
) -> list[File]:
    """An unreadable file gets a `problem`, and the other files are still graded."""
    if not (kind := kind_of(path.name)):
        return [File(path, time)]
    inner = Allowance(MOST_IN_ZIP, MOST_FILES, allowance)
    try:
        with opener() as file:
            raw = file.read(LARGEST[kind] + 1)  # whatever size the zip claims for it
        allowance.spend(len(raw))
        if len(raw) > LARGEST[kind]:
            raise InputError(
                f"It is over {LARGEST[kind] // MB} MB. Hand in only the code."
            )
        if kind == ".py":
            return [File(path, time, as_code(raw))]
        if kind == ".ipynb":
            cells, written = code_in(raw)
            files = [File(path / safe(key), time, x) for key, x in written.items()]
            return [File(path, time, cells), *files]
        if depth == MOST_DEPTH:
            raise InputError("Its zips are nested too deeply. Hand in one zip.")
        found = list(members(path, io.BytesIO(raw), time, inner, depth + 1))
        return found or [File(path, time, problem="This zip is empty.")]
    except LimitExceeded as error:
        if error.args[0] is not inner:
            raise
        problem = "This zip holds too much. Hand in only the code."
    except InputError as error:
        problem = str(error)
    except ImportError:  # the site's Python has no IPython
        problem = "For a notebook, import the zip of `tinyattn exercise export FILE`."
    except Exception as error:  # each kind of compression has errors of its own
        problem = f"It cannot be read, so hand it in again ({str(error)[:80]})."
    return [File(path, time, problem=problem)]


def members(
    path: PurePosixPath,
    source: Path | IO[bytes],
    time: tuple[float, ...],
    allowance: Allowance,
    depth: int,
) -> Iterator[File]:
    with zipfile.ZipFile(source) as archive:
        names = {member: safe(name_of(member)) for member in archive.infolist()}
        names = {
            m: x for m, x in names.items() if not any(map(IGNORED.fullmatch, x.parts))
        }
        filled = {folder for name in names.values() for folder in name.parents}
        for member, name in sorted(names.items(), key=lambda pair: pair[1]):
            year, month, *rest = member.date_time  # which is all zeros in some zips
            when = *time, timegm((year, min(max(month, 1), 12), *rest))
            if name.parts and not member.is_dir():
                opener = partial(opened, archive, member)
                yield from contents(path / name, when, opener, allowance, depth)
            elif name.parts and name not in filled:
                yield File(path / name / EMPTY, when)


def opened(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """zipfile unpacks only these two kinds in parts. Others could fill the memory."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("Its compression is unusual. Hand in an ordinary zip.")
    return archive.open(member)


def name_of(member: zipfile.ZipInfo) -> str:
    """Canvas and macOS write names in UTF-8, without the flag that says so."""
    try:
        return member.filename.encode("cp437").decode("utf-8")
    except UnicodeError:
        return member.filename


def safe(name: str) -> PurePosixPath:
    return PurePosixPath(*(p for p in re.split(r"[/\\]", name) if p not in ("", "..")))
