"""What a student does on the site, in a real browser."""

import re
from urllib.parse import unquote

import pytest

from chapters import CHAPTERS
from support.pages import AXE
from support.site import SITE

pytestmark = pytest.mark.slow

KINDS_OF_PAGE = ["index.html", "book/10-attention.html", "book/glossary.html"]
KINDS_OF_PAGE += ["progress.html", "stages/scalar.html", "exercises/bleu.html"]
KINDS_OF_PAGE += ["book/talk.html", "manual/site.html", "search.html?q=coverage"]
KINDS_OF_PAGE += ["reference/tinyattn.optim.html", "source/tinyattn/mode.py.html"]
ONLY_FAULTS = "resultTypes: ['violations']"
ONLY_COLOURS = "runOnly: ['color-contrast', 'link-in-text-block']"
SERIOUS = """.then(({violations}) => violations
    .filter(v => ['serious', 'critical'].includes(v.impact))
    .map(v => [v.id, v.nodes.length, v.nodes[0].html, v.nodes[0].failureSummary]))
"""


@pytest.mark.parametrize("kind", KINDS_OF_PAGE)
def test_every_kind_of_page_is_accessible_on_a_phone_in_light_and_dark(page, kind):
    page.resize(360, 640, mobile=True)
    page.use_theme("light")
    page.visit(kind)
    page.keep("exercise/bleu", "begun")
    page.keep("block/01-network/123", "x")
    if kind.startswith("search"):
        page.until(lambda: page.each(".search a"))
    if kind.startswith("exercises"):
        page.run("void (Storage.prototype.setItem = () => { throw new Error() })")
        page.write("def f(x):\n    return 'x' * 2  # a comment")
        page.press("Control+f", "x")
        assert page.visible("[role=alert]") and page.visible(".cm-search")
    if kind.startswith("stages/scalar"):
        page.write("a draft")
        page.click(".panel .reset")
        page.click(".panel .versions")
        page.click(".version-list summary")
    assert page.run("document.documentElement.scrollWidth") <= 360
    page.run(AXE.read_text("utf-8"))
    assert page.run(f"axe.run({{{ONLY_FAULTS}}}){SERIOUS}") == []
    page.use_theme("dark")  # which changes nothing but the colours
    page.run("document.getAnimations().forEach(change => change.finish())")
    assert page.run(f"axe.run({{{ONLY_FAULTS}, {ONLY_COLOURS}}}){SERIOUS}") == []


def test_no_script_can_come_from_the_cache_of_an_earlier_release(page):
    page.visit("exercises/bleu.html")
    scripts = [address for address in page.loaded() if re.search(r"\.js\b", address)]
    assert len(scripts) > 20 and [x for x in scripts if ".js?v=" not in x] == []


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
