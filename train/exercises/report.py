"""A file's grade, as the learner reads it."""

import textwrap
from dataclasses import asdict, dataclass, field
from typing import Any

from .grader import BROKEN, Mark, total
from .handins import Student

JSON_KEYS = "file", "seed", "exercise", "properties", "error"


@dataclass(frozen=True)
class Grade:
    file: str
    seed: int
    exercise: str = ""
    properties: list[Mark] = field(default_factory=list)
    error: str = ""  # why it could not be graded at all
    student: Student = Student("")
    late: bool = False
    note: str = ""  # what the teacher should know besides the marks

    @property
    def marks(self) -> int:
        return total(self.properties)

    @property
    def out_of(self) -> int:
        return sum(mark.out_of for mark in self.properties)

    @property
    def passed(self) -> bool:
        return not self.error and self.marks == self.out_of

    @property
    def blames_check(self) -> bool:
        return any(mark.hint == BROKEN for mark in self.properties)

    def as_json(self) -> dict[str, Any]:
        totals = {"marks": self.marks, "out_of": self.out_of, "passed": self.passed}
        rest = {k: v for k, v in asdict(self).items() if k in JSON_KEYS}
        return totals | rest

    def summary(self) -> str:
        if self.error:
            return f"{self.file}: not graded. {self.error}"
        verdict = "passed" if self.passed else "not passed"
        score = f"{self.marks} of {self.out_of} marks for {self.exercise}"
        note = f"; {self.note}" if self.note else ""
        return f"{self.file}: {verdict}, {score} (--seed {self.seed}){note}"

    def __str__(self) -> str:
        return f"{listed(self.properties)}\n{self.summary()}".lstrip("\n")

    def feedback(self) -> str:
        """The marks lost on each property, and why, in one cell."""
        lost = [
            f"Lost {mark.out_of}: {mark.property} {mark.message[:200]} {mark.hint}"
            for mark in self.properties
            if not mark.marks
        ]
        parts = [self.note] * bool(self.note) + lost
        return " ".join(" | ".join(parts).split()) or self.error


def listed(marks: list[Mark]) -> str:
    """A line for every property. Failures with the same cause are explained once."""
    lines, explained = [], set()
    for mark in marks:
        verdict = "ok" if mark.marks else "FAIL"
        lines.append(f"{verdict:4}  {mark.marks}/{mark.out_of}  {mark.property}")
        cause = mark.hint or mark.message
        if mark.marks or cause not in explained:
            lines += textwrap.indent(details(mark), " " * 11).splitlines()
        explained.add(cause)
    return "\n".join(lines)


def details(mark: Mark) -> str:
    parts = [mark.input, mark.message]
    if mark.printed:
        parts.append("It printed:\n" + textwrap.indent(mark.printed, "  "))
    if mark.hint:
        parts.append(textwrap.fill(f"Hint: {mark.hint}", 77, subsequent_indent=" " * 6))
    return "\n".join(part for part in parts if part)
