"""Every exercise of the course: its blank fails, its solution passes, and each typical
wrong answer is told what is wrong with it.

A file in solutions/ holds the solution and, after it, `WRONG`: for each wrong answer a
part of the hint that it must get, and the replacement in the solution that makes it.
`BORROWED` is an answer that leaves the work to the library.
"""

import ast
import itertools
import re
import runpy
from functools import cache

import pytest

from support import ROOT
from tinyattn.train.exercises import grader
from tinyattn.train.exercises.catalog import COURSE, exercises

EXERCISES = exercises()
SOLUTIONS = ROOT / "tests/train/exercises/solutions"
each_exercise = pytest.mark.parametrize("name", EXERCISES)

# What the untouched file of each bug hunt must be told.
BUGS = {
    "lost-index": "only one use",
    "shared-node": "only one of its uses",
    "backward-padding": "The state moves",
    "stale-beam": "stays in its row",
    "late-mask": "still takes its share",
    "leaking-mask": "the word after it",
}


@cache
def answers(name):
    return runpy.run_path(str(SOLUTIONS / f"{name}.py"))


def solution(name):
    """The file up to the end of its last function."""
    code = (SOLUTIONS / f"{name}.py").read_text("utf-8")
    end = max(n.end_lineno for n in ast.parse(code).body if hasattr(n, "name"))
    return "\n".join(code.split("\n")[:end]) + "\n"


@pytest.fixture
def hurried(monkeypatch):
    """Fewer tries, and no search for a smaller input: enough to see a failure."""
    monkeypatch.setattr(grader, "TRIES", 4)
    monkeypatch.setattr(grader.Trials, "shrink", lambda self, failed, sizes: failed)


def told(marks):
    return "\n".join(f"{m.message}\n{m.hint}" for m in marks if not m.marks)


def test_every_chapter_has_exercises_of_the_three_kinds_worth_ten_marks():
    chapters = {e.chapter for e in EXERCISES.values()}
    assert sorted(chapter[0] for chapter in chapters) == list("123456789")
    kinds = {e.title.split(":")[0] for e in EXERCISES.values()}
    assert kinds == {"Build", "Find the bug", "Go further"}
    assert len(EXERCISES) >= 18
    assert {file.stem for file in SOLUTIONS.glob("*.py")} == set(EXERCISES)
    for name, exercise in EXERCISES.items():
        assert sum(p.marks for p in exercise.properties) == 10, name


@each_exercise
def test_the_untouched_file_fails(name, hurried):
    marks = list(grader.grade(EXERCISES[name], EXERCISES[name].handout(), seed=0))
    if EXERCISES[name].title.startswith("Find the bug"):
        assert BUGS[name] in told(marks)
        assert 0 < sum(mark.marks for mark in marks) <= 2  # it looks as if it works
    else:
        assert not any(mark.marks for mark in marks)
        assert re.match(r"line \d+: raise NotImplementedError", marks[0].message)


@each_exercise
def test_the_solution_passes_on_several_seeds(name):
    exercise = EXERCISES[name]
    seeded = sum(not p.last for p in exercise.properties)  # the last ignore the seed
    for seed, count in [(0, None), (1, seeded), (2, seeded)]:
        for mark in itertools.islice(
            grader.grade(exercise, solution(name), seed), count
        ):
            assert mark.marks == mark.out_of, (seed, mark)


@each_exercise
def test_typical_wrong_answers_fail_with_the_right_hint(name, hurried):
    wrong = answers(name)["WRONG"]
    assert len({hint for hint, _, _ in wrong}) >= 2
    for seed, (hint, old, new) in enumerate(wrong):
        assert old in solution(name)
        marks = grader.grade(EXERCISES[name], solution(name).replace(old, new), seed)
        seen = []
        for mark in marks:
            seen.append(mark)
            if hint in told([mark]):
                assert mark.input, "the failing input is shown"
                break
        else:
            pytest.fail(f"{new!r} was not told {hint!r}, but:\n{told(seen)}")


@pytest.mark.parametrize(
    "name",
    [n for n, e in EXERCISES.items() if "Go further" not in e.title] + ["rotary"],
)
def test_leaving_the_work_to_the_library_earns_nothing(name):
    marks = list(grader.grade(EXERCISES[name], answers(name)["BORROWED"], seed=0))
    assert "The library may not" in marks[0].hint
    assert not any(mark.marks for mark in marks)


@each_exercise
def test_no_task_or_check_holds_the_solution(name):
    """A bug hunt lacks at least its fixed line; the others lack nearly every line."""
    shipped = "".join(f.read_text("utf-8") for f in COURSE.rglob("*.py"))
    lines = [line.strip() for line in solution(name).split("\n") if line[:4] == "    "]
    lines = [line for line in lines if len(line) > 25]
    shown = [line for line in lines if line in shipped]
    assert len(shown) < len(lines) if name in BUGS else not shown
