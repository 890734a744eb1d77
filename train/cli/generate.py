"""Let a language model write."""

import argparse
import json
from functools import partial

from ..command import add_shared, call, print_result, typed_text
from ..console import printable
from ..errors import InputError
from ..loading import load

MOST_SAMPLES = 1_000_000


def add_drawing(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--temperature", type=float, help="lower is safer; 0 is greedy")
    add("--top-k", type=int, metavar="K", help="draw among the K likeliest tokens")
    add("--top-p", type=float, metavar="P", help="or the likeliest that add up to P")
    add("--seed", type=int, metavar="N", help="to draw the same again")


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "run --model --device")
    add("text", nargs="?", default="", type=typed_text, help="a start, or a question")
    add_drawing(parser)
    add("--no-chat", action="store_true", help="leave out the model's chat template")
    add("--max-tokens", type=int, metavar="N", help="cut a line there (usually at 100)")
    add("--samples", type=int, default=1, metavar="N", help="lines to write")
    add("--next", type=int, nargs="?", const=10, metavar="N", help="list likely words")


def main(args: argparse.Namespace) -> None:
    for flag, least in {"samples": 1, "next": 1}.items():
        if (n := getattr(args, flag)) is not None and n < least:
            raise InputError(f"--{flag} is {n}; it must be {least} or more.")
    if args.samples > MOST_SAMPLES:
        raise InputError(f"--samples is over the limit of {MOST_SAMPLES:,}.")
    run, chat = load(args.run, args.device, args.model), not args.no_chat
    if args.next:
        words = run.next_words(args.text, args.next, chat=chat)
        print_result(args, words, *(f"{p:6.1%}  {printable(x)}" for x, p in words))
        return
    if args.samples > 1 and args.temperature is None:
        args.temperature = 1.0
    generate = partial(call, run.generate, args, prompt=args.text, chat=chat)
    seeds = (None if args.seed is None else args.seed + i for i in range(args.samples))
    if args.json:
        print(json.dumps([generate(seed=seed) for seed in seeds]))
        return
    for seed in seeds:
        generate(seed=seed, stream=show)
        print(flush=True)


def show(text: str) -> None:
    print(printable(text), end="", flush=True)
