"""Boxes and arrows, in the colours that all the book's diagrams share."""

import html
import re

# For each kind: its colour on a light page, and on a dark one.
COLOURS = {
    "word": ("#1a1a1a", "#e6e6e6"),  # text, with no box around it
    "data": ("#5f6368", "#aab0b6"),  # a vector
    "layer": ("#1a1a1a", "#e6e6e6"),  # something that computes
    "query": ("#7b3fb5", "#c9a0f2"),
    "key": ("#a85200", "#ffb066"),
    "value": ("#00755e", "#4fd1b0"),
    "weight": ("#1f66b0", "#7db8f5"),  # attention weights, and probabilities
    "back": ("#c22f2f", "#ff8f8f"),  # a gradient, or the point to look at
}
SUBSCRIPT = r'<tspan dy="4" font-size="11">\1</tspan><tspan dy="-4">&#8203;</tspan>'
STYLE = """text{fill:currentColor;text-anchor:middle}
rect{stroke:currentColor;fill:currentColor;fill-opacity:.09;stroke-width:1.3}
.layer rect{fill-opacity:0;stroke-width:1.8}.word rect{display:none}
polyline{stroke:currentColor;fill:none;stroke-width:1.4}polygon{fill:currentColor}"""


class Sketch:
    """A box is placed by its middle. In a label, `h_1` has a subscript."""

    def __init__(self, width, height):
        self.width, self.height, self.shapes = width, height, []

    def box(self, x, y, label, kind="layer", width=None):
        lines = label.split("\n")
        width = width or 18 + 8 * max(len(re.sub("_.", "x", line)) for line in lines)
        height = 12 + 18 * len(lines)
        place = f'x="{x - width / 2:g}" y="{y - height / 2:g}"'
        corner = 3 if kind == "layer" else 13
        shape = f'<rect {place} width="{width}" height="{height}" rx="{corner}"/>'
        for i, line in enumerate(lines):
            text = re.sub(r"_(\w+)", SUBSCRIPT, html.escape(line))
            down = y + 14 + 18 * i - 9 * len(lines)
            shape += f'<text x="{x:g}" y="{down:g}">{text}</text>'
        self.shapes.append(f'<g class="{kind}">{shape}</g>')
        return x, y, width / 2 + 2, height / 2 + 2

    def note(self, x, y, label, kind="word"):
        self.box(x, y, label, kind)
        self.shapes[-1] = re.sub("<rect.*?/>", "", self.shapes[-1])

    def arrow(self, *stops, kind="data", thickness=1.4):
        """From a box to a box, through any points (x, y) between them."""
        points = [edge(stops[0], stops[1]), *stops[1:-1], edge(stops[-1], stops[-2])]
        before, tip = complex(*points[-2]), complex(*points[-1])
        back = (before - tip) / abs(before - tip) * (7 + thickness)
        head = [tip, tip + back * (1 + 0.45j), tip + back * (1 - 0.45j)]
        line = [*(complex(*point) for point in points[:-1]), tip + back]
        self.shapes.append(
            f'<g class="{kind}"><polyline points="{listed(line)}" '
            f'style="stroke-width:{thickness}"/><polygon points="{listed(head)}"/></g>'
        )

    def chain(self, *boxes, **look):
        for pair in zip(boxes, boxes[1:], strict=False):
            self.arrow(*pair, **look)

    def svg(self):
        light, dark = (
            "".join(f".{kind}{{color:{pair[i]}}}" for kind, pair in COLOURS.items())
            + f"#page{{fill:{page}}}"
            for i, page in enumerate(["#fff", "#131416"])
        )
        size = f'width="{self.width}" height="{self.height}"'
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-size="14" '
            f'viewBox="0 0 {self.width} {self.height}" font-family="sans-serif">\n'
            f"<style>{STYLE}\n{light}\n"
            f"@media (prefers-color-scheme:dark){{{dark}}}</style>\n"
            f'<path id="page" d="M0 0H{self.width}V{self.height}H0z"/>\n'
            + "\n".join([*self.shapes, "</svg>\n"])
        )


def edge(box, towards):
    """Where the line from the box's middle leaves it."""
    if len(box) == 2:
        return box
    (x, y, across, down), dx, dy = box, towards[0] - box[0], towards[1] - box[1]
    share = 1 / max(abs(dx) / across, abs(dy) / down)
    return x + share * dx, y + share * dy


def listed(points):
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)
