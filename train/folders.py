"""Which folder a run goes into. No run is ever overwritten."""

import itertools
import re
from contextlib import ExitStack
from pathlib import Path

from . import storage
from .errors import InputError


def has_work(folder: Path) -> bool:
    return any((folder / name).exists() for name in (storage.MODEL, storage.RESUME))


def default_folder(model: str, data: list[str], number: int = 1) -> Path:
    """runs/bahdanau-toy, then runs/bahdanau-toy-2, and so on."""
    name = f"{model.removeprefix('own:')}-{Path(data[0]).name.split('.')[0]}"
    name = re.sub(r"[^\w-]+", "-", name)
    return Path("runs", name if number == 1 else f"{name}-{number}")


def latest_folder(model: str, data: list[str]) -> Path:
    """What `--resume` means without `--out`."""
    number = 1
    while default_folder(model, data, number + 1).exists():
        number += 1
    return default_folder(model, data, number)


def claim(folder: Path, resume: bool, held: ExitStack) -> Path:
    """Lock the folder for as long as `held` is open."""
    held.enter_context(storage.locked(folder))
    if has_work(folder) and not resume:
        raise InputError(
            f"{folder} holds a run already. Go on with --resume, or change --out."
        )
    return folder


def claim_new(model: str, data: list[str], held: ExitStack) -> Path:
    for number in itertools.count(1):
        folder = default_folder(model, data, number)
        if not has_work(folder):
            try:
                return claim(folder, False, held)
            except storage.Busy:
                continue
    raise AssertionError
