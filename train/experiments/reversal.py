"""The same LSTM reading its source forwards and backwards (Sutskever et al., 3.3).

Reversal leaves the mean distance from a word to its translation as it was. It brings
the first words close and sends the last ones far, so the loss is also shown by place.
"""

import argparse
from statistics import fmean

import numpy as np

from tinyattn.models.sutskever import Sutskever
from tinyattn.train.experiments.kit import charts, sentences, trials
from tinyattn.train.experiments.kit.harness import Cell, Experiment, Result, Table
from tinyattn.train.pictures.plots import new_figure

VARIANTS = {
    "forwards": trials.Variant(Sutskever, {"reverse": False}),
    "reversed": trials.Variant(Sutskever, {"reverse": True}),
}
USUAL = {"steps": 1600, "hidden": 128, "layers": 1}
LONGEST = 12
THIRDS = ["first", "middle", "last"]


def measure(args: argparse.Namespace) -> Result:
    size, pairs = (10, 100) if args.quick else (500, 20_000)
    test = sentences.held_out(size, 4, LONGEST)
    train = sentences.training_set(pairs, LONGEST, without=test)
    trained = trials.train_all(VARIANTS, train, args, **USUAL)

    figure = new_figure(8.4, 3.4)
    left, right = figure.subplots(1, 2)
    rows: list[list[Cell]] = []
    colours = [charts.ORANGE, charts.BLUE]
    for (name, seeds), colour in zip(trained.items(), colours, strict=True):
        thirds = np.array([by_third(t.surprise(test)) for t in seeds]).T  # (3, seeds)
        perplexity = [t.perplexity(test) for t in seeds]
        rows.append([name, perplexity, [t.bleu(test) for t in seeds], *thirds.tolist()])
        charts.learning(left, [t.losses for t in seeds], color=colour, label=name)
        charts.curve(right, range(3), thirds, marker="o", color=colour)
    left.legend(title="source read", frameon=False)
    right.set_xticks(range(3), THIRDS)
    right.set(xlabel="third of the translation", ylabel="test loss per word")
    right.set_ylim(bottom=0)
    figure.suptitle("An LSTM translator with a fixed vector (synthetic corpus)")

    title = f"On {size} unseen sentences, with the loss per word in each third of them"
    columns = ["Source", "Perplexity", "BLEU", *(f"Loss, {part}" for part in THIRDS)]
    table = Table(title, columns, rows, ["", ".2f", ".1f", ".2f", ".2f", ".2f"])
    return Result([table], figure, [trials.describe(trained, train)])


def by_third(losses: list[np.ndarray]) -> list[float]:
    """The mean loss per word in the first, middle and last third of the sentences."""
    parts = zip(*(np.array_split(row, 3) for row in losses), strict=True)
    return [fmean(np.concatenate(part)) for part in parts]


EXPERIMENT = Experiment(
    "reversal", "Does reversing the source help the LSTM translator?", measure, seeds=3
)

if __name__ == "__main__":
    raise SystemExit(EXPERIMENT.main())
