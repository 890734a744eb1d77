"""The HTML page, as a browser shows it."""

import numpy as np
import pytest

from support.browser import Browser
from tinyattn.train.pictures.attention import AttentionMap, of_translation

SOURCE, TARGET = ["the", "red", "cat", "</s>"], ["chat", "rouge", "</s>"]
MARKUP = [
    "</script><script>document.title='run'</script>",
    "<img src=a.png onerror=\"document.title='run'\">",
    *("<!--", "<script>", "&amp;", "'\"`${1}\\", "/* page.js */", "$$", "猫", "שלום"),
]
BOX = "e.getBoundingClientRect().toJSON()"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def show(chromium, tmp_path):
    """Opens a page, which must raise nothing, log nothing and fetch nothing."""
    path = tmp_path / "a.html"

    def show(content):
        if isinstance(content, str):
            path.write_text(f'<!doctype html><meta charset="utf-8">{content}', "utf-8")
        else:
            content.save(path)
        chromium.open(path)
        return chromium

    yield show
    assert chromium.seen("Runtime.exceptionThrown") == []
    assert chromium.seen("Log.entryAdded") == []
    fetched = [e["request"]["url"] for e in chromium.seen("Network.requestWillBeSent")]
    assert fetched == [path.as_uri()]


@pytest.fixture(scope="module")
def maps():
    """Two layers of three heads, all unlike."""
    random = np.random.default_rng(0)
    shapes = {"encoder": (4, 4), "self": (3, 3), "cross": (3, 4)}
    maps = {
        f"{kind} {layer}": random.dirichlet(np.ones(columns), (3, rows))
        for kind, (rows, columns) in shapes.items()
        for layer in (1, 2)
    }
    return maps | {"alignment": maps["cross 2"].mean(axis=0)}


def point_at(page, row, frame=None):
    box = page.each("#rows button", BOX, frame)[row]
    around = {"x": 0, "y": 0} if frame is None else page.each("iframe", BOX)[frame]
    page.point(around["x"] + box["x"] + 5, around["y"] + box["y"] + 5)


def shown(page, frame=None):
    return [float(text) for text in page.each(".weight", frame=frame) if text]


def about(weights):
    """Kept to three places, and shown to two."""
    return pytest.approx(list(weights), abs=0.0055)


def test_pointing_at_a_word_shows_what_it_attends_to(show):
    weights = np.array([[0.1, 0, 0.9, 0], [0, 0.75, 0.25, 0], [0, 0, 0, 1]])
    page = show(AttentionMap(SOURCE, TARGET, weights))
    assert page.each("select", "e.checkVisibility()") == [False] * 3
    assert shown(page) == [] and len(page.each("line")) == 5

    point_at(page, 1)
    assert shown(page) == [0, 0.75, 0.25, 0]
    assert page.each("#said") == ["“rouge” attends most to “red” (0.75)"]
    assert page.each("line", "e.getAttribute('opacity')") == ["0.75", "0.25"]
    [_, line], rows = page.each("line", BOX), page.each("#rows button", BOX)
    start, end = rows[1], page.each("#columns div", BOX)[2]
    assert (line["top"], line["bottom"]) == (start["y"] + 12, end["y"] + 12)
    assert (line["left"], line["right"]) == pytest.approx((start["right"], end["x"]))

    page.point(700, 700)
    assert shown(page) == []


def test_the_keyboard_alone_chooses_a_map_a_layer_a_head_and_a_word(show, maps):
    page = show(of_translation(SOURCE, TARGET, "<s>", maps, None))
    for key in ["Tab", *["ArrowDown"] * 3, "Tab", "ArrowDown", "Tab", "ArrowDown"]:
        page.press(key)
    assert page.each("select", "e.value") == ["cross", "2", "1"]
    for row in maps["cross 2"][0]:
        page.press("Tab")
        assert shown(page) == about(row)


def test_every_layer_and_head_shows_its_own_weights(show, maps):
    page = show(of_translation(SOURCE, TARGET, "<s>", maps, None))

    def choose(menu, value):
        change = "e.dispatchEvent(new Event('change'))"
        page.each(f"#{menu}", f"[e.value = '{value}', {change}]")

    for name, kind in [("encoder", "encoder"), ("decoder", "self"), ("cross", "cross")]:
        choose("map", name)
        page.each("#rows :nth-child(2)", "e.focus()")
        for layer in (1, 2):
            heads = maps[f"{kind} {layer}"][:, 1]
            choose("layer", layer)
            for head, weights in [("mean", heads.mean(axis=0)), *enumerate(heads, 1)]:
                choose("head", head)
                assert shown(page) == about(weights)


def test_local_attention_shows_its_window_and_its_centre(show):
    maps = {"alignment": np.eye(3, 4), "position": np.array([0.25, 2.5, 3.9])}
    page = show(of_translation(SOURCE, TARGET, "<s>", maps, 1))
    for row, window in enumerate([SOURCE[:2], SOURCE[1:], SOURCE[2:]]):
        point_at(page, row)
        assert page.each(".read bdi") == window
    point_at(page, 1)
    [dot], cells = page.each("circle", BOX), page.each("#columns div", BOX)
    assert dot["y"] + dot["height"] / 2 == cells[3]["top"]  # halfway from 2 to 3
    assert "p = 2.50" in page.each("#said")[0]


@pytest.mark.parametrize("frame", [None, 0], ids=["file", "notebook"])
def test_words_stay_text(show, frame):
    found = AttentionMap(MARKUP, MARKUP, np.eye(len(MARKUP)))
    page = show(found if frame is None else found._repr_html_())
    for row in (0, 1):
        point_at(page, row, frame)
        assert page.each("#said bdi", frame=frame) == [MARKUP[row]] * 2
    assert page.each("#rows button", frame=frame) == MARKUP
    assert page.each("#columns bdi", frame=frame) == MARKUP
    assert page.each("img, script", "e.tagName", frame) == ["SCRIPT"]
    assert page.run("document.title", frame) == "Attention"


def test_several_in_one_notebook_leave_each_other_and_the_notebook_alone(show, maps):
    one = of_translation(SOURCE, TARGET, "<s>", maps, None)
    other = AttentionMap(["a", "b"], ["c"], np.array([[0.3, 0.7]]))
    outputs = "".join(found._repr_html_() for found in (one, other, one))
    page = show(f"<p id=said>mine</p>{outputs}")
    point_at(page, 0, frame=1)
    assert [shown(page, frame) for frame in range(3)] == [[], [0.3, 0.7], []]
    point_at(page, 1, frame=2)
    assert shown(page, 2) == about(maps["alignment"][1])
    assert shown(page, 0) == shown(page, 1) == []
    assert page.each("#said") == ["mine"]
    assert page.each("html", "e.scrollHeight <= innerHeight", frame=0) == [True]
