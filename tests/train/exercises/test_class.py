"""A class's export becomes a mark for every student.

Canvas, Moodle and Gradescope are imitated here, from their source and documentation.
test_sandbox.py runs the real sandbox.
"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from datetime import datetime
from pathlib import Path

import pytest

from support import missing
from support.answers import EXERCISES, solution
from support.classes import canvas, gradebook, moodle, notebook, sheet, write, zipped
from support.runs import command, refusal
from tinyattn.train import cli
from tinyattn.train.cli import grading
from tinyattn.train.exercises import unpacking
from tinyattn.train.exercises.sandbox import Sandbox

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


def graded(capsys, files, *flags, days=None):
    """Each student's total, for a zip of these files."""
    words = "exercise", "check", write("class.zip", zipped(files, days)), *flags
    assert cli.main(words) in (0, 1), capsys.readouterr().err
    return totals()


def totals():
    return {name: int(row["total"]) for name, row in sheet().items()}


@pytest.mark.parametrize(("system", "unpacked"), [(canvas, True), (moodle, False)])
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


ANN_AND_BOB = {"ann": 10, "bob": 1}
PDF = "%PDF"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"c/ann/hw_2025_10_05.py": RIGHT, "c/bob/hw_2025_10_06.py": WRONG}, None),
        ({"ann/lab_3_1042_a.py": RIGHT, "bob/lab_3_1043_a.py": WRONG}, None),
        ({"c/ann/a.py": RIGHT, "c/bob/a.py": WRONG, "c/roster.csv": ""}, None),
        ({"x/c/ann/hw/a.py": RIGHT, "x/c/bob/a.py": WRONG, "x/notes.txt": ""}, None),
        (
            {
                "ann/a.py": IMPORTING,
                "ann/lib/utils.py": solution("shared-node"),
                "bob/a.py": WRONG,
            },
            None,
        ),
        ({"mon/ann_1_7_a.py": RIGHT, "mon/bob_2_8_a.py": WRONG, "x.csv": ""}, None),
        (
            {"hw_2025_10_05.py": RIGHT, "hw_2025_10_06.py": WRONG},
            {"hw_2025_10_05.py": 10, "hw_2025_10_06.py": 1},
        ),
        (
            {
                "anon_aB3xK_51_a.py": RIGHT,
                "anon_aB3xK_52_b.py": DUAL,
                "anon_40312_53_a.py": WRONG,
            },
            {"anon_aB3xK": 20, "anon_40312": 1},
        ),
        (
            {
                "3musketeers_7_51_a.py": RIGHT,
                "3musketeers_7_52_b.py": DUAL,
                "4_ever_8_53_a.py": WRONG,
            },
            {"3musketeers": 20, "4_ever": 1},
        ),
        (
            {
                "c/ann/a.py": RIGHT,
                "c/bob/essay.pdf": PDF,
                "c/cy/": "",
                "c/di/a.tar.gz": "",
            },
            {"ann": 10, "bob": 0, "cy": 0, "di": 0},
        ),
    ],
)
def test_each_student_gets_one_row(files, expected, capsys):
    assert graded(capsys, files) == (expected or ANN_AND_BOB)
    assert all(row["notes"] for row in sheet().values() if row["total"] == "0")


def test_lateness_is_read_from_every_form_of_name(capsys):
    names = "LATE_anon_aB3xK_51", "3musketeers_LATE_7_52", "anon_zzzzz_53"
    graded(capsys, {f"{name}_a.py": WRONG for name in names})
    assert [row["late"] for row in sheet().values()] == ["late", "late", ""]


@pytest.mark.parametrize("student", ["{}/a.py", "{}.py", "{}/week3/a.py"])
def test_folders_that_may_be_sections_are_asked_about(student, capsys):
    names = "mon/ann", "mon/bob", "tue/ann"
    files = {"c/" + student.format(name): RIGHT for name in names}
    asked = refusal(capsys, "exercise", "check", write("e.zip", zipped(files)))
    assert not Path("gradebook.csv").exists()
    as_students, as_versions = re.findall(r'--students "(.*?)"', asked)
    found = graded(capsys, files, "--students", as_students)
    assert [x.removesuffix(".py") for x in found] == ["bob", "c/mon/ann", "c/tue/ann"]
    os.remove("gradebook-students.csv")
    flags = "--students", as_versions, "--out", "gradebook.csv"
    assert list(graded(capsys, files, *flags)) == ["mon", "tue"]


