"""What every experiment shares: its flags, and how its report is shown.

An experiment is a script like this one, which runs wherever it is saved:

    '''How large is a dot product?'''

    import numpy as np
    from tinyattn.train.experiments.kit import main

    def flags(parser):
        parser.add_argument("--size", type=int, default=64)

    def measure(args, report):
        draws = 10 if args.quick else 10_000
        q, k = np.random.default_rng(0).normal(size=(2, draws, args.size))
        scores = (q * k).sum(axis=1)
        report.table("Random vectors", {"d": [args.size], "std": [scores.std()]})
        [axes] = report.panels(1, size=(4, 3))
        axes.hist(scores)

    if __name__ == "__main__":
        main()

The docstring's first paragraph is the question, and the file's name is the figure's.
`measure` gets args.quick, args.out (a folder), and what `flags` adds, if there is one.

A script that trains (see trials.py) also sets SEEDS, its usual number of seeds. It then
gets args.seeds too, and args.set, a dictionary of the texts given with --set.
"""

import json
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from ...command import SHARED, add_shared, run_command
from ...errors import InputError
from ...pictures import plots
from ...pictures.table import wrapped
from ...trainer.settings import pairs_of
from .report import Report

Args: TypeAlias = Namespace

QUICK = "--quick only shows that the script runs: these numbers mean nothing."
SPREAD = "Mean ± standard deviation over {} seeds."
ONE_SEED = "With one seed, a difference may be luck. Confirm it with --seeds 3."


def main() -> None:
    """Run the script that Python was started with, and end as the command would."""
    sys.exit(run_command(partial(parse, sys.modules["__main__"]), None))


def name_of(script: Any) -> str:
    return Path(script.__file__).stem.replace("_", "-")


def question_of(script: Any) -> str:
    return " ".join((script.__doc__ or "").split("\n\n")[0].split())


def parse(script: Any, argv: list[str], prog: str | None = None) -> Args:
    about = question_of(script).replace("%", "%%")
    parser = ArgumentParser(prog, description=about, allow_abbrev=False)
    add = add_shared(parser, "--out --quick --json")
    if seeds := getattr(script, "SEEDS", 0):
        about = f"train each model so many times (default: {seeds})"
        add("--seeds", type=int, metavar="N", help=about)
        about = "change a setting of the models or of their training"
        add("--set", **SHARED["--set"] | {"help": about})
    if hasattr(script, "flags"):
        script.flags(parser)
    args = parser.parse_args(argv, Namespace(main=partial(run, script)))
    if seeds:
        args.set = pairs_of(args.set)
        if args.seeds is None:
            args.seeds = 1 if args.quick else seeds
        if args.seeds < 1:
            raise InputError(f"--seeds is {args.seeds}; it must be 1 or more.")
    return args


def add_budget(parser: ArgumentParser, default: str) -> None:
    """The flags of an experiment that calls `fit` on data of the user's choice."""
    add = add_shared(parser, "--data --langs --encoding")
    add("--steps", type=int, metavar="N", help=f"for each model (default: {default}),")
    add("--minutes", type=float, metavar="N", help="or so much time for each")


def run(script: Any, args: Args) -> None:
    try:  # before the work, not after it
        args.out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=args.out).close()
    except OSError as error:
        cause = f"Cannot write in {args.out}: {error.strerror}."
        raise InputError(f"{cause} Give --out another folder.") from None
    name, question, report = name_of(script), question_of(script), Report()
    script.measure(args, report)
    if "seeds" in args and not args.json:  # which has the value of each seed
        report.note(SPREAD.format(args.seeds) if args.seeds > 1 else ONE_SEED)
    report.note(*[QUICK] * args.quick)
    path = plots.free_name(args.out / f"{name}{'-quick' * args.quick}.png")
    plots.save(report.figure, path)
    if args.json:
        head = {"name": name, "question": question, "quick": args.quick}
        print(json.dumps(head | report.as_json() | {"figure": str(path)}))
    else:
        parts = wrapped(question), *report.tables, *map(wrapped, report.notes)
        print(*parts, f"Figure: {path}", sep="\n\n")
