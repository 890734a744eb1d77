"""All of a learner's work as one zip: writing it, reading it, and grading it."""

import json
import shutil
from pathlib import Path

import pytest

from support.answers import EXERCISES, STAGES, solution
from support.classes import canvas, gradebook, notebook, write, zipped
from support.runs import command, refusal
from tinyattn.train.errors import InputError
from tinyattn.train.exercises.handins import RECORD
from tinyattn.train.track import archive
from tinyattn.train.track.stages import NOT_OWN

ANSWER = "# exercise: shared-node\n" + solution("shared-node")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def piece(text, skipped=False):
    return {"text": text, "time": 1, "skipped": skipped, "versions": []}


def passed(text):
    result = {"marks": 10, "out_of": 10, "passed": True, "time": 2}
    return archive.with_version(piece(text), "checked", result)


WORK = {
    "exercise/shared-node": passed(ANSWER),
    "exercise/bleu": passed("# exercise: adam\n# a wrong first line, and false marks"),
    "exercise/lora": piece(None, skipped=True),
    "stage/scalar": piece("from . import tools\n" + solution("scalar")),
    "stage/tensor": piece("# é 猫\n", skipped=True),
    "stage/layers": piece(""),
    "file/tools": piece("import math\n"),
    "block/01-network/123": piece("print(1)"),
}


def gathered(*paths):
    return archive.gather([Path(path) for path in paths])


def test_an_export_reads_back_the_same_also_unpacked_or_zipped_again():
    shutil.unpack_archive(write("work.zip", archive.zipped(WORK)), "above/work")
    for path in (
        "work.zip",
        "above/work",
        shutil.make_archive("again", "zip", "above"),
    ):
        assert gathered(path) == (WORK, [])


def test_only_skipped_stages_are_skipped_and_recorded_marks_count_for_nothing(
    capsys, in_this_process
):
    shutil.unpack_archive(write("work.zip", archive.zipped(WORK)), "work")
    for path in ("work.zip", "work"):
        words = ["check", path, "--trust", "--json"]
        out, _ = command(capsys, "build", *words, "--only", "1", "2", "3", status=1)
        stages = [(x["marks"], x["skipped"]) for x in json.loads(out)]
        assert stages == [(10, False), (0, True), (0, False)]
        report = json.loads(command(capsys, "exercise", *words, status=1)[0])
        marks = {x["exercise"]: x["marks"] for x in report["files"]}
        assert marks == {"adam": 0, "shared-node": 10} and not report["gradebook"]


@pytest.mark.parametrize(
    "kind, name", [("exercise", "shared-node"), ("build", "scalar")]
)
def test_a_class_may_hand_in_exports(capsys, in_this_process, kind, name):
    works = {"bo": {"block/01-network/1": piece("x")}}
    works["ada"] = {k: v for k, v in WORK.items() if k != "exercise/bleu"}
    files = {who: {archive.NAME: archive.zipped(work)} for who, work in works.items()}
    words = [kind, "check", write("class.zip", canvas(files)), "--trust"]
    command(capsys, *words, "--only", name, status=1)
    rows = {file[:2]: row["marks"] for file, row in gradebook().items()}
    assert len(gradebook()) == 2 and rows["ad"] == "10" != rows["bo"]


def test_a_file_that_was_edited_counts_and_the_recorded_text_is_kept():
    shutil.unpack_archive(write("work.zip", archive.zipped(WORK)), "work")
    write("work/exercises/shared-node.py", ANSWER + "# more\n")
    write("work/my/layers.py", STAGES["layers"].handout())
    Path("work/my/skipped/tensor.py").unlink()
    pieces, _ = gathered("work")
    assert pieces["exercise/shared-node"]["text"] == ANSWER + "# more\n"
    [before] = pieces["exercise/shared-node"]["versions"]
    assert before["text"] == ANSWER and before["result"]["passed"]
    assert pieces["stage/layers"]["text"] is None
    assert pieces["stage/tensor"] == piece("# é 猫\n")


def test_the_command_line_exports_with_marks_and_names_what_it_leaves_out(
    capsys, in_this_process
):
    command(capsys, "build", "start", "my")
    write("my/tensor.py", solution("tensor").replace("\n", "\r\n"))
    write("my/skipped/layers.py", NOT_OWN + solution("layers") + "# changed")
    write("week1.ipynb", notebook(ANSWER))
    write("bleu.py", EXERCISES["bleu"].handout())
    write("notes.py", "print()")
    out, err = command(capsys, "exercise", "export", ".", "--json")
    marks = {key: x["marks"] for key, x in json.loads(out)["results"].items()}
    assert marks == {"stage/tensor": 10, "exercise/shared-node": 10}
    assert "notes.py" in err and "skipped/layers.py" in err and err.count("\n") == 2
    pieces, notes = gathered(archive.NAME)
    assert pieces.keys() == {*marks, "stage/layers"} and not notes
    assert pieces["stage/tensor"]["text"] == solution("tensor")
    assert pieces["stage/tensor"]["versions"][0]["result"]["passed"]
    assert "left as it is" in refusal(capsys, "build", "export", "my")


@pytest.mark.parametrize(
    "record, cause",
    [
        ("{", "damaged"),
        ("[]", "damaged"),
        ({"format": 2}, "newer"),
        ({"format": 1, "pieces": {"stage/../../x": piece("")}}, "damaged"),
        ({"format": 1, "pieces": {"stage/scalar": piece(3)}}, "damaged"),
        ({"format": 1, "pieces": {"file/x": piece("") | {"versions": [1]}}}, "damaged"),
        ({"format": 1, "pieces": {}}, "no begun exercise"),
    ],
)
def test_a_bad_record_is_refused_with_its_cause(record, cause):
    text = record if isinstance(record, str) else json.dumps(record)
    with pytest.raises(InputError, match=cause):
        gathered(write("work.zip", zipped({RECORD: text})))
