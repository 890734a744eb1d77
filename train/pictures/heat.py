"""Attention as heat maps: one alone, or a grid of them with a layer in each row."""

from typing import Any

import numpy as np

from ..console import say
from . import plots
from .plots import Axes, Figure
from .svg import MARK
from .view import View

CELL = 0.14  # inches for a word in a grid, if there is room
SIDE = (3.5, 16)  # the least and the most inches for a grid
LEGIBLE = 4  # points


def figure(views: dict[str, View]) -> Figure:
    first, *others = views.values()
    if others or first.weights.shape[:2] != (1, 1):
        return grids([*others, first])  # the alignment comes last: it sums up
    drawn = plots.heat_map(first.weights[0, 0], first.rows, first.columns)
    axes = drawn.axes[0]
    axes.set(ylabel=first.sides[0], xlabel=first.sides[1])
    axes.images[0].set_clim(*first.limits)
    drawn.axes[-1].set_ylabel(first.unit)
    if first.windows is not None:
        mark_windows(axes, first.windows, first.centres)
    if first.windows is not None or first.about.endswith(")"):  # as for one head
        drawn.supxlabel(first.about, fontsize=9, wrap=True)
    return drawn


def mark_windows(axes: Axes, windows: np.ndarray, centres: np.ndarray | None) -> None:
    from matplotlib.patches import Rectangle

    look: dict[str, Any] = {"color": MARK, "clip_on": False, "zorder": 3}
    for row, (first, last) in enumerate(windows):
        corner, width = (first - 0.46, row - 0.42), last - first + 0.92
        axes.add_patch(Rectangle(corner, width, 0.84, fill=False, lw=0.9, **look))
    if centres is not None:
        look |= {"markersize": 5, "markeredgecolor": "white", "markeredgewidth": 0.6}
        axes.plot(centres, range(len(centres)), "o", scalex=False, **look)


def grids(views: list[View]) -> Figure:
    """A grid for each view, two abreast."""
    mosaics = [mosaic(view.weights) for view in views]
    cells = np.max([tiles.shape for tiles in mosaics], axis=0)
    height, width = cells / cells.max() * np.clip(CELL * cells.max(), *SIDE)  # inches
    across, down = min(2, len(views)), (len(views) + 1) // 2
    # A word is printed a little smaller than its cell, at 56 points to the inch.
    sizes = [min(10, 56 * min([height, width] / np.array(m.shape))) for m in mosaics]
    words = [word for view in views for word in view.rows + view.columns]
    margin = 1.2 + min(max(map(len, words)), 40) * max(sizes) / 120  # for the labels
    drawn = plots.new_figure(
        across * (max(width, 4.5) + margin) + 1, down * (height + margin)
    )
    style = plots.as_typed("".join(words))
    if min(sizes) < LEGIBLE:
        say("The words are too many to print beside every head. A .html file has them.")
    for i, (view, tiles, size) in enumerate(zip(views, mosaics, sizes, strict=True)):
        axes = drawn.add_subplot(down, across, i + 1)
        image = draw_tiles(axes, view, tiles)
        if size >= LEGIBLE:
            label_words(axes, view, style | {"fontsize": size})
    bar: dict[str, Any] = {"shrink": 0.6 / down, "aspect": 30, "pad": 0.02}
    panels = drawn.axes
    drawn.colorbar(
        image,
        ax=panels,
        label=", or ".join(dict.fromkeys(view.unit for view in views)),
        **bar,
    )
    # Make room for the labels first, and only then the cells square: asked for both at
    # once, matplotlib may push a title off the figure.
    drawn.draw_without_rendering()
    drawn.set_layout_engine("none")
    for axes in panels:
        axes.set_aspect("equal", anchor="N")
    return drawn


def mosaic(weights: np.ndarray) -> np.ndarray:
    """All the heads as one image, with a blank cell between each and the next."""
    padded = np.pad(weights, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=np.nan)
    layers, heads, rows, columns = padded.shape
    return padded.swapaxes(1, 2).reshape(layers * rows, heads * columns)[:-1, :-1]


def draw_tiles(axes: Axes, view: View, tiles: np.ndarray) -> Any:
    from matplotlib.patches import Rectangle

    image = axes.imshow(
        tiles, cmap="Blues", clim=view.limits, interpolation="none", aspect="auto"
    )
    layers, heads, rows, columns = view.weights.shape
    tops, lefts = np.arange(layers) * (rows + 1), np.arange(heads) * (columns + 1)
    frame: dict[str, Any] = {"fill": False, "color": "0.6", "lw": 0.5, "clip_on": False}
    for layer, head in np.ndindex(layers, heads):
        corner = (lefts[head] - 0.5, tops[layer] - 0.5)
        axes.add_patch(Rectangle(corner, columns, rows, **frame))
    axes.set(xticks=[], yticks=[], frame_on=False)
    axes.set_title(view.about, fontsize=11)
    if layers * heads > 1:
        below, right = axes.secondary_xaxis("bottom"), axes.secondary_yaxis("right")
        below.set_ticks(
            lefts + (columns - 1) / 2, numbered("head", view.first[1], heads)
        )
        right.set_ticks(tops + (rows - 1) / 2, numbered("layer", view.first[0], layers))
        for edge in (below, right):
            edge.tick_params(length=0)
            edge.spines[:].set_visible(False)
    return image


def numbered(word: str, first: int, count: int) -> list[str]:
    return [f"{word} {first + n}" for n in range(count)]


def label_words(axes: Axes, view: View, style: dict[str, Any]) -> None:
    """The sentences go along the top and down the left, once for each tile."""

    def places(tiles: int, words: list[str]) -> list[int]:
        return [t * (len(words) + 1) + i for t, i in np.ndindex(tiles, len(words))]

    layers, heads = view.weights.shape[:2]
    axes.xaxis.tick_top()
    columns, rows = view.columns, view.rows
    axes.set_xticks(places(heads, columns), columns * heads, rotation=90, **style)
    axes.set_yticks(places(layers, rows), rows * layers, **style)
    axes.tick_params(length=0)
