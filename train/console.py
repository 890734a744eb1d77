"""Progress and warnings go to stderr, so that stdout holds results alone."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any


def say(message: object) -> None:
    from tqdm import tqdm

    tqdm.write(str(message), file=sys.stderr)  # above a progress bar, if there is one


def progress_bar(start: float, shown: bool) -> Any:
    """A bar that goes up to 1. It appears only in a terminal."""
    from tqdm import tqdm

    return tqdm(
        total=1,
        initial=start,
        bar_format="{percentage:3.0f}%|{bar:20}| {desc}, {remaining} left",
        leave=False,
        disable=None if shown else True,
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
