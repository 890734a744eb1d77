"""Charts of results over seeds. Each shows the mean, and how far the seeds differ."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...pictures.plots import Axes

BLUE, ORANGE, GREY = "#1f66b0", "#d9621e", "#666666"


def curve(axes: Axes, x: Sequence[float], by_seed: Any, **line: Any) -> None:
    """The mean of `by_seed` (points, seeds), in a band from the least to the most."""
    y = np.asarray(by_seed)
    [drawn] = axes.plot(x, y.mean(axis=1), markersize=4.5, **line)
    colour = drawn.get_color()
    axes.fill_between(x, y.min(axis=1), y.max(axis=1), color=colour, alpha=0.2, lw=0)
    axes.spines[["top", "right"]].set_visible(False)


def learning(axes: Axes, by_seed: Sequence[Sequence[float]], **line: Any) -> None:
    """The training loss, averaged over stretches of steps."""
    losses = np.array(by_seed).T  # (steps, seeds)
    stretches = np.array_split(np.arange(len(losses)), min(len(losses), 16))
    middles = [1 + steps.mean() for steps in stretches]
    curve(axes, middles, [losses[steps].mean(axis=0) for steps in stretches], **line)
    axes.set(xlabel="step", ylabel="training loss per word", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" * (f"{y:e}"[0] in "25"))


def bars(
    axes: Axes, by_name: Mapping[str, Sequence[float]], label: str, form: str = ".1f"
) -> None:
    """A bar for each name's mean, top to bottom, and a dot for each seed."""
    for y, values in enumerate(by_name.values()):
        axes.barh(y, np.mean(values), 0.6, color=BLUE, alpha=0.3)
        axes.plot(values, [y] * len(values), "o", color=BLUE, ms=4, clip_on=False)
        text = format(np.mean(values), form)
        axes.annotate(
            text, (max(values), y), (6, 0), textcoords="offset points", va="center"
        )
    axes.set_yticks(range(len(by_name)), list(by_name))
    axes.margins(x=0.18)
    axes.set(xlabel=label, ylim=(len(by_name) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right"]].set_visible(False)


def shares(axes: Axes, by_name: Mapping[str, Sequence[float]], label: str) -> None:
    """Bars of the % right in a choice of two, with a line at chance."""
    bars(axes, by_name, label)
    axes.axvline(50, color=GREY, linestyle=":", lw=1)
    axes.set_xticks([0, 25, 50, 75, 100], ["0", "25", "50\nchance", "75", "100"])
    axes.set_xlim(0, 120)
    axes.spines["bottom"].set_bounds(0, 100)


def beyond_training(axes: Axes, longest: int, end: int) -> None:
    """Axes for BLEU by length, shaded where no training sentence was so long."""
    axes.axvspan(longest, end, color="0.94", lw=0)
    text = "longer than any\ntraining sentence"
    axes.text((longest + end) / 2, 100, text, color=GREY, ha="center", va="top")
    axes.set(xlim=(0, end), ylim=(0, 103))
    axes.set(xlabel="words in the source sentence", ylabel="BLEU")
