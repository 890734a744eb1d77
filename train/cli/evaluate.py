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
    "loss": "loss {:.3f} nats per token",
    "bits_per_byte": "{:.3f} bits per byte",
    "perplexity": "perplexity {:.2f}",
    "trigram_perplexity": "a trigram model's perplexity {:.2f}",
}


def flags(parser: argparse.ArgumentParser) -> None:
    add_shared(parser, "run --data --langs --encoding --split")
    add = add_shared(parser, "--beam --length-penalty --model --device")
    add("--block-size", type=int, metavar="N", help="score running text, in windows")


def main(args: argparse.Namespace) -> None:
    task = args.langs if is_published(args.run) else None
    result = call(load(args.run, args.device, args.model, langs=task).evaluate, args)
    print_result(args, result, describe(result))


def describe(result: dict[str, Any]) -> str:
    figures = [LABELS[key].format(result[key]) for key in LABELS if key in result]
    unit = "tokens" if "tokens" in result else "sentences"
    text = f"{', '.join(figures) or 'No score'} on {result[unit]:,} {unit}"
    return f"{text}\n{result['signature']}" if "signature" in result else text
