"""The pictures that follow a mouse, a finger or the keys, and the embedded viewer."""

import json
import re

import numpy as np
import pytest
from sketch import COLOURS

import tinyattn as ta
from support import ROOT, missing
from support.pages import AXE, BOX, printed, texts
from support.site import reader
from tinyattn import Tensor, nn
from tinyattn.train import draw_attention

pytestmark = pytest.mark.slow
GRIP = ".drag [role=slider]"


@pytest.fixture(scope="module")
def page():
    with reader() as page:
        yield page


def visit(page, chapter, width=800):
    page.resize(width, 800, mobile=width < 400)
    page.use_theme("light")
    [file] = ROOT.glob(f"docs/book/{chapter}-*.md")
    page.visit(f"book/{file.stem}.html")
    page.until(lambda: page.each(GRIP))
    # The still pictures show what the live ones start with.
    stills = re.findall(r"diagrams/drag-\w+\.svg", file.read_text("utf-8"))
    still_texts = [
        x for still in stills for x in texts((file.parent / still).read_bytes())
    ]
    assert page.each(".drag text") == still_texts


def shown(page, selector, figure=0):
    """The numbers in those texts of a figure, a list for each text that has any."""
    inside = f"[...e.querySelectorAll('text{selector}')].map(x => x.textContent)"
    found = [re.findall(r"-?[\d.]+", x) for x in page.each(".drag svg", inside)[figure]]
    return np.array([*filter(None, found)], float)


def drag(page, grip, right, down, finger=False):
    x, y = page.middle_of(GRIP, grip)
    way = [{"x": x + right * share, "y": y + down * share} for share in (0, 0.5, 1, 1)]
    if finger:
        for kind, place in zip(["Start", "Move", "Move", "End"], way, strict=True):
            points = [] if kind == "End" else [place]
            page.ask(
                "Input.dispatchTouchEvent", type=f"touch{kind}", touchPoints=points
            )
        return
    for kind, place in zip(["Pressed", "Moved", "Moved", "Released"], way, strict=True):
        press = {"button": "left", "clickCount": int(kind != "Moved")}
        page.ask("Input.dispatchMouseEvent", type=f"mouse{kind}", **place, **press)


def additive(query, keys):
    """The picture shows W q and U h, and chapter 10's v is [2, 2]."""
    score = nn.scores.Additive(2, 2, 2)
    score.load_state_dict(
        {"W.weight": np.eye(2), "U.weight": np.eye(2), "v": np.full(2, 2.0)}
    )
    return score(query, keys)


@pytest.mark.parametrize(
    ("chapter", "score", "first_weights"),
    [
        ("10", additive, [0.04, 0.05, 0.91]),  # as each chapter prints them
        ("11", nn.scores.Dot(), [0.05, 0.05, 0.91]),
        ("13", nn.scores.ScaledDot(), [0.89, 0.05, 0.05]),
    ],
)
def test_the_numbers_follow_the_query_and_are_the_librarys(
    page, chapter, score, first_weights
):
    visit(page, chapter)
    assert shown(page, ".result").ravel().tolist() == first_weights
    seen = set()
    for figure in range(len(page.each(GRIP))):
        for move in [(-70, -60), (-45, 300)]:  # the last leaves the plane
            drag(page, figure, *move)
            query, keys = shown(page, ".query", figure), shown(page, ".key", figure)
            *values, context = shown(page, ".value", figure)
            scores = score(Tensor(query[None]), Tensor(keys[None]))[0, 0]
            weights = ta.softmax(scores).numpy()
            for ours, theirs in [
                (shown(page, ".score", figure).ravel(), scores.numpy()),
                (shown(page, ".result", figure).ravel(), weights),
                (context, weights @ values),
            ]:
                np.testing.assert_allclose(ours, theirs, atol=0.00501)
            seen.add((figure, *query[0]))
    assert len(seen) == 2 * len(page.each(GRIP))


def test_the_probabilities_follow_the_logits_and_the_temperature(page):
    def check(logits, temperature):
        p = ta.softmax(Tensor(np.array(logits) / temperature)).numpy()
        assert page.each(".drag .result") == printed(p)

    visit(page, "15")
    visit(page, "05")
    check([2, 1, 0], 1)
    drag(page, 3, -300, 0)
    check([2, 1, 0], 0.2)
    page.press(*["ArrowRight"] * 3)
    check([2, 1, 0], 0.5)
    drag(page, 2, 300, 0)
    page.press("ArrowDown", "Tab", "End")
    check([2, 1, 3.9], 4)
    assert page.each(GRIP, "e.ariaValueNow") == ["2", "1", "3.9", "4"]
    page.press("Tab", "Enter")
    check([2, 1, 0], 1)


def test_on_a_phone_a_finger_moves_one_head_and_leaves_the_page_still(page):
    visit(page, "13", width=360)
    page.middle_of(GRIP, 1)
    page.run("document.fonts.ready.then(() => true)")
    place, other = page.each(".drag .area", BOX)[1], shown(page, ".result", 2)
    unit = page.each(".drag .area", BOX)[1]["width"] / 8
    drag(page, 1, -2 * unit, -unit, finger=True)
    page.until(lambda: shown(page, ".query", 1).tolist() == [[1, 1]])
    page.press("ArrowUp", "ArrowLeft")
    assert shown(page, ".query", 1).tolist() == [[0.9, 1.1]]
    assert page.each(".drag .area", BOX)[1] == place
    assert (shown(page, ".result", 2) == other).all()
    page.tap(".drag .area", 1)
    page.until(lambda: shown(page, ".query", 1).tolist() == [[0, 0]])

    assert page.run("document.documentElement.scrollWidth") <= 360
    size = "parseFloat(getComputedStyle(e).fontSize) * e.getCTM().a"
    assert min(page.each(".drag text", size)) >= 13


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_they_have_the_books_colours_and_no_fault_of_accessibility(page, theme):
    if not AXE.exists():
        missing("axe-core")
    visit(page, "11", width=360)
    page.run(f"document.body.dataset.theme = '{theme}'")  # as the theme's button does
    for kind in ("query", "key", "value", "weight"):
        fills = page.each(f".drag .{kind}", "getComputedStyle(e).fill")
        colour = bytes.fromhex(COLOURS[kind][theme == "dark"][1:])
        assert set(fills) == {f"rgb{tuple(colour)}"}
    page.run(AXE.read_text("utf-8"))
    assert page.run("axe.run('.drag').then(r => r.violations.map(v => v.id))") == []


def test_an_embedded_viewer_has_its_contents_height_and_the_books_theme(page):
    visit(page, "11", width=360)
    page.ask("Emulation.setEmulatedMedia", features=[])
    html = json.dumps(draw_attention(np.eye(20)).html())
    page.run(
        "import('../_static/viewer.js').then(({viewerFrame}) => "
        f"document.querySelector('article').prepend(viewerFrame({html})))"
    )
    page.until(lambda: page.each("iframe", "e.offsetHeight")[0] > 20 * 24)
    assert page.each("html", "e.scrollHeight <= innerHeight", frame=0) == [True]
    page.run("document.body.dataset.theme = 'dark'")
    paper = "getComputedStyle(e).backgroundColor"
    page.until(lambda: page.each("body", paper, frame=0) == ["rgb(22, 24, 28)"])
