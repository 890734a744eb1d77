"""Every exercise of the course: its blank fails, its solution passes, and each typical
wrong answer is told what is wrong with it.

A file in solutions/ holds the solution and, after it, `WRONG`: for each wrong answer a
part of the hint that it must get, and the replacement in the solution that makes it.
`BORROWED` is an answer that leaves the work to the library.
"""

import itertools
import re
import runpy

import numpy as np
import pytest

from support import ROOT
from support.answers import EXERCISES, SOLUTIONS, answers, marks_for, solution
from tinyattn.train.data import scores
from tinyattn.train.exercises.catalog import COURSE

pytestmark = pytest.mark.slow

each_exercise = pytest.mark.parametrize("name", EXERCISES)
OTHER_STYLES = sorted((ROOT / "tests/train/exercises/other_styles").glob("*.py"))

# What the untouched file of each bug hunt must be told.
BUGS = {
    "lost-index": "only one use",
    "shared-node": "only one of its uses",
    "backward-padding": "The state moves",
    "stale-beam": "stays in its row",
    "late-mask": "still takes its share",
    "leaking-mask": "the word after it",
    "answer-mask": "never learns to stop",
}


def told(marks):
    return "\n".join(f"{m.message}\n{m.hint}" for m in marks if not m.marks)


def test_there_are_exercises_of_the_four_kinds_worth_ten_marks():
    kinds = [e.title.split(":")[0] for e in EXERCISES.values()]
    assert set(kinds) == {"Build", "Find the bug", "Go further", "Investigate"}
    assert kinds.count("Investigate") >= 5
    assert {file.stem for file in SOLUTIONS.glob("*.py")} == set(EXERCISES)
    for name, exercise in EXERCISES.items():
        assert sum(p.marks for p in exercise.checks.properties) == 10, name


@each_exercise
def test_the_untouched_file_fails(name, hurried):
    marks = list(marks_for(name, EXERCISES[name].handout()))
    if EXERCISES[name].title.startswith("Find the bug"):
        assert BUGS[name] in told(marks)
        assert 0 < sum(mark.marks for mark in marks) <= 2  # it looks as if it works
    else:
        assert not any(mark.marks for mark in marks)
        assert re.match(r"line \d+: raise NotImplementedError", marks[0].message)


@each_exercise
def test_the_solution_passes(name):
    assert not told(marks_for(name, solution(name)))


@pytest.mark.parametrize("file", OTHER_STYLES, ids=lambda file: file.stem)
def test_a_right_answer_in_another_style_passes(file):
    name = file.stem.partition(".")[0]
    quick = sum(not p.last for p in EXERCISES[name].checks.properties)
    for mark in itertools.islice(marks_for(name, file.read_text("utf-8"), 3), quick):
        assert mark.marks, mark


@pytest.mark.parametrize(
    ("name", "old", "new", "untrue"),
    [
        ("finite-differences", "(2 * step)", "step", "rounded"),
        ("online-softmax", "weighted / total", "weighted", "another largest"),
        ("lstm-cell", "ta.sigmoid(f) * c + ", "", "upside down|cuts the graph"),
    ],
)
def test_a_hint_names_no_mistake_that_was_not_made(name, old, new, untrue):
    said = told(marks_for(name, solution(name).replace(old, new)))
    assert said and not re.search(untrue, said)


def test_the_solution_of_bleu_agrees_with_sacrebleu():
    outputs = ["the cat sat on the the mat", "a dog", "it is a very good day"]
    references = [
        "the cat sat on the mat today",
        "a dog runs",
        "it is a good day , too",
    ]
    ours = answers("bleu")["bleu"](
        *([x.split() for x in s] for s in (outputs, references))
    )
    assert ours == pytest.approx(scores.bleu(outputs, references, tokenized=True))


def curves_of(name):
    """What the task's figure would draw, with the solution filled in."""
    task = runpy.run_path(str(EXERCISES[name].folder / "task.py"))["figure"]
    task.__globals__.update(answers(name), draw_curve=lambda curves, **_: curves)
    found = task().items()
    return {
        k: np.array([*(x.values() if isinstance(x, dict) else x)]) for k, x in found
    }


def test_each_investigations_figure_supports_its_answer():
    slow, good, wild = (x[-20:].mean() for x in curves_of("learning-rate").values())
    assert good < slow < 4.2 < wild  # a guess among 65 words has the loss 4.2

    seen, unseen = curves_of("overfitting").values()
    assert seen[-1] < 0.05 and unseen[-1] > 1.3 * unseen.min()

    small, large = curves_of("sentence-length").values()
    assert small[0] > small[-1] and large[0] > large[-1] + 0.5
    assert large.mean() > small.mean() + 0.1

    surprise, length = curves_of("beam-width").values()
    assert surprise[-1] < surprise[0] - 1 and length[-1] < length[0] - 1

    placed, _, unplaced, turned = curves_of("word-order").values()
    assert unplaced[-1] > 2 * placed[-1] and np.allclose(unplaced, turned, atol=1e-4)


@each_exercise
def test_typical_wrong_answers_fail_with_the_right_hint(name, hurried):
    wrong = answers(name)["WRONG"]
    assert len({hint for hint, _, _ in wrong}) >= 2
    for hint, old, new in wrong:
        assert old in solution(name)
        marks = marks_for(name, solution(name).replace(old, new))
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
    [name for name in EXERCISES if "BORROWED" in answers(name)],
)
def test_leaving_the_work_to_the_library_earns_nothing(name):
    marks = list(marks_for(name, answers(name)["BORROWED"], seed=0))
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
