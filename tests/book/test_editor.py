"""The editor, with a real keyboard. None of these tests starts Python."""

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def editor(page):
    page.visit("exercises/bleu.html")
    return page


def test_tab_and_shift_tab_move_whole_lines_and_escape_leaves(editor):
    editor.write("a\n    b")
    editor.press("Control+a", "Tab")
    assert editor.code() == ["    a\n        b"]
    editor.press("Shift+Tab", "Shift+Tab")
    assert editor.code() == ["a\nb"]
    editor.press("Escape")
    assert editor.each(":focus") == ["Check"]


def test_it_colours_numbers_and_indents_and_undoes_more_than_a_letter(editor):
    editor.write("def f():")
    editor.press("Enter", *"return 1")
    assert editor.code() == ["def f():\n    return 1"]
    assert editor.each(".cm-lineNumbers .cm-gutterElement")[1:] == ["1", "2"]
    colour = "getComputedStyle(e).color"
    assert len({*editor.each(".cm-line, .tok-keyword, .tok-number", colour)}) == 3
    editor.press("Control+z")
    assert "retur" not in editor.code()[0]


def test_it_searches_and_escape_closes_the_search_first(editor):
    editor.write("one two one")
    editor.press("Control+Home", "Control+f", *"one")
    editor.until(lambda: editor.each(".cm-searchMatch") == ["one", "one"])
    editor.press("Escape")
    assert editor.each(":focus", "e.role") == ["textbox"]


def test_a_phone_gets_the_keys_that_its_keyboard_lacks(page):
    page.resize(360, 640, mobile=True)
    page.ask("Emulation.setTouchEmulationEnabled", enabled=True)
    page.visit("exercises/bleu.html")
    page.write("x")
    page.tap(".touch-keys button")
    page.until(lambda: page.code() == ["    x"])
    assert page.each(":focus", "e.role") == ["textbox"]


def test_a_chapter_loads_no_editor_and_no_python_until_it_is_asked(page):
    def loaded():
        names = page.loaded()
        return [x for x in names if "editor" in x or "worker" in x or "/python/" in x]

    page.visit("book/01-network.html")
    assert loaded() == []
    page.write("print('<b>')", 1)
    assert len(loaded()) == 1
    page.visit("book/01-network.html")
    assert page.visible(".plain") == ["print('<b>')"] and loaded() == []


def test_an_editor_that_did_not_arrive_can_be_asked_for_again(page):
    page.visit("index.html")
    page.keep("exercise/bleu", "mine")
    page.ask("Network.setCacheDisabled", cacheDisabled=True)
    page.instead["editor.js"] = lambda request: request.send_error(503)
    page.visit("exercises/bleu.html")
    assert "did not load" in page.each("[role=status]")[0] and page.code() == ["mine"]
    page.instead.clear()
    page.forgive()
    page.write("mine, changed")
    assert page.code() == ["mine, changed"]
