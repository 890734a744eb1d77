"""`tinyattn build`: starting, grading, blaming the right stage, and skipping."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT
from support.answers import marks_for
from support.classes import canvas, notebook, sheet, write, zipped
from support.runs import command, environment, refusal
from tinyattn.train.exercises import grader
from tinyattn.train.track.stages import ADDED, NAMES, NOT_OWN, STAGES, Stage

each_stage = pytest.mark.parametrize("stage", STAGES.values(), ids=NAMES)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def started(capsys, *solved):
    command(capsys, "build", "start", "my")
    for name in solved:
        write(f"my/{name}.py", STAGES[name].reference)


def checked(capsys, *only, status=1):
    words = [
        "build",
        "check",
        "my",
        "--json",
        "--seed",
        0,
        *["--only"] * bool(only),
        *only,
    ]
    return {x["name"]: x for x in json.loads(command(capsys, *words, status=status)[0])}


def edit(name, old, new):
    text = Path(f"my/{name}.py").read_text("utf-8")
    assert old in text
    write(f"my/{name}.py", text.replace(old, new))


def test_the_reference_passes_every_stage(capsys):
    started(capsys, *NAMES)
    stages = checked(capsys, status=0).values()
    assert [(x["marks"], x["skipped"]) for x in stages] == [(10, False)] * 17


def test_every_untouched_stage_fails_and_gives_no_answer_away(
    capsys, in_this_process, hurried
):
    started(capsys)
    assert [(x["passed"], x["marks"]) for x in checked(capsys).values()] == [
        (False, 0)
    ] * 17
    assert "Next: write" in command(capsys, "build", "check", "my", status=1)[0]
    assert "np.add.at(dx" not in Path("my/tensor.py").read_text("utf-8")


@each_stage
def test_each_listed_mistake_is_named(stage, hurried):
    for hint, (old, new) in stage.checks.defined["MISTAKES"].items():
        assert old in stage.reference, hint
        marks = marks_for(stage.name, stage.reference.replace(old, new))
        assert any(mark.hint == hint for mark in marks), hint


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            'x = self.weight("model.embed_tokens")',
            'x = Tensor(self.weights["model.embed_tokens.weight"])',
        ),
        (
            'self.linear(f"{name}.up_proj", x)',
            'x @ self.weight(f"{name}.up_proj").swapaxes(0, 1)',
        ),
    ],
)
def test_a_llama_that_copies_a_matrix_loses_only_the_mark_for_memory(old, new):
    marks = marks_for("llama", STAGES["llama"].reference.replace(old, new))
    [failed] = [mark for mark in marks if not mark.marks]
    assert "float64 copy" in failed.hint


@pytest.mark.parametrize("name", NAMES)
def test_a_learners_own_style_passes(name):
    file = ROOT / "tests/train/track/other_style" / f"{name}.py"
    assert not [m for m in marks_for(name, file.read_text("utf-8"), 1) if not m.marks]


def test_start_adds_the_later_stages_to_a_released_package_and_only_then_they_count(
    capsys, monkeypatch, in_this_process
):
    def files():
        return {x: x.read_bytes() for x in Path("my").iterdir() if x.is_file()}

    def counted():
        words = "build", "check", "my", "--out", "a.csv"
        command(capsys, *words, "--json", status=1)
        return list(checked(capsys)), [
            x["out_of"] for x in sheet("a-students.csv").values()
        ]

    monkeypatch.setattr(grader, "grade", lambda *_: [grader.Mark("It holds.", 10)])
    shutil.copytree(ROOT / "tests/release/coursework/my", "my")
    write("my/bpe.py", "# a helper of my own")
    assert counted() == (NAMES[:12], ["120"])
    before = files()
    assert "unigram.py" in command(capsys, "build", "start", "my")[0]
    assert before.items() <= files().items()
    assert {x.stem for x in files().keys() - before.keys()} == {*ADDED} - {"bpe"}
    assert counted() == (NAMES, ["170"])

    shutil.copytree(ROOT / "tests/release/coursework/my", "class/ann/my")
    for student, out_of in [("bob", "120"), ("cat", "170")]:
        shutil.copytree("my", f"class/{student}/my")
        _, said = command(capsys, "build", "check", "class", "--out", "b.csv", status=1)
        assert sheet("b-students.csv")["ann"]["out_of"] == out_of and "--only" in said


def test_the_released_starter_of_t5_is_still_not_started():
    released = Stage("t5")
    path = ROOT / "tests/release/coursework/my/t5.py"
    vars(released)["reference"] = path.read_text("utf-8")
    assert not STAGES["t5"].is_started(released.handout())
    assert STAGES["t5"].is_started(released.handout() + "# begun")


def test_a_fault_that_shows_only_later_is_traced_to_its_stage(capsys, in_this_process):
    started(capsys, *NAMES[:4])
    edit("tensor", "y = np.exp(self.data)", "y = np.exp(self.data.clip(-3))")
    stages = checked(capsys, "tensor", "layers")
    assert stages["tensor"]["passed"] and not stages["layers"]["passed"]
    assert (stages["layers"]["fault_in"], stages["layers"]["marks"]) == ("tensor", 10)
    out, _ = command(capsys, "build", "check", "my", status=1)
    assert "right, but it fails on your tensor.py" in out and "skip tensor my" in out


def test_a_stages_own_fault_is_shown_with_a_small_input(capsys, in_this_process):
    started(capsys, *NAMES[:4])
    edit("layers", " + self.bias", "")
    out, _ = command(capsys, "build", "check", "my", "--only", "4", status=1)
    assert "not in an earlier stage" in out and "The bias is left out" in out
    assert "Linear(1, 1)" in out


def test_skipping_keeps_the_learners_file_and_earns_no_marks(capsys, in_this_process):
    started(capsys, "tensor")
    write("my/scalar.py", "# my attempt\n")
    command(capsys, "build", "skip", "scalar", "my")
    command(capsys, "build", "start", "my")
    assert Path("my/scalar.py").read_text("utf-8") == "# my attempt\n"
    scalar, tensor = checked(capsys, "scalar", "tensor", status=0).values()
    assert (scalar["skipped"], scalar["marks"], tensor["marks"]) == (True, 0, 10)
    demo = [sys.executable, "-m", "my.tensor"]
    assert b"w = [ 2. -3.]" in subprocess.check_output(demo, env=environment())

    write("my/scalar.py", STAGES["scalar"].reference)
    assert "passes now" in command(capsys, "build", "check", "my", status=1)[0]


def test_several_stages_are_skipped_and_unskipped_and_no_edit_is_lost(capsys):
    started(capsys)
    assert "no stage 'lstm'" in refusal(capsys, "build", "skip", "1", "lstm", "my")
    assert not Path("my/skipped").exists()
    for attempt in (1, 2):
        command(capsys, "build", "skip", "1", "tensor", "layers.py", "my")
        write("my/skipped/tensor.py", f"# edit {attempt}")
        command(capsys, "build", "unskip", "scalar", "tensor", "luong", "my")
    left = {x.name: x.read_text("utf-8") for x in Path("my/skipped").iterdir()}
    assert left == {
        "layers.py": NOT_OWN + STAGES["layers"].reference,
        "tensor-changed-1.txt": "# edit 1",
        "tensor-changed-2.txt": "# edit 2",
    }


@pytest.mark.parametrize(
    "line",
    [
        "import tinyattn",
        "from tinyattn.train.track.reference import scalar",
        "import torch",
    ],
)
def test_a_stage_may_import_only_numpy_data_and_pictures(line):
    [first, *_] = marks_for("scalar", f"{STAGES['scalar'].reference}\n{line}\n")
    assert not first.marks and "This imports" in first.message and line in first.message


def test_an_endless_loop_costs_only_its_stage(capsys):
    started(capsys, *NAMES[:4])
    edit(
        "gradcheck",
        "    gradient = np.zeros",
        "    while h: pass\n    gradient = np.zeros",
    )
    words = "build", "check", "my", "--only", "gradcheck", "layers", "--time-limit", 2
    out, _ = command(capsys, *words, status=1)
    assert "layers       passed" in out and "gradcheck.py, line 25: while h" in out


def test_a_package_is_told_from_a_class_with_a_stage_beside_it(capsys, in_this_process):
    started(capsys, "scalar")
    write("my/old/scalar.py", "# newer, but Python would not import it")
    assert checked(capsys, "scalar", status=0)["scalar"]["passed"]
    write("c/scalar.py", "")
    write("c/ann/my/scalar.py", STAGES["scalar"].reference)
    write("c/bob/report.pdf", "")
    command(capsys, "build", "check", "c", "--only", "scalar", status=1)
    totals = {name: row["total"] for name, row in sheet().items()}
    assert totals == {"ann": "10", "bob": "0", "scalar.py": "0"}


def test_a_class_gets_a_mark_for_each_stage(capsys, in_this_process):
    scalar, tensor = (STAGES[name].reference for name in NAMES[:2])
    both = {"my/scalar.py": scalar, "my/tensor.py": tensor}
    students = {
        "zipper": {"my.zip": zipped({"my/scalar.py": ""}), "my-1.zip": zipped(both)},
        "loose": {"scalar.py": "from .mine import *", "mine.py": scalar},
        "skipper": {
            "my.zip": zipped(
                both | {"my/scalar.py": "", "my/skipped/scalar.py": scalar}
            )
        },
        "copier": {"scalar.py": NOT_OWN + scalar},
        "book": {"a.ipynb": notebook(f"%%writefile my/scalar.py\n{scalar}")},
        "essay": {"a.pdf": ""},
        "adder": {
            "scalar.py": scalar + "\norder = backward_order\n",
            "tensor.py": tensor.replace("backward_order", "order"),
        },
    }
    export = write("export.zip", canvas(students))
    command(capsys, "build", "check", export, "--only", "scalar", "tensor", status=1)
    totals = {name: int(row["total"]) for name, row in sheet().items()}
    assert totals == dict(zip(students, [20, 10, 10, 0, 10, 0, 20], strict=True))
    assert "not your own work" in sheet()["skipper"]["notes"]


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("start", "takes one folder"),
        ("start tinyattn", "could not import"),
        ("start random", "could not import"),
        ("start my/scalar.py", "could not import"),
        ("check", "takes your folder"),
        ("check nowhere", "no file or folder"),
        ("check empty", "no stage in it"),
        ("check my/scalar.py", "build check my --only scalar"),
        ("skip my", "stages and then a folder"),
        ("skip lstm my", "Choose from scalar"),
        ("skip scalar empty", "no stage in it"),
    ],
)
def test_a_mistaken_command_names_the_fix(words, told, capsys):
    started(capsys)
    Path("empty").mkdir()
    assert told in refusal(capsys, "build", *words.split())