@pytest.mark.parametrize(
    ("folder", "older", "later"),
    [
        ("Ann_1_assignsubmission_file", "hw-1.py", "hw_fixed.py"),
        ("Ann_1_assignsubmission_file", "z (2).py", "a.py"),
        ("Ann", "hw_v2.py", "hw_final.py"),
        ("Ann", "hw2.py", "hw.py"),
        ("Ann", "hw.py", "again/hw.py"),
    ],
)
def test_the_later_version_counts(folder, older, later, capsys):
    files = {f"{folder}/{older}": WRONG + "#", f"{folder}/{later}": RIGHT}
    days = dict(zip(files, [1, 9], strict=True))
    assert graded(capsys, files, days=days) == {"Ann": 10}
    assert f"in place of {older}" in sheet()["Ann"]["notes"]


def test_an_answer_gets_no_file_of_the_teachers_or_of_another_student(capsys):
    copying = "# exercise: shared-node\nfrom {} import *\n".format
    write("model.py", solution("shared-node"))
    write("c/key.py", solution("shared-node"))
    write("c/ann.py", RIGHT)
    write("c/bob.py", copying("ann"))
    write("c/cy/a.py", copying("key"))
    write("c/di/a.py", copying("model"))
    if os.name != "nt":  # where a link needs special rights
        Path("c/di/model.py").symlink_to(Path("model.py").resolve())
    command(capsys, "exercise", "check", "c", status=1)
    assert totals() == {"ann.py": 10, "bob.py": 0, "cy": 0, "di": 0, "key.py": 0}


HEAD, _, TAIL = RIGHT.partition("\ndef ")
TAIL = f"\ndef {TAIL}"


@pytest.mark.parametrize(
    "cells",
    [
        [f"{RIGHT}\nnp.sum?"],
        [f"files = !ls\n{RIGHT}\nprint(files)"],
        [f"%%writefile a.py\n{HEAD}", f"%%writefile -a a.py\n{TAIL}"],
        [f'%%file "my work.py"\n{HEAD}', f'%%file --append "my work.py"\n{TAIL}'],
        [f"%%time\n{RIGHT}\n!echo a \\\n  b"],
        [f"%%capture out\nif 1:\n    x = %pwd\n{RIGHT}\n??len"],
        [RIGHT.replace("def gradients", "def f"), "%time gradients = f"],
        [RIGHT, "def broken(:\n    pass", "%%bash\nfor x in a; do ls; done", "exit()"],
        [RIGHT, "await anything()", "return 1"],
        [
            f"%%writefile u.py\n{solution('shared-node')}",
            "# exercise: shared-node\n%run u.py",
        ],
    ],
)
def test_what_runs_in_jupyter_is_graded(cells, capsys):
    out, _ = command(capsys, "exercise", "check", write("hw.ipynb", notebook(*cells)))
    assert "10 of 10" in out


def test_a_cell_with_a_syntax_error_is_reported_to_its_exercise_alone(capsys):
    write(
        "hw.ipynb", notebook(DUAL, RIGHT.replace("def gradients(", "def gradients(("))
    )
    out, _ = command(capsys, "exercise", "check", "hw.ipynb", status=1)
    assert "10 of 10 marks for forward-mode" in out and "SyntaxError" in out


def test_canvas_can_import_the_marks_and_the_feedback(capsys):
    """The rules of lib/gradebook_importer.rb, and of its re-upload of submissions."""
    write("e.zip", canvas({"ann": {"a.py": RIGHT}, "3musketeers": {"a.py": WRONG}}))
    command(capsys, "exercise", "check", "e.zip", "--out", "Week 3.csv", status=1)
    text = Path("Week 3-canvas.csv").read_text("utf-8")
    header, points, *rows = csv.reader(text.splitlines(), strict=True)
    assert header == ["Student", "ID", "Section", "Week 3"]  # with no byte-order mark
    assert (points[0], points[3]) == ("Points Possible", "10")
    assert {row[1]: row[3] for row in rows} == {"1000": "10", "1001": "1"}
    names = zipfile.ZipFile("Week 3-feedback.zip").namelist()
    numbers = {tuple(filter(str.isdigit, name.split("_"))) for name in names}
    assert numbers == {("1000", "50000"), ("1001", "50010")}  # a student and an upload


def test_moodle_can_import_the_marks_and_the_feedback(capsys):
    """The rules of importgradeslib.php and importziplib.php, in mod/assign/feedback."""
    write("e.zip", moodle({"Zoë Li": {"a.py": RIGHT}, "Bob": {"a.pdf": PDF}}))
    command(capsys, "exercise", "check", "e.zip", status=1)
    rows = gradebook("gradebook-moodle.csv", "Identifier")
    marks = {k.removeprefix("Participant "): row["Grade"] for k, row in rows.items()}
    assert marks == {"1000": "10", "1001": "0"}
    assert datetime.fromisoformat(rows["Participant 1000"]["Last modified (grade)"])
    with zipfile.ZipFile("gradebook-feedback.zip") as archive:
        for name in archive.namelist():
            _, number, *plugin = name.split("/")[0].split("_")
            assert plugin == ["assignsubmission", "file"]
            assert f"{marks.pop(number)} of 10" in archive.read(name).decode()
    assert not marks


