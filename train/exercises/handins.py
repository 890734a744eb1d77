"""Whose file is this, and which of two versions counts?

The student. Each folder, zip or file directly inside the class's folder is one student.
If Canvas or Moodle has named it, that name says which student. A folder that only wraps
the class is looked through. Where a folder may hold several students, we stop and ask.

The version. The one that was handed in last counts: see `latest`.

Canvas names a file `lastfirst_[LATE_]STUDENT_UPLOAD_name.py`, where both are numbers,
or `[LATE_]anon_CODE_UPLOAD_name.py`. Moodle names a folder, or begins a file's name
with, `First Last_NUMBER_assignsubmission_file`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path, PurePosixPath
from typing import TypeVar

from ..errors import InputError
from .code import imported
from .unpacking import MOST_DEPTH, File, files_in

MOODLE = r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<rest>.*)"
DATE = (
    r"20\d\d[-_]\d\d?[-_]\d\d?|\d\d?[-_]\d\d?[-_]20\d\d"
    r"|20\d\d[01]\d[0-3]\d(?:_\d{4}|_\d{6})"
)
CANVAS = (
    rf"(?:(?P<name>(?!\d+_\d+_)(?:(?!_\d+_).)+?)_)??(?P<late>LATE_|late_)?(?!(?:{DATE})\D)"
    r"(?P<id>anon_[^\W_]{5}|\d+)_(?:(?P<upload>\d{1,20})_(?P<rest>.*\..*)|(?:text|link)\.html)"
)
COPY = re.compile(r"(?:-| ?\()(\d{1,2})\)?$")  # as in hw-1 and hw (1)
VERSION = (
    rf"{DATE}|(?<![a-z])v(ersion)?.?\d+|\(\d+\)|old|new|draft|final|fixed|copy|backup"
)

# The file that marks an export of one learner's work, and the two folders beside it.
RECORD, EXERCISES, PACKAGE = "tinyattn-work.json", "exercises", "my"

Item = TypeVar("Item")
Key = TypeVar("Key")


@dataclass(frozen=True, order=True)
class Student:
    name: str
    id: str = ""  # only an export has these
    platform: str = ""  # "canvas" or "moodle"
    prefix: str = field(default="", compare=False)  # of the platform's name for a file


@dataclass(frozen=True)
class Handin:
    label: str  # the file name that is shown with its grade
    student: Student
    file: File
    own_path: PurePosixPath  # as the student named it
    upload: int = 0
    late: bool = False
    is_loose: bool = False  # in no student's folder, and not named by a platform

    @property
    def module(self) -> str:
        """The name by which the student's other files import it."""
        return COPY.sub("", self.own_path.name.partition(".")[0])

    @property
    def first(self) -> str:
        return self.own_path.parts[0]

    @property
    def is_in_folder(self) -> bool:
        """A zip is a folder here, but a notebook that writes files is not."""
        return len(self.own_path.parts) > 1 and not self.first.endswith(".ipynb")

    def inside(self) -> "Handin":
        """The same file, as seen from inside its first folder."""
        return replace(self, own_path=PurePosixPath(*self.own_path.parts[1:]))


Entry = tuple[PurePosixPath, list[Handin]]  # a file, a folder or a zip, and its files
Answered = Callable[[Handin], list[str]]  # the exercises or the stage that it answers


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def read(path: Path, is_trusted: bool, part: str = "") -> list[Handin]:
    """The files of a folder or a zip, or a single file, as one student's.

    `part` is the folder that is wanted from any export of a learner's work.
    """
    if not path.exists():
        meant = Path(f"{path}.py")
        advice = f"Did you mean {meant}?" if meant.is_file() else "Check the name."
        raise InputError(f"There is no file or folder {path}. {advice}")
    above = Path() if holds_files(path) else path.parent
    files = [
        Handin((above / f.path).as_posix(), Student(path.resolve().name), f, f.path)
        for f in files_in(path, follow_links=is_trusted)
    ]
    return list(only_part(files, part)) if part else files


def only_part(files: list[Handin], part: str) -> Iterator[Handin]:
    """An export's two folders are neither two students nor two versions."""
    roots = [h.own_path.parent for h in files if h.own_path.name == RECORD]
    folders = {root / name for root in roots for name in (EXERCISES, PACKAGE)}
    for h in files:
        folder = next((x for x in h.own_path.parents if x in folders), None)
        if not folder:
            yield h
        elif folder.name == part:
            yield replace(h, own_path=folder.parent / h.own_path.relative_to(folder))


def is_export(files: list[Handin]) -> bool:
    """Whether the folder or zip that was named is itself one learner's export."""
    tops = {h.file.path.parts[0] for h in files if h.file.text or h.is_in_folder}
    has_record = any(h.file.path == PurePosixPath(RECORD) for h in files)
    return has_record and tops <= {EXERCISES, PACKAGE}


