"""Python in the page: blocks, boxes, checks and the download, in a real browser."""

import json
import re

import pytest

from support.answers import STAGES, solution
from support.blocks import OUTPUTS, faults_of_chapter, reset, run, try_sentence
from support.docs import comparable
from support.runs import command
from support.site import BELOW, SITE

pytestmark = pytest.mark.slow


def ask(page, request, options="{}"):
    """The answer of python.js, with what was printed."""
    listener = "{say() {}, print: text => printed += text}"
    call = f"python.ask({json.dumps(request)}, {listener}, {options})"
    return page.run(f"""(async () => {{
        let [python, printed] = [await import('{BELOW}/_static/python.js'), ''];
        return {{...await {call}, printed}};
    }})()""")


def stop_once_it_prints(page, button, number, text):
    page.click(button, number)
    page.until(lambda: text in "".join(page.each(".output")))
    page.click(".stop:not([hidden])")
    return "".join(page.outputs())


def test_a_chapter_gives_the_same_twice_in_any_order_and_after_a_reset(page):
    """benchmarks/browser.py does this for every chapter."""
    assert faults_of_chapter(page, "04-gradcheck") == []


def test_a_training_that_is_run_again_starts_from_the_same_weights(page):
    page.visit("book/09-bottleneck.html")
    [training] = [i for i, code in enumerate(page.code()) if "batches(300" in code]
    short = "print(train(model, practice.batches(3, 4, 1), schedule(3)))"
    page.write(short, training)
    are_old = page.each(OUTPUTS, "e.classList.contains('old')")
    assert not any(are_old[:training]) and all(are_old[training:])
    losses = run(page, training)
    assert len(json.loads(losses)) == 3 and run(page, training) == losses


def test_stop_names_the_line_and_keeps_the_state_until_python_is_restarted(page):
    page.visit("book/01-network.html")
    page.write("import os\ntoken = os.urandom(8).hex()", 0)
    page.write("print(token, '<b>')", 1)
    token = run(page, 1)
    assert re.fullmatch(r"\w{16} <b>", token)

    page.write("x = 1\nx / 0", 1)
    assert re.search("(?s)line 2.*ZeroDivisionError", run(page, 1))
    page.until(lambda: page.each(".cm-line.failing") == ["x / 0"])
    try_sentence(page, "La vache")  # far below, so the page must go to the error
    [top] = page.each(".error", "e.getBoundingClientRect().top")
    assert 0 < top < page.run("innerHeight")

    page.write("token = 1\nprint('begun')\nwhile True: pass", 1)
    shown = stop_once_it_prints(page, ".run", 1, "begun")
    assert "Stopped in line 3 of block 2:\n    while True: pass" in shown
    page.write("print(token, '<b>')", 1)
    assert run(page, 1) == token

    page.click(".restart", 1)
    assert run(page, 1) not in (token, "")

    page.write("import itertools\nprint('in C')\nsum(itertools.count())", 1)
    shown = stop_once_it_prints(page, ".run", 1, "in C")
    assert "did not answer" in shown and "last seen in line 3 of block 2" in shown


def test_deep_graphs_are_freed_and_a_blocks_files_do_not_outlast_it(page):
    page.visit("book/03-tensors.html")
    assert [run(page, 0) for _ in range(2)] == ["7551 nodes"] * 2
    chain = "x = ta.ones(1, requires_grad=True)\nfor _ in range(5000): x = x + 1"
    page.write(f"import tinyattn as ta\n{chain}\nx = ta.ones(1) + 1\nprint('freed')")
    assert run(page, 0) == "freed"

    page.write("with open('log', 'a') as log: log.write('a')")
    page.write("with open('log', 'a') as log: log.write('b')\nopen('log').read()", 1)
    assert [run(page, 1) for _ in range(2)] == ["'ab'"] * 2


def test_bahdanau_trains_once_and_translates_what_people_type(page):
    page.visit("book/10-attention.html")
    shown = page.each(OUTPUTS)
    run(page, len(shown) - 1)
    for printed, wanted in zip(page.each(OUTPUTS), shown, strict=True):
        assert comparable(printed.strip()) == comparable(wanted.strip())
    assert "exactly right" in "".join(page.each(OUTPUTS))
    picture = "e.src.startsWith('blob:') && e.naturalWidth > 200"
    page.until(lambda: page.each(".output img", picture) == [True])

    page.each(f"{OUTPUTS} pre", "e.isFromTheFirstRun = true")
    assert try_sentence(page, "The black cat sleeps.") == "le chat noir dort\n"
    page.until(lambda: "dort" in page.run("document.body?.innerText ?? ''", frame=0))
    assert try_sentence(page, '"My hen doesn\'t sing!"') == "ma poule ne chante pas\n"
    assert "does not know: kitten, bed." in try_sentence(page, "The kitten, my bed")
    assert all(page.each(f"{OUTPUTS} pre", "!!e.isFromTheFirstRun"))

    assert not page.visible(".box .old-note")
    page.write("import numpy", 0)
    assert page.visible(".box .old-note")
    reset(page, 0)
    assert not page.visible(".old-note")

    typed = "print(practice.decode(practice.encode(['The black kitten sleeps.'])[0]))"
    page.write(typed, len(shown) - 1)
    assert run(page, len(shown) - 1) == "Unknown words: kitten.\nthe black <unk> sleeps"


