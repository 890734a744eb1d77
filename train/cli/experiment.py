"""`tinyattn experiment`: run one of the scripts in experiments/, or list them."""

import argparse
import importlib
import json
import textwrap
from typing import TYPE_CHECKING

from ..command import add_shared
from ..errors import InputError
from ..experiments import NAMES

if TYPE_CHECKING:
    from ..experiments.kit.harness import Experiment

SWITCHES = ("--quick", "--json", "--help")  # every other flag is followed by a value

ABOUT = "Measure a claim of the history."


def flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "NAME --help lists its own flags."
    add = add_shared(parser, "--out --quick")
    add("name", nargs="?", metavar="NAME", help="with none, they are listed")


def load(name: str) -> "Experiment":
    module = f"..experiments.{name.replace('-', '_')}"
    experiment: Experiment = importlib.import_module(module, __package__).EXPERIMENT
    return experiment


def parse(argv: list[str]) -> argparse.Namespace | None:
    """If an experiment is named, it reads the flags, because it may have its own."""
    for i, (before, word) in enumerate(zip(["", *argv], argv, strict=False)):
        is_value = before[:2] == "--" and "=" not in before and before not in SWITCHES
        if word in NAMES and not is_value:
            rest = argv[:i] + argv[i + 1 :]
            return load(word).parse(rest, prog=f"tinyattn experiment {word}")
    return None


def main(args: argparse.Namespace) -> None:
    """Only reached when `parse` has found no experiment."""
    if args.name is not None:
        raise InputError(
            f"There is no experiment {args.name!r}. Choose from {', '.join(NAMES)}."
        )
    questions = {name: load(name).question for name in NAMES}
    if args.json:
        print(json.dumps([{"name": n, "question": q} for n, q in questions.items()]))
        return
    for name, question in questions.items():
        print(textwrap.fill(f"{name:13}{question}", 88, subsequent_indent=" " * 13))
