"""`tinyattn attention`: draw where a model looks."""

import argparse
import json

from ..command import add_shared
from ..loading import load
from .translate import from_command_line

ABOUT = "Draw where a model looks."


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "run --langs --beam --model --device")
    add("text", help="a sentence")
    add("--out", metavar="FILE", required=True, help="a .png, .svg or .html file")
    add("--translation", metavar="TEXT", help="use this instead of the beam's")
    add("--show", metavar="MAP", help="only this: alignment, encoder, decoder or cross")
    add("--layer", type=int, metavar="N", help="only this layer, counted from 1")
    add("--head", type=int, metavar="N", help="only this head, counted from 1")


def main(args: argparse.Namespace) -> None:
    run = load(args.run, args.device, args.model, langs=args.langs)
    text = from_command_line(args.text)
    translation = args.translation and from_command_line(args.translation)
    picture = run.attention(text, translation, args.beam)
    picture.save(args.out, args.show, layer=args.layer, head=args.head)
    print(json.dumps({"out": args.out}) if args.json else args.out)