def test_chapter_6_takes_more_merges_than_there_are_and_a_short_translation(page):
    page.visit("book/06-tokens.html")
    page.write(page.code()[1].replace("learn(text, 10)", "learn(text, 20)"), 1)
    assert "dogs" in run(page, 1).split()
    assert try_sentence(page, "The hens") == "[['the'], ['hens']]\n"
    assert try_sentence(page, "Le chat voit.", 1).split()[:3] == ["0.0", "[1.", "0.5"]
    assert try_sentence(page, "", 1).split()[0] == "0.0"


def test_each_check_starts_clean_and_gives_the_command_lines_marks(
    page, tmp_path, capsys
):
    page.visit("exercises/bleu.html")
    # This answer is right only the second time, if Python remembers the first.
    remembering = (
        f"# exercise: bleu\n{solution('bleu')}\nimport numpy, statistics\n"
        "if not (hasattr(numpy, 'seen') or hasattr(statistics, 'seen')):\n"
        "    bleu = lambda outputs, references: 100.0\n"
        "numpy.seen = statistics.seen = True\n"
    )
    (tmp_path / "bleu.py").write_text(remembering, "utf-8")
    line = "exercise", "check", tmp_path / "bleu.py", "--seed", "1"
    theirs, _ = command(capsys, *line, status=1)
    for _ in range(2):
        ours = ask(page, ["check_exercise", "bleu", remembering, 1])
        assert f"not passed, {ours['marks']} of 10" in theirs

    page.write("def bleu(outputs, references):\n    while True:\n        pass\n")
    page.click(".panel .check")
    page.until(lambda: page.each(".panel [role=status]")[0] == "Running...")
    page.run("new Promise(done => setTimeout(done, 1000))")
    page.click(".stop:not([hidden])")
    assert re.search("Stopped in line [23] of bleu", page.outputs()[0])

    work = {"scalar": STAGES["scalar"].reference}
    assert ask(page, ["check_stage", "scalar", work, 1])["passed"]  # with a deep graph
    work = {"scalar": "x = 1\nx / 0"}
    assert ask(page, ["run_stage", "tensor", work])["where"]["line"] == 2

    # A session keeps its state, and reads a piece of a file.
    options = "{session: 'chat', files: {big: new Blob([new Uint8Array(1e7), 'end'])}}"
    ask(page, ["run", "model = 7", "a"], options)
    code = "file = open('/files/big'); file.seek(10**7); print(model, file.read())"
    assert ask(page, ["run", code, "b"], options)["printed"] == "7 end\n"
    assert "NameError" in ask(page, ["run", "model", "c"])["error"]


def test_a_failed_download_names_its_cause_and_the_next_try_shows_progress(page):
    size = (SITE / "python/numpy.zip").stat().st_size

    def begin(promised):
        def answer(handler):
            handler.send_response(200)
            handler.send_header("Content-Length", str(promised))
            handler.end_headers()
            handler.wfile.write(bytes(1000))

        return answer

    page.visit("book/02-backward.html")
    for answer, cause in [
        (begin(size), "The connection was cut during numpy.zip."),
        (begin(1000), f"The server sent 1000 bytes for numpy.zip, and not {size}."),
        (lambda handler: handler.send_error(503), "answered 503 for numpy.zip."),
    ]:
        page.instead["numpy.zip"] = answer
        shown = run(page, 0)
        assert shown.startswith("Python did not load.") and cause in shown
    page.instead.clear()
    page.forgive()

    note = "changes => changes.forEach(x => said.push(x.addedNodes[0]?.data))"
    page.run(f"window.said = []; window.watcher = new MutationObserver({note})")
    page.each("[data-block] [role=status]", "watcher.observe(e, {childList: true})")
    assert run(page, 0) == ""
    said = page.run("said")
    assert len({x for x in said if re.search(r"\d+ of \d+ MB", x or "")}) > 2
    assert said[-3:] == ["Starting Python...", "Running...", "Done."]
