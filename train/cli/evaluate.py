"""Score a run."""

import argparse
from typing import Any

from ..command import add_shared, call, print_result
from ..loading import load
from ..published.hub import is_published

LABELS = {
    "bleu": "BLEU {:.2f}",
    "chrf": "chrF {:.2f}",
    "exact_match": "exact match {:.1f}%",
    "perplexity": "perplexity {:.2f}",
    "trigram_perplexity": "a trigram model's perplexity {:.2f}",
}


def flags(parser: argparse.ArgumentParser) -> None:
    add_shared(parser, "run --data --langs --encoding --split")
    add_shared(parser, "--beam --length-penalty --model --device")


def main(args: argparse.Namespace) -> None:
    task = args.langs if is_published(args.run) else None
    result = call(load(args.run, args.device, args.model, langs=task).evaluate, args)
    print_result(args, result, describe(result))


def describe(result: dict[str, Any]) -> str:
    figures = [LABELS[key].format(result[key]) for key in LABELS if key in result]
    text = f"{', '.join(figures) or 'No score'} on {result['sentences']:,} sentences"
    return f"{text}\n{result['signature']}" if "signature" in result else text
