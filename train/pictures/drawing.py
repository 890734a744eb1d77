"""A picture that can be saved, and that shows itself in a notebook."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from ..store.storage import Location
from . import plots
from .plots import Figure


class Drawing:
    """Its SVG needs NumPy alone. Only a PNG needs matplotlib."""

    def __init__(self, svg: str, make_figure: Callable[[], Figure]) -> None:
        self.text, self.make_figure = svg, make_figure

    @cached_property
    def figure(self) -> Figure:
        return self.make_figure()

    def svg(self) -> str:
        return self.text

    def save(self, path: Location) -> None:
        """Write a .png or .svg file."""
        path = Path(path)
        plots.check_name(path)
        is_svg = path.suffix.lower() == ".svg"
        plots.write(self.svg().encode() if is_svg else self._repr_png_(), path)

    def _repr_png_(self) -> bytes:
        return plots.render(self.figure, "png")

    def __repr__(self) -> str:
        return '<a drawing; .save("picture.png") writes it>'
