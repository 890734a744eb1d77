"""`tinyattn evaluate`: BLEU, chrF, exact match and perplexity."""

import argparse
import json
from typing import Any

from ..command import add_shared
from ..loading import load
from ..published.hub import is_published

LABELS = {
    "bleu": "BLEU {:.2f}",
    "chrf": "chrF {:.2f}",
    "exact_match": "exact match {:.1f}%",
    "perplexity": "perplexity {:.2f}",
    "trigram_perplexity": "a trigram model's perplexity {:.2f}",
}

ABOUT = "Score a run."


def flags(parser: argparse.ArgumentParser) -> None:
    shared = "run --data --langs --encoding --beam --length-penalty --model --device"
    add = add_shared(parser, shared)
    add("--split", choices=["val", "test"], default="test")


def main(args: argparse.Namespace) -> None:
    task = args.langs if is_published(args.run) else None
    result = load(args.run, args.device, args.model, langs=task).evaluate(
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
        form.format(result[key]) for key, form in LABELS.items() if key in result
    ]
    text = f"{', '.join(figures) or 'No score'} on {result['sentences']:,} sentences"
    return f"{text}\n{result['signature']}" if "signature" in result else text
