"""Draw where a model looks."""

import argparse
from pathlib import Path

from ..command import add_shared, print_result, typed_text
from ..loading import load
from ..pictures import plots


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "run --langs --beam --model --device")
    add("text", type=typed_text, help="a sentence")
    add("--out", metavar="FILE", required=True, help="a .png, .svg or .html file")
    add("--translation", type=typed_text, metavar="TEXT", help="instead of the beam's")
    add("--show", metavar="MAP", help="only this: alignment, encoder, decoder or cross")
    add("--layer", type=int, metavar="N", help="only this layer, counted from 1")
    add("--head", type=int, metavar="N", help="only this head, counted from 1")


def main(args: argparse.Namespace) -> None:
    plots.refuse_foreign(Path(args.out))
    run = load(args.run, args.device, args.model, langs=args.langs)
    picture = run.attention(args.text, args.translation, args.beam)
    picture.save(args.out, args.show, layer=args.layer, head=args.head)
    print_result(args, {"out": args.out}, args.out)
