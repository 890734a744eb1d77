"""From the files that were handed in to the answers that are to be graded."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace

from ..console import say
from ..errors import InputError
from .catalog import Exercise, answered_by
from .code import Code, named_exercises
from .handins import Handin, grouped, latest, modules_for

NO_CODE = "It is no .py file, notebook or zip."


@dataclass(frozen=True)
class Answer:
    handin: Handin
    exercise: Exercise | None = None
    code: Code | None = None
    error: str = ""  # why it cannot be graded
    note: str = ""


def answered(handin: Handin, known: dict[str, Exercise]) -> list[str]:
    with suppress(InputError):
        if (text := handin.file.text) is not None:
            return [e.name for e in answered_by(handin.own_path.name, text, known)]
    return []


def answers(
    students: list[list[Handin]], beside: list[Handin], known: dict[str, Exercise]
) -> list[list[Answer]]:
    """For each student. Loose files may import `beside`, which nobody handed in."""
    loose = [h for own in students for h in own if h.is_loose]
    counts = Counter(name for h in loose for name in answered(h, known))
    if max(counts.values(), default=0) == 1:  # so they may all be one learner's
        beside = beside + [h for h in loose if not answered(h, known)]
    found = [of_student(own, beside * own[0].is_loose, known) for own in students]
    # A loose file that an answer imports is no student.
    used = {
        text
        for own in found
        for a in own
        if a.code and a.handin.is_loose
        for text in a.code.files.values()
    }
    return [
        own
        for own in found
        if any(
            a.exercise or not a.handin.is_loose or a.handin.file.text not in used
            for a in own
        )
    ]


def of_student(
    own: list[Handin], beside: list[Handin], known: dict[str, Exercise]
) -> list[Answer]:
    found = []
    for handin in own:
        text = handin.file.text
        if handin.file.problem:
            found.append(Answer(handin, error=handin.file.problem))
        elif text is not None:
            code = Code(modules_for([text], beside + own) | {"": text})
            try:
                exercises = answered_by(handin.own_path.name, text, known)
                found += [Answer(handin, exercise, code) for exercise in exercises]
            except InputError as error:
                found.append(Answer(handin, error=str(error)))
        elif handin.is_loose and handin.own_path.suffix != ".csv":
            say(f"Skipped {handin.label}. {NO_CODE}")
    if not (found or own[0].is_loose):
        return [Answer(own[0], error=NO_CODE)]

    # A helper is not itself an answer, nor is a notebook that only writes the answer.
    helpers = {name for a in found if a.code for name in a.code.files}
    writers = {a.handin.file.path.parent for a in found if a.exercise}
    found = [
        a
        for a in found
        if (a.exercise or a.handin.module not in helpers - {""})
        and (
            a.handin.file.path not in writers
            or named_exercises(a.handin.file.text or "")
        )
    ]
    versions = grouped(found, lambda a: a.exercise or (a.handin.module, a.error))
    return [counting(same) for same in versions.values()]


def counting(versions: list[Answer]) -> Answer:
    """The latest of those that were worked on, with a note of the others."""
    started = [
        a
        for a in versions
        if not a.exercise or a.handin.file.text != a.exercise.handout()
    ]
    handin = latest([a.handin for a in started or versions])
    others = ", ".join(
        str(a.handin.own_path) for a in versions if a.handin is not handin
    )
    answer = next(a for a in versions if a.handin is handin)
    return replace(answer, note=f"used in place of {others}" if others else "")