@pytest.mark.parametrize(
    "edited",
    [
        "w-feedback/ann_1000_feedback.txt",
        "w-feedback/mine.txt",
        "w-canvas.csv",
        "w.csv",
    ],
)
def test_grading_again_replaces_only_what_it_wrote_itself(edited, capsys):
    words = "exercise", "check", "e.zip", "--out", "w.csv"
    write("e.zip", canvas({"ann": {"a.py": RIGHT}, "left": {"a.py": RIGHT}}))
    command(capsys, *words)
    write("e.zip", canvas({"ann": {"a.py": RIGHT}}))
    command(capsys, *words)
    assert os.listdir("w-feedback") == ["ann_1000_feedback.txt"]
    write(edited, "Well done!")
    assert str(Path(edited)) in refusal(capsys, *words)
    assert Path(edited).read_text("utf-8") == "Well done!"


def test_results_in_the_classs_own_folder_are_no_student(capsys):
    write("ann_1_7_a.py", RIGHT)
    write("bob/a.py", RIGHT)
    for _ in range(2):
        command(capsys, "exercise", "check", ".", "--out", "gradebook.csv")
    assert totals() == {"ann": 10, "bob": 10}


@pytest.mark.parametrize(
    "words", ["exercise check hw", "exercise check a.py hw/a.py", "build check my.zip"]
)
def test_without_the_sandbox_both_ways_on_are_named(words, capsys, monkeypatch):
    monkeypatch.setattr(grading, "Sandbox", Sandbox)
    monkeypatch.setitem(sys.modules, "deno", None)
    write("hw/a.py", RIGHT)
    write("my.zip", zipped({"my/scalar.py": ""}))
    command(capsys, "exercise", "check", write("a.py", RIGHT))
    said = refusal(capsys, *words.split())
    assert "[class]" in said and "--trust" in said
    assert cli.main([*words.split(), "--trust"]) in (0, 1)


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

    words = "exercise", "check", write("a.py", RIGHT), "--out", "book.csv"
    command(capsys, *words)
    old = Path("book.csv").read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    assert "No space" in command(capsys, *words, status=2)[1]
    assert Path("book.csv").read_bytes() == old


def test_the_released_json_keeps_its_keys(capsys):
    export = write("e.zip", moodle({"a": STUDENTS["plain"]}))
    result = json.loads(command(capsys, "exercise", "check", export, "--json")[0])
    assert list(result) == ["passed", "gradebook", "files"]
    keys = "marks out_of passed file seed exercise properties error"
    assert list(result["files"][0]) == keys.split()


def test_the_autograder_runs_from_its_zip_and_always_writes_a_result(capsys):
    if not shutil.which("bash") or os.name == "nt":
        missing("bash")
    command(capsys, "exercise", "autograder", "shared-node", "adam", "--seed", 7)
    assert "exists" in refusal(capsys, "exercise", "autograder", "adam")
    shutil.unpack_archive("autograder.zip", "box/source")
    assert Path("box/source/setup.sh").exists()

    def results(python=sys.executable):
        variables = os.environ | {"AUTOGRADER": "box", "PYTHON": python}
        subprocess.run(["bash", "box/source/run_autograder"], env=variables, check=True)
        return json.loads(Path("box/results/results.json").read_text("utf-8"))

    assert "no file or folder" in results()["output"]  # it exits with 2
    assert results(python="false")["score"] == 0  # it crashes
    write("box/submission/mine.py", f"{RIGHT}import os\nassert os.geteuid() != 0")
    write("box/submission/extra.py", DUAL)
    os.utime(write("box/submission/old.py", WRONG + "#"), (0, 0))
    found = results()
    scores = [(x["name"], x["score"], x["max_score"]) for x in found["tests"]]
    assert (found["score"], scores) == (10, [("shared-node", 10, 10), ("adam", 0, 10)])
    assert "not set" in found["output"] and "--seed 7" in found["tests"][0]["output"]


def test_a_result_for_gradescope_replaces_no_file_of_the_users(capsys):
    words = "exercise", "check", write("a.py", RIGHT), "--gradescope", "a.py"
    assert "would replace" in command(capsys, *words, status=2)[1]
    assert Path("a.py").read_text("utf-8") == RIGHT


def test_an_autograder_may_have_its_exercises_name(capsys):
    command(capsys, "exercise", "autograder", "adam", "--out", "adam")
    assert list(Path("adam").rglob("adam/check.py"))
    assert "exists" in refusal(capsys, "exercise", "autograder", "adam", "--out", ".")
