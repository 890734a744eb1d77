"""The shapes of a drawing as a PNG, painted by matplotlib."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..console import say
from . import plots

MOST_PIXELS = 25_000_000
LEGIBLE = 6  # pixels
ANCHORS = {"start": "left", "middle": "center", "end": "right"}


class Shape(NamedTuple):
    """An element of SVG. "cells" stands for a grid of rectangles."""

    tag: str
    text: str
    look: dict[str, Any]  # its attributes: font_size is SVG's font-size


def as_png(shapes: list[Shape], width: float, height: float) -> bytes:
    """One unit of the drawing is a point, which is matplotlib's unit for sizes."""
    scale = min(2, math.sqrt(MOST_PIXELS / (width * height)))
    if scale * 10 < LEGIBLE:  # the size of the words beside a grid of heads
        say("The words are too many to print in a PNG. A .svg or .html file has them.")
    figure = plots.new_figure(width / 72, height / 72)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set(xticks=[], yticks=[], facecolor="white")
    axes.spines[:].set_visible(False)
    style = plots.as_typed("".join(shape.text for shape in shapes))
    for tag, text, look in shapes:
        if tag != "text":
            paint(axes, tag, look)
        elif scale * look.get("font_size", 13) >= LEGIBLE:
            write(axes, text, look, style)
    return plots.render(figure, "png", dpi=72 * scale)


def write(axes: plots.Axes, text: str, look: Any, style: dict[str, Any]) -> None:
    fonts = ["DejaVu Sans Mono"] * ("font_family" in look) + style["fontfamily"]
    style = style | {"fontfamily": fonts, "size": look.get("font_size", 13)}
    style |= {
        "color": look.get("fill", "k"),
        "weight": look.get("font_weight", "normal"),
    }
    style |= {"ha": ANCHORS[look.get("text_anchor", "start")], "va": "center_baseline"}
    style |= {"rotation": 90 * ("transform" in look), "rotation_mode": "anchor"}
    axes.text(look["x"], look["y"], text, **style)


def paint(axes: plots.Axes, tag: str, look: Any) -> None:
    from matplotlib import colors, patches

    pen = {"fc": look["fill"], "ec": look.get("stroke", "none")}
    pen |= {"lw": look.get("stroke_width", 1), "alpha": look.get("opacity")}
    if tag == "polyline":
        axes.add_artist(patches.Polygon(look["points"], closed=False, **pen))
    elif tag == "circle":
        axes.add_artist(patches.Circle((look["cx"], look["cy"]), look["r"], **pen))
    elif tag == "rect":
        box = (look["x"], look["y"]), look["width"], look["height"]
        corners = f"round,pad=0,rounding_size={look.get('rx', 0)}"
        axes.add_artist(patches.FancyBboxPatch(*box, corners, **pen))
    else:
        rows, columns = np.multiply(look["shades"].shape, look["size"])
        extent = look["x"], look["x"] + columns, look["y"] + rows, look["y"]
        tints = 1 - look["shades"][..., None] * (1 - colors.to_rgba_array(look["fill"]))
        axes.imshow(
            tints.clip(0, 1), extent=extent, aspect="auto", interpolation="nearest"
        )
