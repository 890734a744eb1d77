"""Draw a small computation: each tensor's op, shape, value and gradient."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tinyattn import Tensor
from tinyattn.debug.tracing import NamedGraph, number

from ..errors import InputError
from ..store.storage import Location
from . import plots
from .layout import Box, Point, arrange
from .plots import Axes, Figure

MAX_TENSORS = 60
FONT = 9  # points
LETTER, LINE, MARGIN = 0.63 * FONT / 72, 1.35 * FONT / 72, 0.08  # inches
INK, GRADIENT, ARROW = "#1a1a1a", "#b2380a", "#555555"
LEAF, CONSTANT, RESULT = "#dcebf7", "#eeeeee", "white"


@dataclass(frozen=True, repr=False)
class Drawing:
    """A figure that shows itself in a notebook."""

    figure: Figure

    def save(self, path: Location) -> None:
        """Write a .png or .svg file."""
        plots.save(self.figure, Path(path))

    def _repr_png_(self) -> bytes:
        return plots.render(self.figure, "png")

    def __repr__(self) -> str:
        return '<a drawing; .save("graph.png") writes it>'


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

    axes = paper(list(boxes.values()), arrows)
    style = plots.as_typed("".join(map(graph.equation, boxes)))
    style["fontfamily"].insert(0, "DejaVu Sans Mono")  # comes with matplotlib
    for x, box in boxes.items():
        fill = RESULT if x.node else LEAF if x.requires_grad else CONSTANT
        draw_box(axes, box, texts[x], fill, style)
    for points in arrows:
        draw_arrow(axes, points)
    return Drawing(axes.figure)  # type: ignore[arg-type]


def describe(graph: NamedGraph, x: Tensor) -> list[tuple[str, str]]:
    """The lines in a tensor's box, each with its colour."""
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


def paper(boxes: list[Box], arrows: list[list[Point]]) -> Axes:
    """Bare axes that just hold the drawing, and whose unit is an inch."""
    xs = [box.x + side * box.width / 2 for box in boxes for side in (-1, 1)]
    xs += [x for points in arrows for x, _ in points]
    left, right = min(xs) - MARGIN, max(xs) + MARGIN
    top = max(box.y + box.height for box in boxes) + MARGIN
    figure = plots.new_figure(right - left, top + MARGIN)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(-MARGIN, top))
    axes.set_axis_off()
    return axes


def draw_box(
    axes: Axes,
    box: Box,
    lines: list[tuple[str, str]],
    fill: str,
    style: dict[str, Any],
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

    line = Line([p for i, p in enumerate(points) if not i or far(p, points[i - 1])])
    look: dict[str, Any] = {"color": ARROW, "linewidth": 0.9, "mutation_scale": 10}
    axes.add_patch(FancyArrowPatch(path=line, arrowstyle="-|>", **look))


def far(a: Point, b: Point) -> bool:
    """An arrowhead on a stretch of no length would point anywhere."""
    return abs(a[1] - b[1]) > 1e-6
