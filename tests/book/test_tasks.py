"""Exercises and stages in the page, with its Python. Each visit starts that anew."""

import json
import shutil
from contextlib import closing

import pytest

from support.answers import STAGES, solution
from support.classes import notebook
from support.runs import command
from support.site import FirefoxReader, nginx

pytestmark = pytest.mark.slow

SHARED_NODE = "# exercise: shared-node\n" + solution("shared-node")
# The tensor stage imports this function.
WRONG_SCALAR = "def backward_order(last):\n    return [last][1]\n"


def status(page):
    return page.each("[role=status]")[0]


def is_in_view(page, selector):
    [box] = page.each(selector, "e.getBoundingClientRect().toJSON()")
    return 0 <= box["top"] < box["bottom"] <= page.run("innerHeight")


def states(page):
    found = page.each("[data-state-of]", "[e.dataset.stateOf, e.textContent]")
    return {key: state for key, state in found if state != "not begun"}


def test_an_exercises_result_is_in_view_names_its_line_and_grows_old(page):
    page.resize(1000, 700)
    page.visit("exercises/shared-node.html")
    page.click(".panel .check", times=2)
    assert "only one of its uses" in page.outputs()[0]
    assert page.work() == {}  # a check does not begin it

    page.write("\n" * 100 + "1 / 0" + "\n" * 100)
    page.press("Shift+Enter")
    assert "line 101: 1 / 0" in page.outputs()[0]
    assert page.until(lambda: page.each(".failing")) == ["1 / 0"]
    assert is_in_view(page, ".failing") and is_in_view(page, ".output")

    page.write(SHARED_NODE)
    assert not page.each(".failing")
    assert "passed, 10 of 10" in page.press_button("check")
    assert status(page) == "Passed." and not page.visible(".old-note")
    page.each(".cm-content", "e.focus()")
    page.press("Control+Home", "x")  # elsewhere, or Undo would take the paste with it
    assert status(page) == "" and page.visible(".old-note")
    assert "is begun." in page.each(".standing")[0]
    page.press("Control+z")
    assert "is passed, with 10 of 10" in page.each(".standing")[0]
    assert not page.visible(".old-note")

    page.write(f"{SHARED_NODE}import time\ntime.sleep(1)\n")
    page.press("Shift+Enter", "x")  # typed while the check runs
    assert "passed, 10 of 10" in page.outputs()[0]
    assert status(page) == "" and page.visible(".old-note")
    assert "is begun." in page.each(".standing")[0]


def test_a_stage_runs_on_the_readers_earlier_ones_or_on_ours_if_skipped(page):
    page.resize(1000, 500)
    page.visit("stages/tensor.html")
    drawing = "from tinyattn.train import draw_curve\n"
    drawing += "draw_curve({'loss': [3, 2, 1]}).save('loss.svg')\n"
    page.write(STAGES["tensor"].reference + drawing)
    assert "w = [ 2. -3.]" in page.press_button("run")
    page.until(lambda: page.each(".output img", "e.naturalWidth > 200") == [True])

    # The checks are in a tensor.py too, whose lines are of no use to the reader.
    page.write(STAGES["tensor"].reference + "del Tensor.backward\n")
    report = page.press_button("check")
    assert "could not go on" in report and "tensor.py, line" not in report
    assert page.each(".output pre", "e.scrollTop > 0") == [True]  # to the first FAIL

    page.keep("stage/scalar", WRONG_SCALAR)
    page.write(STAGES["tensor"].reference)
    assert "fails on your scalar.py" in page.press_button("check")
    assert page.each(".advice a", "e.getAttribute('href')") == ["scalar.html#line-2"]

    tensor = page.session
    page.new_tab()
    page.visit("stages/scalar.html#line-2")
    assert page.until(lambda: page.each(".failing")) == ["    return [last][1]"]
    page.click(".panel .skip")
    page.session = tensor
    page.ask("Page.bringToFront")
    page.until(lambda: page.visible(".old-note"))
    assert "tensor.py: passed" in page.press_button("check")
    assert page.work()["stage/scalar"]["text"] == WRONG_SCALAR


def test_work_goes_from_firefox_behind_nginx_to_the_command_line_and_to_chromium(
    page, tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (profile := tmp_path / "profile").mkdir()
    scalar = STAGES["scalar"].reference.replace("1 - ", "2 - ") + "# é 猫 😀\n"
    with nginx(tmp_path) as address, closing(FirefoxReader(profile, address)) as first:
        first.visit("exercises/shared-node.html")
        first.write("a draft")
        first.click(".panel .reset")
        first.write(SHARED_NODE)
        first.press("Shift+Enter")
        assert "passed, 10 of 10" in first.outputs()[0]
        first.visit("stages/scalar.html")
        first.write(scalar)
        first.press_button("check")
        first.visit("stages/tensor.html")
        first.write("x")
        first.press("Tab", "Shift+Tab", "y", "Escape")
        first.click(".panel .skip")
        first.visit("book/01-network.html")
        first.write("print(6 * 7)")
        assert first.press_button("run") == "42\n"
        first.back()
        first.until(lambda: first.code() == ["xy"])
        first.visit("progress.html")
        before, work = states(first), first.work()
        first.press_button("export")
        exported = first.downloaded("tinyattn-work.zip")

    def graded(kind, *flags):
        words = [kind, "check", exported, "--trust", "--json", *flags]
        return json.loads(command(capsys, *words, status=int(kind == "build"))[0])

    [answer] = graded("exercise")["files"]
    own, skipped, unfinished = graded("build", "--only", "1", "2", "3")
    assert 0 < own["marks"] < 10 and skipped["skipped"] and not unfinished["skipped"]
    assert before == {
        "stage/scalar": f"begun, {own['marks']} of 10 marks",
        "stage/tensor": "skipped",
        f"exercise/{answer['exercise']}": f"passed, {answer['marks']} of 10 marks",
    }

    page.visit("progress.html")
    assert page.bring_in(exported) == ("Imported 4 pieces of work.", "")
    assert states(page) == before and page.work() == work

    # Then the stage is finished on the command line, and comes back.
    shutil.unpack_archive(exported, "unpacked")
    (tmp_path / "unpacked/my/scalar.py").write_text(solution("scalar"), "utf-8")
    command(capsys, "build", "export", "unpacked", "--out", "later.zip")
    for file in (tmp_path / "later.zip", exported):  # an older one does not undo it
        assert "stage/scalar: " in page.bring_in(file)[1]
        assert states(page) == before | {"stage/scalar": "passed, 10 of 10 marks"}
    assert scalar in [v["text"] for v in page.work()["stage/scalar"]["versions"]]

    work = page.work()
    (tmp_path / "cut.zip").write_bytes(exported.read_bytes()[:1000])
    said, report = page.bring_in(tmp_path / "cut.zip")
    assert said == "Nothing was imported." and report.startswith("cut.zip is damaged")
    assert page.work() == work
    (tmp_path / "week1.ipynb").write_text(notebook(SHARED_NODE), "utf-8")
    assert "tinyattn exercise export" in page.bring_in(tmp_path / "week1.ipynb")[1]
