"""Draw a small computation: each tensor's op, shape, value and gradient."""

from itertools import pairwise
from typing import TypeAlias

import numpy as np

from tinyattn import Tensor
from tinyattn.debug.tracing import NamedGraph, number

from ..errors import InputError
from .drawing import INK, Drawing
from .layout import Box, Point, arrange

MAX_TENSORS = 60
FONT, DPI = 9, 96  # points; pixels in an inch
LETTER, LINE, MARGIN = 0.63 * FONT / 72, 1.35 * FONT / 72, 0.08  # inches
GRADIENT, ARROW = "#b2380a", "#555555"
LEAF, CONSTANT, RESULT = "#dcebf7", "#eeeeee", "white"


Lines: TypeAlias = list[tuple[str, str]]  # each with its colour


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

    xs = [box.x + side * box.width / 2 for box in boxes.values() for side in (-1, 1)]
    xs += [x for points in arrows for x, _ in points]
    top = max(box.y + box.height for box in boxes.values()) + MARGIN
    sheet, left = Drawing(), min(xs) - MARGIN

    def place(x: float, y: float) -> Point:
        return (x - left) * DPI, (top - y) * DPI

    for x, box in boxes.items():
        fill = RESULT if x.node else LEAF if x.requires_grad else CONSTANT
        corner = place(box.x - box.width / 2, box.y + box.height)
        draw_box(sheet, box, *corner, fill, texts[x])
    for points in arrows:
        draw_arrow(sheet, [place(*point) for point in distinct(points)])
    return sheet.finished("A computation's graph", *place(max(xs) + MARGIN, -MARGIN))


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


def draw_box(
    sheet: Drawing, box: Box, x: float, y: float, fill: str, lines: Lines
) -> None:
    size = {"width": box.width * DPI, "height": box.height * DPI}
    sheet.add("rect", x=x, y=y, **size, rx=6, fill=fill, stroke=ARROW)
    font = {"font_family": "monospace", "font_size": FONT * DPI / 72}
    for i, (line, colour) in enumerate(lines):
        middle = y + (MARGIN + (i + 0.5) * LINE) * DPI
        look = {"fill": colour, "font_weight": "normal" if i else "bold"}
        sheet.text(line, x + MARGIN * DPI, middle, **font, **look)


def draw_arrow(sheet: Drawing, path: list[Point]) -> None:
    sheet.line(path, stroke=ARROW)
    before, tip = (complex(*point) for point in path[-2:])
    back = (before - tip) / abs(before - tip)
    head = [tip + back * (7 + 3j), tip, tip + back * (7 - 3j)]
    sheet.line([(z.real, z.imag) for z in head], stroke=ARROW)


def distinct(points: list[Point]) -> list[Point]:
    """An arrowhead on a stretch of no length would point anywhere."""
    return points[:1] + [b for a, b in pairwise(points) if abs(a[1] - b[1]) > 1e-6]
