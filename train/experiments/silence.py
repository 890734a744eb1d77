"""Silence each head of a trained Transformer in turn (Michel et al. 2019).

Then silence more and more of them together, the least missed first. The heads are
ranked on the val split, and BLEU is measured on the test split.
"""

import argparse
import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tinyattn.models import Transformer
from tinyattn.train import InputError, fit, load
from tinyattn.train.console import say
from tinyattn.train.data import scores
from tinyattn.train.experiments.kit import charts, sentences
from tinyattn.train.experiments.kit.harness import Cell, Experiment, Result, Table
from tinyattn.train.experiments.kit.silencing import KINDS, Head, silenced
from tinyattn.train.pictures.plots import Figure, new_figure
from tinyattn.train.systems.translator import TranslatorRun

SETTINGS = {"layers": 2, "heads": 8, "vocabulary": 4000, "validations": 1}
QUICK = {"layers": 1, "heads": 2, "width": 8, "ffn": 8, "tokenizer": "word"}
SENTENCES = 500  # of each split


def flags(parser: argparse.ArgumentParser) -> None:
    about = "a transformer of yours (default: train one on multi30k-tok)"
    parser.add_argument("--run", type=Path, metavar="RUN", help=about)


def trained(args: argparse.Namespace) -> TranslatorRun:
    """The usual run is kept in OUT, so a later call reuses or resumes it."""
    folder = args.run or args.out / f"silence{'-quick' * args.quick}"
    train = partial(
        fit, "transformer", out=folder, resume=folder.exists(), evaluate=False
    )
    if args.quick and not args.run:
        few = sentences.training_set(50, longest=8, without=[])
        pairs = [(" ".join(s.english), " ".join(s.french)) for s in few]
        train(pairs, steps=3, settings=QUICK)
    elif not args.run:
        train("multi30k-tok", steps=2000, batch_tokens=1024, settings=SETTINGS)
    run = load(folder)
    if not (isinstance(run, TranslatorRun) and isinstance(run.model, Transformer)):
        raise InputError(f"{folder} is {run.plan.model}. Give a run of transformer.")
    return run


def measure(args: argparse.Namespace) -> Result:
    run = trained(args)
    model: Any = run.model
    blocks = model.decoder.blocks
    size = 2 if args.quick else SENTENCES
    val, test = run.corpus.val[:size], run.corpus.test[:size]
    shape = len(blocks), blocks[0].self_attention.heads
    heads = [Head(kind, *place) for kind in KINDS for place in np.ndindex(shape)]

    def loss(without: Sequence[Head]) -> float:
        with silenced(model, without):
            return math.log(run.perplexity(val))

    def bleu(without: Sequence[Head]) -> float:
        with silenced(model, without):
            outputs = run.outputs(test, beam=1)
        return scores.bleu(outputs, [t for _, t in test], run.plan.tokenized)

    say(f"Silencing each of {len(heads)} heads...")
    whole = loss([])
    rise = {head: loss([head]) - whole for head in heads}
    ranked = sorted(heads, key=rise.__getitem__)
    counts = sorted({len(heads) * n // 8 for n in range(7)} | {1, 2, 3})
    orders = {"least missed first": ranked, "most missed first": ranked[::-1]}
    curves = {name: [bleu(x[:n]) for n in counts] for name, x in orders.items()}

    most: list[list[Cell]] = [
        [head.kind, head.layer + 1, head.number + 1, rise[head]]
        for head in ranked[:-6:-1]
    ]
    title = f"The heads that are missed most; with all, the val loss is {whole:.3f}"
    columns = ["Attention", "Layer", "Head", "Rise in the loss"]
    together: list[list[Cell]] = [
        *map(list, zip(counts, *curves.values(), strict=True))
    ]
    tables = [
        Table(title, columns, most, ".3f"),
        Table("Test BLEU, with several heads silenced", ["Heads", *curves], together),
    ]
    little = sum(change < 0.01 * whole for change in rise.values())
    notes = [
        f"Silencing one head raises the loss by under 1% for {little} of the "
        f"{len(heads)} heads.",
        f"One run, trained on {run.corpus.title} for {run.plan.budget}. The loss is "
        f"per token, on {len(val)} val pairs. BLEU is greedy, on {len(test)} test "
        "pairs. Nothing is trained again after heads are silenced.",
    ]
    grid = np.array([*rise.values()]).reshape(-1, shape[1])
    return Result(tables, draw(grid, counts, curves), notes)


def draw(rise: np.ndarray, counts: list[int], curves: dict[str, list[float]]) -> Figure:
    figure = new_figure(9.5, 3.6)
    left, right = figure.subplots(1, 2)
    image = left.imshow(rise, cmap="Oranges", vmin=0, aspect="auto")
    layers = range(1, len(rise) // len(KINDS) + 1)
    left.set_yticks(range(len(rise)), [f"{k} {n}" for k in KINDS for n in layers])
    left.set_xticks(range(rise.shape[1]), range(1, rise.shape[1] + 1))
    left.set(xlabel="head", title="One head silenced")
    figure.colorbar(image, ax=left, label="rise in the val loss")
    for name, colour in zip(curves, [charts.BLUE, charts.ORANGE], strict=True):
        by_seed = np.array(curves[name])[:, None]
        charts.curve(right, counts, by_seed, marker="o", color=colour, label=name)
    right.set(xlabel=f"heads silenced, of {rise.size}", ylabel="test BLEU")
    right.set(title="Several heads silenced", ylim=(0, None))
    right.legend(frameon=False)
    return figure


EXPERIMENT = Experiment(
    "silence", "How many of a trained Transformer's heads matter?", measure, flags
)

if __name__ == "__main__":
    raise SystemExit(EXPERIMENT.main())
