"""Writing SVG, with no library. All lengths are pixels, and y grows downwards."""

import html
import unicodedata
from collections.abc import Iterable

from ..console import printable

INK, FAINT, MARK = "#1a1a1a", "#666666", "#d9480f"


def width_of(text: str, size: float) -> float:
    """A guess on the wide side, since only the viewer knows the font."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return size * (0.62 * len(text) + 0.4 * wide)


def escaped(text: str) -> str:
    """XML allows no control characters, even escaped."""
    allowed = printable(text).encode("utf-8", "replace").decode()
    return html.escape(allowed.replace("\ufffe", "?").replace("\uffff", "?"))


class Sheet:
    """Shapes, in the order that they are drawn. `font_size=` is SVG's `font-size`."""

    def __init__(self) -> None:
        self.shapes: list[str] = []

    def add(self, tag: str, text: str = "", /, **attributes: object) -> None:
        written = (
            f'{name.replace("_", "-")}="{round(x, 2) if isinstance(x, float) else x}"'
            for name, x in attributes.items()
        )
        self.shapes.append(f"<{tag} {' '.join(written)}>{escaped(text)}</{tag}>")

    def text(self, text: str, x: float, y: float, **look: object) -> None:
        """y is the middle of the letters."""
        look["xml:space"] = "preserve"
        self.add("text", text, x=x, y=y, dy=".35em", **look)

    def upwards(self, text: str, x: float, y: float, **look: object) -> None:
        self.text(text, x, y, transform=f"rotate(-90 {x:.2f} {y:.2f})", **look)

    def line(self, points: Iterable[tuple[float, float]], **look: object) -> None:
        listed = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        self.add("polyline", points=listed, fill="none", **look)

    def finished(self, title: str, width: float, height: float) -> str:
        size = f'width="{width:.0f}" height="{height:.0f}"'
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} '
            f'viewBox="0 0 {width:.0f} {height:.0f}" '
            f'font-family="sans-serif" font-size="13" fill="{INK}">'
            f'<title>{escaped(title)}</title><rect {size} fill="white"/>'
            f"{''.join(self.shapes)}</svg>"
        )
