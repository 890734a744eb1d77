"""A loss against the step."""

import math
import operator
from collections.abc import Mapping
from itertools import cycle
from typing import Any, TypeAlias

import numpy as np

from ..data.scores import NAMES
from ..errors import InputError
from .drawing import FAINT, Drawing, width_of

Lines: TypeAlias = dict[str, np.ndarray]  # each (points, 2): a step and a loss

COLOURS = "#1f66b0", "#d9621e", "#009e73", "#7b3fb5", "#666666"
LEFT, TOP, WIDTH, HEIGHT = 64, 30, 320, 220  # narrow enough to be read on a phone
ROW = 18  # of the legend, which is above the plot
MOST_POINTS = 1000  # a longer line is drawn as the means of so many stretches


def draw_curve(losses: Any, *, x: str = "step", y: str = "loss") -> Drawing:
    """`losses` has a number for each step; or is a dict of such; or `run.history`.

    In a dict, a line may also be a dict from step to number. x and y name the axes.
    """
    return drawn(f"The {y} by {x}", x, {y: lines_of(losses)})


def learning_curve(log: list[Any], title: str, measure: str) -> Drawing:
    """Loss in training and on val; and the measure on val, where there is one."""
    panels = {"loss per token": logged(log, "training (with dropout and smoothing)")}
    if scores := series(log, f"val_{measure}"):
        panels[f"validation {NAMES[measure]}"] = thinned({"greedy search": scores})
    sheet = drawn(title, "step", panels)
    sheet.text(title, LEFT, TOP / 2 - 3)
    sheet.width = max(sheet.width, LEFT + width_of(title, 13))
    return sheet


def lines_of(losses: Any) -> Lines:
    try:
        if not isinstance(losses, Mapping):
            losses = list(losses)
            if losses and isinstance(losses[0], Mapping):
                return logged(losses)
            losses = {"loss": losses}
        return thinned({str(name): points_of(row) for name, row in losses.items()})
    except (TypeError, ValueError, KeyError):
        raise InputError(
            "draw_curve takes a list of numbers, a dict of such lists, or run.history."
        ) from None


def points_of(row: Any) -> list[tuple[int, float]]:
    points = row.items() if isinstance(row, Mapping) else enumerate(row, 1)
    return [(operator.index(step), float(value)) for step, value in points]


def logged(log: list[Any], training: str = "training") -> Lines:
    checked = [(step, math.log(x)) for step, x in series(log, "val_perplexity")]
    return thinned({training: series(log, "loss"), "validation": checked})


def series(log: list[Any], key: str) -> list[tuple[int, float]]:
    return [(row["step"], row[key]) for row in log if key in row]


def thinned(lines: dict[str, list[tuple[int, float]]]) -> Lines:
    """A point that is not finite cannot be drawn, so the line's name reports it."""
    found = {}
    for name, points in lines.items():
        if wrong := [step for step, loss in points if not math.isfinite(loss)]:
            name += f" (NaN or inf, first at step {wrong[0]:,})"
            found[name] = np.empty((0, 2))
        if finite := [point for point in points if math.isfinite(point[1])]:
            parts = np.array_split(np.array(finite), min(len(finite), MOST_POINTS))
            found[name] = np.array([part.mean(axis=0) for part in parts])
    return found


def ticks(low: float, high: float, least: float = 0) -> list[float]:
    """Round numbers, from at most `low` to at least `high`."""
    rough = max((high - low) / 5 or 1, least)
    power = 10.0 ** math.floor(math.log10(rough))
    gap = next(n * power for n in (1, 2, 5, 10) if n * power >= rough)
    first = math.floor(low / gap)
    return [i * gap for i in range(first, max(math.ceil(high / gap), first + 1) + 1)]


def drawn(title: str, across: str, panels: dict[str, Lines]) -> Drawing:
    """One panel below another. Each is named by what it measures."""
    sheet, bottom = Drawing(), 0
    for upwards, lines in panels.items():
        top = bottom + TOP + ROW * len(lines)
        draw_panel(sheet, lines, across, upwards, top)
        bottom = top + HEIGHT + 48
    names = [width_of(name, 13) for lines in panels.values() for name in lines]
    return sheet.finished(title, LEFT + max([WIDTH, *names]) + 24, bottom)


def draw_panel(
    sheet: Drawing, lines: Lines, across: str, upwards: str, top: int
) -> None:
    steps, losses = np.concatenate([np.zeros((1, 2)), *lines.values()]).T
    xs, ys = ticks(0, steps.max(), least=1), ticks(losses.min(), losses.max())

    def place(step: float, loss: float) -> tuple[float, float]:
        up = (loss - ys[0]) / (ys[-1] - ys[0])
        return LEFT + WIDTH * step / xs[-1], top + HEIGHT * (1 - up)

    bottom = top + HEIGHT
    for y in ys:
        sheet.line([place(0, y), place(xs[-1], y)], stroke="#dddddd")
        sheet.text(f"{y:.4g}", LEFT - 6, place(0, y)[1], text_anchor="end", fill=FAINT)
    for x in xs:
        look = {"text_anchor": "middle", "fill": FAINT}
        sheet.text(f"{x:,.0f}", place(x, 0)[0], bottom + 14, **look)
    sheet.text(across, LEFT + WIDTH / 2, bottom + 34, text_anchor="middle")
    sheet.upwards(upwards, 12, top + HEIGHT / 2, text_anchor="middle")
    for i, (name, colour) in enumerate(zip(lines, cycle(COLOURS))):
        points = [place(*point) for point in lines[name].tolist()]
        sheet.line(points, stroke=colour, stroke_width=1.8)
        for x, y in points if len(points) < 30 else []:
            sheet.add("circle", cx=x, cy=y, r=2.5, fill=colour)
        sheet.text(name, LEFT, top - ROW * (len(lines) - i) + 4, fill=colour)
