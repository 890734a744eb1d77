"""How do Luong's scores, global and local attention, input feeding, and soft and hard
attention compare in perplexity, BLEU and alignment error?

As in Luong et al., tables 4 and 6, the first row is global soft attention with the
general score and input feeding. Each other row differs from it only as its name says.
Hard attention is from Xu et al.

The synthetic corpus is too easy to rank the soft variants: even the location score,
which never sees the source's words, does about as well as the others.
"""

from tinyattn.models.luong import Luong
from tinyattn.train.experiments.kit import Args, Report, charts, main, sentences
from tinyattn.train.experiments.kit.trials import Trial, Variant, train_all

VARIANTS = {
    "global, general": Variant(Luong),
    "dot score": Variant(Luong, {"score": "dot"}),
    "concat score": Variant(Luong, {"score": "concat"}),
    "location score": Variant(Luong, {"score": "location"}),
    "local-m": Variant(Luong, {"attention": "local-m"}),
    "local-p": Variant(Luong, {"attention": "local-p"}),
    "hard": Variant(Luong, {"attention": "hard"}),
    "no input feeding": Variant(Luong, {"input_feeding": False}),
}
SEEDS = 2


def measure(args: Args, report: Report) -> None:
    train, test = sentences.split(args.quick, tests=400, longest=15)
    trained = train_all(args, report, VARIANTS, train, steps=500, hidden=64, window=3)

    def error(trial: Trial, just_read: bool) -> float:
        return sentences.error_rate(trial.links(test, just_read), test)

    perplexity = trained.each(Trial.perplexity, test)
    bleu = trained.each(Trial.bleu, test)
    written, read = trained.each(error, False), trained.each(error, True)

    columns = {"Attention": list(trained), "Perplexity": perplexity, "BLEU": bleu}
    columns |= {"AER %, written": written, "AER %, read": read}
    formats = ["", ".2f", ".1f", ".1f", ".1f"]
    report.table(f"On {len(test)} unseen sentences", columns, formats)
    report.rank("BLEU", bleu)
    report.note(
        "AER is the alignment error rate against the grammar's links. A step reads one "
        "French word and writes the next, and its attention may belong to either, so "
        "it is scored both ways. The figure has the first."
    )

    title = "Luong's attention, one change at a time (synthetic corpus)"
    left, middle, right = report.panels(3, (9.6, 3.6), title, sharey=True)
    charts.bars(left, perplexity, "perplexity (lower is better)", ".2f")
    worst = max(map(max, perplexity.values()))
    left.set_xlim(1, 1 + 1.2 * (worst - 1))  # no perplexity is below 1
    charts.bars(middle, bleu, "BLEU (higher is better)")
    charts.bars(right, written, "alignment error, % (lower is better)")


if __name__ == "__main__":
    main()
