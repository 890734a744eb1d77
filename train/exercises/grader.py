"""Try each property on a submission, and cut a failure down to its smallest input."""

import itertools
import math
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

import numpy as np

from tinyattn import noise

from .catalog import Exercise
from .properties import Failure, Property, Random, labelled
from .submission import (
    FILE,
    Borrowed,
    Call,
    Printed,
    Work,
    forbidding,
    load,
    quietly,
    quote,
)

TRIES = 10  # for a property that has sizes; one without them runs once
HINTS = {  # for an exception whose text has these words in it
    "NotImplementedError": "This is still blank: your code goes here.",
    "RecursionError": "Recursion gives up at a depth of about 1,000; a loop does not.",
    "EOFError": "Nobody types while a file is graded. Take out input().",
    "SystemExit": "The grader has to go on after your code. Take out the exit.",
    "MemoryError": "Does something grow for ever?",
}


@dataclass(frozen=True)
class Mark:
    """The verdict on one property: all of its marks, or none."""

    property: str
    out_of: int
    marks: int = 0
    message: str = ""  # what went wrong, or what a passing property has to tell
    hint: str = ""
    input: str = ""
    printed: str = ""


def grade(exercise: Exercise, code: str, seed: int) -> Iterator[Mark]:
    """A mark for each property, as soon as it is known."""
    try:
        with quietly(Printed()):
            module = load(code)
    except BaseException as error:  # sys.exit() too
        failure = explain(error, code, [])
        for p in exercise.properties:
            yield Mark(p.title, p.marks, 0, failure.problem, failure.hint)
        return

    all_hold = True
    for p in exercise.properties:
        if p.last and not all_hold:
            yield Mark(p.title, p.marks, 0, "This runs once the others hold.")
            continue
        mark = Trials(exercise, p, module, code, 0 if p.last else seed).verdict()
        all_hold &= mark.marks > 0
        yield mark


@dataclass
class Trials:
    """One property, on inputs that depend on the seed and on nothing else."""

    exercise: Exercise
    property: Property
    module: ModuleType
    code: str
    seed: int

    def verdict(self) -> Mark:
        """The largest sizes, where mistakes look least alike; the smallest; others."""
        largest = list(self.property.largest.values())
        random = np.random.default_rng(self.seed)
        tries = [largest] * 3 + [[1] * len(largest)]
        while len(tries) < TRIES:
            tries.append([int(random.integers(1, n + 1)) for n in largest])
        for attempt, sizes in enumerate(tries if largest else [[]]):
            mark = self.run(sizes, attempt, watched=attempt == 0)
            if not mark.marks:
                return self.shrink(mark, sizes) if mark.input else mark
        return mark

    def shrink(self, failed: Mark, sizes: list[int]) -> Mark:
        """Go up from the smallest sizes, to the first that show the same mistake."""
        ranges = [range(1, min(n, 8) + 1) for n in self.property.largest.values()]
        for smaller in sorted(itertools.product(*ranges), key=math.prod):
            if math.prod(smaller) >= math.prod(sizes):
                break
            for attempt in range(6):
                mark = self.run(list(smaller), attempt)
                if not mark.marks and failed.hint in ("", mark.hint):
                    return mark
        return failed

    def run(self, sizes: list[int], attempt: int, watched: bool = False) -> Mark:
        """`watched` looks out for calls into the library, which is slow."""
        p, check = self.property, self.exercise.check
        key = [self.seed, attempt, *sizes]
        forbidden = check.get("FORBIDDEN", []) if watched and not p.last else []
        calls: list[Call] = []
        printed = Printed()
        try:
            with (
                quietly(printed),
                noise.seeded(*key),
                forbidding(forbidden, check["__file__"], self.code),
            ):
                work, random = Work(self.module, calls), Random(np.random.PCG64(key))
                note = p.test(work, random, **dict(zip(p.largest, sizes, strict=True)))
        except BaseException as error:
            failure = explain(error, self.code, calls)
            mark = Mark(p.title, p.marks, 0, failure.problem, failure.hint)
            if isinstance(error, Borrowed | NotImplementedError):
                return mark
            text = printed.getvalue().decode("utf-8", "replace").rstrip()
            return replace(mark, input=inputs(error, calls), printed=text)
        return Mark(p.title, p.marks, p.marks, str(note or ""))


def explain(error: BaseException, code: str, calls: list[Call]) -> Failure:
    """Any exception as a failure, with the learner's line if it came from there."""
    if isinstance(error, Failure):
        return error
    if isinstance(error, SyntaxError) and error.filename == FILE:
        line = quote(code, error.lineno)
        return Failure(f"{line}{type(error).__name__}: {error.msg}")
    frames = traceback.extract_tb(error.__traceback__)
    checks = [frame for frame in frames if Path(frame.filename).name == "check.py"]
    lines = [frame.lineno for frame in frames if frame.filename == FILE]
    what = traceback.format_exception_only(error)[-1].strip()[:400]
    line = quote(code, lines[-1]) if lines else ""
    returned = labelled("It returned ", calls[-1].result) if calls else ""

    if isinstance(error, AssertionError) and frames[-1] in checks:
        return Failure(line.rstrip() or returned, str(error))
    if lines or not checks:
        hints = [hint for words, hint in HINTS.items() if words in what]
        return Failure(line + what, *hints[:1])
    if calls and calls[-1].result is None:
        return Failure(returned, "Is a `return` missing?")
    where = f"The check could not go on from that (check.py, line {checks[-1].lineno})"
    return Failure(f"{returned}\n{where}:\n{what}".lstrip())


def inputs(error: BaseException, calls: list[Call]) -> str:
    """The call that raised, or the calls up to the one whose result was wrong.

    Of very many, as in a gradient check, only each function's first is shown.
    """
    frames = traceback.extract_tb(error.__traceback__)
    result = error.result if isinstance(error, Failure) else None
    blamed = [i for i, call in enumerate(calls[:8]) if call.result is result]
    if any(frame.filename == FILE for frame in frames):
        calls = calls[-1:]
    elif blamed and result is not None:
        calls = calls[: blamed[0] + 1]
    elif len(calls) > 3:
        names = [call.name for call in calls]
        calls = [calls[names.index(name)] for name in dict.fromkeys(names)]
    return "\n".join(map(str, calls))
