"""A picture made of a few kinds of shape. It is SVG, from which resvg paints a PNG.

All lengths are pixels, and y grows downwards.
"""

import html
import math
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from ..console import Location, printable, say
from ..errors import InputError
from . import plots

INK, FAINT, MARK = "#1a1a1a", "#666666", "#d9480f"
MOST_PIXELS, MOST_SHAPES = 25_000_000, 900_000  # in a PNG
FONTS = "DejaVu Sans", "DejaVu Sans Mono", "DejaVu Sans Mono:bold"  # in matplotlib


def is_wide(letter: str) -> bool:
    is_emoji = letter == "\ufe0f" or "\U0001f000" <= letter < "\U0001fb00"
    return is_emoji or unicodedata.east_asian_width(letter) in "WF"


def width_of(text: str, size: float) -> float:
    """A guess on the wide side, since only the viewer knows the font."""
    wide = sum(map(is_wide, text)) + len(text) * text.isupper()
    return size * (0.62 * len(text) + 0.4 * wide)


class Drawing:
    """Shapes, in the order that they are drawn. In a notebook it shows itself."""

    def __init__(self) -> None:
        self.shapes: list[str] = []
        self.letters: set[str] = set()  # a PNG needs fonts that have them

    def add(self, tag: str, text: str = "", **look: Any) -> None:
        """`look` has the attributes of an SVG element: font_size is its font-size."""
        self.letters.update(text := legible(text))
        written = " ".join(
            f'{name.replace("_", "-")}="{round(x, 3) if isinstance(x, float) else x}"'
            for name, x in look.items()
        )
        self.shapes.append(f"<{tag} {written}>{html.escape(text)}</{tag}>")

    def rect(self, x: float, y: float, wide: float, high: float, **look: Any) -> None:
        self.add("rect", x=x, y=y, width=wide, height=high, **look)

    def text(self, text: str, x: float, y: float, **look: Any) -> None:
        """y is the middle of the letters."""
        look["xml:space"] = "preserve"
        self.add("text", text, x=x, y=y, dy=".35em", **look)

    def upwards(self, text: str, x: float, y: float, **look: Any) -> None:
        """Turned on its side. Chinese and emoji stand upright, and read downwards."""
        if any(map(is_wide, text)):
            look = {"text_anchor": "end", "xml:space": "preserve"} | look
            self.add("text", text, x=x, y=y, writing_mode="tb", **look)
        else:
            self.text(text, x, y, transform=f"rotate(-90 {x:.2f} {y:.2f})", **look)

    def line(self, points: Iterable[tuple[float, float]], **look: Any) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        self.add("polyline", points=path, fill="none", **look)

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
            f"{''.join(self.shapes)}</svg>"
        )

    def save(self, path: Location) -> None:
        """Write a .png or .svg file."""
        plots.check_name(path := Path(path))
        is_svg = path.suffix.lower() == ".svg"
        plots.write(self.svg().encode() if is_svg else self._repr_png_(), path)

    def _repr_png_(self) -> bytes:
        from resvg_py import svg_to_bytes

        if len(self.shapes) > MOST_SHAPES:
            raise InputError("This is too much for a PNG. Draw a part, or use .html.")
        zoom = min(2, math.sqrt(MOST_PIXELS / (self.width * self.height)))
        if zoom < 0.6:
            say("The words are too small to read in a PNG. Use .svg or .html for them.")
        return svg_to_bytes(
            self.svg(),
            zoom=zoom,
            skip_system_fonts=True,
            font_files=plots.font_files(FONTS, "".join(self.letters)),
            sans_serif_family=FONTS[0],
            monospace_family=FONTS[1],
        )

    def __repr__(self) -> str:
        return '<a drawing; .save("picture.png") writes it>'


def legible(text: str) -> str:
    """XML allows no control characters, even escaped. A label has one line."""
    text = printable(text).encode("utf-8", "replace").decode()
    return text.translate(str.maketrans("\ufffe\uffff\n\t", "??  "))
