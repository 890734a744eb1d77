"""How many of a trained Transformer's heads matter?

Silence each head in turn, as Michel et al. (2019) do.
Then silence more and more of them together, the least missed first. The heads are
ranked on the val split, and BLEU is measured on the test split.
"""

import math
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import numpy as np

from tinyattn.models import Transformer
from tinyattn.train import InputError, comparison, fit, load
from tinyattn.train.console import say
from tinyattn.train.data import scores
from tinyattn.train.experiments.kit import Args, Report, charts, main, sentences
from tinyattn.train.experiments.kit.silencing import KINDS, Head, silenced
from tinyattn.train.systems import translating

SETTINGS = {"layers": 2, "heads": 8, "vocabulary": 4000, "validations": 1}
QUICK = {"layers": 1, "heads": 2, "width": 8, "ffn": 8, "tokenizer": "word"}
SENTENCES = 500  # of each split


def flags(parser: ArgumentParser) -> None:
    about = "a transformer of yours (default: train one on multi30k-tok)"
    parser.add_argument("--run", type=Path, metavar="RUN", help=about)


def trained(args: Args) -> Path:
    """The usual run is kept in OUT, so a later call reuses or resumes it."""
    out: Path = args.out / f"silence{'-quick' * args.quick}"
    data: Any = "multi30k-tok"
    how: Any = {"steps": 2000, "batch_tokens": 1024, "settings": SETTINGS}
    if args.quick:
        few = sentences.training_set(50, longest=8, without=[])
        data = [(" ".join(s.english), " ".join(s.french)) for s in few]
        how = {"steps": 3, "settings": QUICK}
    fit("transformer", data, out=out, resume=out.exists(), evaluate=False, **how)
    return out


def measure(args: Args, report: Report) -> None:
    run: Any = load(folder := args.run or trained(args))
    model: Any = run.model
    if not isinstance(run.model, Transformer):
        raise InputError(f"{folder} is {run.plan.model}. Give a run of transformer.")
    size = 2 if args.quick else SENTENCES
    val, test = (comparison.held_out(run, split)[:size] for split in ("val", "test"))
    blocks = model.decoder.blocks
    layers, per_layer = range(len(blocks)), range(blocks[0].self_attention.heads)
    heads = [(kind, a, b) for kind in KINDS for a in layers for b in per_layer]

    def loss(without: list[Head]) -> float:
        with silenced(model, without):
            return math.log(run.able("reading").perplexity(val))

    def bleu(without: list[Head]) -> float:
        with silenced(model, without):
            outputs = translating.outputs(run.system, test, translating.Search(beam=1))
        return scores.bleu(outputs, [t for _, t in test], run.plan.tokenized)

    say(f"Silencing each of {len(heads)} heads...")
    whole = loss([])
    rise = {head: loss([head]) - whole for head in heads}
    ranked = sorted(heads, key=rise.__getitem__)
    counts = sorted({len(heads) * n // 8 for n in range(7)} | {1, 2, 3})
    orders = {"least missed first": ranked, "most missed first": ranked[::-1]}
    curves = {name: [bleu(x[:n]) for n in counts] for name, x in orders.items()}

    report.rows(
        f"The heads that are missed most; with all, the val loss is {whole:.3f}",
        ["Attention", "Layer", "Head", "Rise in the loss"],
        [[kind, a + 1, b + 1, rise[kind, a, b]] for kind, a, b in ranked[:-6:-1]],
        ".3f",
    )
    report.table("Test BLEU, with several heads silenced", {"Heads": counts, **curves})
    little = sum(change < 0.01 * whole for change in rise.values())
    report.note(
        f"Silencing one head raises the loss by under 1% for {little} of the "
        f"{len(heads)} heads.",
        f"One run, trained on {run.corpus.title} for {run.plan.budget}. The loss is "
        f"per token, on {len(val)} val pairs. BLEU is greedy, on {len(test)} test "
        "pairs. Nothing is trained again after heads are silenced.",
    )

    left, right = report.panels(2, (9.5, 3.6))
    grid = np.reshape([*rise.values()], (-1, len(per_layer)))
    labels = [f"{k} {a + 1}" for k in KINDS for a in layers], [b + 1 for b in per_layer]
    image = charts.heat(left, grid, *labels, cmap="Oranges", vmax=None)
    left.set(xlabel="head", title="One head silenced")
    report.figure.colorbar(image, ax=left, label="rise in the val loss")
    for name, colour in zip(curves, [charts.BLUE, charts.ORANGE], strict=True):
        right.plot(counts, curves[name], "o-", ms=4.5, color=colour, label=name)
    right.set(xlabel=f"heads silenced, of {len(heads)}", ylabel="test BLEU")
    right.set(title="Several heads silenced", ylim=(0, None))
    right.legend(frameon=False)


if __name__ == "__main__":
    main()
