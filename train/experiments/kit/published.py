"""A published model beside an experiment's own, wherever one can be had."""

from argparse import ArgumentParser
from typing import Any

from tinyattn.models.pretrained.t5 import T5

from ... import InputError, load
from .harness import Args
from .report import Report

USUAL = "hf:google-t5/t5-small"


def add_flag(parser: ArgumentParser) -> None:
    about = f"a published T5 to compare with, or none (default: {USUAL})"
    parser.add_argument("--published", metavar="NAME", help=about)


def translator(args: Args, report: Report, langs: tuple[str, str]) -> Any:
    """If nobody asked for it by name, the experiment can go on without it."""
    name = args.published or ("none" if args.quick else USUAL)
    try:
        run = None if name == "none" else load(name, langs=langs)
    except InputError as error:
        if args.published:
            raise
        report.note(f"{name} is left out. {error}")
        return None
    if run and not isinstance(run.model, T5):
        raise InputError(f"{name} is no T5. Name one, such as {USUAL}.")
    return run
