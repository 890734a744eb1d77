"""What commands and experiment scripts share: some flags, and how they end."""

import argparse
import inspect
import io
import json
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import tinyattn
from tinyattn.fused.process import keep_freed_memory

from .console import say, silence
from .data.named import NAMES
from .errors import InputError
from .trainer import cluster, machine

T = TypeVar("T")

SOURCES = f"{', '.join(NAMES)}, or a file, two files or folder"

SHARED: dict[str, dict[str, Any]] = {
    "run": {"help": "a run's folder or model.safetensors, or hf:OWNER/MODEL"},
    "--data": {"nargs": "+", "metavar": "SOURCE", "help": SOURCES},
    "--langs": {"nargs": 2, "metavar": ("SRC", "TGT"), "help": "languages or columns"},
    "--encoding": {"help": "for text that is not UTF-8 or UTF-16, such as cp1252"},
    "--set": {"nargs": "+", "action": "extend", "default": [], "metavar": "KEY=VALUE"}
    | {"help": "change a setting; `train --model NAME --help` lists them"},
    "--beam": {"type": int, "help": "translations kept at each step (neural: 5)"},
    "--length-penalty": {"type": float, "metavar": "A"}
    | {"help": "rank by log p / length^A (default: 1)"},
    "--model": {"metavar": "FILE.py:CLASS", "help": "for a run of your own model"},
    "--split": {"choices": ["val", "test"], "default": "test"},
    "--device": {"choices": ["cpu", "cuda"], "default": "cpu"},
    "--json": {"action": "store_true", "help": "print one JSON value"},
    # The last two are the experiments'.
    "--out": {"type": Path, "default": "runs/experiments", "metavar": "DIR"}
    | {"help": "the figure's folder (default: runs/experiments)"},
    "--quick": {"action": "store_true", "help": "only see that it runs, in seconds"},
}


def add_shared(parser: argparse.ArgumentParser, flags: str) -> Callable[..., Any]:
    """Add the shared flags that are named. Returns the function that adds others."""
    for flag in flags.split():
        parser.add_argument(flag, **SHARED[flag])
    return parser.add_argument


def call(f: Callable[..., T], args: argparse.Namespace, **more: Any) -> T:
    """Call f with each flag that has the name of one of its arguments."""
    names = inspect.signature(f).parameters.keys() & vars(args)
    return f(**{name: getattr(args, name) for name in names} | more)


def print_result(args: argparse.Namespace, value: Any, *lines: str) -> None:
    """The value if --json was given, and otherwise the lines."""
    print(json.dumps(value) if args.json else "\n".join(lines))


def typed_text(text: str) -> str:
    """Under an ASCII locale, Python hands over UTF-8 as escaped bytes."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def run_command(
    parse: Callable[[list[str]], argparse.Namespace], argv: Sequence[str] | None
) -> int:
    """Parse the arguments, call their `main`, and return the exit code.

    It is 0; 1 if a check failed; 2 after a user's mistake; or 130 after Ctrl-C.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # whatever the locale says
            stream.reconfigure(encoding="utf-8", errors="replace")
    keep_freed_memory()
    try:
        args = parse(list(sys.argv[1:] if argv is None else argv))
        with machine.explaining_memory():
            status = args.main(args) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as in `tinyattn data ... | head`
        silence(sys.stdout)
        return 0
    except (InputError, OSError, tinyattn.DeviceError) as error:
        say(f"tinyattn: {error}")
        status = 2
    except MemoryError:
        advice = "Choose a smaller model, --batch-tokens or --beam."
        say(f"tinyattn: Out of memory. {advice}")
        status = 2
    except KeyboardInterrupt:
        status = 130
    except Exception:
        traceback.print_exc()
        status = 1
    cluster.abort(status)
    return status
