"""From the files that were handed in to the answers that are to be graded."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from ..console import say
from ..errors import InputError
from .catalog import Exercise, answered_by
from .code import Code, as_code
from .handins import Handin, Student, modules_for
from .unpacking import File


@dataclass(frozen=True)
class Answer:
    handin: Handin
    exercise: Exercise | None = None
    code: Code | None = None
    error: str = ""  # why it cannot be graded
    note: str = ""


def answers(
    handins: list[Handin], beside: list[Handin], known: dict[str, Exercise]
) -> list[Answer]:
    """`beside` are files that were not handed in, but that may be imported."""
    by_student = defaultdict(list)
    for handin in handins:
        by_student[handin.student].append(handin)
    top_level = beside + [handin for handin in handins if handin.is_top_level]
    found = [
        a for own in by_student.values() for a in of_student(own, top_level, known)
    ]
    # A helper file that an answer imports is not reported as an error.
    used = {text for a in found if a.code for text in a.code.files.values()}
    return [a for a in found if a.exercise or a.handin.file.text not in used]


def of_student(
    own: list[Handin], top_level: list[Handin], known: dict[str, Exercise]
) -> list[Answer]:
    """One student's answers. Outside an export, they may import `top_level` files."""
    found, student = [], own[0].student
    for handin in own:
        text = handin.file.text
        if handin.file.problem:
            found.append(Answer(handin, error=handin.file.problem))
        elif text is not None:
            modules = modules_for([text], own if student.id else top_level + own)
            files = {name: h.file.text or "" for name, h in modules.items()}
            try:
                for exercise in answered_by(handin.own_path.name, text, known):
                    found.append(Answer(handin, exercise, Code(files | {"": text})))
            except InputError as error:
                found.append(Answer(handin, error=str(error)))
        elif not student.id and handin.own_path.suffix != ".csv":
            say(f"Skipped {handin.label}: it is not a .py file, a notebook or a zip.")

    # A notebook that only writes the answer to a file is not itself an answer.
    writers = {a.handin.file.path.parent for a in found if a.exercise}
    found = [
        a for a in found if a.handin.file.path not in writers or names_its_exercise(a)
    ]
    if student.id:
        return latest(found) or [
            Answer(own[0], error="It is no .py file, notebook or zip.")
        ]
    counts = Counter(a.exercise for a in found if a.exercise)
    if max(counts.values(), default=0) > 1:  # so this folder is not one student's
        return [replace(a, handin=as_separate_student(a.handin)) for a in found]
    return found


def names_its_exercise(answer: Answer) -> bool:
    text = answer.handin.file.text or ""
    return bool(answer.exercise) and "# exercise:" in text


def as_separate_student(handin: Handin) -> Handin:
    return replace(handin, student=Student(handin.label))


def latest(found: list[Answer]) -> list[Answer]:
    """One answer for each exercise, with a note of the files that it replaces."""
    versions = defaultdict(list)
    for a in found:
        versions[a.exercise or (a.handin.module, a.handin.own_path.suffix)].append(a)
    kept = []
    for same in versions.values():
        *others, last = sorted(same, key=lambda a: (is_started(a), a.handin.order))
        names = ", ".join(a.handin.own_path.as_posix() for a in others)
        kept.append(replace(last, note=f"used in place of {names}" if names else ""))
    return kept


def is_started(answer: Answer) -> bool:
    return not answer.exercise or answer.handin.file.text != answer.exercise.handout()


def neighbours(file: Path) -> list[Handin]:
    """The modules in the same folder as a file."""
    found = []
    for path in file.parent.glob("*.py"):
        if path.stem.isidentifier() and path.is_file():
            name = PurePosixPath(path.name)
            module = File(name, (), as_code(path.read_bytes()))
            found.append(Handin(path.name, Student(path.name), module, name))
    return found
