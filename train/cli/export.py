"""Write a tuned published model for the transformers or the peft library."""

import argparse

from .. import export, load
from ..command import add_shared, print_result
from ..console import printable


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "run")
    add("--out", required=True, metavar="DIR", help="a new or empty folder")
    add("--adapter", action="store_true", help="only LoRA's changes, for peft")


def main(args: argparse.Namespace) -> None:
    files = export(load(args.run), args.out, adapter=args.adapter)
    said = printable(f"Wrote {', '.join(files)} into {args.out}.")
    print_result(args, {"out": args.out, "files": files}, said)
