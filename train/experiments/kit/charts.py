"""The experiments' charts. Each takes the numbers of the table, and draws on axes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...pictures.plots import Axes, as_typed

BLUE, ORANGE, GREY = "#1f66b0", "#d9621e", "#666666"


def panels(figure: Any, count: int, title: str = "", **grid: Any) -> Any:
    """A list of axes, with `count` in each row."""
    if title:
        figure.suptitle(title, **as_typed(title))
    found = list(figure.subplots(ncols=count, squeeze=False, **grid).flat)
    for axes in found:
        axes.spines[["top", "right"]].set_visible(False)
    return found


def legend_below(figure: Any, *keys: Any, ncols: int = 2) -> Any:
    return figure.legend(*keys, loc="outside lower center", ncols=ncols, frameon=False)


def log_x(axes: Axes, ticks: Sequence[int], label: str) -> None:
    axes.set(xscale="log", xlabel=label)
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()


def curve(axes: Axes, x: Any, by_seed: Any, **line: Any) -> None:
    """The mean of `by_seed` (points, seeds), in a band from the least to the most."""
    y = np.asarray(by_seed)
    [drawn] = axes.plot(x, y.mean(axis=1), markersize=4.5, **line)
    colour = drawn.get_color()
    axes.fill_between(x, y.min(axis=1), y.max(axis=1), color=colour, alpha=0.2, lw=0)


def median(axes: Axes, x: Any, samples: Any, percent: int, **line: Any) -> None:
    """The median of `samples` (points, draws). The band leaves out `percent` a side."""
    low, middle, high = np.percentile(samples, [percent, 50, 100 - percent], axis=1)
    axes.plot(x, middle, markersize=4, **line)
    axes.fill_between(x, low, high, color=line["color"], alpha=0.15, lw=0)


def learning(axes: Axes, by_seed: Sequence[Sequence[float]], **line: Any) -> None:
    """The training loss, averaged over stretches of steps."""
    losses = np.array(by_seed).T  # (steps, seeds)
    stretches = np.array_split(np.arange(len(losses)), min(len(losses), 16))
    middles = [1 + steps.mean() for steps in stretches]
    curve(axes, middles, [losses[steps].mean(axis=0) for steps in stretches], **line)
    axes.set(xlabel="step", ylabel="training loss per word", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" * (f"{y:e}"[0] in "25"))


def bars(axes: Axes, by_name: Mapping[str, Any], label: str, form: str = ".1f") -> None:
    """A bar for each name's mean, top to bottom, and a dot for each seed."""
    for y, values in enumerate(by_name.values()):
        axes.barh(y, np.mean(values), 0.6, color=BLUE, alpha=0.3)
        axes.plot(values, [y] * len(values), "o", color=BLUE, ms=4, clip_on=False)
        text, end = format(np.mean(values), form), (max(values), y)
        axes.annotate(text, end, (6, 0), textcoords="offset points", va="center")
    axes.set_yticks(range(len(by_name)), list(by_name))
    axes.margins(x=0.18)
    axes.set(xlabel=label, ylim=(len(by_name) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)


def heat(axes: Axes, z: Any, rows: Any, cols: Any, turn: int = 0, **look: Any) -> Any:
    """A map of the weights `z`, from 0 to 1. `turn=90` turns the labels of `cols`."""
    look = {"cmap": "Blues", "vmin": 0, "vmax": 1, "aspect": "auto", **look}
    image = axes.imshow(z, **look)
    style = as_typed("".join(map(str, [*rows, *cols])))
    axes.set_xticks(range(len(cols)), cols, rotation=turn, **style)
    axes.set_yticks(range(len(rows)), rows, **style)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(True)
    return image
