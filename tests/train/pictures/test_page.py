"""The page's weights, as a browser shows them to a mouse, a keyboard and a finger."""

import io
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread

from support.pages import (
    BOX,
    MARKUP,
    SOURCE,
    TARGET,
    menus,
    printed,
    saved,
    select,
    weights,
)
from tinyattn.train import draw_attention
from tinyattn.train.pictures.attention import AttentionMap, of_translation

pytestmark = pytest.mark.slow


def point_at(page, row, frame=None):
    page.point(*page.middle_of("#rows button", row, frame))


def test_pointing_at_a_word_shows_what_it_attends_to(show):
    given = np.array([[0.1, 0, 0.9, 0], [0, 0.75, 0.25, 0], [0, 0, 0, 1]])
    page = show(AttentionMap(SOURCE, TARGET, given))
    assert menus(page) == {"panel": "lines"}
    assert weights(page) == [] and len(page.each("line")) == 5

    point_at(page, 1)
    assert weights(page) == ["0.00", "0.75", "0.25", "0.00"]
    assert page.each("#said") == ["“rouge” attends most to “red” (0.75)"]
    assert page.each("line", "e.getAttribute('opacity')") == ["0.75", "0.25"]
    [_, line], rows = page.each("line", BOX), page.each("#rows button", BOX)
    start, end = rows[1], page.each("#columns div", BOX)[2]
    assert (line["top"], line["bottom"]) == (start["y"] + 12, end["y"] + 12)
    assert (line["left"], line["right"]) == pytest.approx((start["right"], end["x"]))

    page.point(700, 700)
    assert weights(page) == []


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_weight_is_rounded_once_and_as_python_does(show, dtype):
    given = np.r_[np.arange(200) / 200, np.arange(200) / 200 - 4e-4].astype(dtype)
    page = show(draw_attention(given.reshape(20, 20)), "#panel=grid")
    assert page.each("#grid td") == printed(given)


def test_the_keyboard_alone_chooses_a_map_a_layer_a_head_and_a_word(
    show, layered, maps
):
    page = show(layered)
    page.press("Tab", *["ArrowDown"] * 3, "Tab", "ArrowDown", "Tab", "ArrowDown")
    assert menus(page) == {"map": "cross", "layer": "2", "head": "2", "panel": "lines"}
    page.press("Tab", "Tab")
    for row in maps["cross 2"][1]:
        assert weights(page) == printed(row)
        page.press("ArrowDown")
    page.press("Escape")
    assert weights(page) == []


def test_the_chosen_word_stays_in_every_layer_and_head(show, layered, maps):
    page = show(layered)
    for name, kind in [("encoder", "encoder"), ("decoder", "self"), ("cross", "cross")]:
        select(page, map=name)
        page.click("#rows button", 1)
        page.point(700, 700)
        for layer in (1, 2):
            heads = maps[f"{kind} {layer}"][:, 1]
            for head, row in [("mean", heads.mean(axis=0)), *enumerate(heads, 1)]:
                select(page, layer=layer, head=head)
                assert weights(page) == printed(row)


def test_back_and_a_shared_address_give_the_same_view(show, layered, maps):
    page = show(layered)
    select(page, map="cross", layer=2, head=3)
    page.click("#rows button", 2)
    chosen, address = menus(page), page.run("location.href")

    def check():
        page.point(700, 700)
        assert (menus(page), weights(page)) == (chosen, printed(maps["cross 2"][2, 2]))

    show("<p>Elsewhere")
    page.run("history.back()")
    page.until(lambda: page.each(".weight"))
    check()
    show("<p>Elsewhere").open(address)
    check()


def test_an_address_that_makes_no_sense_gives_the_nearest_view(show, layered):
    page = show(
        layered, "#map=cross&layer=99&head=x&row=-7&panel=constructor&join=true"
    )
    assert menus(page) == {"map": "cross", "layer": "2", "head": "1", "panel": "lines"}


def test_in_a_long_sentence_arrows_move_and_the_words_stay_in_sight(show):
    given = np.random.default_rng(0).dirichlet(np.ones(60), 60)
    page = show(draw_attention(given))
    page.resize(800, 600)
    page.click("#grid td")
    page.press(*["PageDown"] * 6, "End", "ArrowLeft", *["ArrowUp"] * 3)
    assert page.run("document.activeElement.textContent") == f"{given[56, 58]:.2f}"
    uncovered = (
        "(b => e.contains(document.elementFromPoint(b.x + 9, b.y + 9)))"
        "(e.getBoundingClientRect())"
    )
    for keys, words in [([], ["58", "56"]), (["Home", *["PageUp"] * 4], ["0", "16"])]:
        page.press(*keys)
        assert page.each("th.chosen") == words
        assert page.each("th.chosen, td:focus", uncovered) == [True] * 3


