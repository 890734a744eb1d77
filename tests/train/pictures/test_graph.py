"""A graph's drawing holds the right numbers, and nothing in it hides anything."""

import io
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread

import tinyattn as ta
from support.pages import parts
from tinyattn import Tensor
from tinyattn.train import InputError, draw_graph
from tinyattn.train.pictures.layout import Box, arrange, arrows_to


def boxes(drawing):
    """The lines that lie wholly inside each box, by the first of them."""
    svg, found = drawing.svg(), {}
    for frame in parts(svg, "rect")[1:]:
        x, y, width, height = (
            float(frame.get(k)) for k in ["x", "y", "width", "height"]
        )
        first, *rest = (
            " ".join(text.text.split())
            for text in parts(svg, "text")
            if y < float(text.get("y")) < y + height
            and x < float(text.get("x")) < x + width - 7.2 * len(text.text)  # monospace
        )
        found[first] = rest
    return found


def test_each_box_has_its_shape_value_and_gradient(tmp_path):
    a = Tensor([[1.0], [2.0]], requires_grad=True)
    b = Tensor([10.0, 20.0, 30.0])
    drawing = draw_graph((y := 2 * (a * b).sum()), a=a, b=b)
    assert boxes(drawing) == {
        "a": ["shape (2, 1)", "value 1", "2", "grad 120", "120"],
        "b": ["shape (3,)", "value 10 20 30"],
        "t1 = multiply(a, b)": [
            *("shape (2, 3)", "value 10 20 30", "20 40 60", "grad 2 2 2", "2 2 2")
        ],
        "t2 = sum(t1)": ["shape ()", "value 180", "grad 2"],
        "y = multiply(t2, 2)": ["shape ()", "value 360", "grad 1"],
    }
    assert a.grad is None
    y.backward()  # the graph is still there
    drawing.save(tmp_path / "a.png")
    saved, shown = tmp_path / "a.png", io.BytesIO(drawing._repr_png_())
    assert (imread(saved) == imread(shown)).all()


def test_large_tensors_are_cut_and_names_are_not_maths():
    x = Tensor(np.arange(60).reshape(2, 3, 10), requires_grad=True)
    found = boxes(draw_graph(ta.split(x, [0])[1].sum(), **{r"$\x{$": x}))
    assert found[r"$\x{$"][:2] == ["shape (2, 3, 10)", "value 0 1 2 3 …"]
    assert found[r"$\x{$"][4:6] == ["30 31 32 33 …", "…"]
    assert found[r"t1 = split($\x{$)[0]"][1] == "value none"


def test_a_leaf_alone_is_drawn_and_a_huge_graph_is_refused():
    y = Tensor(1.0, requires_grad=True)
    assert list(boxes(draw_graph(y))) == ["y"]
    for _ in range(100):
        y = y + 1
    with pytest.raises(InputError, match="101 tensors.*trace_backward"):
        draw_graph(y)


@given(st.data())
def test_no_box_lies_on_another_and_no_arrow_crosses_one(data):
    size, placed = st.floats(30, 300), []
    for _ in range(data.draw(st.integers(2, 12))):
        inputs = placed and data.draw(st.lists(st.sampled_from(placed), max_size=3))
        placed.append(Box(data.draw(size), data.draw(size), list(inputs)))
    unused = [a for a in placed if not any(a in b.inputs for b in placed)]
    placed.append(Box(90, 90, unused))
    inputs = {box: list(box.inputs) for box in placed}
    arrows = [arrow for box in arrange(placed) for arrow in arrows_to(box)]

    def start(box):
        return box if box.width else start(*box.inputs)

    assert inputs == {box: [*map(start, box.inputs)] for box in placed}
    for a, b in itertools.combinations(placed, 2):
        beside = abs(a.x - b.x) > (a.width + b.width) / 2
        assert beside or a.y > b.y + b.height or b.y > a.y + a.height
    stretches = [pair for points in arrows for pair in itertools.pairwise(points)]
    x, y = np.concatenate([np.linspace(*pair, 20) for pair in stretches]).T
    for box in placed:
        level = abs(y - box.y - box.height / 2) < box.height / 2 - 1e-9
        assert not (level & (abs(x - box.x) < box.width / 2)).any()
