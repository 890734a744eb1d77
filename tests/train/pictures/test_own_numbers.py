"""Pictures of a user's own weights and losses, which need NumPy alone."""

import io
import sys

import numpy as np
import pytest
from matplotlib.image import imread

from support import optional
from support.pages import MARKUP, parts
from support.runs import in_new_process
from tinyattn import Tensor
from tinyattn.train import InputError, draw_attention, draw_curve, draw_graph

WEIGHTS = np.array([[0.25, 0.75, 0], [0, 0, 1]])


def test_arrays_tensors_and_lists_are_drawn_alike():
    torch, expected = optional("torch"), draw_attention(WEIGHTS, "a b", "x y z").svg()
    for given in [
        WEIGHTS.tolist(),
        Tensor(WEIGHTS[None], requires_grad=True),
        [Tensor(row) for row in WEIGHTS],
        torch.tensor(WEIGHTS, requires_grad=True),
        torch.tensor(WEIGHTS, requires_grad=True).bfloat16(),
        tuple(torch.tensor(WEIGHTS[None, None]).to(torch.float8_e4m3fn)),
        WEIGHTS.astype(optional("ml_dtypes").bfloat16),
        [row.astype(optional("ml_dtypes").float8_e5m2) for row in WEIGHTS],
        WEIGHTS.astype(np.float16),
        WEIGHTS.astype(object),
    ]:
        assert draw_attention(given, ["a", "b"], ("x", "y", "z")).svg() == expected
    assert draw_attention(WEIGHTS, torch.tensor([7, 8])).target == ["7", "8"]


def test_each_weight_lies_by_its_words_its_layer_and_its_head():
    """In the SVG and in the PNG, which has two pixels for each of the SVG's."""
    weights = np.random.default_rng(0).uniform(0.1, 1, (2, 3, 2, 4))
    found = draw_attention(weights, "a b", "w x y z")
    svg, png = found.svg(), imread(io.BytesIO(found._repr_png_()))
    cells = [r for r in parts(svg, "rect") if r.get("width") == r.get("height") == "14"]
    assert len(cells) == weights.size

    def nearest(names, axis, place):
        labels = [text for text in parts(svg, "text") if text.text in names]
        label = min(labels, key=lambda text: abs(float(text.get(axis)) - place))
        return names.index(label.text)

    for cell in cells:
        x, y = float(cell.get("x")) + 7, float(cell.get("y")) + 7
        layer = nearest(["layer 1", "layer 2"], "y", y)
        head = nearest(["head 1", "head 2", "head 3"], "x", x - 28)
        weight = weights[
            layer, head, nearest([*"ab"], "y", y), nearest([*"wxyz"], "x", x)
        ]
        assert float(cell.get("fill-opacity")) == pytest.approx(weight, abs=0.001)
        red = png[round(2 * y), round(2 * x), 0]
        assert red == pytest.approx(1 - weight * (1 - 8 / 255), abs=0.01)


def test_a_png_too_large_to_read_is_shrunk_and_one_too_large_to_paint_refused(
    capsys, monkeypatch
):
    monkeypatch.setattr("tinyattn.train.pictures.drawing.MOST_PIXELS", 100_000)
    png = imread(io.BytesIO(draw_attention(np.zeros((4, 50, 50)))._repr_png_()))
    assert ".html" in capsys.readouterr().err and png[..., 0].size < 101_000
    monkeypatch.setattr("tinyattn.train.pictures.drawing.MOST_SHAPES", 100)
    with pytest.raises(InputError, match="Draw a part"):
        draw_attention(np.ones((10, 10)))._repr_png_()


def test_labels_stay_text_in_every_svg():
    x, names = Tensor(1.0, requires_grad=True), [*MARKUP, "a\x00b"]
    for svg in [
        draw_attention(np.eye(len(names)), names).svg(),
        draw_curve(dict.fromkeys(names, [1, 2])).svg(),
    ]:
        assert {text.text for text in parts(svg, "text")} >= {*MARKUP, r"a\x00b"}
    graph = draw_graph(x * 2, **{MARKUP[0]: x}).svg()
    assert MARKUP[0] in [text.text for text in parts(graph, "text")]


