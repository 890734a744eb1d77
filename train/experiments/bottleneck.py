"""Does the fixed vector fail on long sentences, and on longer ones than it was trained
on, while attention holds?

This is figure 2 of Bahdanau et al. The two models have the same encoder, which reads
both ways, and the same decoder. One shows the decoder a single summary of the source,
and the other lets it look at every word. Every band of lengths has equally many
training pairs, so that a long sentence is not also a rare one.
"""

from typing import Any

from tinyattn import nn
from tinyattn.models import Bahdanau, Cho
from tinyattn.models.translator import half
from tinyattn.train.experiments.kit import (
    Args,
    Report,
    charts,
    lengths,
    main,
    sentences,
)
from tinyattn.train.experiments.kit.trials import Variant, train_all


class BothWays(Cho):
    """Cho's model with Bahdanau's encoder, so that only the attention differs."""

    def __init__(self, vocab_size: int, **settings: Any) -> None:
        super().__init__(vocab_size, **settings)
        hidden = half(self.encoder.cells[0].weight_hh.shape[1])
        after = self.decoder.reset_after
        layers = [nn.GRU(self.width, hidden, reset_after=after) for _ in range(2)]
        self.encoder = nn.Bidirectional(*layers)  # type: ignore[assignment]


VARIANTS = {"fixed vector": Variant(BothWays), "attention": Variant(Bahdanau)}
STYLES = {"attention": ("o", charts.BLUE), "fixed vector": ("s", charts.ORANGE)}
SEEDS = 3
LONGEST = 30  # words in a training sentence


def measure(args: Args, report: Report) -> None:
    per_band, pairs = (1, 10) if args.quick else (150, 3000)
    tests = lengths.bands([3, 6, 10, 15, 20, 25, 30, 35, 40, 50], per_band)
    train = []
    for a, b in tests:
        if b <= LONGEST:
            train += sentences.training_set(pairs, b, sum(tests.values(), []), a)
    trained = train_all(args, report, VARIANTS, train, steps=1600, hidden=128)

    axes = lengths.report_bleu(report, trained, tests, LONGEST, STYLES)
    title = "BLEU by length, with equally many training pairs in each band"
    axes.set_title(f"{title}\n(synthetic corpus)")
    for s in tests[7, 10][0], tests[21, 25][0]:
        lines = {"source": " ".join(s.english), "reference": " ".join(s.french)}
        lines |= {name: seeds[0].translate([s])[0] for name, seeds in trained.items()}
        report.sample(lines)


if __name__ == "__main__":
    main()
