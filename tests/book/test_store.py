"""A reader's work is never lost in silence. None of these tests starts Python."""

import json

import pytest

from support import ROOT
from support.answers import EXERCISES, STAGES
from support.site import BELOW

pytestmark = pytest.mark.slow

BLEU = "exercises/bleu.html"
FILL = """for (let size = 1 << 22, i = 0; size >= 1; i++) {
    try { localStorage.setItem(`other site ${i}`, 'x'.repeat(size)) }
    catch { size >>= 1 }
}"""


def before_each_page(page, script):
    page.ask("Page.addScriptToEvaluateOnNewDocument", source=script)


def versions(page, key="exercise/bleu"):
    return [version["text"] for version in page.work()[key]["versions"]]


def type_at_end(page, text):
    page.each(".cm-content", "e.focus()")
    page.press("Control+End", *text)


def test_back_shows_the_newest_work_and_typing_adds_to_it(page):
    page.visit(BLEU)
    page.write("older")
    page.visit("exercises/index.html")
    page.visit(BLEU)
    page.write("newer")
    page.back()
    page.back()
    assert page.seen("Page.frameNavigated")[0]["type"] == "BackForwardCacheRestore"
    page.until(lambda: page.code() == ["newer"])
    type_at_end(page, "1")
    page.visit(BLEU)
    assert page.code() == ["newer1"]


def test_two_tabs_follow_each_other(page):
    page.visit(BLEU)
    page.write("first")
    one = page.session
    page.new_tab()
    page.visit(BLEU)
    type_at_end(page, "2")
    two, page.session = page.session, one
    page.until(lambda: page.code() == ["first2"])
    type_at_end(page, "1")
    page.session = two
    page.until(lambda: page.code() == ["first21"])


def test_a_tab_that_has_missed_a_change_keeps_both_texts(page):
    deaf = "addEventListener('%s', e => e.stopImmediatePropagation(), true);"
    before_each_page(page, deaf % "storage" + deaf % "focus")
    page.visit(BLEU)
    page.write("older")
    type_at_end(page, "1")
    newer = page.work()["exercise/bleu"] | {"text": "newer"}
    page.store({"#exercise/bleu": json.dumps(newer)})
    page.press("2")
    assert "Another tab" in page.until(lambda: page.each("[role=status]")[0])
    assert page.code() == ["older12"] and "newer" in versions(page)


def test_reset_can_be_undone_even_on_another_day(page):
    page.visit("stages/scalar.html")
    page.write("mine")
    page.click(".panel .reset", times=2)  # the second click lands on Undo Reset
    assert page.code() == [STAGES["scalar"].handout()]
    page.visit("stages/scalar.html")
    assert "not begun" in page.each(".standing")[0]
    page.click(".panel .undo")
    assert page.code() == ["mine"]

    page.click(".panel .reset")
    page.write("a new start")
    page.click(".panel .versions")
    assert "before a Reset" in page.visible(".version-list summary")[0]
    page.click(".version-list summary")
    page.click(".version-list .restore")
    assert page.code() == ["mine"] and "a new start" in versions(page, "stage/scalar")


def test_a_large_deletion_and_the_last_pass_outlive_many_checks(page):
    page.visit(BLEU)
    page.write(long := "x = 1\n" * 50)
    type_at_end(page, "y")
    page.write("oops")
    page.run(f"""(async () => {{
        const {{change}} = await {page.module("store.js")};
        const {{checked}} = await {page.module("piece.js")};
        for (let i = 0; i < 50; i++) change('exercise/bleu', piece =>
            checked(piece, `try ${{i}}`, {{marks: 1, out_of: 10, passed: i === 3}}));
    }})()""")
    last = [f"try {i}" for i in range(42, 50)]
    assert versions(page) == [long + "y", "try 3", *last]


def test_a_full_store_is_announced_and_the_work_is_saved_once_there_is_room(page):
    page.visit(BLEU)
    page.write("a draft\n" * 500)
    page.write("saved")
    page.run(FILL)
    page.write(text := "not yet saved\n" * 20)
    assert "storage is full" in page.visible("[role=alert]")[0]
    assert page.code() == [text] and page.work()["exercise/bleu"]["text"] == text
    page.click(".unsaved .delete")
    page.until(lambda: not page.visible("[role=alert]"))
    page.visit(BLEU)
    assert page.code() == [text] and not page.seen("Page.javascriptDialogOpening")


def test_unsaved_work_and_another_tabs_newer_work_both_survive(page):
    page.visit(BLEU)
    page.run(f"localStorage.setItem('spare', 'x'.repeat(600)); {FILL}")
    page.write(text := "only in this tab\n" * 100)
    one = page.session
    page.new_tab()
    page.visit(BLEU)
    page.run("localStorage.removeItem('spare')")  # room for a short text only
    page.write("from the other tab")
    two, page.session = page.session, one
    page.until(lambda: page.code() == ["from the other tab"])
    page.session = two
    page.run("localStorage.removeItem('other site 0')")
    page.until(lambda: text in versions(page))
    page.session = one
    assert page.code() == ["from the other tab"]
    assert not page.visible("[role=alert]")


