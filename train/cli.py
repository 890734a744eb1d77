"""The command line: its flags, and how it ends. The work is done in commands/."""

import argparse
import io
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import tinyattn
from tinyattn import backend
from tinyattn.models.translator import Translator

from . import cluster
from .catalog import MODELS, find_model
from .commands import (
    attention,
    compare,
    data,
    evaluate,
    exercise,
    experiment,
    generate,
    gradcheck,
    train,
    translate,
)
from .errors import InputError
from .recipe import Recipe
from .settings import describe, settings_of

SOURCES = (
    "toy, multi30k, multi30k-tok, tatoeba, sonnets, or a file, two files or folder"
)

# Flags that several commands share.
SHARED: dict[str, dict[str, Any]] = {
    "run": {"help": "a run's folder, or its model.safetensors"},
    "--data": {"nargs": "+", "metavar": "SOURCE", "help": SOURCES},
    "--langs": {"nargs": 2, "metavar": ("SRC", "TGT"), "help": "languages or columns"},
    "--encoding": {"help": "for text that is not UTF-8 or UTF-16, such as cp1252"},
    "--set": {"nargs": "+", "action": "extend", "default": [], "metavar": "KEY=VALUE"}
    | {"help": "change a setting; `train --model NAME --help` lists them"},
    "--beam": {"type": int, "help": "translations kept at each step (neural: 5)"},
    "--length-penalty": {"type": float, "metavar": "A"}
    | {"help": "rank by log p / length^A (default: 1)"},
    "--model": {"metavar": "FILE.py:CLASS", "help": "for a run of your own model"},
    "--device": {"choices": ["cpu", "cuda"], "default": "cpu"},
    "--json": {"action": "store_true", "help": "print one JSON value"},
}
EXPERIMENT_FLAGS: dict[str, dict[str, Any]] = {
    "--out": {"type": Path, "default": "runs/experiments", "metavar": "DIR"}
    | {"help": "the figure's folder (default: runs/experiments)"},
    "--quick": {"action": "store_true", "help": "only see that it runs, in seconds"},
}


