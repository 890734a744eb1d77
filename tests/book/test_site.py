"""What a student does on the site, in a real browser."""

import json
import re
import shutil
from urllib.parse import unquote

import pytest

from chapters import BLOCK, CHAPTERS, INSTALLED, runs_in_page
from support import ROOT
from support.answers import STAGES, solution
from support.docs import comparable
from support.runs import command
from support.site import SITE, reader

pytestmark = pytest.mark.slow


@pytest.fixture
def page():
    with reader() as page:
        yield page


def downloaded(page, folder, name):
    page.ask("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
    page.press_button("download")
    page.until((folder / name).exists)
    return folder / name


def test_a_block_is_edited_run_stopped_and_kept(page):
    page.visit("book/01-network.html")
    page.click(".panel .edit", 1)
    page.write("print(wanted.sum() + 42, '<b>')", 1)  # the block above has `wanted`
    assert page.press_button("run", 1) == "42 <b>\n"
    page.write("x = 1\nx / 0", 1)
    assert re.search("(?s)line 2.*ZeroDivisionError", page.press_button("run", 1))

    page.write("print('begun')\nwhile True: pass", 1)
    page.click(".panel .run", 1)
    page.until(lambda: "begun" in page.each(".panel .output")[1])
    assert "Stopped" in page.press_button("stop", 1)

    page.write("print(len(inputs))", 1)
    assert page.press_button("run", 1) == "4\n"
    page.visit("book/01-network.html")
    assert page.each(".panel textarea", "e.value")[1] == "print(len(inputs))"


def test_deep_graphs_are_freed_and_the_first_stage_can_be_passed(page):
    page.visit("book/03-tensors.html")
    assert [page.press_button("run") for _ in range(2)] == ["7551 nodes\n"] * 2
    page.click(".panel .edit")
    chain = "x = ta.ones(1, requires_grad=True)\nfor _ in range(5000): x = x + 1"
    page.write(f"import tinyattn as ta\n{chain}\nx = ta.ones(1) + 1\nprint('freed')")
    assert page.press_button("run") == "freed\n"
    page.visit("stages/scalar.html")
    page.write(STAGES["scalar"].reference)
    assert "scalar.py: passed" in page.press_button("check")


def test_tab_indents_a_selection_and_escape_leaves_the_editor(page):
    page.visit("exercises/bleu.html")
    page.write("a\nb")
    page.run("document.activeElement.select()")
    page.press("Tab", "Escape")
    assert page.each("textarea", "e.value") == ["    a\n    b"]
    assert page.each(":focus") == ["Check"]


def test_bahdanau_trains_in_the_page_and_draws_its_alignment(page):
    page.visit("book/10-attention.html")
    shown = page.outputs()
    page.press_button("run", len(shown) - 1)
    for printed, wanted in zip(page.outputs(), shown, strict=True):
        assert comparable(printed.strip()) == comparable(wanted.strip())
    assert "exactly right" in "".join(page.outputs())
    picture = "e.src.startsWith('blob:') && e.naturalWidth > 200"
    page.until(lambda: page.each(".output img", picture) == [True])


def test_an_exercise_fails_passes_is_kept_and_downloads(page, tmp_path, capsys):
    page.visit("exercises/shared-node.html")
    assert "only one of its uses" in page.press_button("check")
    page.write("# exercise: shared-node\n" + solution("shared-node"))
    page.visit("exercises/shared-node.html")
    assert "passed, 10 of 10" in page.press_button("check")
    assert page.each("[role=status]") == ["Passed."]
    command(capsys, "exercise", "check", downloaded(page, tmp_path, "shared-node.py"))


def test_a_stage_runs_on_the_readers_earlier_ones_and_downloads(page, tmp_path, capsys):
    page.visit("stages/tensor.html")
    page.write(STAGES["tensor"].reference)
    page.keep("task/scalar", "def backward_order(last):\n    return [last]\n")
    assert "fails on your scalar.py" in page.press_button("check")
    page.keep("task/scalar", STAGES["scalar"].reference)
    assert "tensor.py: passed" in page.press_button("check")
    shutil.unpack_archive(downloaded(page, tmp_path, "my.zip"), tmp_path)
    command(capsys, "build", "check", tmp_path / "my", "--only", "scalar", "tensor")


def test_search_finds_a_chapter(page):
    page.visit("search.html?q=teacher+forcing")
    page.until(lambda: "9. The bottleneck" in page.each(".search a"))


def test_every_chapter_is_typeset_fits_a_phone_and_can_be_run(page):
    page.resize(375, 700, mobile=True)
    for chapter in CHAPTERS:
        page.visit(f"book/{chapter.stem}.html")
        assert all(page.each(".math", "!!e.querySelector('.katex')")), chapter
        assert page.run("document.documentElement.scrollWidth") <= 375, chapter
        blocks = [block["code"] for block in BLOCK.finditer(chapter.read_text("utf-8"))]
        runnable = [code for code in blocks if runs_in_page(code)]
        assert page.each(".panel textarea", "e.value") == runnable

        notebook = json.loads((SITE / f"book/{chapter.stem}.ipynb").read_text("utf-8"))
        cells = [c["source"] for c in notebook["cells"] if c["cell_type"] == "code"]
        wanted = [x for x in blocks if x in runnable or x.startswith(INSTALLED)]
        assert ["".join(cell) + "\n" for cell in cells] == wanted


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_editor_and_its_buttons_are_accessible(page, theme):
    page.use_theme(theme)
    page.visit("exercises/bleu.html")
    page.run((ROOT / ".venv/axe/node_modules/axe-core/axe.min.js").read_text("utf-8"))
    assert page.run("axe.run('.panel').then(r => r.violations.map(v => v.id))") == []


def test_every_link_leads_somewhere_and_nothing_is_loaded_from_elsewhere():
    pages = {file: file.read_text("utf-8") for file in SITE.rglob("*.html")}
    assert len(pages) > len(CHAPTERS)
    for file, html in pages.items():
        for tag, link in re.findall(r'<(\w+) [^>]*?(?:href|src)="(.*?)"', html):
            if link.startswith("http"):
                assert tag == "a", (file, link)
                continue
            name, _, anchor = unquote(link).partition("#")
            target = (file.parent / name.partition("?")[0]).resolve() if name else file
            assert target.exists(), (file, link)
            assert not anchor or f'id="{anchor}"' in pages[target], (file, link)
