"""Which changes give a good translator sooner?

This measures what each change of `--preset speedrun` is worth, in the same time. For
your own attempt, copy this file and add a line to CHANGES. Judge it by val alone, and
confirm a gain with `--seeds 2`: a small difference may be the luck of one seed.
"""

import tempfile
from argparse import ArgumentParser
from itertools import pairwise
from statistics import fmean
from typing import Any

from tinyattn.train import InputError, fit
from tinyattn.train.experiments.kit import Args, Report, charts, harness, main
from tinyattn.train.trainer.presets import SPEEDRUN

MODEL = "luong"
CHANGES: dict[str, dict[str, Any]] = {"the defaults": {}, **SPEEDRUN}
MINUTES = 2
SEEDS = 1


def flags(parser: ArgumentParser) -> None:
    harness.add_budget(parser, f"{MINUTES} minutes")


def trial(args: Args, settings: dict[str, Any], seed: int) -> tuple[float, int]:
    """The BLEU on val, and the steps that were taken."""
    data = args.data or ["multi30k-tok"]
    given = {"minutes": args.minutes, "steps": args.steps, "seed": seed}
    if args.quick:
        data = [(f"cat {i}", f"chat {i}") for i in range(30)]
        given |= {"minutes": None, "steps": 1}
    elif args.minutes is None and args.steps is None:
        given["minutes"] = MINUTES
    given |= {"langs": args.langs, "encoding": args.encoding}
    with tempfile.TemporaryDirectory(dir=args.out) as out:
        run = fit(MODEL, data, out=out, settings=settings, evaluate=False, **given)
        return run.evaluate(split="val")["bleu"], run.summary["steps"]


def measure(args: Args, report: Report) -> None:
    if clash := {key for change in CHANGES.values() for key in change} & {*args.set}:
        fix = "Copy its script, and edit CHANGES."
        raise InputError(f"This experiment compares values of {min(clash)!r}. {fix}")
    settings, bleu = {"validations": 1} | args.set, {}
    steps: list[int] = []
    for title, change in CHANGES.items():
        settings |= change
        results = [trial(args, settings, seed) for seed in range(args.seeds)]
        bleu[f"+ {title}" if steps else title] = [score for score, _ in results]
        steps.append(round(fmean(n for _, n in results)))

    listed = [" ".join(f"{k}={v}" for k, v in x.items()) for x in CHANGES.values()]
    gains = [None, *(fmean(b) - fmean(a) for a, b in pairwise(bleu.values()))]
    columns = {"Change": list(bleu), "Settings": listed, "Steps": steps}
    title = f"{MODEL}, with each change on top of those above"
    report.table(title, columns | {"Val BLEU": bleu, "Gain": gains})
    report.rank("val BLEU", bleu)
    [axes] = report.panels(1, (6.4, 1 + 0.5 * len(bleu)))
    charts.bars(axes, bleu, "BLEU on val")


if __name__ == "__main__":
    main()
