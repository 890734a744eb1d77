"""The command line: each command is a file here, with `flags` and `main`.

The file's docstring is the command's line in `--help`.
"""

import argparse
from collections.abc import Sequence

import tinyattn

from ..command import add_shared, run_command
from ..errors import InputError
from ..planning import recipe_settings
from ..systems.catalog import find_model, kind_of, name_of
from ..trainer.settings import describe, settings_of
from . import (
    attention,
    build,
    chat,
    compare,
    data,
    evaluate,
    exercise,
    experiment,
    export,
    generate,
    gradcheck,
    train,
    translate,
)

COMMANDS = (
    *(train, translate, evaluate, attention, compare, generate, chat),
    *(export, gradcheck, data, experiment, exercise, build),
)


def make_parser(model: str | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tinyattn", description=tinyattn.__doc__)
    parser.add_argument("--version", action="version", version=tinyattn.__version__)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for command in COMMANDS:
        sub = commands.add_parser(
            command.__name__.rpartition(".")[2],
            help=command.__doc__,
            description=command.__doc__,
            epilog=settings_help(model) if command is train else None,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        sub.set_defaults(main=command.main, parser=sub)
        command.flags(sub)
        add_shared(sub, "--json")
    return parser


def settings_help(model: str | None) -> str:
    cls = find_model(model or "bahdanau")
    listed = describe(settings_of(cls)) or "  none"
    text = f"settings of {name_of(cls)}, for --set:\n{listed}"
    if recipe := recipe_settings(kind_of(cls, {})):
        text += f"\n\nsettings of its training:\n{describe(recipe)}"
    return text


def refuse_as_flags(rest: list[str], model: str | None, training: bool) -> None:
    """`--lr 0.1` is a fair guess, so say how it is written."""
    cls = find_model(model or "bahdanau")
    known = settings_of(cls)
    if training:
        known |= recipe_settings(kind_of(cls, {}))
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
        refuse_as_flags(rest, args.model, training=argv[0] == "train")
    if rest:  # as in `translate RUN --beam 3 TEXT`, with words after a flag
        args = args.parser.parse_intermixed_args(argv[1:])
    return args


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(parse, argv)