def test_a_refused_store_is_announced_and_leaving_asks_first(page):
    """An imitation of a browser whose settings block all site data."""
    refusal = "{get() { throw new DOMException('Denied', 'SecurityError') }}"
    before_each_page(page, f"Object.defineProperty(window, 'localStorage', {refusal})")
    page.visit(BLEU)
    page.forgive()  # the theme's own script does not expect this
    assert not page.visible("[role=alert]")
    page.write("mine")
    assert "does not let the site store" in page.visible("[role=alert]")[0]
    page.click(".panel .download")
    assert page.downloaded("bleu.py").read_text("utf-8") == "mine"
    page.check()
    page.open(f"{page.address}/index.html")
    [dialog] = page.seen("Page.javascriptDialogOpening")
    assert dialog["type"] == "beforeunload"
    page.forgive()


def test_an_open_editor_survives_the_clearing_of_the_sites_data(page):
    page.visit(BLEU)
    page.write("mine")
    page.run("localStorage.clear(); dispatchEvent(new Event('focus'))")
    assert "was deleted" in page.until(lambda: page.each("[role=status]")[0])
    page.press("Control+z")
    assert page.work()["exercise/bleu"]["text"] == "mine"


def test_a_damaged_piece_can_be_read_and_a_newer_format_is_not_overwritten(page):
    page.visit(BLEU)
    page.store({"#exercise/bleu": '{"text": "half of it'})
    assert page.code() == ['{"text": "half of it']
    page.store({"#exercise/bleu": (newer := '{"format": 2, "code": "x"}')})
    page.write("from a stale tab")
    assert "has been updated" in page.visible("[role=alert]")[0]
    assert page.run(f"localStorage['{BELOW}/#exercise/bleu']") == newer


@pytest.mark.parametrize("is_granted", [False, True])
def test_the_page_asks_for_persistent_storage_and_tells_the_answer(page, is_granted):
    """An imitation of Safari, which clears storage unless it has agreed not to."""
    persist = f"async () => sessionStorage.answer = {json.dumps(is_granted)}"
    persisted = "async () => sessionStorage.answer === 'true'"
    script = f"{{persist: {persist}, persisted: {persisted}}}"
    before_each_page(page, f"Object.assign(StorageManager.prototype, {script})")
    page.visit(BLEU)
    assert page.run("sessionStorage.answer") is None
    page.write("mine")
    assert page.run("sessionStorage.answer")
    page.visit("progress.html")
    [said] = page.until(lambda: page.visible("[data-persistence]"))
    assert ("has promised" if is_granted else "Export it") in said


def test_work_that_the_earlier_site_stored_opens(page):
    """The file has what the site of 088ecb4 left in Chromium's localStorage."""
    file = ROOT / "tests/release/browser/local-storage.json"
    stored = json.loads(file.read_text("utf-8"))
    ours = {k.removeprefix(f"{BELOW}/"): v for k, v in stored.items() if BELOW in k}
    page.visit("index.html")
    page.run("localStorage['/another/book/task/adam'] = 'not ours'")
    page.run(f"void Object.assign(localStorage, {json.dumps(stored)})")
    page.click("h1")
    page.run(FILL)  # so that there is no room to convert it at first
    for _ in range(2):
        for task in ("stages/scalar", "exercises/bleu"):
            page.visit(f"{task}.html")
            assert page.code() == [ours[f"task/{task.partition('/')[2]}"]]
            page.click("h1")  # only a page that was used may ask before leaving
        page.run("localStorage.removeItem('other site 0')")
    page.visit("progress.html")
    assert sorted(x["text"] for x in page.work().values()) == sorted(ours.values())
    blocks = [text for key, text in ours.items() if not key.startswith("task/")]
    assert sorted(page.each("[data-other-work] pre")) == sorted(blocks) != []
    assert page.run("localStorage['/another/book/task/adam']") == "not ours"

    page.store({"task/bleu": "from a tab of the earlier site that was still open"})
    assert "still open" in page.work()["exercise/bleu"]["text"]
    assert versions(page) == [ours["task/bleu"]]


def test_an_edit_of_a_block_that_the_book_has_rewritten_is_pointed_to(page):
    page.visit("index.html")
    page.keep("block/01-network/123", "print('<b>mine')")
    page.visit("book/01-network.html")
    assert "has since been rewritten" in page.each("h1 + .admonition")[0]
    page.visit("progress.html")
    assert page.each("[data-other-work] pre") == ["print('<b>mine')"]
    page.click("[data-other-work] summary")
    page.click("[data-other-work] button")
    page.visit("book/01-network.html")
    assert page.each("h1 + .admonition") == []


def test_progress_shows_each_state_and_next_passes_over_what_is_done(page):
    page.visit("stages/scalar.html")
    page.write("mine")
    page.click(".panel .skip")
    page.visit("stages/gradcheck.html")
    page.click(".panel .skip")
    page.visit("stages/tensor.html")
    assert "our version of scalar" in page.each(".standing")[0]
    assert page.each(".standing .next") == ["Next: layers"]
    page.visit(BLEU)
    page.write("mine")

    page.visit("progress.html")
    states = page.each("[data-state-of]", "[e.dataset.stateOf, e.textContent]")
    assert len(states) == len(STAGES) + len(EXERCISES)
    assert {key: state for key, state in states if state != "not begun"} == {
        "stage/scalar": "skipped",
        "stage/gradcheck": "skipped",
        "exercise/bleu": "begun",
    }
    assert page.each(".standing .next") == ["Next: tensor", "Next: bleu"]
    page.click(".standing .next")
    page.until(lambda: page.each("[data-task='stage/tensor'] .cm-editor"))

    page.visit("stages/scalar.html")
    assert page.each(".panel .skip") == ["Undo Skip"]
    page.click(".panel .skip")
    assert page.code() == ["mine"] and "is begun" in page.each(".standing")[0]
