"""`tinyattn evaluate`: BLEU, chrF and perplexity."""

import argparse
import json
from typing import Any

from ..command import add_shared
from ..loading import load

LABELS = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "exact_match": "exact match (%)",
    "perplexity": "perplexity",
    "trigram_perplexity": "a trigram model's perplexity",
}

ABOUT = "Score a run."


def flags(parser: argparse.ArgumentParser) -> None:
    shared = "run --data --langs --encoding --beam --length-penalty --model --device"
    add = add_shared(parser, shared)
    add("--split", choices=["val", "test"], default="test")


def main(args: argparse.Namespace) -> None:
    result = load(args.run, args.device, args.model).evaluate(
        args.data,
        args.split,
        args.beam,
        length_penalty=args.length_penalty,
        langs=args.langs,
        encoding=args.encoding,
    )
    print(json.dumps(result) if args.json else describe(result))


def describe(result: dict[str, Any]) -> str:
    figures = [
        f"{name} {result[key]:.2f}" for key, name in LABELS.items() if key in result
    ]
    text = f"{', '.join(figures)} on {result['sentences']:,} sentences"
    return f"{text}\n{result['signature']}" if "signature" in result else text
