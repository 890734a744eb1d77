"""Which kinds of positions let a Transformer translate longer sentences than it was
trained on?

Added positions show the model a place that it has never seen. Rotary and relative ones
show it only a distance, and the short distances in a long sentence are familiar (Press
et al. 2022).
"""

from tinyattn.models.transformer import Transformer
from tinyattn.train.experiments.kit import (
    Args,
    Report,
    charts,
    lengths,
    main,
    sentences,
)
from tinyattn.train.experiments.kit.trials import Variant, train_all

STYLES = {
    "sinusoidal": ("o", charts.ORANGE),
    "learned": ("s", charts.GREY),
    "rotary": ("^", charts.BLUE),
    "relative": ("D", "#009e73"),
}
VARIANTS = {kind: Variant(Transformer, {"positions": kind}) for kind in STYLES}
SEEDS = 3
LONGEST = 20  # words in a training sentence


def measure(args: Args, report: Report) -> None:
    per_band, pairs = (1, 100) if args.quick else (100, 20_000)
    tests = lengths.bands([3, 10, 15, 20, 23, 26, 30, 40], per_band)
    train = sentences.training_set(pairs, LONGEST, without=sum(tests.values(), []))
    trained = train_all(args, report, VARIANTS, train, lr=0.006, warmup=150, layers=2)

    axes = lengths.report_bleu(report, trained, tests, LONGEST, STYLES)
    axes.set_title("Four kinds of positions, by sentence length (synthetic corpus)")
    report.note(
        "Longer sentences also have more clauses, for every kind of positions alike. "
        "Rotary and relative positions act in self-attention only: cross-attention "
        "must find its place by the words."
    )


if __name__ == "__main__":
    main()
