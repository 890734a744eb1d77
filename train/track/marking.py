"""Grading a learner's stages, and finding out which of them is at fault."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..console import say
from ..exercises.code import Code
from ..exercises.grader import Grading, Mark, total
from ..exercises.handins import Handin, grouped, latest, modules_for
from .stages import ADDED, IMPORTS, MARKS, NAMES, NOT_OWN, SKIPPED, STAGES, Stage


@dataclass(frozen=True)
class Project:
    """A learner's modules by name: their own, and the stages that they have skipped."""

    own: Mapping[str, str]
    skipped: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)  # of the own stages' files

    @staticmethod
    def of(handins: list[Handin]) -> "Project":
        stages = [h for h in handins if h.module in STAGES and h.file.text is not None]
        own: dict[str, Handin] = {}
        skipped: dict[str, str] = {}
        for (name, is_ours), same in grouped(stages, stage_and_origin).items():
            started = [h for h in same if STAGES[name].is_started(h.file.text or "")]
            if is_ours:
                skipped[name] = latest(same).file.text or ""
            else:
                own[name] = latest(started or same)
        texts = {name: handin.file.text or "" for name, handin in own.items()}
        others = [handin for handin in handins if handin.module not in STAGES]
        helpers = modules_for([*texts.values(), *skipped.values()], others)
        return Project(texts | helpers, skipped, {k: h.label for k, h in own.items()})

    def code(self, stage: Stage, text: str, theirs: list[str]) -> Code:
        """Use the learner's files for `theirs`, and ours for other earlier stages."""
        lent = [other for other in stage.earlier if other not in theirs]
        files = {**self.own, **self.skipped, stage.name: text}
        files |= {other: STAGES[other].reference for other in lent}
        return Code(files, stage.name, lent, IMPORTS)


def counted(*packages: list[Handin]) -> list[str]:
    """The stages that count. The added ones do so once `build start` has written them.

    A class has one total, so there they count if most of the packages have them.
    """
    have = [has_added_stages(x) for x in packages if any(h.module in STAGES for h in x)]
    is_most = sum(have) > len(have) / 2
    if any(have) and not all(have):
        say(
            f"{sum(have)} of {len(have)} packages have the stages from {ADDED[0]} on, "
            f"so those are {'' if is_most else 'not '}counted. To choose, add --only."
        )
    return [name for name in NAMES if is_most or name not in ADDED]


def has_added_stages(handins: list[Handin]) -> bool:
    """In an older package, a file such as bpe.py is a helper of the learner's own."""
    added = [handin for handin in handins if handin.module in ADDED]
    has_title = any(STAGES[h.module].title in (h.file.text or "") for h in added)
    return has_title or {handin.module for handin in added} == set(ADDED)


def stage_and_origin(handin: Handin) -> tuple[str, bool]:
    """The name of its stage, and whether it is our version of that stage."""
    is_copied = NOT_OWN in (handin.file.text or "")
    return handin.module, is_copied or handin.own_path.parent.name == SKIPPED


@dataclass(frozen=True)
class Verdict:
    """`marks` are for the learner's own file, as if the earlier stages were right."""

    stage: Stage
    marks: list[Mark]
    passed: bool  # does the stage work, on the stages before it as they are?
    started: bool
    skipped: bool
    fault_in: str | None = None  # the stage to fix, if it has not passed
    evidence: list[Mark] = field(default_factory=list)  # of an earlier stage's fault

    @property
    def own_is_right(self) -> bool:
        return holds(self.marks)

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.stage.name,
            "title": self.stage.title,
            "passed": self.passed,
            "skipped": self.skipped,
            "fault_in": self.fault_in,
            "marks": total(self.marks),
            "out_of": sum(mark.out_of for mark in self.marks),
            "properties": [vars(mark) for mark in self.marks],
        }

    def status(self) -> str:
        if self.fault_in not in (None, self.stage.name):
            whose = "filled in" if self.skipped else "right"
            return f"{whose}, but it fails on your {self.fault_in}.py"
        if self.skipped:
            return "skipped: not your own work" + ", and it fails" * (not self.passed)
        if self.passed:
            return "passed"
        return (
            f"{total(self.marks)} of {MARKS} marks" if self.started else "not started"
        )


def holds(marks: list[Mark]) -> bool:
    return all(mark.marks for mark in marks)


def own_marks(project: Project, stage: Stage, grade: Grading) -> list[Mark]:
    """A teacher needs only the marks. They are found faster than a whole verdict."""
    text = project.own.get(stage.name, stage.handout())
    marks = grade(stage.checks, project.code(stage, text, []))
    if stage.is_started(text) and any("Error" in mark.message for mark in marks):
        # It may call something that the learner has added to an earlier stage.
        whole = grade(stage.checks, project.code(stage, text, stage.earlier))
        return whole if holds(whole) else marks
    return marks


def verdict(project: Project, stage: Stage, grade: Grading) -> Verdict:
    name, skipped = stage.name, stage.name in project.skipped

    def graded(text: str, theirs: list[str]) -> list[Mark]:
        return grade(stage.checks, project.code(stage, text, theirs))

    own = project.own.get(name, stage.handout())
    text = project.skipped.get(name, own)
    whole = graded(text, stage.earlier)
    alone = whole if holds(whole) or not stage.earlier else graded(text, [])
    marks = graded(own, []) if skipped else alone
    started = stage.is_started(own)
    if holds(whole) or not holds(alone):
        passed = holds(whole)
        return Verdict(stage, marks, passed, started, skipped, None if passed else name)
    # Put the learner's earlier stages back one by one, until this stage fails.
    for count, culprit in enumerate(stage.earlier, 1):  # noqa: B007
        if not holds(graded(text, NAMES[:count])):
            break
    return Verdict(stage, marks, False, started, skipped, culprit, whole)
