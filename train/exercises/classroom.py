"""What a teacher gets: a gradebook, a sheet of students, and feedback for each."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..console import printable, say
from ..errors import InputError
from ..store import storage
from .handins import Student
from .report import Grade

COLUMNS = ["file", "exercise", "marks", "out_of", "passed", "seed", "feedback"]


@dataclass(frozen=True)
class Books:
    """The paths of the gradebook, the sheet of students and the feedback folder."""

    gradebook: Path

    @property
    def sheet(self) -> Path:
        return self.gradebook.with_name(f"{self.gradebook.stem}-students.csv")

    @property
    def feedback(self) -> Path:
        return self.gradebook.with_name(f"{self.gradebook.stem}-feedback")

    @staticmethod
    def at(out: str | None) -> "Books":
        """Without --out, choose new names: the old files may have been edited."""
        books, number = Books(Path(out or "gradebook.csv").expanduser()), 1
        if books.gradebook.suffix.lower() != ".csv":
            raise InputError(f"A gradebook is CSV: --out {out} must end in .csv.")
        while not out and any(
            path.exists() for path in (books.gradebook, books.sheet, books.feedback)
        ):
            number += 1
            books = Books(Path(f"gradebook-{number}.csv"))
        for path in (books.gradebook, books.sheet):
            check_writable(path)
        return books

    def write(self, grades: list[Grade], worth: dict[str, int]) -> None:
        """`worth` has the marks of each exercise that was set."""
        by_student = defaultdict(list)
        for grade in grades:
            by_student[grade.student].append(grade)
        names = file_names(sorted(by_student))
        self.feedback.mkdir(exist_ok=True)
        rows = []
        for student, name in names.items():
            own = by_student[student]
            marks = {g.exercise: g.marks for g in own if g.exercise}
            total, out_of = sum(marks.values()), sum(worth.values())
            late = "late" if any(g.late for g in own) else ""
            notes = " ".join(g.summary() for g in own if g.error or g.note)
            cells = [marks.get(exercise, "") for exercise in worth]
            rows.append(
                [student.name, as_id(student), total, out_of, *cells, late, notes, name]
            )
            text = [f"{student.name}: {total} of {out_of} marks", *map(with_title, own)]
            text += [f"{e}: not handed in" for e in worth if e not in marks]
            write(self.feedback / name, printable("\n\n".join(text)) + "\n")
        header = ["name", "id", "total", "out_of", *worth, "late", "notes", "feedback"]
        write(self.sheet, as_csv([header, *rows]))
        write(self.gradebook, as_csv([COLUMNS, *map(gradebook_row, grades)]))
        say(f"Wrote {self.gradebook}, {self.sheet} and {self.feedback}/.")


def as_id(student: Student) -> str | int:
    """A numeric id is written as a number, to match the course's own sheet."""
    return (
        int(student.id) if re.fullmatch("[1-9][0-9]{0,10}", student.id) else student.id
    )


def with_title(grade: Grade) -> str:
    return f"== {grade.exercise or grade.file} ==\n{grade}"


def gradebook_row(g: Grade) -> list[str | int]:
    passed = "yes" if g.passed else "no"
    return [g.file, g.exercise, g.marks, g.out_of, passed, g.seed, g.feedback()]


def write_gradescope(path: Path, grades: list[Grade], worth: dict[str, int]) -> None:
    """Gradescope's results.json, for one student's files."""
    tests: list[dict[str, Any]] = []
    latest = {grade.exercise: grade for grade in grades}
    for name, out_of in worth.items():
        grade = latest.get(name)
        output = printable(grade or f"No file answers {name}.")
        score = grade.marks if grade else 0
        tests.append({"name": name, "score": score, "max_score": out_of})
        tests[-1] |= {"output": output, "output_format": "text"}
    errors = printable("\n".join(grade.summary() for grade in grades if grade.error))
    total = sum(test["score"] for test in tests)
    write(path, json.dumps({"score": total, "output": errors, "tests": tests}))


def file_names(students: list[Student]) -> dict[Student, str]:
    """A unique file name for each student, which is valid on every system."""
    names: dict[Student, str] = {}
    for student in students:
        stem = re.sub(r"[^\w]+", "_", f"{student.name[:50]}_{student.id[:20]}")
        while f"{stem}_feedback.txt".casefold() in map(str.casefold, names.values()):
            stem += "_"
        names[student] = f"{stem}_feedback.txt"
    return names


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """With the byte-order mark that makes Excel read names as UTF-8."""
    text = io.StringIO()
    cells = ([as_text(x) if isinstance(x, str) else x for x in row] for row in rows)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(cells)
    return "\ufeff" + text.getvalue()


def as_text(cell: str) -> str:
    """With an apostrophe, if a spreadsheet would see a formula, a number or a date."""
    cell = "".join(c if c.isprintable() else " " for c in cell)
    return f"'{cell}" if re.match(r"[\s=+\-@]|\.?\d[\d.,:/eE-]*$", cell) else cell


def write(path: Path, text: str) -> None:
    try:
        storage.write(path, text.encode("utf-8", "replace"))
    except InputError as error:
        raise cannot_write(path, error.__cause__) from None


def check_writable(path: Path) -> None:
    """This is checked before grading starts, because grading takes minutes."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        existed = path.exists()
        path.open("ab").close()
        if not existed:
            path.unlink()
    except OSError as error:
        raise cannot_write(path, error) from None


def cannot_write(path: Path, error: Any) -> InputError:
    return InputError(
        f"Cannot write {path}: {error.strerror}. Close it in the spreadsheet, make "
        "room, or change --out."
    )
