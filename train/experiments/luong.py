"""Luong's attention, changing one thing at a time (Luong et al., tables 4 and 6).

The first row is global soft attention with the general score and input feeding. Each
other row differs from it only as its name says. Hard attention is from Xu et al.

The synthetic corpus is too easy to rank the soft variants: even the location score,
which never sees the source's words, does about as well as the others.
"""

import argparse

from tinyattn.models.luong import Luong
from tinyattn.train.experiments.kit import charts, sentences, trials
from tinyattn.train.experiments.kit.harness import Cell, Experiment, Result, Table
from tinyattn.train.experiments.kit.sentences import Sentence, error_rate, strongest
from tinyattn.train.pictures.plots import new_figure

VARIANTS = {
    "global, general": trials.Variant(Luong),
    "dot score": trials.Variant(Luong, {"score": "dot"}),
    "concat score": trials.Variant(Luong, {"score": "concat"}),
    "location score": trials.Variant(Luong, {"score": "location"}),
    "local-m": trials.Variant(Luong, {"attention": "local-m"}),
    "local-p": trials.Variant(Luong, {"attention": "local-p"}),
    "hard": trials.Variant(Luong, {"attention": "hard"}),
    "no input feeding": trials.Variant(Luong, {"input_feeding": False}),
}
USUAL = {"steps": 500, "hidden": 64, "window": 3}
LONGEST = 15


def measure(args: argparse.Namespace) -> Result:
    size, pairs = (10, 100) if args.quick else (400, 20_000)
    test = sentences.held_out(size, 4, LONGEST)
    train = sentences.training_set(pairs, LONGEST, without=test)
    trained = trials.train_all(VARIANTS, train, args, **USUAL)

    perplexity, bleu, written, read = {}, {}, {}, {}
    for name, seeds in trained.items():
        perplexity[name] = [trial.perplexity(test) for trial in seeds]
        bleu[name] = [trial.bleu(test) for trial in seeds]
        errors = [alignment_errors(trial, test) for trial in seeds]
        written[name], read[name] = map(list, zip(*errors, strict=True))

    figure = new_figure(9.6, 3.6)
    panels = figure.subplots(1, 3, sharey=True)
    charts.bars(panels[0], perplexity, "perplexity (lower is better)", ".2f")
    worst = max(map(max, perplexity.values()))
    panels[0].set_xlim(1, 1 + 1.2 * (worst - 1))  # no perplexity is below 1
    charts.bars(panels[1], bleu, "BLEU (higher is better)")
    charts.bars(panels[2], written, "alignment error, % (lower is better)")
    figure.suptitle("Luong's attention, one change at a time (synthetic corpus)")

    rows: list[list[Cell]] = [
        [name, perplexity[name], bleu[name], written[name], read[name]]
        for name in trained
    ]
    columns = ["Attention", "Perplexity", "BLEU", "AER %, written", "AER %, read"]
    formats = ["", ".2f", ".1f", ".1f", ".1f"]
    notes = [
        "AER is the alignment error rate against the grammar's links. A step reads one "
        "French word and writes the next, and its attention may belong to either, so "
        "it is scored both ways. The figure has the first.",
        trials.describe(trained, train),
    ]
    table = Table(f"On {size} unseen sentences", columns, rows, formats)
    return Result([table], figure, notes)


def alignment_errors(trial: trials.Trial, test: list[Sentence]) -> list[float]:
    weights = trial.attention(test)
    return [
        error_rate([strongest(a, just_read) for a in weights], test)
        for just_read in (False, True)
    ]


EXPERIMENT = Experiment(
    "luong",
    "How do Luong's scores, global and local attention, input feeding, and soft and "
    "hard attention compare in perplexity, BLEU and alignment error?",
    measure,
    seeds=2,
)

if __name__ == "__main__":
    raise SystemExit(EXPERIMENT.main())