def make_parser(model: str | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tinyattn", description=tinyattn.__doc__)
    parser.add_argument("--version", action="version", version=tinyattn.__version__)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(
        name: str, main: Callable[..., Any], about: str, shared: str, epilog: str = ""
    ) -> Callable[..., Any]:
        sub = commands.add_parser(
            name,
            help=about,
            description=about,
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        sub.set_defaults(main=main, parser=sub)
        for flag in [*shared.split(), "--json"]:
            sub.add_argument(flag, **SHARED[flag])
        return sub.add_argument

    names = f"{', '.join(MODELS)}, or FILE.py:CLASS"
    shared = "--data --langs --encoding --set --device"
    add = command("train", train.main, "Train a model.", shared, settings_help(model))
    add("--model", metavar="NAME", help=f"{names} (default: bahdanau)")
    add("--out", metavar="RUN", help="the run's folder (default: runs/MODEL-DATA)")
    add("--minutes", type=float, metavar="N", help="train for so long,")
    add("--epochs", type=float, metavar="N", help="or for so many passes,")
    add("--steps", type=int, metavar="N", help="or for so many updates")
    add("--batch-tokens", type=int, metavar="N", help="target tokens in a batch")
    add("--seed", type=int, metavar="N", help="for weights, order and dropout")
    add("--workers", type=int, metavar="N", help="threads that share each batch")
    add("--plain", action="store_true", help="do not use the fused twins")
    add("--no-eval", action="store_true", help="do not score the test split")
    add("--resume", action="store_true", help="go on with the run in --out")
    add("--init", metavar="RUN", help="start from that run's weights and tokeniser")

    shared = "run --beam --length-penalty --encoding --model --device"
    add = command("translate", translate.main, "Translate sentences.", shared)
    add("text", nargs="*", help="sentences; with none, standard input is read")
    add("--input", metavar="FILE", help="a file with one sentence on each line")
    add("--nbest", type=int, metavar="N", help="print line, score and text of N each")
    add("--explain", action="store_true", help="show the rules or phrases used")

    shared = "run --data --langs --encoding --beam --length-penalty --model --device"
    add = command("evaluate", evaluate.main, "Score a run.", shared)
    add("--split", choices=["val", "test"], default="test")

    shared = "run --beam --model --device"
    add = command("attention", attention.main, "Draw where a model looks.", shared)
    add("text", help="a sentence")
    add("--out", metavar="FILE", required=True, help="a .png, .svg or .html file")
    add("--translation", metavar="TEXT", help="use this instead of the beam's")
    add("--show", metavar="MAP", help="only this: alignment, encoder, decoder or cross")

    about = "Set runs side by side."
    add = command("compare", compare.main, about, "--beam --device")
    add("runs", nargs="+", metavar="RUN", help="the first is the baseline")
    add("--model", action="append", **SHARED["--model"])
    add("--split", choices=["val", "test"], default="test")
    add("--out", metavar="FILE", help="the curves' .png or .svg (default: compare.png)")

    shared = "run --model --device"
    add = command("generate", generate.main, "Let a language model write.", shared)
    add("text", nargs="?", default="", help="how the line begins")
    add("--temperature", type=float, default=1.0, help="lower is safer; 0 is greedy")
    add("--top-k", type=int, metavar="K", help="draw among the K likeliest tokens")
    add("--samples", type=int, default=1, metavar="N", help="lines to write")
    add("--seed", type=int, metavar="N", help="to draw the same again")
    add("--next", type=int, nargs="?", const=10, metavar="N", help="list likely words")

    about = "Check gradients against finite differences."
    add = command("gradcheck", gradcheck.main, about, "--set --device")
    add("--model", metavar="NAME", help="one neural model (default: all)")
    add("--fused", action="store_true", help="check the twins, not the plain code")

    about = "Show how a source is understood."
    add = command("data", data.main, about, "--langs --encoding")
    add("sources", nargs="+", metavar="SOURCE", help=SOURCES)
    add("--pairs", action="store_true", help="print each pair as read")

    about, more = "Measure a claim of the history.", "NAME --help lists its own flags."
    add = command("experiment", experiment.main, about, "", more)
    add("name", nargs="?", metavar="NAME", help="with none, they are listed")
    for flag, options in EXPERIMENT_FLAGS.items():
        add(flag, **options)

    add = command("exercise", exercise.main, "List, start and grade exercises.", "")
    add("action", choices=["list", "start", "check"])
    add("names", nargs="*", metavar="NAME|FILE", help="check also takes folders")
    add("--out", metavar="FILE", help="start: the file to write; check: a gradebook")
    add("--exercises", metavar="FOLDER", help="a teacher's own exercises")
    add("--seed", type=int, metavar="N", help="check: grade on the same inputs again")
    add("--time-limit", type=float, metavar="SECONDS", help="check: for each file")
    return parser


def settings_help(model: str | None) -> str:
    name, cls = find_model(model or "bahdanau")
    text = f"settings of {name}, for --set:\n{describe(settings_of(cls)) or '  none'}"
    if issubclass(cls, Translator):
        text += f"\n\nsettings of its training:\n{describe(settings_of(Recipe))}"
    return text


def refuse_settings_as_flags(
    rest: list[str], model: str | None, training: bool
) -> None:
    """`--lr 0.1` is a fair guess, so say how it is written."""
    cls = find_model(model or "bahdanau")[1]
    known = settings_of(cls)
    if training and issubclass(cls, Translator):
        known |= settings_of(Recipe)
    for word, following in zip(rest, [*rest[1:], "--"], strict=True):
        flag, _, value = word.partition("=")
        name = flag[2:].replace("-", "_")
        if flag.startswith("--") and name in known:
            blank = "true" if isinstance(known[name].default, bool) else "VALUE"
            value = value or (blank if following.startswith("--") else following)
            raise InputError(
                f"{flag} is a setting, not a flag. Write --set {name}={value}"
            )


def parse(argv: list[str]) -> argparse.Namespace:
    if argv[:1] == ["experiment"] and (named := experiment.parse(argv[1:])):
        return named
    model = None
    if argv[:1] == ["train"] and {"-h", "--help"} & set(argv):
        peek = argparse.ArgumentParser(add_help=False)
        peek.add_argument("--model")
        model = peek.parse_known_args(argv)[0].model
    args, rest = make_parser(model).parse_known_args(argv or ["--help"])
    if rest and argv[0] in ("train", "gradcheck"):
        refuse_settings_as_flags(rest, args.model, training=argv[0] == "train")
    if rest:  # as in `translate RUN --beam 3 TEXT`, with words after a flag
        args = args.parser.parse_intermixed_args(argv[1:])
    return args


def main(
    argv: Sequence[str] | None = None,
    parse: Callable[[list[str]], argparse.Namespace] = parse,
) -> int:
    """Returns 0; 1 if a check failed; 2 after a user's mistake; 130 after Ctrl-C."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # whatever the locale says
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        args = parse(list(sys.argv[1:] if argv is None else argv))
        with backend.explaining_memory():
            status = args.main(args) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as in `tinyattn data ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError, tinyattn.DeviceError) as error:
        print(f"tinyattn: {error}", file=sys.stderr)
        status = 2
    except MemoryError:
        advice = "Choose a smaller model, --batch-tokens or --beam."
        print(f"tinyattn: Out of memory. {advice}", file=sys.stderr)
        status = 2
    except KeyboardInterrupt:
        status = 130
    except Exception:
        traceback.print_exc()
        status = 1
    cluster.abort(status)
    return status
