"""Why the Transformer divides by √d (Vaswani et al. 2017, section 3.2.1).

If the d components of q and k have variance 1, then q·k has variance d. A softmax of
scores so far apart picks one key, and its gradient, w (dw - Σ w dw), is nearly zero.
"""

import argparse
from typing import NamedTuple

import numpy as np

import tinyattn as ta
from tinyattn import Tensor
from tinyattn.nn.scores import Dot, ScaledDot, Score
from tinyattn.train.experiments.kit.harness import Cell, Experiment, Result, Table
from tinyattn.train.pictures.plots import Figure, new_figure

KEYS, DRAWS = 16, 1000
WIDTHS = (1, 4, 16, 64, 256, 1024)
SCORES = {"q·k": (Dot(), "#d55e00"), "q·k / √d": (ScaledDot(), "#0072b2")}


class Softmax(NamedTuple):
    scores: np.ndarray  # (draws, keys)
    weights: np.ndarray  # (draws, keys)
    gradient: np.ndarray  # (draws,): the share of dw's length that reaches the scores


def observe(score: Score, q: np.ndarray, k: np.ndarray, dw: np.ndarray) -> Softmax:
    """Queries (B, 1, D), keys (B, S, D), and a gradient for the weights (B, S)."""
    scores = score(Tensor(q, requires_grad=True), Tensor(k))[:, 0]
    weights = ta.softmax(scores)
    (d_scores,) = ta.grad(weights, [scores], dw)
    passed = np.linalg.norm(d_scores.numpy(), axis=1) / np.linalg.norm(dw, axis=1)
    return Softmax(scores.numpy(), weights.numpy(), passed)


def measure(args: argparse.Namespace) -> Result:
    draws, random = 20 if args.quick else DRAWS, np.random.default_rng(0)
    found: dict[str, list[Softmax]] = {name: [] for name in SCORES}
    for d in WIDTHS:
        q, k = random.normal(size=(draws, 1, d)), random.normal(size=(draws, KEYS, d))
        dw = random.normal(size=(draws, KEYS))
        for name, (score, _) in SCORES.items():
            found[name].append(observe(score, q, k, dw))
    note = (
        f"For each d, {draws:,} queries, each with {KEYS} keys, all with standard "
        "normal components. The last three columns are medians. Equal weights would "
        f"be {1 / KEYS:.3f} each, with an entropy of {np.log2(KEYS):.0f} bits. "
        "Gradient passed is the length of the gradient at the softmax's input, for a "
        "random one of length 1 at its output."
    )
    return Result([table(*both) for both in found.items()], draw(found), [note])


def table(name: str, by_width: list[Softmax]) -> Table:
    rows: list[list[Cell]] = []
    for d, (scores, weights, gradient) in zip(WIDTHS, by_width, strict=True):
        entropy = -(weights * np.log2(np.maximum(weights, 1e-300))).sum(axis=1)
        medians = np.median([weights.max(axis=1), entropy, gradient], axis=1)
        rows.append([d, float(scores.std()), *medians.tolist()])
    columns = ["d", "Std of scores", "Largest weight", "Entropy", "Gradient passed"]
    return Table(f"softmax({name})", columns, rows, ["", ".2f", ".3f", ".2f", ".1e"])


def draw(found: dict[str, list[Softmax]]) -> Figure:
    figure = new_figure(10, 3.4)
    example, largest, gradient = figure.subplots(1, 3)
    for side, (name, (_, colour)) in zip((-0.2, 0.2), SCORES.items(), strict=True):
        keys, weights = np.arange(1, KEYS + 1), found[name][-1].weights[0]
        example.bar(keys + side, weights, 0.4, color=colour, label=name)
        for axes, samples in [
            (largest, [x.weights.max(axis=1) for x in found[name]]),
            (gradient, [x.gradient for x in found[name]]),
        ]:
            low, median, high = np.percentile(samples, [25, 50, 75], axis=1)
            axes.plot(WIDTHS, median, "o-", color=colour, markersize=4)
            axes.fill_between(WIDTHS, low, high, color=colour, alpha=0.15, linewidth=0)
    example.set(title=f"One query, d = {WIDTHS[-1]}", xlabel="key", ylabel="weight")
    example.set(xticks=[1, *range(4, KEYS + 1, 4)], ylim=(0, 1.03))
    largest.set(title="The largest weight", ylim=(0, 1.03))
    gradient.set(title="The gradient passed back", yscale="log")
    for axes in (largest, gradient):
        axes.set(xscale="log", xlabel="width of q and k, d")
        axes.set_ylabel("median and quartiles")
        axes.set_xticks(WIDTHS, map(str, WIDTHS))
        axes.minorticks_off()
    for axes in (example, largest, gradient):
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


QUESTION = (
    "What happens to softmax and its gradient as d grows, with and without 1/sqrt(d)?"
)
EXPERIMENT = Experiment("scaling", QUESTION, measure)

if __name__ == "__main__":
    raise SystemExit(EXPERIMENT.main())