def holds_files(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


def by_student(
    paths: list[Path],
    answered: Answered,
    patterns: Sequence[str],
    is_trusted: bool,
    part: str,
) -> list[list[Handin]]:
    """Each student's files. `patterns`, such as */*, say where the students are."""

    def entries(where: PurePosixPath, files: list[Handin]) -> Iterator[Entry]:
        groups = grouped(files, lambda h: h.first)
        main = {h.first for h in files if h.is_in_folder or answered(h)}
        for name, own in groups.items():
            here, inside = where / name, [h.inside() for h in own if h.is_in_folder]
            if not inside or exported(name, own[0]):
                holds_students = False
            elif patterns:
                above = [x for p in patterns for x in PurePosixPath(p).parents]
                holds_students = any(matches(here, pattern) for pattern in above)
            else:
                is_only = main == {name} and len(paths) == 1
                holds_students = is_a_class(here, inside, answered, is_only)
            yield from entries(here, inside) if holds_students else [(here, own)]

    found: list[Entry] = []
    for path in paths:
        files = read(path, is_trusted, part)
        if len(paths) == 1 and is_export(files):
            return [files]
        if len(paths) > 1 and holds_files(path):  # it is an entry of the class's folder
            for i, h in enumerate(files):
                label, entry = f"{path.as_posix()}/{h.label}", path.resolve().name
                files[i] = replace(h, label=label, own_path=entry / h.own_path)
        above = PurePosixPath(path.parent.as_posix() if len(paths) > 1 else "")
        found += [(above / here, own) for here, own in entries(PurePosixPath(), files)]

    names, handins = Counter(here.name for here, _ in found), []
    for here, own in found:
        student = Student(here.name if names[here.name] == 1 else str(here))
        for h in own:
            plain = h.inside() if h.is_in_folder else replace(h, is_loose=True)
            handins.append(exported(here.name, h) or replace(plain, student=student))
    return list(grouped(handins, lambda h: h.student).values())


def matches(path: PurePosixPath, pattern: PurePosixPath) -> bool:
    return len(path.parts) == len(pattern.parts) and path.match(str(pattern))


def exported(name: str, handin: Handin) -> Handin | None:
    """If a platform has given this name to a file or a folder, what the name says."""
    if not (found := re.fullmatch(MOODLE, name) or re.fullmatch(CANVAS, name)):
        return None
    said = found.groupdict("")
    platform = "canvas" if "upload" in said else "moodle"
    prefix = name.removesuffix(said["rest"]) if said["rest"] else ""
    if platform == "moodle":
        prefix = f"{said['name']}_{said['id']}_assignsubmission_file/"
    student = Student(said["name"] or said["id"], said["id"], platform, prefix)
    own = PurePosixPath(said["rest"] or ".", *handin.own_path.parts[1:])
    upload, late = int(said.get("upload") or 0), bool(said.get("late"))
    return Handin(handin.label, student, handin.file, own, upload, late)


def is_a_class(
    here: PurePosixPath, inside: list[Handin], answered: Answered, is_only: bool
) -> bool:
    """Whether a folder holds students. `is_only` if no other work lies beside it."""
    named = [
        x.student for h in inside for p in h.own_path.parts if (x := exported(p, h))
    ]
    if len({x.name for x in named}) > 1 or any(x.platform == "moodle" for x in named):
        return True
    rivals = rival_answers(inside, answered)
    if is_only:
        has_own_answer = any(answered(h) for h in inside if not h.is_in_folder)
        has_folders = any(h.is_in_folder for h in inside)
        return bool(rivals or named) or (has_folders and not has_own_answer)
    if rivals:
        one, other = (here / path for path in rivals[:2])
        deep, shallow = ("/".join("*" * len(path.parts)) for path in (one, here))
        raise InputError(
            f"{one} and {other} answer the same task. If they are two students, add "
            f'--students "{deep}". If they are two versions by {here.name}, add '
            f'--students "{shallow}".'
        )
    return False


def rival_answers(files: list[Handin], answered: Answered) -> list[PurePosixPath]:
    """Files or folders, side by side, that answer one task and may not be versions."""
    side_by_side = defaultdict(set)
    for h in files:
        for task, path in product(answered(h), [h.own_path, *h.own_path.parents][:-1]):
            side_by_side[task, path.parent, bool(path.suffix)].add(path)
    for paths in side_by_side.values():
        stems = {re.sub(rf"{VERSION}|[ _]", "", path.stem.lower()) for path in paths}
        # student-1 and student-2 may be two people, but hw and hw-1 are not.
        numbered = {x for x in stems if re.sub(r"-?\d+$", "", x) in stems - {x}}
        if len(stems - numbered) > 1:
            return sorted(paths)
    return []


def latest(versions: list[Handin]) -> Handin:
    """The last upload, or else the last one saved. A zip's own time counts first.

    Files that were copied or unpacked together have about the same time. Among those,
    hw-2.py is later than hw-1.py, and a file in a subfolder is older.
    """
    upload = max(h.upload for h in versions)
    versions = [h for h in versions if h.upload == upload]
    for depth in range(1, MOST_DEPTH + 3):
        newest = max(h.file.time[:depth][-1] for h in versions)
        versions = [h for h in versions if h.file.time[:depth][-1] > newest - 5]

    def order(h: Handin) -> tuple[object, ...]:
        copies = (COPY.search(part.partition(".")[0]) for part in h.own_path.parts)
        copy = max((int(found[1]) for found in copies if found), default=0)
        return copy, -len(h.own_path.parts), h.file.time, h.own_path

    return max(versions, key=order)


def modules_for(texts: list[str], others: list[Handin]) -> dict[str, str]:
    """The latest version of each file that these texts import, even indirectly."""
    modules = grouped((h for h in others if h.file.text), lambda h: h.module)
    found: dict[str, str] = {}
    waiting = list(texts)
    while waiting:
        for name in imported(waiting.pop()) & modules.keys() - found.keys():
            found[name] = latest(modules[name]).file.text or ""
            waiting.append(found[name])
    return found
