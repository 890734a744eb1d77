"""Reading the site, without Python: the front page, links, and pictures."""

import json
import re

import numpy as np
import pytest

import translator
from chapters import BLOCK, CHAPTERS, INSTALLED, ROOT, runs_in_page
from listings import Listings
from support.blocks import type_into_box
from support.site import BELOW, SITE
from tinyattn.train.data import practice
from tinyattn.train.track.reference.bahdanau import Bahdanau
from tinyattn.train.track.reference.seq2seq import greedy

pytestmark = pytest.mark.slow
IN_VIEW = "(y => 0 <= y && y < innerHeight)(e.getBoundingClientRect().top + 1)"
PAINTED = "new Promise(x => requestAnimationFrame(() => requestAnimationFrame(x)))"
SCALE = "[e.src, e.getBoundingClientRect().width / e.naturalWidth]"


def follow(page, selector, text):
    """Clicks the first such link with that text."""
    page.click(selector, page.each(selector).index(text))


def arrived(page, expression):
    """Its value for the element that the address names, once that is in view."""
    found = f"{IN_VIEW} && document.readyState == 'complete' && {expression}"
    return page.until(lambda: "".join(x or "" for x in page.each(":target", found)))


def test_the_front_page_translates_at_once_and_without_python(page):
    page.resize(360, 740, mobile=True)
    page.visit("index.html")
    status = "[data-translator] [role=status]"
    assert page.until(lambda: page.each(status)) == [
        "la vache noire voit un chat blanc"
    ]
    assert "noire looks at black" in page.each("article svg", "e.ariaLabel")[0]
    page.click("[data-translator] button")
    assert page.each(status) == ["mon chien ne chante pas"]
    type_into_box(page, "The <b>kitten</b> sleeps.")
    assert page.each(status) == ["The model does not know: b, kitten."]
    assert page.run("document.documentElement.scrollWidth") <= 360
    asked = [x["request"]["url"] for x in page.seen("Network.requestWillBeSent")]
    assert not [address for address in asked if "/python/" in address]


def test_the_front_pages_translator_is_chapter_10s_model(page):
    saved = json.loads(translator.FILE.read_text("utf-8"))
    assert (saved["words"], saved["english"]) == (practice.WORDS, practice.ENGLISH)
    model = Bahdanau(len(practice.WORDS), translator.WIDTH)
    for name, tensor in translator.tensors(model):
        tensor.data = np.array(saved["weights"][name])

    page.visit("index.html")
    page.run(f"window.model = {json.dumps(saved)}")
    for english, french in [*practice.held_out(5, 3), ("cat the the", None)]:
        call = f"x => x.translate(model, {json.dumps(english.split())})"
        ours = page.run(f"import('{BELOW}/_static/translator.js').then({call})")
        source = practice.encode([english])
        [ids] = greedy(model, source)
        assert " ".join(x["word"] for x in ours) == practice.decode(ids)
        assert french in (None, practice.decode(ids))
        _, weights = model(source, np.array([[practice.BOS, *ids]]))
        wanted = weights.data[0, : len(ours)]
        assert np.allclose([x["weights"] for x in ours], wanted, atol=1e-9)


@pytest.mark.parametrize(
    ("chapter", "selector", "name", "line"),
    [
        ("10-attention", "pre a", "greedy", "def greedy("),
        ("10-attention", "pre a", "encode", "def encode("),  # of `practice`
        ("10-attention", "pre a", "PAD", "PAD = 0"),  # through two imports
        ("10-attention", "pre a", "Bahdanau", "class Bahdanau:"),  # in the same page
        ("04-gradcheck", "p a", "ta.gradcheck", "def gradcheck("),  # also a module
    ],
)
def test_a_name_leads_to_the_line_that_defines_it(page, chapter, selector, name, line):
    page.visit(f"book/{chapter}.html")
    follow(page, f"article {selector}.name", name)
    assert arrived(page, "e.textContent").lstrip(" 0123456789").startswith(line)


