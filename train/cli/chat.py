"""Hold a conversation with a language model."""

import argparse
import contextlib
import json
import sys
from collections.abc import Iterator
from itertools import chain

from ..command import add_shared, typed_text
from ..console import say
from ..errors import InputError
from ..loading import load
from ..systems.chatting import Chat
from ..trainer.settings import given
from .generate import add_drawing, show
from .translate import arriving


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "run --model --device")
    add("--system", type=typed_text, metavar="TEXT", help="how the model should behave")
    add("--max-tokens", type=int, default=500, metavar="N", help="in one answer")
    add("--all-turns", action="store_true", help="also more than it was tuned on")
    add_drawing(parser)


def main(args: argparse.Namespace) -> int:
    """A turn that is refused does not end the conversation."""
    system = load(args.run, args.device, args.model).able("opening")
    opening = [{"role": "system", "content": args.system}] if args.system else []
    drawing = given(
        temperature=args.temperature, top_k=args.top_k, top_p=args.top_p, seed=args.seed
    )
    chat, status = Chat(system, opening, drawing, args.max_tokens), 0
    if args.all_turns:
        chat.most_questions = 0
    was_stopped = False
    for text in filter(None, map(str.strip, questions())):
        if text == "/new":
            chat.forgotten = len(chat.turns)
            continue
        try:
            chat.ask(text, (lambda _: None) if args.json else show)
            was_stopped = False
        except KeyboardInterrupt:
            if was_stopped and not sys.stdin.isatty():  # a pipe has no pause to end in
                raise
            was_stopped = True
            say("\nStopped. The conversation goes on; Ctrl-C again ends it.")
        except InputError as error:
            say(f"tinyattn: {error}")
            status = 0 if sys.stdin.isatty() else 2
        if not args.json:
            print(flush=True)
    if args.json:
        print(json.dumps(opening + chat.turns))
    return status


def questions() -> Iterator[str]:
    """One on each line. Each is answered before the next is read."""
    if not sys.stdin.isatty():
        yield from chain.from_iterable(arriving(sys.stdin.buffer, None))
        return
    say("Type a question. /new starts again, and Ctrl-C ends the conversation.")
    with contextlib.suppress(ImportError):  # Windows edits a line without it
        import readline  # noqa: F401  it gives `input` the arrow keys
    with contextlib.suppress(KeyboardInterrupt, EOFError):
        while True:
            yield typed_text(input("> " * sys.stdout.isatty()))
    say("")
