"""What happens to softmax and its gradient as d grows, with and without 1/sqrt(d)?

This is why the Transformer divides by √d (Vaswani et al. 2017, section 3.2.1).
If the d components of q and k have variance 1, then q·k has variance d. A softmax of
scores so far apart picks one key, and its gradient, w (dw - Σ w dw), is nearly zero.
"""

from typing import Any

import numpy as np

import tinyattn as ta
from tinyattn import Tensor
from tinyattn.nn.scores import Dot, ScaledDot, Score
from tinyattn.train.experiments.kit import Args, Report, charts, main

KEYS, DRAWS = 16, 1000
WIDTHS = (1, 4, 16, 64, 256, 1024)
SCORES = {"q·k": (Dot(), "#d55e00"), "q·k / √d": (ScaledDot(), "#0072b2")}


def observe(score: Score, q: np.ndarray, k: np.ndarray, dw: np.ndarray) -> Any:
    """For queries (B, 1, D), keys (B, S, D), and a gradient for the weights (B, S):
    the scores, the weights, and the share of dw's length that reaches the scores."""
    scores = score(Tensor(q, requires_grad=True), Tensor(k))[:, 0]
    weights = ta.softmax(scores)
    (d_scores,) = ta.grad(weights, [scores], dw)
    passed = np.linalg.norm(d_scores.numpy(), axis=1) / np.linalg.norm(dw, axis=1)
    return [scores.numpy(), weights.numpy(), passed]


def measure(args: Args, report: Report) -> None:
    draws = 20 if args.quick else DRAWS
    example, sharpness, gradient = report.panels(3, (10, 3.4))
    at_widest = {}
    for side, (name, (score, colour)) in zip((-0.2, 0.2), SCORES.items(), strict=True):
        random, found = np.random.default_rng(0), []  # the same vectors for both
        for d in WIDTHS:
            shapes = (draws, 1, d), (draws, KEYS, d), (draws, KEYS)
            found.append(observe(score, *(random.normal(size=s) for s in shapes)))
        # Each has an axis for d, and then one for the draws.
        scores, weights, passed = map(np.array, zip(*found, strict=True))
        largest = weights.max(axis=2)
        entropy = -(weights * np.log2(np.maximum(weights, 1e-300))).sum(axis=2)
        columns = {
            "d": WIDTHS,
            "Std of scores": scores.std(axis=(1, 2)),
            "Largest weight": np.median(largest, axis=1),
            "Entropy": np.median(entropy, axis=1),
            "Gradient passed": np.median(passed, axis=1),
        }
        report.table(f"softmax({name})", columns, ["", ".2f", ".3f", ".2f", ".1e"])
        at_widest[name] = np.median(passed[-1])
        keys = np.arange(1, KEYS + 1) + side
        example.bar(keys, weights[-1, 0], 0.4, color=colour, label=name)
        charts.median(sharpness, WIDTHS, largest, 25, marker="o", color=colour)
        charts.median(gradient, WIDTHS, passed, 25, marker="o", color=colour)

    report.rank(f"gradient passed at d = {WIDTHS[-1]}", at_widest, form=".1e")
    report.note(
        f"For each d, {draws:,} queries, each with {KEYS} keys, all with standard "
        "normal components. The last three columns are medians. Equal weights would "
        f"be {1 / KEYS:.3f} each, with an entropy of {np.log2(KEYS):.0f} bits. "
        "Gradient passed is the length of the gradient at the softmax's input, for a "
        "random one of length 1 at its output."
    )
    example.set(title=f"One query, d = {WIDTHS[-1]}", xlabel="key", ylabel="weight")
    example.set(xticks=[1, *range(4, KEYS + 1, 4)], ylim=(0, 1.03))
    sharpness.set(title="The largest weight", ylim=(0, 1.03))
    gradient.set(title="The gradient passed back", yscale="log")
    for axes in (sharpness, gradient):
        charts.log_x(axes, WIDTHS, "width of q and k, d")
        axes.set_ylabel("median and quartiles")
    charts.legend_below(report.figure)


if __name__ == "__main__":
    main()
