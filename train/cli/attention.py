"""`tinyattn attention`: draw where a model looks."""

import argparse
import json

from ..command import add_shared
from ..loading import load
from .translate import from_command_line, warn_of_unknown_words

ABOUT = "Draw where a model looks."


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "run --beam --model --device")
    add("text", help="a sentence")
    add("--out", metavar="FILE", required=True, help="a .png, .svg or .html file")
    add("--translation", metavar="TEXT", help="use this instead of the beam's")
    add("--show", metavar="MAP", help="only this: alignment, encoder, decoder or cross")


def main(args: argparse.Namespace) -> None:
    run, text = load(args.run, args.device, args.model), from_command_line(args.text)
    warn_of_unknown_words(run, [text])
    translation = args.translation and from_command_line(args.translation)
    run.attention(text, translation, args.beam).save(args.out, args.show)
    print(json.dumps({"out": args.out}) if args.json else args.out)
