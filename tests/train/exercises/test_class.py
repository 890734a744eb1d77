"""A class's export becomes a mark for every student."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support import missing
from support.answers import EXERCISES, solution
from support.classes import canvas, gradebook, moodle, notebook, sheet, write, zipped
from support.runs import command, refusal
from tinyattn.train.exercises import unpacking

RIGHT = "# exercise: shared-node\n" + solution("shared-node")
WRONG = EXERCISES["shared-node"].handout()  # worth 1 mark
DUAL = "# exercise: forward-mode\n" + solution("forward-mode")
IMPORTING = "# exercise: shared-node\nfrom utils import gradients\n"

STUDENTS = {
    "plain": {"a.py": RIGHT, "b.py": DUAL},
    "book": {
        "hw.ipynb": notebook("!pip install x\n%time 1", RIGHT, "1 / 0", "a b", DUAL)
    },
    "writer": {"hw.ipynb": notebook(f"%%writefile shared-node.py\n{RIGHT}", "!ls")},
    "zipper": {
        "hw.zip": zipped({"hw/in.zip": zipped({"x/a.py": RIGHT, ".DS_Store": ""})})
    },
    "importer": {
        "a.py": IMPORTING,
        "utils.py": "",
        "utils-1.py": solution("shared-node"),
    },
    "better": {"shared-node.py": WRONG, "shared-node-1.py": RIGHT},
    "worse": {"shared-node.py": RIGHT, "shared-node (1).py": WRONG + "#"},
    "tidy": {"hw.zip": zipped({"a.py": RIGHT, "old/a.py": WRONG + "#", "z.py": WRONG})},
    "essay": {"essay.pdf": "%PDF"},
    "broken": {"hw.zip": "PK no", "hw.ipynb": "{"},
    "=José Ü": {"a.py": RIGHT.encode("utf-16")},
}
TOTALS = {"plain": 20, "book": 20, "writer": 10, "zipper": 10, "importer": 10}
TOTALS |= {
    "better": 10,
    "worse": 1,
    "tidy": 10,
    "essay": 0,
    "broken": 0,
    "'=José Ü": 10,
}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch, in_this_process):
    monkeypatch.chdir(tmp_path)


def totals():
    return {name: int(row["total"]) for name, row in sheet().items()}


@pytest.mark.parametrize("unpacked", [False, True])
@pytest.mark.parametrize("system", [canvas, moodle])
def test_every_student_gets_one_mark_for_each_exercise(system, unpacked, capsys):
    export = write("export.zip", system(STUDENTS))
    if unpacked:
        shutil.unpack_archive(export, "hw/week 3")
    command(capsys, "exercise", "check", "hw" if unpacked else export, status=1)
    assert totals() == TOTALS
    rows, files = sheet(), gradebook()
    assert {row["out_of"] for row in rows.values()} == {"20"}
    assert (rows["plain"]["id"], rows["worse"]["forward-mode"]) == ("1000", "")
    assert rows["book"]["late"] == ("late" if system is canvas else "")
    assert (
        "no .py file" in rows["essay"]["notes"] and "damaged" in rows["broken"]["notes"]
    )
    assert "in place of shared-node.py" in rows["worse"]["notes"]
    assert not [name for name in files if "utils" in name]
    assert [name[-7:] for name in files if "worse" in name] == [" (1).py"]
    feedback = Path("gradebook-feedback", rows["worse"]["feedback"]).read_text("utf-8")
    assert (
        "only one of its uses" in feedback and "forward-mode: not handed in" in feedback
    )


def test_a_folder_for_each_student_and_loose_files_work_too(capsys):
    files = {"hw/ana/a.py": IMPORTING, "hw/ana/lib/utils.py": RIGHT.partition("\n")[2]}
    files |= {"hw/ana/b.py": DUAL, "hw/group/x.py": RIGHT, "hw/group/y.py": WRONG}
    command(capsys, "exercise", "check", write("hw.zip", zipped(files)), status=1)
    assert totals() == {"ana": 20, "hw/group/x.py": 10, "hw/group/y.py": 1}


def test_one_file_imports_the_module_beside_it_and_is_told_of_its_line(capsys):
    write("me/a.py", IMPORTING)
    write("me/utils.py", "def gradients(program, inputs):\n    return 1 / 0\n")
    out, _ = command(capsys, "exercise", "check", "me/a.py", status=1)
    assert "utils.py, line 2: return 1 / 0" in out and not list(Path().glob("*.csv"))


def test_a_zip_writes_nothing_and_expands_only_so_far(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(unpacking, "MOST_IN_ZIP", 3_000_000)
    nested = zipped({"a.py": RIGHT})
    for _ in range(5):
        nested = zipped({"again.zip": nested})
    students = {
        "climber": {"hw.zip": zipped({"../../a.py": RIGHT, f"{tmp_path}/b.py": DUAL})},
        "large": {"a.py": RIGHT + "#" * 2_000_000},
        "many": {"hw.zip": zipped({f"{n}.py": "#" * 900_000 for n in range(9)})},
        "deep": {"hw.zip": nested},
    }
    command(capsys, "exercise", "check", write("e.zip", canvas(students)), status=1)
    assert totals() == {"climber": 20, "large": 0, "many": 0, "deep": 0}
    notes = [sheet()[name]["notes"] for name in ("large", "many", "deep")]
    assert all(map(str.__contains__, notes, ["over 1 MB", "too much", "too deeply"]))
    assert not list(tmp_path.parent.glob("*.py")) and not list(tmp_path.rglob("*.py"))

    monkeypatch.setattr(unpacking, "MOST_IN_EXPORT", 1_000_000)
    assert "Grade it in parts" in refusal(capsys, "exercise", "check", "e.zip")
    assert "damaged" in refusal(capsys, "exercise", "check", write("f.zip", "no"))


def test_a_name_cannot_command_a_terminal_or_share_a_feedback_file(capsys):
    files = {f"{name}/a.py": RIGHT for name in ("a\x1b[2Jb", "a 2Jb", "A?2jb")}
    out, _ = command(capsys, "exercise", "check", write("e.zip", zipped(files)))
    assert "\x1b" not in out and len(os.listdir("gradebook-feedback")) == 3


def test_a_failed_write_leaves_the_old_gradebook(capsys, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    write("book.csv", "old")
    monkeypatch.setattr(os, "fsync", full)
    words = "exercise", "check", write("a.py", RIGHT), "--out", "book.csv"
    assert "No space" in command(capsys, *words, status=2)[1]
    assert Path("book.csv").read_text("utf-8") == "old"


def test_the_released_json_keeps_its_keys(capsys):
    export = write("e.zip", moodle({"a": STUDENTS["plain"]}))
    result = json.loads(command(capsys, "exercise", "check", export, "--json")[0])
    assert list(result) == ["passed", "gradebook", "files"]
    keys = "marks out_of passed file seed exercise properties error"
    assert list(result["files"][0]) == keys.split()


def test_the_autograder_runs_from_its_zip_and_writes_gradescopes_results(capsys):
    if not shutil.which("bash") or os.name == "nt":
        missing("bash")
    command(capsys, "exercise", "autograder", "shared-node", "adam", "--seed", 7)
    assert "exists" in refusal(capsys, "exercise", "autograder", "adam")
    assert {"setup.sh", "run_autograder"} < set(
        zipfile.ZipFile("autograder.zip").namelist()
    )
    shutil.unpack_archive("autograder.zip", "box/source")
    write("box/submission/mine.py", RIGHT)
    write("box/submission/extra.py", DUAL)
    os.utime(write("box/submission/old.py", WRONG + "#"), (0, 0))
    variables = {"AUTOGRADER": "box", "PYTHON": sys.executable}
    subprocess.run(
        ["bash", "box/source/run_autograder"], env=os.environ | variables, check=True
    )
    results = json.loads(Path("box/results/results.json").read_text("utf-8"))
    scores = [(x["name"], x["score"], x["max_score"]) for x in results["tests"]]
    assert (results["score"], scores) == (
        10,
        [("shared-node", 10, 10), ("adam", 0, 10)],
    )
    assert (
        "not set" in results["output"] and "--seed 7" in results["tests"][0]["output"]
    )


def test_an_autograder_may_have_its_exercises_name(capsys):
    command(capsys, "exercise", "autograder", "adam", "--out", "adam")
    assert list(Path("adam").rglob("adam/check.py"))
    assert "exists" in refusal(capsys, "exercise", "autograder", "adam", "--out", ".")
