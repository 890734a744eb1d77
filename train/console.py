"""Progress and warnings go to stderr, so that stdout holds results alone."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any, TextIO, TypeAlias

Location: TypeAlias = str | os.PathLike[str]
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(*lines: object) -> None:
    from tqdm import tqdm

    stream = sys.stdout if in_notebook() else sys.stderr  # which is red there
    try:
        for line in lines:
            tqdm.write(printable(line), file=stream)  # above any progress bar
    except OSError:  # the terminal or the pipe has gone; the work goes on
        silence(sys.stderr)


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return bool(ipython and hasattr(ipython.get_ipython(), "kernel"))


def silence(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def printable(text: object) -> str:
    """With control characters written out, so that no file can control the terminal."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def progress_bar(start: float) -> Any:
    """A bar that goes up to 1. It appears only in a terminal."""
    from tqdm import tqdm

    return tqdm(
        total=1,
        initial=start,
        bar_format="{percentage:3.0f}%|{bar:20}| {desc}, {remaining} left",
        leave=False,
        disable=None,
        smoothing=0.02,
    )


def quoted(argument: object) -> str:
    """As it must be typed in a shell."""
    text = str(argument)
    if shlex.quote(text) == text:
        return text
    harmless = os.name == "nt" or not set(text) & set('"$`\\!')
    return f'"{text}"' if harmless else shlex.quote(text)


def program() -> str:
    """What to type to start tinyattn, also where its environment is not activated."""
    if shutil.which("tinyattn"):
        return "tinyattn"
    started = Path(sys.argv[0])
    if started.stem == "tinyattn":
        return quoted(started)
    return f"{quoted(sys.executable)} -m tinyattn"


def listing(names: list[str]) -> str:
    return ", ".join(names[:6]) + ", ..." * (len(names) > 6)