def test_all_heads_can_be_sorted_by_a_link_and_opened(show, layered, maps):
    page = show(layered)
    select(page, map="cross", panel="all heads")
    assert page.each("#heads button", "e.title")[1:4] == [
        *("Layer 1, head 2", "Layer 1, head 3", "Layer 2, head 1")
    ]
    drawn = "[...e.getContext('2d').getImageData(0, 0, 4, 3).data]"
    strength = np.array(page.each("#heads canvas", drawn)[4])[3::4] / 255
    np.testing.assert_allclose(strength, maps["cross 2"][1].ravel() ** 0.5, atol=0.003)

    select(page, row="rouge", column="cat")
    links = np.stack([maps["cross 1"], maps["cross 2"]])[:, :, 1, 2]
    assert page.each(".link") == printed(np.sort(links, None)[::-1])
    page.click("#heads button")
    page.point(700, 700)
    layer, head = np.unravel_index(links.argmax(), links.shape)
    assert weights(page) == printed(maps[f"cross {layer + 1}"][head, 1])


def test_pieces_are_explained_and_can_be_joined_into_words(show):
    rows, columns = ["▁l", "'", "ami", "."], ["▁", "un", "kind", "▁dog", "</s>"]
    given = np.random.default_rng(0).dirichlet(np.ones(5), 4)
    page = show(draw_attention(given, rows, columns), "#panel=grid")
    assert "▁ stands for the space" in page.each("#legend")[0]
    page.click("#join")
    assert page.each("#grid bdi") == ["unkind", "dog", "</s>", "l'ami", "."]
    by_word = np.add.reduceat(given, [0, 3, 4], axis=1)
    assert page.each("#grid td") == printed([*by_word[:3].mean(axis=0), *by_word[3]])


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


def test_it_is_dark_where_the_system_is(show, layered):
    page = show(layered)
    for theme in ("dark", "light"):
        page.use_theme(theme)
        colours = page.each(
            "body", "getComputedStyle(e).backgroundColor.match(/\\d+/g)"
        )
        assert (max(map(int, colours[0])) < 50) == (theme == "dark")


@pytest.mark.parametrize("panel", ["lines", "grid"])
def test_it_saves_all_that_it_shows_as_svg_and_png(show, tmp_path, panel):
    words = [*MARKUP, "a\x01b", *map(str, range(48))]
    page = show(draw_attention(np.eye(60), words, words), f"#panel={panel}&row=60")
    svg = ElementTree.fromstring(saved(page, "svg", tmp_path))
    texts = [text.text for text in svg.findall(".//{*}text")]
    assert [texts.count(word) for word in [*MARKUP, "46"]] == [2] * (len(MARKUP) + 1)
    assert texts.count("1.00") == (60 if panel == "grid" else 1)
    size = np.array([int(svg.get("height")), int(svg.get("width"))])
    pixels = imread(io.BytesIO(saved(page, "png", tmp_path)))
    assert size[0] > 60 * 24 and pixels.shape[:2] == tuple(2 * size)
    full_weight = np.isclose(pixels[..., :3] * 255, [84, 158, 214], atol=1).all(axis=-1)
    assert full_weight[-120:].any()  # the last word, which was far out of sight


@pytest.mark.parametrize("frame", [None, 0], ids=["file", "notebook"])
def test_words_stay_text(show, frame):
    found = draw_attention([np.eye(len(MARKUP))] * 2, MARKUP, MARKUP)
    page = show(found if frame is None else found._repr_html_())
    for row in (0, 1):
        page.click("#rows button", row, frame)
        assert page.each("#said bdi", frame=frame) == [MARKUP[row]] * 2
    assert page.each("#rows button", frame=frame) == MARKUP
    assert page.each("#columns bdi", frame=frame) == MARKUP
    assert page.each("#row option", frame=frame) == MARKUP
    assert page.each("img, script:not([type])", "e.tagName", frame) == ["SCRIPT"]
    assert page.run("document.title", frame) == "Attention"


def test_several_in_one_notebook_leave_each_other_and_the_notebook_alone(
    show, layered, maps
):
    other = AttentionMap(["a", "b"], ["c"], np.array([[0.3, 0.7]]))
    outputs = "".join(found._repr_html_() for found in (layered, other, layered))
    page = show(f"<p id=said>mine</p>{outputs}")
    page.click("#rows button", 0, frame=1)
    assert [weights(page, frame) for frame in range(3)] == [[], ["0.30", "0.70"], []]
    page.click("#rows button", 1, frame=2)
    assert weights(page, 2) == printed(maps["alignment"][1])
    assert weights(page, 0) == [] and page.each("#said") == ["mine"]
    assert page.each("img", "e.checkVisibility()") == [False] * 3
    assert page.each("html", "e.scrollHeight <= innerHeight", frame=0) == [True]
