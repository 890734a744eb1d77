"""What people wrote for release 088ecb4 keeps working: a program, and coursework."""

import hashlib
import json
import shutil
import sys
from pathlib import Path

import pytest

from support import ROOT
from support.runs import command, in_new_process

HERE = Path(__file__).parent
SCRIPTS = ["tensors", "layers", "optimisers", "translators", "training", "commands"]
ANSWERS = {
    "unbroadcast.py": "unbroadcast",
    "late-mask.py": "late-mask",
    "word-order.py": "word-order",
    "week3.ipynb": "lstm-cell",
}

# Shorter forms of the demos, which use parts of tinyattn that no check reaches.
DEMOS = """
import runpy, sys
from my import bahdanau, search, t5

search.demo()
model = bahdanau.Bahdanau(len(bahdanau.WORDS), 8)
bahdanau.train_and_report(model, steps=2)
bahdanau.alignment(model, "the cat sings", "le chat chante").save("bahdanau.svg")

weights, tokenizer = t5.weights_and_tokenizer(sys.argv[1])
assert weights["shared.weight"].shape == (320, 12)
assert tokenizer.decode(tokenizer.encode("The red cat")) == "The red cat"

investigation = runpy.run_path("exercises/word-order.py")
practice, train_steps = investigation["practice"], investigation["train_steps"]
model = investigation["Transformer"](len(practice.WORDS), 8, 2, 1, 8, "pre", "none")
train_steps(model, practice.batches(2, clauses=1, seed=50), rate=0.003)
investigation["draw_curve"]({"none": {50: 2.0, 100: 1.0}}).save("word-order.svg")
"""


@pytest.fixture
def coursework(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE / "coursework", tmp_path / "copy"))


def python(*arguments):
    done = in_new_process([sys.executable, *arguments])
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_released_program_passes_its_own_checks(script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    python(HERE / "program" / f"{script}.py")


def test_a_finished_build_package_keeps_its_full_marks(coursework, capsys):
    out, _ = command(capsys, "build", "check", "my", "--seed", 1, "--json")
    assert [stage["marks"] for stage in json.loads(out)] == [10] * 12


@pytest.mark.parametrize("file", ANSWERS)
def test_a_solved_exercise_keeps_its_full_marks(coursework, capsys, file):
    check = ["exercise", "check", Path("exercises", file), "--seed", 1, "--json"]
    [graded] = json.loads(command(capsys, *check)[0])["files"]
    assert (graded["exercise"], graded["marks"]) == (ANSWERS[file], 10)


@pytest.mark.slow
def test_the_demos_of_the_coursework_still_run(coursework):
    [t5] = HERE.glob("format-2/hub/*t5/snapshots/*")
    python("-c", DEMOS, t5)
    for picture, word in [("bahdanau.svg", "chante"), ("word-order.svg", "none")]:
        assert word in Path(picture).read_text("utf-8")


def test_a_pinned_file_changes_only_with_the_changelog():
    digest = hashlib.sha256()
    files = filter(Path.is_file, HERE.glob("*/**/*"))
    for name in sorted(file.relative_to(HERE).as_posix() for file in files):
        if "__pycache__" not in name and "/." not in name:
            digest.update(name.encode() + (HERE / name).read_bytes())
    line = f"<!-- The digest of tests/release: {digest.hexdigest()[:16]} -->"
    assert line in (ROOT / "CHANGELOG.md").read_text("utf-8").splitlines(), (
        "A pinned file in tests/release has changed. If that is intended, tell users "
        f"what they must do in CHANGELOG.md, and make its last line: {line}"
    )
