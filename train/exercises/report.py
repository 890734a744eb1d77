"""A file's grade, as the learner reads it and as a row of the teacher's gradebook."""

import csv
import io
import re
import textwrap
from dataclasses import asdict, dataclass, field
from typing import Any

from .grader import Mark

COLUMNS = ["file", "exercise", "marks", "out_of", "passed", "seed", "feedback"]


@dataclass(frozen=True)
class Grade:
    file: str
    seed: int
    exercise: str = ""
    properties: list[Mark] = field(default_factory=list)
    error: str = ""  # why it could not be graded at all

    @property
    def marks(self) -> int:
        return sum(mark.marks for mark in self.properties)

    @property
    def out_of(self) -> int:
        return sum(mark.out_of for mark in self.properties)

    @property
    def passed(self) -> bool:
        return not self.error and self.marks == self.out_of

    def as_json(self) -> dict[str, Any]:
        totals = {"marks": self.marks, "out_of": self.out_of, "passed": self.passed}
        return totals | asdict(self)

    def summary(self) -> str:
        if self.error:
            return f"{self.file}: not graded. {self.error}"
        verdict = "passed" if self.passed else "not passed"
        score = f"{self.marks} of {self.out_of} marks for {self.exercise}"
        return f"{self.file}: {verdict}, {score} (--seed {self.seed})"

    def __str__(self) -> str:
        """Every property, with the story of each failure told only once."""
        lines, told = [], set()
        for mark in self.properties:
            verdict = "ok" if mark.marks else "FAIL"
            lines.append(f"{verdict:4}  {mark.marks}/{mark.out_of}  {mark.property}")
            cause = mark.hint or mark.message
            if mark.marks or cause not in told:
                lines += textwrap.indent(story(mark), " " * 11).splitlines()
            told.add(cause)
        return "\n".join([*lines, self.summary()])

    def feedback(self) -> str:
        """The marks lost on each property, and why, in one cell."""
        lost = [
            f"Lost {mark.out_of}: {mark.property} {mark.message[:200]} {mark.hint}"
            for mark in self.properties
            if not mark.marks
        ]
        return " ".join(" | ".join(lost).split()) or self.error


def story(mark: Mark) -> str:
    parts = [mark.input, mark.message]
    if mark.printed:
        parts.append("It printed:\n" + textwrap.indent(mark.printed, "  "))
    if mark.hint:
        parts.append(textwrap.fill(f"Hint: {mark.hint}", 77, subsequent_indent=" " * 6))
    return "\n".join(part for part in parts if part)


def gradebook(grades: list[Grade]) -> bytes:
    """CSV, with the byte-order mark that makes Excel read names as UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    for g in grades:
        file, exercise, feedback = map(as_text, [g.file, g.exercise, g.feedback()])
        passed = "yes" if g.passed else "no"
        writer.writerow([file, exercise, g.marks, g.out_of, passed, g.seed, feedback])
    return text.getvalue().encode("utf-8-sig", "replace")


def as_text(cell: str) -> str:
    """With an apostrophe, if a spreadsheet would see a formula, a number or a date."""
    cell = "".join(c if c.isprintable() else " " for c in cell)
    return f"'{cell}" if re.match(r"[\s=+\-@]|[\d.,:/eE-]+$", cell) else cell
