"""A run's files: written whole or not at all, and by one process at a time."""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ..errors import InputError

FORMAT = 2  # docs/runs.md describes it, and migrations.py reads older ones
MODEL, RESUME = "model.safetensors", "resume.safetensors"
PLAN, METRICS, PAIRS = "run.json", "metrics.jsonl", "data.json"

Arrays: TypeAlias = dict[str, np.ndarray]
Location: TypeAlias = str | os.PathLike[str]


def write(path: Path, content: bytes) -> None:
    """Write beside the file and then rename, so that a crash leaves the old one."""
    draft = path.with_name(path.name + ".partial")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        for pause in (0.05, 0.2, 0.5, 1, 2):
            with contextlib.suppress(PermissionError):  # a virus scanner may hold it
                return os.replace(draft, path)
            time.sleep(pause)
        return os.replace(draft, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise InputError(
            f"Cannot write {path}: {error.strerror}. What was saved before is intact; "
            "make room or fix the permissions, then go on with --resume."
        ) from error


def save(path: Path, arrays: Arrays, record: dict[str, Any]) -> None:
    from safetensors.numpy import save as to_bytes

    header = {"tinyattn": json.dumps({"format": FORMAT, **record})}
    packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    write(path, to_bytes(packed, header))


def read(path: Path) -> tuple[Arrays, dict[str, Any]]:
    """What `save` wrote. Arrays and JSON cannot run code, as a pickle could."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            record = checked((file.metadata() or {}).get("tinyattn", ""), path)
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}, record
    except (SafetensorError, OSError) as error:
        raise InputError(
            f"{path} is cut short, damaged or not a saved run ({error}). Copy it "
            "again, or train again."
        ) from None


def checked(text: str, path: Path) -> dict[str, Any]:
    """The record in that JSON, if it is ours and we know its format."""
    try:
        record: dict[str, Any] = json.loads(text)
        newer = record["format"] > FORMAT
    except (ValueError, TypeError, KeyError, AttributeError):
        raise InputError(
            f"{path} is damaged or not from tinyattn. Name another run."
        ) from None
    if newer:
        raise InputError(f"{path} is from a newer tinyattn. Upgrade to open it.")
    return record


def read_log(path: Path) -> list[dict[str, Any]]:
    try:
        lines = path.read_text("utf-8").splitlines() if path.exists() else []
        log = [json.loads(line) for line in lines]
        if all(row.keys() >= {"step", "target_tokens", "seconds"} for row in log):
            return log
    except (ValueError, AttributeError):
        pass
    raise InputError(f"{path} is damaged. Delete it to go on without the run's curve.")


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays that `prefixed` named."""
    names = [name for name in arrays if name.startswith(f"{prefix}/")]
    return {name.removeprefix(f"{prefix}/"): arrays[name] for name in names}


class Busy(InputError):
    """Another process holds the folder."""


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder and hold it.

    SQLite's lock works on every system, and dies with its process even after a kill.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = sqlite3.connect(folder / ".lock", timeout=0)
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"Cannot write in {folder} ({error}). Change --out.") from None
    with contextlib.closing(lock):
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if "locked" not in str(error):
                raise InputError(f"Cannot write in {folder}. Change --out.") from None
            raise Busy(
                f"Another process is training {folder}. Wait, or change --out."
            ) from None
        yield
