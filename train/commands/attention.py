"""`tinyattn attention`: draw where a model looks."""

import argparse
import json

from ..loading import load
from .translate import from_command_line, warn_of_unknown_words


def main(args: argparse.Namespace) -> None:
    run, text = load(args.run, args.device, args.model), from_command_line(args.text)
    warn_of_unknown_words(run, [text])
    translation = args.translation and from_command_line(args.translation)
    run.attention(text, translation, args.beam).save(args.out, args.show)
    print(json.dumps({"out": args.out}) if args.json else args.out)
