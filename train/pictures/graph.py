"""Draw a small computation: each tensor's op, shape, value and gradient."""

from typing import TypeAlias

import numpy as np

from tinyattn import Tensor
from tinyattn.debug.tracing import NamedGraph, number

from ..errors import InputError
from .drawing import INK, Drawing
from .layout import Box, arrange, arrows_to

MAX_TENSORS = 60
FONT, LETTER, LINE, MARGIN = 12, 7.6, 16, 8  # pixels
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
    placed, sheet = arrange(list(boxes.values())), Drawing()
    left = min(box.x - box.width / 2 for box in placed)
    for box in placed:
        box.x, box.y = box.x - left + MARGIN, box.y + MARGIN
    for x, box in boxes.items():
        fill = RESULT if x.node else LEAF if x.requires_grad else CONSTANT
        draw_box(sheet, box, fill, texts[x])
    for box in placed:
        for arrow in arrows_to(box):
            end, tip = arrow[-1]
            head = [(end - 3, tip - 7), (end, tip), (end + 3, tip - 7)]
            sheet.line(arrow + head if box.width else arrow, stroke=ARROW)
    right = max(box.x + box.width / 2 for box in placed)
    bottom = max(box.y + box.height for box in placed)
    return sheet.finished("A computation's graph", right + MARGIN, bottom + MARGIN)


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


def draw_box(sheet: Drawing, box: Box, fill: str, lines: Lines) -> None:
    x = box.x - box.width / 2
    sheet.rect(x, box.y, box.width, box.height, rx=6, fill=fill, stroke=ARROW)
    font = {"font_family": "monospace", "font_size": FONT}
    for i, (line, colour) in enumerate(lines):
        look = {"fill": colour, "font_weight": "normal" if i else "bold"}
        sheet.text(line, x + MARGIN, box.y + MARGIN + (i + 0.5) * LINE, **font, **look)
