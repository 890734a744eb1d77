"""What a learner is told when a file goes wrong, on the example of docs/teaching.md."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from support import ROOT
from support.answers import solution
from support.classes import gradebook, notebook, sheet, write, zipped
from support.runs import command, refusal
from tinyattn.train.exercises import catalog, grader
from tinyattn.train.exercises.code import Code
from tinyattn.train.exercises.report import Grade

RIGHT = """import tinyattn as ta
def softplus(x):
    return ta.relu(x) + ta.log(1 + ta.exp(-abs(x)))
"""
MARKED = f"# exercise: softplus\n# by José\n{RIGHT}"
OWN = "--exercises", "private"


def starting_with(line):
    """The right answer, with this as line 3."""
    return RIGHT.replace("    return", f"    {line}\n    return")


@pytest.fixture(autouse=True)
def teachers_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "teaching.md").read_text("utf-8")
    for path, code in re.findall(r"```python\n# (\S+)\n(.*?)```", page, re.S):
        write(path, code)


def grade(code, name="softplus", seed=0):
    exercise = catalog.exercises("private")[name]
    return Grade(
        "file", seed, name, list(grader.grade(exercise.checks, Code({"": code}), seed))
    )


def test_marks_are_given_property_by_property():
    assert grade(RIGHT).passed
    naive = grade(
        "import tinyattn as ta\ndef softplus(x): return ta.log(1 + ta.exp(x))"
    )
    assert [mark.marks for mark in naive.properties] == [3, 0, 1]
    assert "Hint: eˣ overflows" in str(naive)


def test_the_smallest_failing_input_is_shown_and_the_seed_repeats_it():
    code = starting_with("x = x + (x.size >= 3)")
    failure = grade(code, seed=7).properties[0]
    assert re.search(r"x = \[[^,]+,[^,]+,[^,]+\]\n", failure.input)
    assert grade(code, seed=7).properties[0] == failure
    assert grade(code, seed=8).properties[0] != failure


@pytest.mark.parametrize(
    ("code", "told"),
    [
        (starting_with("if x"), "line 3: if x\nSyntaxError"),
        (starting_with(" pass"), "line 4: return ta.relu"),
        (starting_with("1 / 0"), "line 3: 1 / 0\nZeroDivisionError"),
        (starting_with("assert 0, 'mine'"), "line 3: assert 0, 'mine'\nAssertionError"),
        (starting_with("x @ x.reshape(1, 1, 1, 1, 7)"), "line 3: x @ x"),
        (starting_with("softplus(x)"), "line 3: softplus(x)\nRecursionError"),
        (starting_with("import numpy; numpy.exp(x)"), "Use tinyattn's own ops"),
        (starting_with("raise KeyboardInterrupt"), "line 3: raise"),
        (f"import sys; sys.exit(0)\n{RIGHT}", "line 1: import sys; sys.exit(0)"),
        (f"import nowhere\n{RIGHT}", "line 1: import nowhere\nModuleNotFoundError"),
        ("\0" + RIGHT, "null bytes"),
        ("", "does not define `softplus`"),
        (RIGHT.replace("(x):", "(x, y):"), "must take the task's arguments"),
        (starting_with("return"), "Is a `return` missing?"),
        (starting_with("return 'x'"), "The check could not go on"),
        (starting_with("ta.log_softmax(x)"), "line 3: ta.log_softmax(x)\nThis calls"),
        ("from tinyattn import log_softmax as softplus", "This calls"),
    ],
    ids=lambda value: value[:12],
)
def test_a_broken_file_is_a_failed_grade_with_its_line(code, told):
    first = grade(code).properties[0]
    assert first.marks == 0 and told in f"{first.message}\n{first.hint}"


def test_a_file_may_print_and_try_itself_against_the_library(capsys):
    extra = """import sys
sys.stdout.reconfigure(encoding="utf-8")
print(ta.log_softmax(ta.Tensor([1.0])))
if __name__ == "__main__":
    sys.exit(input())
