"""What every experiment shares: its flags, and how its result is shown.

An experiment is a script like this one, which runs wherever it is saved:

    import numpy as np
    from tinyattn.train.experiments.kit.harness import Experiment, Result, Table
    from tinyattn.train.pictures.plots import new_figure

    def flags(parser):
        parser.add_argument("--size", type=int, default=64)

    def measure(args):
        draws = 10 if args.quick else 10_000
        q, k = np.random.default_rng(0).normal(size=(2, draws, args.size))
        scores = (q * k).sum(axis=1)
        table = Table("Random vectors", ["d", "std"], [[args.size, scores.std()]])
        figure = new_figure(4, 3)
        figure.subplots().hist(scores)
        return Result([table], figure)

    EXPERIMENT = Experiment("dots", "How large is a dot product?", measure, flags)

    if __name__ == "__main__":
        raise SystemExit(EXPERIMENT.main())

Those that train a model for each of several seeds also use trials.py.
"""

import argparse
import json
import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...command import SHARED, add_shared, run_command
from ...errors import InputError
from ...pictures.plots import Figure, free_name, save
from ...pictures.table import Cell as Cell
from ...pictures.table import Table as Table
from ...pictures.table import wrapped
from ...trainer.settings import pairs_of

QUICK = "--quick only shows that the script runs: these numbers mean nothing."
SPREAD = "Mean ± standard deviation over {} seeds."


def plain(cell: Cell) -> Any:
    """For JSON, which knows neither NumPy's numbers nor NaN."""
    if isinstance(cell, list):
        return [plain(value) for value in cell]
    if isinstance(cell, str | int | None):
        return cell
    return float(cell) if math.isfinite(cell) else None


@dataclass
class Result:
    """The notes say what was done, or show samples. They draw no conclusion."""

    tables: Sequence[Table]
    figure: Figure
    notes: Sequence[str] = ()


@dataclass
class Experiment:
    """`measure(args)` gets args.quick, args.out (a folder) and what `flags` adds.

    One that trains gives its usual number of `seeds`. It then gets args.seeds too,
    and args.set, a dictionary of the texts given with --set.
    """

    name: str
    question: str
    measure: Callable[[argparse.Namespace], Result]
    flags: Callable[[argparse.ArgumentParser], object] | None = None
    seeds: int = 0

    def main(self, argv: Sequence[str] | None = None) -> int:
        """Run as a script, and end as the command would."""
        return run_command(self.parse, argv)

    def parse(self, argv: list[str], prog: str | None = None) -> argparse.Namespace:
        parser = argparse.ArgumentParser(
            prog, description=self.question.replace("%", "%%"), allow_abbrev=False
        )
        add_shared(parser, "--out --quick --json")
        if self.seeds:
            about = f"train each model so many times (default: {self.seeds})"
            parser.add_argument("--seeds", type=int, metavar="N", help=about)
            about = "change a setting of the models or of their training"
            parser.add_argument("--set", **SHARED["--set"]).help = about
        if self.flags:
            self.flags(parser)
        parser.set_defaults(main=self.run)
        args = parser.parse_args(argv)
        if self.seeds:
            args.set = pairs_of(args.set)
            if args.seeds is None:
                args.seeds = 1 if args.quick else self.seeds
            if args.seeds < 1:
                raise InputError(f"--seeds is {args.seeds}; it must be 1 or more.")
        return args

    def run(self, args: argparse.Namespace) -> None:
        make_folder(args.out)  # before the work, not after it
        result = self.measure(args)
        path = free_name(args.out / f"{self.name}{'-quick' * args.quick}.png")
        save(result.figure, path)
        if args.json:
            print(json.dumps(self.as_json(result, path, args.quick)))
            return
        notes = list(result.notes)
        if self.seeds and args.seeds > 1:
            notes.append(SPREAD.format(args.seeds))
        if args.quick:
            notes.append(QUICK)
        parts = [wrapped(self.question), *result.tables, *map(wrapped, notes)]
        print(*parts, f"Figure: {path}", sep="\n\n")

    def as_json(self, result: Result, figure: Path, quick: bool) -> dict[str, Any]:
        tables = [
            {
                "title": table.title,
                "columns": list(table.columns),
                "rows": [[plain(cell) for cell in row] for row in table.rows],
            }
            for table in result.tables
        ]
        return {
            "name": self.name,
            "question": self.question,
            "quick": quick,
            "tables": tables,
            "notes": [*result.notes, *[QUICK] * quick],
            "figure": str(figure),
        }


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"Cannot write in {folder}: {error.strerror}. Give --out another folder."
        ) from None
