"""What a student does on the site, in a real browser."""

import json
import re
from urllib.parse import unquote

import pytest

from chapters import BLOCK, CHAPTERS, INSTALLED, runs_in_page
from support.answers import STAGES
from support.docs import comparable
from support.pages import AXE
from support.site import SITE

pytestmark = pytest.mark.slow

KINDS_OF_PAGE = ["index.html", "book/10-attention.html", "book/glossary.html"]
KINDS_OF_PAGE += ["progress.html", "stages/scalar.html", "exercises/bleu.html"]
KINDS_OF_PAGE += ["exercises/index.html", "manual/site.html", "search.html?q=coverage"]
KINDS_OF_PAGE += ["reference/tinyattn.optim.html", "source/tinyattn/mode.py.html"]
SERIOUS = """axe.run({resultTypes: ['violations']}).then(({violations}) => violations
    .filter(v => ['serious', 'critical'].includes(v.impact))
    .map(v => [v.id, v.nodes.length, v.nodes[0].html, v.nodes[0].failureSummary]))
"""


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
    assert page.code()[1] == "print(len(inputs))"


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


def test_bahdanau_trains_in_the_page_and_draws_its_alignment(page):
    page.visit("book/10-attention.html")
    shown = page.outputs()
    page.press_button("run", len(shown) - 1)
    for printed, wanted in zip(page.outputs(), shown, strict=True):
        assert comparable(printed.strip()) == comparable(wanted.strip())
    assert "exactly right" in "".join(page.outputs())
    picture = "e.src.startsWith('blob:') && e.naturalWidth > 200"
    page.until(lambda: page.each(".output img", picture) == [True])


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
        assert page.code() == runnable

        notebook = json.loads((SITE / f"book/{chapter.stem}.ipynb").read_text("utf-8"))
        cells = [c["source"] for c in notebook["cells"] if c["cell_type"] == "code"]
        wanted = [x for x in blocks if x in runnable or x.startswith(INSTALLED)]
        assert ["".join(cell) + "\n" for cell in cells] == wanted


@pytest.mark.parametrize("kind", KINDS_OF_PAGE)
def test_every_kind_of_page_is_accessible_on_a_phone_in_light_and_dark(page, kind):
    page.resize(360, 640, mobile=True)
    page.visit(kind)
    page.keep("exercise/bleu", "def f(x):\n    return 'x' * 2  # a comment")
    page.keep("block/01-network/123", "x")
    if kind.startswith("search"):
        page.until(lambda: page.each(".search a"))
    if kind.startswith("stages/scalar"):
        page.write("a draft")
        page.click(".panel .reset")
        page.click(".panel .versions")
        page.click(".version-list summary")
    assert page.run("document.documentElement.scrollWidth") <= 360
    page.run(AXE.read_text("utf-8"))
    for theme in ("light", "dark"):
        page.use_theme(theme)
        page.run("document.getAnimations().forEach(change => change.finish())")
        assert page.run(SERIOUS) == [], theme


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