def test_every_linked_name_is_on_the_line_that_it_leads_to():
    lines, count = {}, 0
    for file in SITE.glob("book/[0-9]*.html"):
        link = r'<a class="name" href="(.*?)#(.*?)".*?>(.*?)</a>'
        for path, anchor, shown in re.findall(link, file.read_text("utf-8")):
            target = (file.parent / path).resolve() if path else file
            if target not in lines:
                line = r'<span class="line" id="(.*?)">(.*)'
                lines[target] = dict(re.findall(line, target.read_text("utf-8")))
            name = re.sub(r"<.*?>", "", shown).partition("(")[0].rpartition(".")[2]
            is_module = anchor == "L1"
            assert is_module or f">{name}<" in lines[target][anchor], (file.name, name)
            count += 1
    assert count > 500


def test_a_variable_is_not_taken_for_a_function_of_the_same_name():
    blocks = ["def f(): pass\ndef g(f): return f\nf()", "f = 1\nf"]
    text = "".join(f"```python\n{code}\n```\n" for code in blocks)
    linked = Listings("book/x", bool).markdown(text)
    assert re.findall(r'id="(code-\d-\d)"><a', linked) == ["code-1-3"]
    assert linked.count("<a ") == 1


def test_the_glossary_leads_to_the_section_that_has_the_term(page):
    glossary = (ROOT / "docs/book/glossary.md").read_text("utf-8")
    for term, file, slug in re.findall(
        r"^\| (\w+).*\((\d.*?)\.md#?(.*)\)", glossary, re.M
    ):
        html = (SITE / f"book/{file}.html").read_text("utf-8")
        start = html.index(f'<section id="{slug}"' if slug else "<h1")
        section = html[start : html.find("<section", start + 1)]
        assert term[:5].lower() in section.lower(), term

    page.visit("book/glossary.html")
    terms = page.each("tbody tr", "e.cells[0].textContent")
    page.click("tbody td:last-child a:first-child", terms.index("Greedy search"))
    assert "greedy search" in arrived(page, "e.textContent")


def test_a_search_result_opens_at_the_words_that_were_found(page):
    page.visit("search.html?q=perplexity+unsure")
    page.until(lambda: "9. The bottleneck" in page.each(".search a"))
    page.run("localStorage.clear()")  # as if another result had been opened first
    follow(page, ".search a", "9. The bottleneck")
    page.until(
        lambda: (
            "unsure" in page.each("article .highlighted", f"{IN_VIEW} && e.innerText")
        )
    )


def test_a_search_for_a_term_finds_the_glossary_first(page):
    page.visit("search.html?q=softmax")
    assert page.until(lambda: page.each(".search a"))[0] == "Glossary"


def test_the_front_page_leads_to_the_work_that_is_done_in_the_site(page):
    page.visit("index.html")
    links = page.each("article a", "e.getAttribute('href')")
    assert {"stages/index.html", "exercises/index.html", "progress.html"} <= {*links}


def test_every_chapter_is_typeset_can_be_read_on_a_phone_and_can_be_run(page):
    page.resize(360, 700, mobile=True)
    for chapter in CHAPTERS:
        page.visit(f"book/{chapter.stem}.html")
        assert all(page.each(".math", "!!e.querySelector('.katex')")), chapter
        assert page.run("document.documentElement.scrollWidth") <= 360, chapter
        page.run(PAINTED)
        for address, scale in page.each("article img", SCALE):
            pixels = 18 if address.endswith(".png") else 13  # of the words in the file
            assert scale * pixels >= 10, address

        blocks = [block["code"] for block in BLOCK.finditer(chapter.read_text("utf-8"))]
        runnable = [code for code in blocks if runs_in_page(code)]
        assert page.code() == runnable

        notebook = json.loads((SITE / f"book/{chapter.stem}.ipynb").read_text("utf-8"))
        cells = [c["source"] for c in notebook["cells"] if c["cell_type"] == "code"]
        wanted = [x for x in blocks if x in runnable or x.startswith(INSTALLED)]
        assert ["".join(cell) + "\n" for cell in cells] == wanted
