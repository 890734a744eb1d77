"""Pictures. They never touch pyplot, so they need no display and change no backend."""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .console import say
from .errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def new_figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def heat_map(weights: np.ndarray, rows: list[str], columns: list[str]) -> "Figure":
    cell = min(0.3, 30 / max(len(rows), len(columns)))  # inches
    figure = new_figure(cell * len(columns) + 2.6, cell * len(rows) + 1.6)
    axes = figure.subplots()
    image = axes.imshow(weights, cmap="Blues", vmin=0, vmax=1)
    as_typed = {"parse_math": False, "fontsize": 33 * cell}
    axes.set_xticks(range(len(columns)), columns, rotation=90, **as_typed)
    axes.set_yticks(range(len(rows)), rows, **as_typed)
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.set(xlabel="source", ylabel="translation")
    axes.tick_params(length=0)
    figure.colorbar(image, label="attention weight", shrink=0.7)
    return figure


def learning_curve(log: list[dict[str, Any]], title: str) -> "Figure":
    """Loss in training and on val; and BLEU on val, where there is one."""

    def series(key: str) -> tuple[list[int], list[float]]:
        rows = [row for row in log if key in row]
        return [row["step"] for row in rows], [row[key] for row in rows]

    panels = 2 if series("val_bleu")[0] else 1
    figure = new_figure(4.5 * panels, 3.4)
    figure.suptitle(title, parse_math=False)
    axes = figure.subplots(1, panels, squeeze=False)[0]
    axes[0].plot(*series("loss"), label="training (with dropout and smoothing)")
    steps, perplexities = series("val_perplexity")
    axes[0].plot(steps, np.log(perplexities), "o-", label="validation")
    axes[0].set(xlabel="step", ylabel="loss per token", ylim=(0, None))
    axes[0].legend(frameon=False)
    if panels == 2:
        axes[1].plot(*series("val_bleu"), "o-", color="C1")
        axes[1].set(xlabel="step", ylabel="validation BLEU (greedy)", ylim=(0, None))
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure


def save(figure: "Figure", path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg"):
        raise InputError(f"Cannot draw {path.name}: end the name in .png or .svg.")
    content = io.BytesIO()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure.savefig(content, format=path.suffix[1:].lower(), dpi=130)
    if any("missing from" in str(warning.message) for warning in caught):
        say(
            "The font lacks some of these characters. Install one that has them, such "
            "as Noto Sans CJK, and name it as font.family in your matplotlibrc."
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.getvalue())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
