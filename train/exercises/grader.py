"""Try each property on a submission, and cut a failure down to its smallest input."""

import itertools
import math
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from types import ModuleType

import numpy as np

from tinyattn import noise

from .catalog import Checks
from .code import MINE, Code, Package
from .properties import Borrowed, Failure, Property, Random, labelled
from .submission import Call, Printed, Undefined, Work, forbidding, quietly

BROKEN = "This looks like a mistake in the check. Show it to your teacher."
HINTS = {  # for an exception whose text has these words in it
    "NotImplementedError": "This is still blank: your code goes here.",
    "RecursionError": "Recursion gives up at a depth of about 1,000; a loop does not.",
    "EOFError": "Nobody types while a file is graded. Take out input().",
    "SystemExit": "The grader has to go on after your code. Take out the exit.",
    "MemoryError": "Does something grow for ever?",
    "memoryview": "Is an array used in the place of a Tensor?",
    "'tuple' object has no": "If a function returns several values: a, b = f(x).",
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


Grading = Callable[[Checks, Code], list[Mark]]  # `grade`, here or in another process


def total(marks: list[Mark]) -> int:
    return sum(mark.marks for mark in marks)


def grade(checks: Checks, code: Code, seed: int) -> Iterator[Mark]:
    """A mark for each property, as soon as it is known."""
    package = Package(code)
    try:
        with quietly(Printed()):
            getattr(package, code.main)
    except BaseException as error:  # sys.exit() too
        failure = explain(error, code, checks, [])
        for p in checks.properties:
            yield Mark(p.title, p.marks, 0, failure.problem, failure.hint)
        return

    all_hold = True
    for p in checks.properties:
        if p.last and not all_hold:
            yield Mark(p.title, p.marks, 0, "This runs once the others hold.")
            continue
        mark = Trials(checks, p, package, code, seed).verdict()
        all_hold &= mark.marks > 0
        yield mark


@dataclass
class Trials:
    """One property. Its inputs are always the same, so that a mark is never luck.

    The seed only chooses the example with which a failure is explained.
    """

    checks: Checks
    property: Property
    package: Package
    code: Code
    seed: int

    def verdict(self) -> Mark:
        for attempt, sizes in enumerate(sizes_to_try(self.property)):
            mark = self.run(sizes, [0, attempt], watched=attempt == 0)
            if not mark.marks:
                return self.shrink(mark, sizes) if mark.input and sizes else mark
        return mark

    def shrink(self, failed: Mark, sizes: list[int]) -> Mark:
        """Find the smallest sizes that show the same mistake."""
        ranges = [range(1, min(n, 8) + 1) for n in self.property.largest.values()]
        for smaller in sorted(itertools.product(*ranges), key=math.prod):
            if math.prod(smaller) > math.prod(sizes):
                break
            for attempt in range(6):
                mark = self.run(list(smaller), [self.seed, attempt])
                if not mark.marks and failed.hint in ("", mark.hint):
                    return mark
        return failed

    def run(self, sizes: list[int], key: list[int], watched: bool = False) -> Mark:
        """If `watched`, calls to FORBIDDEN functions are detected, which is slow."""
        p, check = self.property, self.checks.defined
        key = [*key, *sizes]
        forbidden = check.get("FORBIDDEN", []) if watched and not p.last else []
        work, printed = Work(self.package, self.code.main), Printed()
        try:
            with (
                quietly(printed),
                noise.seeded(*key),
                forbidding(forbidden, check["__file__"], self.code),
            ):
                random = Random(np.random.PCG64(key))
                note = p.test(work, random, **dict(zip(p.largest, sizes, strict=True)))
        except BaseException as error:
            if fault := fault_of_check(error, self.checks, work._used):
                return Mark(p.title, p.marks, 0, fault, BROKEN)
            calls = work._calls
            failure = explain(error, self.code, self.checks, calls)
            mark = Mark(p.title, p.marks, 0, failure.problem, failure.hint)
            if isinstance(error, Undefined):
                causes = self.package._ignored[-3:]
                said = [explain(x, self.code, self.checks, []).problem for x in causes]
                return replace(mark, message="\n".join([mark.message, *said]))
            if isinstance(error, Borrowed | NotImplementedError):
                return mark
            text = printed.getvalue().decode("utf-8", "replace").rstrip()
            return replace(mark, input=inputs(error, calls), printed=text)
        return Mark(p.title, p.marks, p.marks, str(note or ""))


def sizes_to_try(p: Property) -> list[list[int]]:
    """The largest come first, because different mistakes give different results there.

    Then come the smallest, some mixtures, all sizes equal, and each one small in turn.
    """
    largest, random = list(p.largest.values()), np.random.default_rng(0)
    tries = [largest] * 3 + [[1] * len(largest)]
    tries += [[int(random.integers(1, n + 1)) for n in largest] for _ in range(6)]
    for small in (1, 2, 3):
        equal = [min(small, n) for n in largest]
        in_turn = [[*largest[:i], x, *largest[i + 1 :]] for i, x in enumerate(equal)]
        for sizes in [equal, *in_turn]:
            tries += [sizes] * (sizes not in tries)
    return tries if largest else [[]]


def fault_of_check(error: BaseException, checks: Checks, has_called: bool) -> str:
    """What to fix in the check, if no ordinary answer could have caused this error."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(checks.file)]
    is_learners = any(frame.filename.startswith(MINE) for frame in frames)
    if is_learners or not lines or isinstance(error, Failure | KeyboardInterrupt):
        return ""
    owner = getattr(error, "obj", None)  # of an attribute that does not exist
    in_library = isinstance(owner, ModuleType) and owner.__name__ != "submission"
    is_misspelt = in_library or isinstance(error, NameError)
    is_misspelt |= isinstance(error, ImportError) and error.name is not None
    where = f"{checks.file.parent.name}/{checks.file.name}, line {lines[-1]}"
    what = f"{type(error).__name__}: {error}"
    return f"Fix {where}: {what}" if is_misspelt or not has_called else ""


def explain(
    error: BaseException, code: Code, checks: Checks, calls: list[Call]
) -> Failure:
    """Any exception as a failure, with the learner's line if it came from there."""
    frames = traceback.extract_tb(error.__traceback__)
    in_check = [frame for frame in frames if frame.filename == str(checks.file)]
    lines = [frame for frame in frames if frame.filename.startswith(MINE)]
    line = code.quote(lines[-1].filename, lines[-1].lineno) if lines else ""
    if isinstance(error, Borrowed):
        return Failure(line + error.problem, error.hint)
    if isinstance(error, Failure):
        return error
    if isinstance(error, SyntaxError) and (error.filename or "").startswith(MINE):
        line = code.quote(error.filename or "", error.lineno)
        return Failure(f"{line}{type(error).__name__}: {error.msg}")
    if lines and (outer := lines[0]).filename != lines[-1].filename:
        callers = [frame for frame in lines if frame.filename == outer.filename]
        line = code.quote(outer.filename, callers[-1].lineno) + line
    what = traceback.format_exception_only(error)[-1].strip()[:400]
    returned = labelled("It returned ", calls[-1].result) if calls else ""
    if code.main:  # a stage's checks do not note what was returned
        calls, returned = [], ""

    if isinstance(error, AssertionError) and frames[-1] in in_check:
        return Failure(line.rstrip() or returned, str(error))
    if lines or not in_check:
        hints = [hint for words, hint in HINTS.items() if words in what]
        return Failure(line + what, *hints[:1])
    if calls and calls[-1].result is None:
        return Failure(returned, "Is a `return` missing?")
    where = "The check could not go on from what it got"
    if not code.main:  # a stage's checks are in a file with the learner's file's name
        where += f" (line {in_check[-1].lineno} of our {checks.file.name})"
    return Failure(f"{returned}\n{where}:\n{what}".lstrip())


def inputs(error: BaseException, calls: list[Call]) -> str:
    """The call that raised, or the calls up to the one whose result was wrong.

    If there are many, as in a gradient check, only each function's first call is shown.
    """
    frames = traceback.extract_tb(error.__traceback__)
    result = error.result if isinstance(error, Failure) else None
    blamed = [i for i, call in enumerate(calls[:8]) if call.result is result]
    if any(frame.filename.startswith(MINE) for frame in frames):
        calls = calls[-1:]
    elif blamed and result is not None:
        calls = calls[: blamed[0] + 1]
    elif len(calls) > 3:
        names = [call.name for call in calls]
        calls = [calls[names.index(name)] for name in dict.fromkeys(names)]
    return "\n".join(map(str, calls))
