"""What a teacher gets: a gradebook, a sheet of students, and feedback for each.

For an export from Canvas or Moodle, there are also the files that it takes back.
"""

import csv
import hashlib
import io
import json
import re
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from ..console import listing, printable, say
from ..errors import InputError
from ..store import storage
from .handins import Student, grouped
from .report import Grade

COLUMNS = ["file", "exercise", "marks", "out_of", "passed", "seed", "feedback"]
ENDINGS = ["-students.csv", "-canvas.csv", "-moodle.csv", "-feedback.zip", "-feedback"]


@dataclass(frozen=True)
class Output:
    """The files of one grading. A later one replaces them only if they are unedited.

    To know that, we keep their hashes in a hidden file beside the main one.
    """

    main: Path
    endings: Sequence[
        str
    ] = ()  # of the other files, whose names begin like the main one

    @property
    def record(self) -> Path:
        return self.main.with_name(f".{self.main.name}.sha256")

    def existing(self) -> list[Path]:
        paths = [self.main.with_name(self.main.stem + end) for end in self.endings]
        paths += [
            file for folder in paths if folder.is_dir() for file in folder.iterdir()
        ]
        return [path for path in [self.main, *paths] if path.is_file()]

    def check(self) -> None:
        """This is first called before grading starts, because grading takes minutes."""
        try:
            self.main.parent.mkdir(parents=True, exist_ok=True)
            with self.record.open("a+", encoding="ascii") as record:
                record.seek(0)
                ours = record.read().split()
            edited = [
                str(x) for x in self.existing() if digest(x.read_bytes()) not in ours
            ]
            for path in self.existing():
                path.open("ab").close()
        except OSError as error:
            raise cannot_write(self.main, error) from None
        if edited:
            raise InputError(
                f"Grading would replace {listing(edited)}, which you have written or "
                "edited. Move that away, or choose another name for the results."
            )

    def write(self, files: dict[str, bytes]) -> None:
        """`files` has each file's content, by its path from the main file's folder."""
        self.check()
        paths = {self.main.parent / name: content for name, content in files.items()}
        stale = set(self.existing()) - paths.keys()
        with self.record.open("a", encoding="ascii") as record:
            record.writelines(f"{digest(content)}\n" for content in files.values())
        for path in stale:
            path.unlink()
        for path, content in paths.items():
            path.parent.mkdir(exist_ok=True)
            try:
                storage.write(path, content)
            except InputError as error:
                raise cannot_write(path, error.__cause__) from None


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def books_at(out: str | None) -> Output:
    """Without --out, the names are new ones."""
    books, number = Output(Path(out or "gradebook.csv").expanduser(), ENDINGS), 1
    if books.main.suffix.lower() != ".csv":
        raise InputError(f"A gradebook is CSV: --out {out} must end in .csv.")
    while not out and books.existing():
        number += 1
        books = Output(Path(f"gradebook-{number}.csv"), ENDINGS)
    books.check()
    return books


def write_books(books: Output, grades: list[Grade], worth: dict[str, int]) -> None:
    """`worth` has the marks of each exercise that was set."""
    by_student = grouped(grades, lambda grade: grade.student)
    stem, out_of = books.main.stem, sum(worth.values())
    files, totals, feedback = {}, {}, {}
    rows: list[list[object]] = []
    for student, name in file_names(sorted(by_student)).items():
        own = by_student[student]
        marks = {g.exercise: g.marks for g in own if g.exercise}
        total = totals[student] = sum(marks.values())
        late = "late" if any(g.late for g in own) else ""
        notes = " ".join(g.summary() for g in own if g.error or g.note)
        cells = [marks.get(exercise, "") for exercise in worth]
        rows.append(
            [student.name, as_id(student), total, out_of, *cells, late, notes, name]
        )
        text = [f"{student.name}: {total} of {out_of} marks", *map(with_title, own)]
        text += [f"{e}: not handed in" for e in worth if e not in marks]
        content = (printable("\n\n".join(text)) + "\n").encode("utf-8", "replace")
        files[f"{stem}-feedback/{name}"] = content
        if student.prefix:
            feedback[f"{student.prefix}feedback.txt"] = content
    header = ["name", "id", "total", "out_of", *worth, "late", "notes", "feedback"]
    files[books.main.name] = as_csv([COLUMNS, *map(gradebook_row, grades)])
    files[f"{stem}-students.csv"] = as_csv([header, *rows])
    for platform, table in platform_sheets(stem, totals, out_of).items():
        files[f"{stem}-{platform}.csv"] = as_csv(table, for_excel=False)
    if feedback:
        files[f"{stem}-feedback.zip"] = as_zip(feedback)
    books.write(files)
    written = dict.fromkeys(books.main.parent / name.split("/")[0] for name in files)
    say(f"Wrote {', '.join(map(str, written))}.")


def platform_sheets(
    title: str, totals: dict[Student, int], out_of: int
) -> dict[str, list[list[object]]]:
    """The tables that Canvas's gradebook and Moodle's grading worksheet can import."""
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    headers: dict[str, list[list[object]]] = {
        "canvas": [
            ["Student", "ID", "Section", title],
            ["Points Possible", "", "", out_of],
        ],
        "moodle": [["Identifier", "Full name", "Grade", "Last modified (grade)"]],
    }
    sheets: dict[str, list[list[object]]] = {}
    for student, total in totals.items():
        if student.id.isdigit():  # Canvas imports no marks for an anonymous student
            row = {
                "canvas": [student.name, int(student.id), "", total],
                "moodle": [f"Participant {student.id}", student.name, total, now],
            }[student.platform]
            sheets.setdefault(student.platform, headers[student.platform]).append(row)
    return sheets


def as_zip(files: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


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


def write_gradescope(out: Output, grades: list[Grade], worth: dict[str, int]) -> None:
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
    results = {"score": total, "output": errors, "tests": tests}
    out.write({out.main.name: json.dumps(results).encode()})


def file_names(students: list[Student]) -> dict[Student, str]:
    """A unique file name for each student, which is valid on every system."""
    names: dict[Student, str] = {}
    for student in students:
        stem = re.sub(r"[^\w]+", "_", f"{student.name[:50]}_{student.id[:20]}")
        while f"{stem}_feedback.txt".casefold() in map(str.casefold, names.values()):
            stem += "_"
        names[student] = f"{stem}_feedback.txt"
    return names


def as_csv(rows: Iterable[Sequence[object]], for_excel: bool = True) -> bytes:
    """Excel needs a byte-order mark to read UTF-8. Canvas cannot parse one."""
    text = io.StringIO()
    cells = ([as_text(x) if isinstance(x, str) else x for x in row] for row in rows)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(cells)
    return text.getvalue().encode("utf-8-sig" if for_excel else "utf-8", "replace")


def as_text(cell: str) -> str:
    """With an apostrophe, if a spreadsheet would see a formula, a number or a date."""
    cell = "".join(c if c.isprintable() else " " for c in cell)
    return f"'{cell}" if re.match(r"[\s=+\-@]|\.?\d[\d.,:/eE-]*$", cell) else cell


def cannot_write(path: Path, error: Any) -> InputError:
    return InputError(
        f"Cannot write {path}: {error.strerror}. Close it in the spreadsheet, make "
        "room, or change --out."
    )