def test_one_layer_or_head_can_be_saved_and_keeps_its_number(tmp_path):
    given = np.random.default_rng(0).random((3, 4, 2, 2))
    found = draw_attention(given)
    np.testing.assert_array_equal(found.part(layer=2, head=4).weights, given[1, 3])
    found.save(tmp_path / "a.svg", head=3)
    texts = {text.text for text in parts((tmp_path / "a.svg").read_bytes(), "text")}
    assert {text for text in texts if text.startswith("head")} == {"head 3"}
    for wrong in ({"layer": 0}, {"layer": 4}, {"head": 1.5}):
        with pytest.raises(InputError, match="layers 1 to 3 and heads 1 to 4"):
            found.save(tmp_path / "b.png", **wrong)


def test_a_part_of_a_part_keeps_the_whole_models_numbers(layered, maps):
    once = layered.part("cross", layer=2, head=3)
    for twice in [
        layered.part(layer=2).part("cross", head=3),
        layered.part(head=3).part("cross").part(layer=2),
        once.part(layer=2),
    ]:
        assert twice.svg() == once.svg() and twice.html() == once.html()
        np.testing.assert_array_equal(twice.weights, maps["cross 2"][2])
    assert parts(once.svg(), "title")[0].text.endswith("word (layer 2, head 3)")
    with pytest.raises(InputError, match="only layer 2 and heads 1 to 3"):
        layered.part(layer=2).part(layer=1)


def test_one_map_alone_has_its_own_words_and_weights(layered, maps):
    part = layered.part("decoder")
    assert part.source == part.target == ["<s>", "chat", "rouge"]
    np.testing.assert_allclose(part.weights, maps["self 2"].mean(axis=0))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[0.5, 0.5]], "rows, columns"),
        ([np.ones((1,) * 5)], "take one sentence"),
        ([[[1], [1, 2]]], "must be numbers"),
        ([[["a"]]], "must be numbers"),
        ([[[np.nan]]], "NaN"),
        ([WEIGHTS, "a b c", "x y"], "need 2 labels for their rows, not 3"),
    ],
)
def test_what_cannot_be_drawn_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        draw_attention(*arguments)


def test_a_curves_points_lie_at_their_ticks(tmp_path):
    curve = draw_curve([Tensor(5.0), 3, float("nan"), np.float32(1), 0])
    ticks = parts(curve.svg(), "text")
    x = {t.text: float(t.get("x")) for t in ticks if t.get("text-anchor") == "middle"}
    y = {t.text: float(t.get("y")) for t in ticks if t.get("text-anchor") == "end"}
    points = [
        [float(c.get(k)) for k in ("cx", "cy")] for c in parts(curve.svg(), "circle")
    ]
    assert points == [[x[a], y[b]] for a, b in ["15", "23", "41", "50"]]
    assert "first at step 3" in curve.svg()
    curve.save(tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="list of numbers"):
        draw_curve(3)


def test_svg_and_html_need_no_other_library(tmp_path):
    code = """
import sys
allowed = {*sys.stdlib_module_names, "numpy", "tinyattn"}
class Only:
    def find_spec(name, *rest):
        if name.split(".")[0] not in allowed and not name.startswith("_"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Only)
from tinyattn import Tensor
from tinyattn.train import draw_attention, draw_curve, draw_graph
x, found = Tensor(2.0, requires_grad=True), draw_attention([[1.0]])
for picture in (found, draw_graph(x * x), draw_curve([2, 1])):
    picture.save(sys.argv[1])
    print(picture.svg()[:4])
print(found.html()[:9], found._repr_html_()[:7])
"""
    done = in_new_process([sys.executable, "-c", code, str(tmp_path / "a.svg")])
    assert done.stdout.split() == [*[b"<svg"] * 3, b"<!doctype", b"<iframe"], (
        done.stderr
    )
