"""What each change of `--preset speedrun` is worth, in the same time.

For your own attempt, copy this file and add a line to CHANGES. Judge it by val alone,
and confirm a gain with `--seeds 2`: a small difference may be the luck of one seed.
"""

import argparse
import tempfile
from statistics import fmean
from typing import Any

from tinyattn.train import InputError, fit
from tinyattn.train.command import add_shared
from tinyattn.train.experiments.kit import charts
from tinyattn.train.experiments.kit.harness import Cell, Experiment, Result, Table
from tinyattn.train.pictures.plots import new_figure
from tinyattn.train.trainer.presets import SPEEDRUN

MODEL = "luong"
CHANGES: dict[str, dict[str, Any]] = {"the defaults": {}, **SPEEDRUN}
MINUTES = 2


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "--data --langs --encoding")
    about = f"of training for each change (default: {MINUTES}),"
    add("--minutes", type=float, metavar="N", help=about)
    add("--steps", type=int, metavar="N", help="or so many steps, on a busy machine")


def trial(args: argparse.Namespace, settings: dict[str, Any], seed: int) -> list[float]:
    """The BLEU on val, and the steps that were taken."""
    data, budget = args.data or ["multi30k-tok"], {"minutes": args.minutes}
    if args.quick:
        data, budget = [(f"cat {i}", f"chat {i}") for i in range(30)], {"steps": 1}
    elif args.minutes is None:
        budget = {"steps": args.steps} if args.steps else {"minutes": MINUTES}
    elif args.steps:
        raise InputError("Give --minutes or --steps, not both.")
    with tempfile.TemporaryDirectory(dir=args.out) as folder:
        run = fit(
            MODEL,
            data,
            langs=args.langs,
            encoding=args.encoding,
            out=folder,
            settings={"validations": 1} | settings | args.set,
            seed=seed,
            evaluate=False,
            **budget,
        )
        return [run.evaluate(split="val")["bleu"], run.summary["steps"]]


def measure(args: argparse.Namespace) -> Result:
    settings: dict[str, Any] = {}
    bleu: dict[str, list[float]] = {}
    rows: list[list[Cell]] = []
    before = None
    for title, change in CHANGES.items():
        settings |= change
        results = [trial(args, settings, seed) for seed in range(args.seeds)]
        scores, steps = zip(*results, strict=True)
        name = f"+ {title}" if rows else title
        bleu[name] = list(scores)
        gain = None if before is None else fmean(scores) - before
        listed = " ".join(f"{key}={value}" for key, value in change.items())
        rows.append([name, listed, round(fmean(steps)), bleu[name], gain])
        before = fmean(scores)

    columns = ["Change", "Settings", "Steps", "Val BLEU", "Gain"]
    figure = new_figure(6.4, 1 + 0.5 * len(rows))
    charts.bars(figure.subplots(), bleu, "BLEU on val")
    table = Table(f"{MODEL}, with each change on top of those above", columns, rows)
    return Result([table], figure)


EXPERIMENT = Experiment(
    "speedrun", "Which changes give a good translator sooner?", measure, flags, seeds=1
)

if __name__ == "__main__":
    raise SystemExit(EXPERIMENT.main())
