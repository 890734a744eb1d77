"""Measure a claim of the history."""

import argparse
import textwrap

from ..command import add_shared, print_result
from ..errors import InputError
from ..experiments import (
    alignment,
    bottleneck,
    cost,
    heads,
    history,
    induction,
    length,
    luong,
    order,
    patching,
    path_length,
    pronoun,
    reversal,
    scaling,
    silence,
    sonnets,
    speedrun,
)
from ..experiments.kit import harness

MODULES = (
    *(bottleneck, reversal, alignment, luong, path_length, scaling, order, length),
    *(heads, silence, cost, pronoun, induction, patching, sonnets, history, speedrun),
)
SCRIPTS = {harness.name_of(script): script for script in MODULES}
SWITCHES = ("--quick", "--json", "--help")  # every other flag is followed by a value


def flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "NAME --help lists its own flags."
    add = add_shared(parser, "--out --quick")
    add("name", nargs="?", metavar="NAME", help="with none, they are listed")


def parse(argv: list[str]) -> argparse.Namespace | None:
    """If an experiment is named, it reads the flags, because it may have its own."""
    for i, (before, word) in enumerate(zip(["", *argv], argv, strict=False)):
        is_value = before[:2] == "--" and "=" not in before and before not in SWITCHES
        if word in SCRIPTS and not is_value:
            rest = argv[:i] + argv[i + 1 :]
            return harness.parse(SCRIPTS[word], rest, f"tinyattn experiment {word}")
    return None


def main(args: argparse.Namespace) -> None:
    """Only reached when `parse` has found no experiment."""
    if args.name is not None:
        names = ", ".join(SCRIPTS)
        raise InputError(f"There is no experiment {args.name!r}. Choose from {names}.")
    questions = {name: harness.question_of(script) for name, script in SCRIPTS.items()}
    rows = [{"name": name, "question": text} for name, text in questions.items()]
    fill = textwrap.TextWrapper(88, subsequent_indent=" " * 13).fill
    print_result(args, rows, *(fill(f"{name:13}{x}") for name, x in questions.items()))
