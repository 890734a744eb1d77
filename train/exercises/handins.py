"""Whose file is this, and which of two versions is the later one?

Canvas names a file `lastfirst_[LATE_]STUDENT_UPLOAD_name.py`, where both are numbers.
Moodle names a folder `First Last_NUMBER_assignsubmission_file`, or puts that before the
file's name. Both keep a second upload apart as `name-1.py` or `name (1).py`.
"""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..errors import InputError
from .code import imported
from .unpacking import File, files_in

MOODLE = r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<rest>.*)"
CANVAS = (
    r"(?:(?!LATE_)(?P<name>\D.*?)_)??(?P<late>LATE_|late_)?(?P<id>\d+)_"
    r"(?:(?P<upload>\d+)_(?P<rest>.+)|(?:text|link)\.html)"
)
COPY = re.compile(r"(?:-| ?\()(\d{1,2})\)?$")


@dataclass(frozen=True, order=True)
class Student:
    name: str
    id: str = ""  # only an export has these


@dataclass(frozen=True)
class Handin:
    label: str  # the file name that is shown with its grade
    student: Student
    file: File
    own_path: PurePosixPath  # as the student named it
    upload: int = 0
    late: bool = False

    @property
    def module(self) -> str:
        """The name by which the student's other files import it."""
        return COPY.sub("", self.own_path.name.partition(".")[0])

    @property
    def is_top_level(self) -> bool:
        """Whether it is in no subfolder, and its name does not say whose it is."""
        return len(self.file.path.parts) == 1 and not self.student.id

    @property
    def order(self) -> tuple[object, ...]:
        """A sort key: the latest version is last, and one in a subfolder is older."""
        copies = (COPY.search(part.partition(".")[0]) for part in self.own_path.parts)
        copy = max((int(found[1]) for found in copies if found), default=0)
        return self.upload, copy, -len(self.own_path.parts), self.file.time


def handins(paths: list[Path]) -> list[Handin]:
    found = []
    for path in paths:
        if not path.exists():
            meant = Path(f"{path}.py")
            advice = f"Did you mean {meant}?" if meant.is_file() else "Check the name."
            raise InputError(f"There is no file or folder {path}. {advice}")
        files, many = files_in(path), path.is_dir() or path.suffix.lower() == ".zip"
        above = path if many and len(paths) > 1 else Path() if many else path.parent
        tops = {file.path.parts[0] for file in files}
        # Zipping a folder puts one more folder around all the students' folders.
        wrapped = len(tops) == 1 and all(len(file.path.parts) > 2 for file in files)
        for file in files:
            label = (above / file.path).as_posix()
            alone = file.path.parts[wrapped] if len(paths) == 1 else label
            if many and len(paths) > 1:  # each folder or zip is one student's
                alone = path.name
            found.append(identified(label, file, Student(alone)))
    return found


def identified(label: str, file: File, otherwise: Student) -> Handin:
    parts = file.path.parts
    for i, part in enumerate(parts):
        if found := re.fullmatch(MOODLE, part) or re.fullmatch(CANVAS, part):
            said = found.groupdict("")
            if "upload" in said and "." not in part:
                continue  # a folder such as week_3_2025_files; Canvas makes none
            own = PurePosixPath(said["rest"], *parts[i + 1 :])
            student = Student(said["name"], said["id"])
            upload, late = int(said.get("upload") or 0), bool(said.get("late"))
            return Handin(label, student, file, own, upload, late)
    return Handin(label, otherwise, file, file.path)


def modules_for(texts: list[str], others: list[Handin]) -> dict[str, Handin]:
    """The latest version of each file that these texts import, even indirectly."""
    latest = {h.module: h for h in sorted(others, key=lambda h: h.order) if h.file.text}
    found: dict[str, Handin] = {}
    waiting = list(texts)
    while waiting:
        for name in imported(waiting.pop()) & latest.keys() - found.keys():
            found[name] = latest[name]
            waiting.append(latest[name].file.text or "")
    return found
