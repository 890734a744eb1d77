"""Does reversing the source help the LSTM translator?

The same LSTM reads its source forwards and backwards (Sutskever et al., section 3.3).
Reversal leaves the mean distance from a word to its translation as it was. It brings
the first words close and sends the last ones far, so the loss is also shown by place.
"""

from statistics import fmean

from numpy import array_split

from tinyattn.models.sutskever import Sutskever
from tinyattn.train.experiments.kit import Args, Report, charts, main, sentences
from tinyattn.train.experiments.kit.trials import Trial, Variant, train_all

VARIANTS = {
    "forwards": Variant(Sutskever, {"reverse": False}),
    "reversed": Variant(Sutskever, {"reverse": True}),
}
SEEDS = 3
THIRDS = ["first", "middle", "last"]


def measure(args: Args, report: Report) -> None:
    train, test = sentences.split(args.quick, tests=500, longest=12)
    trained = train_all(args, report, VARIANTS, train, steps=1600, hidden=128, layers=1)
    perplexity = trained.each(Trial.perplexity, test)
    bleu = trained.each(Trial.bleu, test)
    thirds = [trained.each(loss_in_third, test, third) for third in range(3)]

    n = len(test)
    title = f"On {n} unseen sentences, with the loss per word in each third of them"
    columns = {"Source": list(trained), "Perplexity": perplexity, "BLEU": bleu}
    columns |= {f"Loss, {part}": thirds[i] for i, part in enumerate(THIRDS)}
    report.table(title, columns, ["", ".2f", ".1f", ".2f", ".2f", ".2f"])
    report.rank("BLEU", bleu)

    title = "An LSTM translator with a fixed vector (synthetic corpus)"
    left, right = report.panels(2, (8.4, 3.4), title)
    for name, colour in [("forwards", charts.ORANGE), ("reversed", charts.BLUE)]:
        losses = [trial.losses for trial in trained[name]]
        charts.learning(left, losses, color=colour, label=name)
        charts.curve(right, THIRDS, [x[name] for x in thirds], marker="o", color=colour)
    left.legend(title="source read", frameon=False)
    right.set(xlabel="third of the translation", ylabel="test loss per word")
    right.set_ylim(bottom=0)


def loss_in_third(trial: Trial, test: list[sentences.Sentence], third: int) -> float:
    """The mean loss per word in the first, middle or last third of the sentences."""
    return fmean(x for row in trial.surprise(test) for x in array_split(row, 3)[third])


if __name__ == "__main__":
    main()