"""
    assert grade(starting_with("print(x); print(x, file=sys.stderr)") + extra).passed
    assert capsys.readouterr() == ("", "")
    failure = grade(starting_with("print('here' * 9999); x = 2 * x")).properties[0]
    assert failure.printed.startswith("herehere") and len(failure.printed) < 1000


def test_a_piece_that_keeps_a_translator_from_learning_fails():
    code = (ROOT / "tests/train/exercises/solutions/lost-index.py").read_text("utf-8")
    code = code.replace("table[ids]", "table[ids] * (len(table) < 20)")
    *others, last = grade(code, "lost-index").properties
    assert all(mark.marks for mark in others)
    assert last.marks == 0 and "gets 0 of 20" in last.message


def test_start_writes_a_file_that_check_knows_and_never_overwrites(
    capsys, in_this_process
):
    listed = json.loads(command(capsys, "exercise", "list", "--json", *OWN)[0])
    assert [listed[0]["name"], listed[-1]["name"]] == ["graph-walk", "softplus"]
    out, _ = command(capsys, "exercise", "start", "softplus", *OWN)
    assert "check softplus.py --exercises private" in out
    Path("softplus.py").rename("mine.py")
    out, _ = command(capsys, "exercise", "check", "mine.py", *OWN, status=1)
    seed = re.search(r"0 of 5 marks for softplus \(--seed (\d+)\)", out)[1]
    again = command(
        capsys, "exercise", "check", "mine.py", *OWN, "--seed", seed, status=1
    )
    assert again[0] == out

    write("mine.py", MARKED)
    assert "exists" in refusal(
        capsys, "exercise", "start", "rotary", "--out", "mine.py"
    )
    assert "passed, 5 of 5" in command(capsys, "exercise", "check", "mine.py", *OWN)[0]


def test_files_are_graded_however_they_were_saved_and_named(capsys, in_this_process):
    names = ["bom.py", "sub/José Ü (1).PY", "00123/a.py", "notepad.py.txt", "mac.py"]
    write(f"hw/{names[0]}", MARKED.replace("\n", "\r\n"), "utf-8-sig")
    write(f"hw/{names[1]}", MARKED, "utf-16")
    write(f"hw/{names[2]}", MARKED, "cp1252")
    write(f"hw/{names[3]}", f'"""My answer."""\n\n{MARKED}')
    write(f"hw/{names[4]}", MARKED.replace("\n", "\r"))
    write("hw/lee_8812_SoftPlus-1.py", RIGHT)
    for formula in "=+-@":
        write(f"hw/{formula}SUM(1,2).py", MARKED)
    write("hw/__MACOSX/._bom.py", "\0")
    write("hw/late.pdf", "%PDF")

    _, err = command(capsys, "exercise", "check", "hw", *OWN)
    assert "late.pdf" in err
    names += ["lee_8812_SoftPlus-1.py", *(f"'{c}SUM(1,2).py" for c in "=+-@")]
    assert {file: row["marks"] for file, row in gradebook().items()} == dict.fromkeys(
        names, "5"
    )


def test_a_gradebook_that_was_not_named_is_never_replaced(capsys, in_this_process):
    write("hw/a.py", MARKED)
    write("gradebook.csv", "edited")
    out, _ = command(capsys, "exercise", "check", "hw", *OWN, "--json", "--seed", 3)
    assert Path("gradebook.csv").read_text("utf-8") == "edited"
    assert gradebook(json.loads(out)["gradebook"])["a.py"]["seed"] == "3"


def test_one_students_accident_costs_nobody_else(capsys):
    files = {
        "asks": starting_with("input()"),
        "dies": starting_with("import os; os._exit(0)"),
        "right": starting_with("open('litter', 'w').close(); breakpoint()"),
    }
    files["breaks"] = f"{RIGHT}import numpy; del numpy.isfinite"  # the check uses it
    for student, code in files.items():
        write(f"hw/{student}/softplus.py", code)
    write("hw/right/numpy.py", "raise SystemExit")
    command(
        capsys, "exercise", "check", "hw", *OWN, "--out", "a/b.csv", "--trust", status=1
    )
    asks, breaks, dies, stray, right = gradebook("a/b.csv").values()
    assert breaks["passed"] == "no"
    assert asks["marks"] == "0" and "line 3: input()" in asks["feedback"]
    assert dies["marks"] == "0" and "Python itself stopped" in dies["feedback"]
    assert stray["passed"] == "no" and "which exercise" in stray["feedback"]
    assert (right["marks"], right["passed"], right["feedback"]) == ("5", "yes", "")
    assert not list(Path().rglob("litter"))


def test_an_endless_loop_is_stopped_at_its_line_and_earlier_marks_are_kept(capsys):
    loop = "while x.data.max() > 99: print(x.shape); __import__('time').sleep(0.01)"
    write("softplus.py", starting_with(loop))
    words = "exercise", "check", "softplus.py", *OWN, "--time-limit", 2, "--json"
    [file] = json.loads(command(capsys, *words, status=1)[0])["files"]
    kept, stopped, unreached = file["properties"]
    assert (kept["marks"], file["marks"], unreached["marks"]) == (3, 3, 0)
    assert stopped["message"] == f"line 3: {loop}\nStill running after 2 seconds."


def test_a_students_other_answers_keep_their_marks(capsys):
    spoils = "import tinyattn; tinyattn.Tensor.numpy = None"
    files = {
        "bob/a.py": f"# exercise: bleu\n{spoils}",
        "bob/b.py": MARKED,
        "cy/a.ipynb": notebook(MARKED, "# exercise: adam\nwhile True: pass"),
        "di/a.py": f"# exercise: adam\nimport os\nos._exit(1)\n{MARKED}",
    }
    words = "exercise", "check", write("c.zip", zipped(files)), *OWN, "--trust"
    command(capsys, *words, "--only", "softplus", "bleu", "--time-limit", 2, status=1)
    assert [row["softplus"] for row in sheet().values()] == ["5"] * 3


def test_numpys_error_settings_do_not_reach_the_checks(capsys, in_this_process):
    write("late-mask.py", solution("late-mask") + "import numpy; numpy.seterr('raise')")
    command(capsys, "exercise", "check", "late-mask.py")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows has no fork")
def test_processes_that_an_answer_starts_end_with_it(capsys, tmp_path):
    child = f"open({str(tmp_path / 'pid')!r}, 'w').write(str(os.getpid())); sleep(99)"
    waits = f"import os\nfrom time import sleep\nif os.fork(): os.wait()\n{child}\n"
    write("hw/forks/softplus.py", waits)
    write("hw/right/softplus.py", RIGHT)
    words = "exercise", "check", "hw", *OWN, "--trust", "--time-limit", 1
    command(capsys, *words, status=1)
    forks, right = gradebook().values()
    assert "Still running" in forks["feedback"] and right["passed"] == "yes"
    with suppress(psutil.NoSuchProcess):
        assert psutil.Process(int(Path("pid").read_text())).status() == "zombie"


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("unbroadcast", "enumerate(shape)", "enumerate(shape[:2])"),
        ("unbroadcast", "if n == 1", "if n == 1 and axis != 3"),
        ("softmax-backward", "axis=-1", "axis=min(y.ndim - 1, 2)"),
        ("matmul-backward", "    return ", "    assert len(a) != 2\n    return "),
    ],
)
def test_an_answer_that_fails_on_some_shapes_gets_one_mark_for_every_seed(
    name, old, new, capsys, in_this_process
):
    write(f"{name}.py", solution(name).replace(old, new))
    words = "exercise", "check", f"{name}.py", "--json", "--seed"
    runs = [command(capsys, *words, seed, status=1)[0] for seed in (1, 2)]
    assert len({json.loads(run)["files"][0]["marks"] for run in runs}) == 1


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("start lstm_cell", "Did you mean lstm-cell?"),
        ("start", "takes one name"),
        ("list rotary", "takes no name"),
        ("check", "needs a file"),
        ("check mine", "Did you mean mine.py?"),
        ("check mine.py", "add --exercises"),
        ("check private/softplus/task.py", "does not say which exercise"),
        ("check mine.ipynb", "notebook is damaged"),
        ("check empty", "no .py file"),
        ("check mine.py --out mine.py", "must end in .csv"),
        ("check mine.py --out mine.py/a.csv", "Cannot write"),
        ("check mine.py --seed -1", "0 or more"),
        ("check mine.py --time-limit nan", "give seconds"),
        ("list --exercises nowhere", "no exercise in nowhere"),
    ],
)
def test_a_mistaken_command_names_the_fix_and_loses_nothing(words, told, capsys):
    write("mine.py", MARKED)
    write("mine.ipynb", "{}")
    Path("empty").mkdir()
    assert told in refusal(capsys, "exercise", *words.split())
    assert Path("mine.py").read_text("utf-8") == MARKED


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("import numpy", "import nowhere", "check.py, line 1: ModuleNotFoundError"),
        ("np.isfinite", "np.isfinit", "check.py, line 21: AttributeError"),
        ("expect(y,", "expcet(y,", "check.py, line 22: NameError"),
        ("random.tensor(N)", "random.tensor(N, size=2)", "line 12: TypeError"),
        ("@marks(3)", "@marks", "whole number"),
        ("N=4", "N", "sizes with defaults"),
        ("[ta.log_softmax]", "['ta.log_softmax']", "functions and modules"),
    ],
)
def test_a_teachers_mistake_is_not_charged_to_the_class(
    old, new, told, capsys, in_this_process
):
    check = Path("private/softplus/check.py")
    write(check, check.read_text("utf-8").replace(old, new))
    write("hw/a.py", MARKED)
    assert told in refusal(capsys, "exercise", "check", "hw", *OWN)
    assert not Path("gradebook.csv").exists()
