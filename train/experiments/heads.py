"""What does a Transformer gain from several heads, and from several layers?

Vaswani et al. ask this in table 3, rows A and C. Heads share out a layer's width, so
more of them cost no parameters. More layers do.
"""

from tinyattn.models.transformer import Transformer
from tinyattn.train.experiments.kit import Args, Report, charts, main, sentences
from tinyattn.train.experiments.kit.trials import Trial, Variant, train_all

VARIANTS = {
    "1 layer, 1 head": Variant(Transformer, {"layers": 1, "heads": 1}),
    "1 layer, 4 heads": Variant(Transformer, {"layers": 1, "heads": 4}),
    "3 layers, 1 head": Variant(Transformer, {"layers": 3, "heads": 1}),
    "3 layers, 4 heads": Variant(Transformer, {"layers": 3, "heads": 4}),
}
SEEDS = 2


def measure(args: Args, report: Report) -> None:
    train, test = sentences.split(args.quick, tests=400, longest=12)
    trained = train_all(args, report, VARIANTS, train, steps=700, lr=0.006, warmup=150)
    sizes = [sum(p.size for p in t.model.parameters()) for t, *_ in trained.values()]
    bleu = trained.each(Trial.bleu, test)

    columns = {"Transformer": list(trained), "Parameters": sizes}
    scores = {"Perplexity": trained.each(Trial.perplexity, test), "BLEU": bleu}
    title = f"On {len(test)} unseen sentences"
    report.table(title, columns | scores, ["", "", ".2f", ".1f"])
    report.rank("BLEU", bleu)

    title = "A Transformer's heads and layers (synthetic corpus)"
    left, right = report.panels(2, (9, 3.4), title)
    for name, losses in trained.each(lambda trial: trial.losses).items():
        shape = VARIANTS[name].settings
        colour = charts.ORANGE if shape["layers"] == 1 else charts.BLUE
        dashes = "--" if shape["heads"] == 1 else "-"
        charts.learning(left, losses, color=colour, linestyle=dashes, label=name)
    left.legend(frameon=False)
    charts.bars(right, bleu, "BLEU on unseen sentences")


if __name__ == "__main__":
    main()
