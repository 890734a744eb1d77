"""The steps that a reader of the page takes next: on a phone, with Back, to a file."""

import io
import re
from base64 import b64decode
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread

from support.pages import BOX, menus, parts, printed, saved, select, texts, weights
from support.published import publish
from tinyattn.train import draw_attention, load
from tinyattn.train.pictures.attention import of_views
from tinyattn.train.pictures.letters import labels_of_bytes

SCROLLED = "[e.scrollLeft, e.scrollTop]"


def test_a_token_may_hold_the_end_of_one_character_and_the_start_of_the_next():
    raw = "a猫😀".encode()
    tokens = [raw[:3], raw[3:5], raw[5:], b"\xff!"]
    labels = ["a猫⟨1–2/3⟩", "猫⟨3/3⟩😀⟨1/4⟩", "😀⟨2–4/4⟩", r"\xff!"]
    assert labels_of_bytes(tokens) == labels


def test_a_token_of_bytes_shows_its_character_and_joins_into_it(show, tmp_path):
    found = load(publish(tmp_path / "gpt2", "gpt2")).attention("n’t 😀我们👩🏽‍🔬")
    page = show(found, "#panel=lines")
    assert page.each("#rows button")[:9] == [
        *("n", "’⟨1/3⟩", "’⟨2/3⟩", "’⟨3/3⟩", "t", "▁"),
        *("😀⟨1/4⟩", "😀⟨2/4⟩", "😀⟨3/4⟩"),
    ]
    assert "bytes 1 to 2" in page.each("#legend")[0] and "bytes 1 to 2" in found.svg()
    page.click("#join")
    assert page.each("#rows button") == ["n’t", "▁", "😀", "我", "们", "👩🏽‍🔬"]


@pytest.mark.parametrize("sign", ["丄", "🔺"])
def test_chinese_and_emoji_stand_upright_above_their_columns(show, tmp_path, sign):
    """Both signs are widest at their foot."""

    def stands(page, selector):
        [box] = page.each(selector, BOX)
        clip = {key: box[key] for key in ("x", "y", "width", "height")} | {"scale": 4}
        png = b64decode(page.ask("Page.captureScreenshot", clip=clip)["data"])
        ink = (imread(io.BytesIO(png))[..., 1] < 0.7).sum(axis=1)
        widths = ink[ink > 0]
        return widths.argmax() > 0.6 * len(widths)

    found = draw_attention([[1.0]], ["a"], [sign])
    page = show(found, "#panel=grid")
    assert stands(page, "#grid thead bdi")
    for svg in [saved(page, "svg", tmp_path).decode(), found.svg()]:
        assert stands(show(svg), "text[writing-mode]")


def test_the_pointer_does_not_replace_a_chosen_word(show, layered, maps):
    page = show(layered, "#map=cross")
    page.click("#rows button", 1)
    select(page, panel="all heads")
    page.click("#heads button", 4)
    for row in (0, 2):
        page.point(*page.middle_of("#rows button", row))
        assert weights(page) == printed(maps["cross 2"][1, 1])
        assert page.each("#rows .chosen") == ["rouge"]

    page.click("#all")
    assert weights(page) == []
    page.point(*page.middle_of("#rows button", 2))
    assert weights(page) == printed(maps["cross 2"][1, 2])


def test_the_place_stays_in_another_head_and_after_back(show):
    given = np.random.default_rng(0).dirichlet(np.ones(26), (2, 26))
    page = show(draw_attention(given))
    page.resize(360, 500)
    page.each("#shown", "e.scrollTo(300, 200)")
    select(page, head=2)
    assert page.each("#shown", SCROLLED) == [[300, 200]]

    page.each("#shown", "e.scrollTo(400, 100)")
    page.until(lambda: page.run("history.state['attention grid']?.left == 400"))
    show("<p>Elsewhere")
    page.run("history.back()")
    page.until(lambda: page.each("#grid"))
    assert page.each("#shown", SCROLLED) == [[400, 100]] and menus(page)["head"] == "2"

    select(page, panel="all heads")
    page.click("#heads button")
    assert menus(page) == {"head": "1", "panel": "a grid"}
    page.run("history.back()")
    page.until(lambda: page.each("#heads"))
    page.run("history.back()")
    page.until(lambda: page.each("#grid"))
    assert page.each("#shown", SCROLLED) == [[400, 100]] and menus(page)["head"] == "2"

    select(page, panel="all heads", row=1, column=0)  # a new choice comes into sight
    select(page, panel="a grid")
    assert page.each("#shown", SCROLLED) == [[0, pytest.approx(25, abs=3)]]


def test_a_long_word_leaves_room_for_the_numbers_on_a_phone(show, tmp_path):
    words = ["Donaudampfschifffahrtsgesellschaftskapitän", "a"]
    page = show(draw_attention(np.eye(2), words, words), "#row=1")
    page.resize(360, 700, mobile=True)
    for panel in ("lines", "a grid"):
        select(page, panel=panel)
        assert page.each("#shown", "e.scrollWidth <= e.clientWidth") == [True]
    labels = [x for x in parts(saved(page, "svg", tmp_path), "text") if x.text == "a"]
    assert max(float(x.get("x")) for x in labels) > 300  # a saved one has room for all


def test_a_saved_picture_names_its_link_and_explains_its_marks(show, layered, tmp_path):
    found = of_views({"cross": replace(layered.views["cross"], unknown=("red",))})
    page = show(found, "#panel=heads")
    select(page, row="rouge", column="red (?)")
    words = "".join(texts(saved(page, "svg", tmp_path))).replace(" ", "")
    assert "from“rouge”to“red(?)”" in words and "(?)markswhat" in words
    assert "Click" not in words

    select(page, panel="a grid")
    svg = saved(page, "svg", tmp_path)
    assert "“rouge”attendsmostto" in "".join(texts(svg))
    assert [x.get("stroke") for x in parts(svg, "rect")].count("#c2410c") == 1


def test_a_dark_page_saves_the_light_picture_unless_told_not_to(
    show, layered, tmp_path
):
    page = show(layered, "#map=cross&panel=heads")
    light = saved(page, "svg", tmp_path)
    page.use_theme("dark")
    assert saved(page, "svg", tmp_path) == light
    assert imread(io.BytesIO(saved(page, "png", tmp_path)))[0, 0, :3].min() == 1
    page.click("#light")
    dark = saved(page, "svg", tmp_path)
    assert ElementTree.fromstring(dark)[0].get("fill") == "#16181c"
    assert texts(dark) == texts(light)


@pytest.mark.parametrize("title", [None, "Who shares <b>what</b>"])
def test_other_numbers_than_attention_get_their_own_labels(show, title):
    look = {"title": title, "sides": ("English", "French"), "unit": "share"}
    found = draw_attention([[0.25, 0.75]], "cat", "le chat", **look)
    page = show(found, "#row=1")
    assert page.each("#said") == ["“cat” has its largest share at “chat” (0.75)"]
    shown = page.run("document.title + document.body.innerText")
    for text in (shown, " ".join(texts(found.svg()))):
        assert not re.search("attend|attention|query|key", text, re.I)
        assert "English" in text and "French" in text and (title or "") in text


def test_a_still_picture_shows_beside_a_trusted_output(show, layered):
    """What is left of an output once its frame and style have been removed."""
    output = layered._repr_html_()
    page = show(f"<div>{output}</div><div>{output[output.rindex('<img') :]}</div>")
    assert page.each("img", "e.checkVisibility() && e.naturalWidth > 0") == [
        False,
        True,
    ]
