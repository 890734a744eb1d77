"""Draw a small computation: each tensor's op, shape, value and gradient."""

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tinyattn import Tensor
from tinyattn.debug.tracing import NamedGraph, number

from ..errors import InputError
from . import plots
from .drawing import Drawing
from .layout import Box, Point, arrange
from .plots import Axes, Figure
from .svg import INK, Sheet

MAX_TENSORS = 60
FONT, DPI = 9, 96  # points; pixels in an inch
LETTER, LINE, MARGIN = 0.63 * FONT / 72, 1.35 * FONT / 72, 0.08  # inches
GRADIENT, ARROW = "#b2380a", "#555555"
LEAF, CONSTANT, RESULT = "#dcebf7", "#eeeeee", "white"


Lines: TypeAlias = list[tuple[str, str]]  # each with its colour


class Card(NamedTuple):
    box: Box
    lines: Lines
    fill: str


def draw_graph(y: Tensor, /, **names: Tensor) -> Drawing:
    """The graph that leads to y, with ∂y/∂x in the box of each x.

    Name the tensors that you care about: `draw_graph(loss, loss=loss, w=w)`. Like
    `grad`, it changes nothing. Call it before `backward`, which frees the graph.
    """
    graph = NamedGraph(y, names)
    if len(graph.names) > MAX_TENSORS:
        raise InputError(
            f"This graph has {len(graph.names):,} tensors, and a drawing holds "
            f"{MAX_TENSORS}. Draw a part of it, or print tinyattn.trace_backward(y)."
        )
    texts = {x: describe(graph, x) for x in graph.names}
    boxes: dict[Tensor, Box] = {}
    for x, lines in texts.items():
        width = LETTER * max(len(line) for line, _ in lines) + 2 * MARGIN
        inputs = [boxes[i] for i in x.node.inputs if i in boxes] if x.node else []
        boxes[x] = Box(width, LINE * len(lines) + 2 * MARGIN, inputs)
    arrows = arrange(list(boxes.values()))

    cards = [
        Card(box, texts[x], RESULT if x.node else LEAF if x.requires_grad else CONSTANT)
        for x, box in boxes.items()
    ]
    return Drawing(as_svg(cards, arrows), partial(as_figure, cards, arrows))


def describe(graph: NamedGraph, x: Tensor) -> Lines:
    """The lines in a tensor's box."""
    lines = [(graph.equation(x), INK), (f"shape {x.shape}", ARROW)]
    lines += [(line, INK) for line in table("value", x)]
    if x.requires_grad:
        lines += [(line, GRADIENT) for line in table("grad", graph.gradients[x])]
    return lines


def table(heading: str, x: Tensor, most: int = 4) -> list[str]:
    """The values in columns, with leading axes run together and the far ends cut."""
    if not x.size:
        return [f"{heading:5} none"]
    values = x.numpy().reshape(-1, x.shape[-1] if x.ndim else 1)
    cells = np.array([[number(v) for v in row[:most]] for row in values[:most]])
    widths = np.strings.str_len(cells).max(axis=0)
    more = " …" if values.shape[1] > most else ""
    rows = ["  ".join(np.strings.rjust(row, widths)) + more for row in cells]
    rows += ["…"] if len(values) > most else []
    return [f"{'' if i else heading:5} {row}" for i, row in enumerate(rows)]


def bounds(cards: list[Card], arrows: list[list[Point]]) -> tuple[float, float, float]:
    """The drawing's left, right and top. Its bottom is at -MARGIN."""
    xs = [box.x + side * box.width / 2 for box, *_ in cards for side in (-1, 1)]
    xs += [x for points in arrows for x, _ in points]
    top = max(box.y + box.height for box, *_ in cards)
    return min(xs) - MARGIN, max(xs) + MARGIN, top + MARGIN


def as_svg(cards: list[Card], arrows: list[list[Point]]) -> str:
    sheet, (left, right, top) = Sheet(), bounds(cards, arrows)

    def place(x: float, y: float) -> Point:
        return (x - left) * DPI, (top - y) * DPI

    for box, lines, fill in cards:
        x, y = place(box.x - box.width / 2, box.y + box.height)
        size = {"width": box.width * DPI, "height": box.height * DPI}
        sheet.add("rect", x=x, y=y, **size, rx=6, fill=fill, stroke=ARROW)
        font = {"font_family": "monospace", "font_size": FONT * DPI / 72}
        for i, (line, colour) in enumerate(lines):
            middle = y + (MARGIN + (i + 0.5) * LINE) * DPI
            look = {"fill": colour, "font_weight": "normal" if i else "bold"}
            sheet.text(line, x + MARGIN * DPI, middle, **font, **look)
    for points in arrows:
        path = [place(*point) for point in distinct(points)]
        sheet.line(path, stroke=ARROW)
        before, tip = (complex(*point) for point in path[-2:])
        back = (before - tip) / abs(before - tip)
        head = [tip + back * (7 + 3j), tip, tip + back * (7 - 3j)]
        sheet.line([(z.real, z.imag) for z in head], stroke=ARROW)
    size_in_pixels = place(right, -MARGIN)
    return sheet.finished("A computation's graph", *size_in_pixels)


def as_figure(cards: list[Card], arrows: list[list[Point]]) -> Figure:
    """On bare axes that just hold the drawing, and whose unit is an inch."""
    left, right, top = bounds(cards, arrows)
    figure = plots.new_figure(right - left, top + MARGIN)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(-MARGIN, top))
    axes.set_axis_off()
    style = plots.as_typed("".join(card.lines[0][0] for card in cards))
    style["fontfamily"].insert(0, "DejaVu Sans Mono")  # comes with matplotlib
    for card in cards:
        draw_box(axes, *card, style)
    for points in arrows:
        draw_arrow(axes, points)
    return figure


def draw_box(
    axes: Axes, box: Box, lines: Lines, fill: str, style: dict[str, Any]
) -> None:
    from matplotlib.patches import FancyBboxPatch

    left, shape = box.x - box.width / 2, "round,pad=0,rounding_size=0.06"
    look: dict[str, Any] = {"facecolor": fill, "edgecolor": ARROW, "linewidth": 0.8}
    axes.add_patch(FancyBboxPatch((left, box.y), box.width, box.height, shape, **look))
    for i, (line, colour) in enumerate(lines):
        y = box.y + box.height - MARGIN - (i + 0.75) * LINE
        look = {"color": colour, "size": FONT, "weight": "normal" if i else "bold"}
        axes.text(left + MARGIN, y, line, **look, **style)


def draw_arrow(axes: Axes, points: list[Point]) -> None:
    from matplotlib.patches import FancyArrowPatch
    from matplotlib.path import Path as Line

    line = Line(distinct(points))
    look: dict[str, Any] = {"color": ARROW, "linewidth": 0.9, "mutation_scale": 10}
    axes.add_patch(FancyArrowPatch(path=line, arrowstyle="-|>", **look))


def distinct(points: list[Point]) -> list[Point]:
    """An arrowhead on a stretch of no length would point anywhere."""
    return points[:1] + [b for a, b in pairwise(points) if abs(a[1] - b[1]) > 1e-6]
