"""Which positions survive sentences longer than any in training (Press et al. 2022).

Added positions show the model a place that it has never seen. Rotary and relative ones
show it only a distance, and the short distances in a long sentence are familiar.
"""

import argparse
from itertools import chain, pairwise
from statistics import fmean

from tinyattn.models.transformer import Transformer
from tinyattn.train.experiments.kit import charts, sentences, trials
from tinyattn.train.experiments.kit.harness import Cell, Experiment, Result, Table
from tinyattn.train.pictures.plots import Figure, new_figure

STYLES = {
    "sinusoidal": ("o", "#d9621e"),
    "learned": ("s", "#666666"),
    "rotary": ("^", "#1f66b0"),
    "relative": ("D", "#009e73"),
}
VARIANTS = {kind: trials.Variant(Transformer, {"positions": kind}) for kind in STYLES}
USUAL = {"steps": 1000, "lr": 0.006, "warmup": 150, "layers": 2}
LONGEST = 20  # words in a training sentence
EDGES = [3, 10, 15, 20, 23, 26, 30, 40]  # the test's bands: 4 to 10, 11 to 15...


def measure(args: argparse.Namespace) -> Result:
    per_band, pairs = (1, 100) if args.quick else (100, 20_000)
    bands = [(a + 1, b) for a, b in pairwise(EDGES)]
    tests = [sentences.held_out(per_band, *band) for band in bands]
    train = sentences.training_set(pairs, LONGEST, without=chain(*tests))
    trained = trials.train_all(VARIANTS, train, args, **USUAL)

    bleu = {
        name: [[trial.bleu(test) for trial in seeds] for test in tests]
        for name, seeds in trained.items()
    }
    rows: list[list[Cell]] = [
        [f"{a} to {b}", sum(a <= len(s.english) <= b for s in train), *scores]
        for (a, b), *scores in zip(bands, *bleu.values(), strict=True)
    ]
    title = f"BLEU by the source's length, on {per_band} unseen sentences in each row"
    table = Table(title, ["Words", "Training pairs", *bleu], rows)
    notes = [
        "Longer sentences also have more clauses, for every kind of positions alike. "
        "Rotary and relative positions act in self-attention only: cross-attention "
        "must find its place by the words.",
        trials.describe(trained, train),
    ]
    lengths = [fmean(len(s.english) for s in test) for test in tests]
    return Result([table], draw(lengths, bleu), notes)


def draw(lengths: list[float], bleu: dict[str, list[list[float]]]) -> Figure:
    figure = new_figure(6.4, 4)
    axes = figure.subplots()
    charts.beyond_training(axes, LONGEST, EDGES[-1])
    for name, (marker, colour) in STYLES.items():
        charts.curve(axes, lengths, bleu[name], marker=marker, color=colour, label=name)
    axes.set_title("Four kinds of positions, by sentence length (synthetic corpus)")
    axes.legend(frameon=False, loc="lower left")
    return figure


EXPERIMENT = Experiment(
    "length",
    "Which kinds of positions let a Transformer translate longer sentences than it "
    "was trained on?",
    measure,
    seeds=3,
)

if __name__ == "__main__":
    raise SystemExit(EXPERIMENT.main())
