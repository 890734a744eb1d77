"""A published model beside an experiment's own, wherever one can be had."""

import argparse
from collections.abc import Sequence

from ...errors import InputError
from ...loading import load
from ...systems.pretrained import TextToTextRun

USUAL = "hf:google-t5/t5-small"


def add_flag(parser: argparse.ArgumentParser) -> None:
    about = f"a published T5 to compare with, or none (default: {USUAL})"
    parser.add_argument("--published", metavar="NAME", help=about)


def translator(
    args: argparse.Namespace, langs: Sequence[str], notes: list[str], usual: bool = True
) -> TextToTextRun | None:
    """If nobody asked for it by name, the experiment can go on without it."""
    name = args.published or (USUAL if usual and not args.quick else "none")
    try:
        run = None if name == "none" else load(name, langs=langs)
    except InputError as error:
        if args.published:
            raise
        notes.append(f"{name} is left out. {error}")
        return None
    if run is not None and not isinstance(run, TextToTextRun):
        raise InputError(f"{name} is no T5. Name one, such as {USUAL}.")
    return run
