"""`tinyattn generate`: let a language model write, or show what it expects next."""

import argparse
import json

from ..command import add_shared
from ..console import printable
from ..errors import InputError
from ..loading import load
from .translate import from_command_line, warn_of_unknown_words

MOST_SAMPLES = 1_000_000
ABOUT = "Let a language model write."


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "run --model --device")
    add("text", nargs="?", default="", help="how the line begins")
    add("--temperature", type=float, default=1.0, help="lower is safer; 0 is greedy")
    add("--top-k", type=int, metavar="K", help="draw among the K likeliest tokens")
    add("--max-tokens", type=int, default=100, metavar="N", help="cut a line there")
    add("--samples", type=int, default=1, metavar="N", help="lines to write")
    add("--seed", type=int, metavar="N", help="to draw the same again")
    add("--next", type=int, nargs="?", const=10, metavar="N", help="list likely words")


def main(args: argparse.Namespace) -> None:
    for flag, least in {"samples": 1, "next": 1, "seed": 0}.items():
        if (n := getattr(args, flag)) is not None and n < least:
            raise InputError(f"--{flag} is {n}; it must be {least} or more.")
    if args.samples > MOST_SAMPLES:
        raise InputError(f"--samples is over the limit of {MOST_SAMPLES:,}.")
    run, prompt = load(args.run, args.device, args.model), from_command_line(args.text)
    warn_of_unknown_words(run, [prompt])
    if args.next:
        words = run.next_words(prompt, args.next)
        table = "\n".join(f"{p:6.1%}  {printable(word)}" for word, p in words)
        print(json.dumps(words) if args.json else table)
        return
    options = {k: getattr(args, k) for k in ("temperature", "top_k", "max_tokens")}
    seeds = (None if args.seed is None else args.seed + i for i in range(args.samples))
    lines = (run.generate(prompt, seed=seed, **options) for seed in seeds)
    for line in [json.dumps(list(lines))] if args.json else lines:
        print(line, flush=True)
