"""Attention as heat maps: one alone, or a grid of them with a layer in each row."""

import numpy as np

from .drawing import FAINT, MARK, Drawing, width_of
from .letters import NOTE, SOME_BYTES
from .view import View

BLUE, MARGIN = "#08519c", 12
FAINTEST = 0.004  # a lighter cell would be white


def drawn(views: dict[str, View]) -> Drawing:
    """Two views abreast, and the colour scale at the foot."""
    sheet, right, bottom = Drawing(), 0.0, 0.0
    x: float
    for i, view in enumerate(views.values()):
        if i % 2 == 0:
            x, y = 0, bottom + MARGIN
        x, foot = draw_view(sheet, view, x, y)
        right, bottom = max(right, x), max(bottom, foot)
    units = ", or ".join(dict.fromkeys(view.unit for view in views.values()))
    low, high = view.limits
    for i in range(20):
        sheet.rect(MARGIN + 6 * i, bottom + 8, 6, 10, fill=BLUE, fill_opacity=i / 19)
    legend = f"{units}, from {low:.3g} to {high:.3g}"
    sheet.text(legend, MARGIN + 128, bottom + 13, fill=FAINT)
    right = max(right, MARGIN + 128 + width_of(legend, 13))
    if any(SOME_BYTES.search(x) for v in views.values() for x in v.rows + v.columns):
        bottom += 20
        sheet.text(NOTE, MARGIN, bottom + 13, fill=FAINT)
        right = max(right, MARGIN + width_of(NOTE, 12))
    title = "; ".join(view.title for view in views.values())
    return sheet.finished(title, right + MARGIN, bottom + 30)


def draw_view(sheet: Drawing, view: View, x: float, y: float) -> tuple[float, float]:
    """A tile for each head, with a layer in each row. Returns its far corner."""
    layers, heads, rows, columns = view.weights.shape
    several = layers * heads > 1
    cell, size = (14, 11) if several else (22, 13)
    left = x + 3 * MARGIN + max(width_of(word, size) for word in view.rows)
    top = y + 46 + max(width_of(word, size) for word in view.columns)
    across, down = (columns + 1) * cell, (rows + 1) * cell
    right, bottom = left + heads * across - cell, top + layers * down - cell
    sheet.text(view.title, x + MARGIN, y + 8)
    title = {"text_anchor": "middle", "fill": FAINT}
    sheet.upwards(view.sides[0], x + 1.5 * MARGIN, (top + bottom) / 2, **title)
    sheet.text(view.sides[1], (left + right) / 2, y + 30, **title)
    low, high = view.limits
    shades = (view.weights.astype(float) - low) / (high - low)
    for layer, head in np.ndindex(layers, heads):
        corner = left + head * across, top + layer * down
        draw_tile(sheet, view, shades[layer, head], *corner, cell)
    for layer in range(layers):
        for i, word in enumerate(view.rows):
            middle = top + layer * down + (i + 0.5) * cell
            sheet.text(word, left - 5, middle, text_anchor="end", font_size=size)
        if several:
            name, middle = f"layer {view.numbers('layer')[layer]}", (layer + 0.5) * down
            sheet.text(name, right + 6, top + middle - cell / 2, fill=FAINT)
    for head in range(heads):
        for j, word in enumerate(view.columns):
            middle = left + head * across + (j + 0.5) * cell
            sheet.upwards(word, middle, top - 5, font_size=size)
        if several:
            name = f"head {view.numbers('head')[head]}"
            sheet.text(name, left + head * across, bottom + 12, fill=FAINT)
    width = max(right + 64 * several, x + MARGIN + width_of(view.title, 12))
    return width, bottom + 24 * several


def draw_tile(
    sheet: Drawing, view: View, shades: np.ndarray, x: float, y: float, cell: int
) -> None:
    def box(row: int, column: int, rows: int, columns: int, **look: object) -> None:
        left, top = x + column * cell, y + row * cell
        sheet.rect(left, top, columns * cell, rows * cell, **look)

    for i, j in np.argwhere(shades > FAINTEST).tolist():
        box(i, j, 1, 1, fill=BLUE, fill_opacity=shades[i, j])
    box(0, 0, *shades.shape, fill="none", stroke="#999999", stroke_width=0.7)
    for row, (first, last) in enumerate([] if view.windows is None else view.windows):
        box(row, first, 1, last - first + 1, fill="none", stroke=MARK)
    for row, p in enumerate([] if view.centres is None else view.centres.tolist()):
        centre = {"cx": x + (p + 0.5) * cell, "cy": y + (row + 0.5) * cell}
        sheet.add("circle", **centre, r=3.5, fill=MARK, stroke="white")
