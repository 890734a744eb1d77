"""Translate sentences."""

import argparse
import json
import math
import os
import sys
from collections.abc import Iterator
from typing import Any, BinaryIO

from ..command import add_shared, typed_text
from ..console import quoted, say
from ..data import read_lines
from ..errors import InputError
from ..loading import load
from ..systems import translating
from ..systems.translator import BEAM

MAX_INPUT = 100_000_000  # bytes


def flags(parser: argparse.ArgumentParser) -> None:
    shared = "run --langs --beam --length-penalty --encoding --model --device"
    add = add_shared(parser, shared)
    add("text", nargs="*", help="sentences; with none, standard input is read")
    add("--input", metavar="FILE", help="a sentence or a paragraph on each line")
    add("--nbest", type=int, metavar="N", help="print line, score and text of N each")
    add("--explain", action="store_true", help="show the rules or phrases used")


def main(args: argparse.Namespace) -> None:
    if args.text and args.input:
        raise InputError("Give the sentences or --input, not both.")
    run = load(args.run, args.device, args.model, langs=args.langs)
    system, beam = run.able("search"), args.beam
    if args.nbest is not None:
        if not run.can("score"):
            raise InputError(f"{run.plan.model} gives one translation; drop --nbest.")
        beam = max(args.nbest, BEAM) if beam is None else beam
        if not 1 <= args.nbest <= beam:
            raise InputError(f"--nbest must be from 1 to the beam, {beam}.")
    how, first_line = translating.Search(beam, args.length_penalty), 1
    for lines in inputs(args):
        for line in lines if args.explain else []:
            say(*run.explain(line, beam))
        found = translating.nbest(system, lines, how, first_line)
        best = list(map(translating.best, found))
        if args.json:
            print(json.dumps([o[: args.nbest] for o in found] if args.nbest else best))
        elif args.nbest:
            for number, options in enumerate(found, first_line):
                for text, score in options[: args.nbest] or [("", math.nan)]:
                    print(f"{number}\t{score:.4f}\t{text}")
        else:
            sys.stdout.writelines(f"{text}\n" for text in best)
        sys.stdout.flush()
        first_line += len(lines)


def inputs(args: argparse.Namespace) -> Iterator[list[str]]:
    """All the lines at once; from a keyboard or a pipe, as they arrive."""
    if args.text:
        if os.path.isfile(name := args.text[0]) and os.path.splitext(name)[1]:
            raise InputError(f"{name} is a file. Write --input {quoted(name)}")
        if len(args.text) > 2 and not any(" " in text for text in args.text):
            say("Each argument is translated by itself. Put a sentence in quotes.")
        yield [typed_text(text) for text in args.text]
    elif args.input:
        try:
            with open(args.input, "rb") as file:
                lines = read(file, args.input, args.encoding)
        except OSError as error:
            raise InputError(f"Cannot read {args.input}: {error.strerror}.") from None
        yield lines
    elif sys.stdin.isatty() and not args.json:
        say("Type a sentence and Enter. Ctrl-D (on Windows, Ctrl-Z) ends.")
        yield from ([typed_text(line)] for line in sys.stdin)
    elif args.json or sys.stdin.buffer.seekable():  # a file is there whole
        yield read(sys.stdin.buffer, "standard input", args.encoding)
    else:
        yield from arriving(sys.stdin.buffer, args.encoding)


def arriving(pipe: Any, encoding: str | None) -> Iterator[list[str]]:
    """The whole lines that a pipe holds now, again and again. Bulk input stays bulk."""
    name, waiting, count = "standard input", b"", 0
    while len(waiting) <= MAX_INPUT and (more := pipe.read1(1 << 20)):
        waiting += more
        if b"\0" in waiting:  # in UTF-16, the byte of a line end need not end a line
            break
        whole, line_end, rest = waiting.rpartition(b"\n")
        if line_end:
            yield (lines := read_lines(whole + line_end, name, encoding))
            waiting, count = rest, count + len(lines)
            name = f"standard input after line {count:,}"
    yield read(pipe, name, encoding, waiting)


def read(
    file: BinaryIO, name: str, encoding: str | None, start: bytes = b""
) -> list[str]:
    raw = start + file.read(MAX_INPUT + 1)
    if len(raw) > MAX_INPUT:
        raise InputError(f"{name} is over {MAX_INPUT:,} bytes. Translate it in parts.")
    return read_lines(raw, name, encoding)
