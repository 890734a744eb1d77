"""The fixed vector against attention, by sentence length (Bahdanau et al., figure 2).

The two models have the same encoder, which reads both ways, and the same decoder. One
shows the decoder a single summary of the source, and the other lets it look at every
word. Every band of lengths has equally many training pairs, so that a long sentence is
not also a rare one. Both are tested beyond the lengths that they have seen.
"""

import argparse
from itertools import chain, pairwise
from statistics import fmean
from typing import Any

from tinyattn import nn
from tinyattn.models.bahdanau import Bahdanau
from tinyattn.models.cho import Cho
from tinyattn.models.translator import half
from tinyattn.train.experiments.kit import charts, sentences, trials
from tinyattn.train.experiments.kit.harness import Cell, Experiment, Result, Table
from tinyattn.train.pictures.plots import Figure, new_figure


class BothWays(Cho):
    """Cho's model with Bahdanau's encoder, so that only the attention differs."""

    def __init__(self, vocab_size: int, **settings: Any) -> None:
        super().__init__(vocab_size, **settings)
        [cell] = self.encoder.cells
        sizes = self.width, half(cell.weight_hh.shape[1])
        layers = [
            nn.GRU(*sizes, reset_after=self.decoder.reset_after) for _ in range(2)
        ]
        self.encoder = nn.Bidirectional(*layers)  # type: ignore[assignment]


VARIANTS = {
    "fixed vector": trials.Variant(BothWays),
    "attention": trials.Variant(Bahdanau),
}
USUAL = {"steps": 1600, "hidden": 128}
LONGEST = 30  # words in a training sentence
EDGES = [3, 6, 10, 15, 20, 25, 30, 35, 40, 50]  # the test's bands: 4 to 6, 7 to 10...


def measure(args: argparse.Namespace) -> Result:
    per_band, pairs = (1, 10) if args.quick else (150, 3000)
    bands = [(a + 1, b) for a, b in pairwise(EDGES)]
    tests = [sentences.held_out(per_band, *band) for band in bands]
    train = [
        sentence
        for a, b in bands
        if b <= LONGEST
        for sentence in sentences.training_set(pairs, b, chain(*tests), shortest=a)
    ]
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

    samples = []
    for sample in tests[1][0], tests[4][0]:
        lines = {"source": " ".join(sample.english)}
        lines["reference"] = " ".join(sample.french)
        lines |= {name: t[0].translate([sample])[0] for name, t in trained.items()}
        samples.append("\n".join(f"{k + ':':14}{text}" for k, text in lines.items()))
    lengths = [fmean(len(s.english) for s in test) for test in tests]
    notes = [*samples, trials.describe(trained, train)]
    return Result([table], draw(lengths, bleu), notes)


def draw(lengths: list[float], bleu: dict[str, list[list[float]]]) -> Figure:
    figure = new_figure(6.4, 4)
    axes = figure.subplots()
    charts.beyond_training(axes, LONGEST, EDGES[-1])
    for name, marker, colour in [
        ("attention", "o", charts.BLUE),
        ("fixed vector", "s", charts.ORANGE),
    ]:
        charts.curve(axes, lengths, bleu[name], marker=marker, color=colour, label=name)
    title = "BLEU by length, with equally many training pairs in each band"
    axes.set_title(f"{title}\n(synthetic corpus)")
    axes.legend(frameon=False, loc="lower left")
    return figure


EXPERIMENT = Experiment(
    "bottleneck",
    "Does the fixed vector fail on long sentences, and on longer ones than it was "
    "trained on, while attention holds?",
    measure,
    seeds=3,
)

if __name__ == "__main__":
    raise SystemExit(EXPERIMENT.main())
