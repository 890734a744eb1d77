"""A Transformer's heads and layers (Vaswani et al., table 3, rows A and C).

Heads share out a layer's width, so more of them cost no parameters. More layers do.
"""

import argparse

from tinyattn.models.transformer import Transformer
from tinyattn.train.experiments.kit import charts, sentences, trials
from tinyattn.train.experiments.kit.harness import Cell, Experiment, Result, Table
from tinyattn.train.pictures.plots import new_figure

VARIANTS = {
    "1 layer, 1 head": trials.Variant(Transformer, {"layers": 1, "heads": 1}),
    "1 layer, 4 heads": trials.Variant(Transformer, {"layers": 1, "heads": 4}),
    "3 layers, 1 head": trials.Variant(Transformer, {"layers": 3, "heads": 1}),
    "3 layers, 4 heads": trials.Variant(Transformer, {"layers": 3, "heads": 4}),
}
USUAL = {"steps": 700, "lr": 0.006, "warmup": 150}
LONGEST = 12


def measure(args: argparse.Namespace) -> Result:
    size, pairs = (10, 100) if args.quick else (400, 20_000)
    test = sentences.held_out(size, 4, LONGEST)
    train = sentences.training_set(pairs, LONGEST, without=test)
    trained = trials.train_all(VARIANTS, train, args, **USUAL)

    figure = new_figure(9, 3.4)
    left, right = figure.subplots(1, 2)
    bleu = {name: [t.bleu(test) for t in seeds] for name, seeds in trained.items()}
    rows: list[list[Cell]] = []
    for name, seeds in trained.items():
        perplexity = [trial.perplexity(test) for trial in seeds]
        rows.append([name, seeds[0].parameters, perplexity, bleu[name]])
        shape = VARIANTS[name].settings
        colour = charts.ORANGE if shape["layers"] == 1 else charts.BLUE
        dashes = "--" if shape["heads"] == 1 else "-"
        losses = [trial.losses for trial in seeds]
        charts.learning(left, losses, color=colour, linestyle=dashes, label=name)
    left.legend(frameon=False)
    charts.bars(right, bleu, "BLEU on unseen sentences")
    figure.suptitle("A Transformer's heads and layers (synthetic corpus)")

    columns = ["Transformer", "Parameters", "Perplexity", "BLEU"]
    table = Table(f"On {size} unseen sentences", columns, rows, ["", "", ".2f", ".1f"])
    return Result([table], figure, [trials.describe(trained, train)])


EXPERIMENT = Experiment(
    "heads",
    "What does a Transformer gain from several heads, and from several layers?",
    measure,
    seeds=2,
)

if __name__ == "__main__":
    raise SystemExit(EXPERIMENT.main())
