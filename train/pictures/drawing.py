"""A picture made of a few kinds of shape. It is written as SVG with NumPy alone.

All lengths are pixels, and y grows downwards.
"""

import html
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..console import Location, printable
from . import plots
from .raster import Shape, as_png

INK, FAINT, MARK = "#1a1a1a", "#666666", "#d9480f"
FAINTEST = 0.004  # a lighter cell would be white


def width_of(text: str, size: float) -> float:
    """A guess on the wide side, since only the viewer knows the font."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    wide += len(text) * text.isupper()
    return size * (0.62 * len(text) + 0.4 * wide)


class Drawing:
    """Shapes, in the order that they are drawn. In a notebook it shows itself."""

    def __init__(self) -> None:
        self.shapes: list[Shape] = []

    def add(self, tag: str, text: str = "", /, **look: object) -> None:
        self.shapes.append(Shape(tag, legible(text), look))

    def text(self, text: str, x: float, y: float, **look: object) -> None:
        """y is the middle of the letters."""
        self.add(
            "text", text, x=x, y=y, dy=".35em", **look, **{"xml:space": "preserve"}
        )

    def upwards(self, text: str, x: float, y: float, **look: object) -> None:
        self.text(text, x, y, transform=f"rotate(-90 {x:.2f} {y:.2f})", **look)

    def line(self, points: Iterable[tuple[float, float]], **look: object) -> None:
        self.add("polyline", points=np.reshape([*points], (-1, 2)), fill="none", **look)

    def finished(self, title: str, width: float, height: float) -> Self:
        self.title, self.width, self.height = legible(title), width, height
        return self

    def svg(self) -> str:
        size = f'width="{self.width:.0f}" height="{self.height:.0f}"'
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} '
            f'viewBox="0 0 {self.width:.0f} {self.height:.0f}" '
            f'font-family="sans-serif" font-size="13" fill="{INK}">'
            f'<title>{html.escape(self.title)}</title><rect {size} fill="white"/>'
            f"{''.join(element(*shape) for shape in self.shapes)}</svg>"
        )

    def save(self, path: Location) -> None:
        """Write a .png or .svg file."""
        plots.check_name(path := Path(path))
        is_svg = path.suffix.lower() == ".svg"
        plots.write(self.svg().encode() if is_svg else self._repr_png_(), path)

    def _repr_png_(self) -> bytes:
        return as_png(self.shapes, self.width, self.height)

    def __repr__(self) -> str:
        return '<a drawing; .save("picture.png") writes it>'


def legible(text: str) -> str:
    """XML allows no control characters, even escaped. A label has one line."""
    text = printable(text).encode("utf-8", "replace").decode()
    return text.translate(str.maketrans("\ufffe\uffff\n\t", "??  "))


def element(tag: str, text: str, look: dict[str, Any]) -> str:
    if tag == "cells":
        return "".join(element("rect", "", cell) for cell in cells(**look))
    if tag == "polyline":
        look = look | {
            "points": " ".join(f"{x:.1f},{y:.1f}" for x, y in look["points"])
        }
    written = (
        f'{name.replace("_", "-")}="{round(x, 2) if isinstance(x, float) else x}"'
        for name, x in look.items()
    )
    return f"<{tag} {' '.join(written)}>{html.escape(text)}</{tag}>"


def cells(
    shades: np.ndarray, x: float, y: float, size: int, fill: str
) -> Iterable[dict[str, Any]]:
    for i, j in np.argwhere(shades > FAINTEST).tolist():
        place = {"x": x + j * size, "y": y + i * size, "width": size, "height": size}
        yield place | {"fill": fill, "opacity": f"{shades[i, j]:.3f}"}
