"""A run's files: written whole or not at all, and by one process at a time."""

import json
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ..console import say
from ..errors import InputError

FORMAT = 3  # docs/runs.md describes it, and migrations.py reads older ones

Arrays: TypeAlias = dict[str, np.ndarray]
Record: TypeAlias = dict[str, Any]  # JSON, with the `format` of its file


def write(path: Path, content: bytes) -> None:
    """Write beside the file and then rename, so that a crash leaves the old one."""
    draft = path.with_name(path.name + ".partial")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        for pause in (0.05, 0.2, 0.5, 1, 2):
            with suppress(PermissionError):  # a virus scanner may hold it
                return os.replace(draft, path)
            time.sleep(pause)
        return os.replace(draft, path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise InputError(
            f"Cannot write {path}: {error.strerror}. What was saved before is intact; "
            "make room or fix the permissions, then go on with --resume."
        ) from error


def save(path: Path, arrays: Arrays, record: Record) -> None:
    from safetensors.numpy import save as to_bytes

    header = {"tinyattn": json.dumps({"format": FORMAT, **record})}
    packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    write(path, to_bytes(packed, header))


def read(path: Path) -> tuple[Arrays, Record]:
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


def checked(text: str | bytes, path: Path) -> Record:
    with blaming(path):
        record: Record = json.loads(text)
        newer = record["format"] > FORMAT
    if newer:
        raise InputError(f"{path} is from a newer tinyattn. Upgrade to open it.")
    return record


def typed(value: Any, kind: Any) -> Any:
    """A part of a record as an object of that type; or else a ValueError."""
    import msgspec

    return msgspec.convert(value, kind)


@contextmanager
def blaming(path: Path, fix: str = "Copy it again, or train again.") -> Iterator[None]:
    """In this block, a missing or wrong value means that the file is damaged."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as why:
        problem = f"{path} is damaged or not from tinyattn"
        raise InputError(f"{problem} ({why}). {fix}") from None


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays that `prefixed` named."""
    names = [name for name in arrays if name.startswith(f"{prefix}/")]
    return {name.removeprefix(f"{prefix}/"): arrays[name] for name in names}


class Busy(InputError):
    """Another process holds the folder."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder and hold it. The lock ends with its process, however it ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as new, ExitStack() as briefly:
            # Nobody else knows this file, so only the file system can refuse.
            has_locks = lock(Path(new, ".lock"), briefly)
    except OSError as error:
        problem = f"Cannot write in {folder} ({error.strerror})."
        raise InputError(f"{problem} Change --out.") from None
    with ExitStack() as held:
        if not has_locks:
            say(f"Warning: {folder} cannot be locked. Let no other run train in it.")
        elif not lock(folder / ".lock", held):
            raise Busy(f"Another process is training {folder}. Wait, or change --out.")
        yield


def lock(path: Path, held: ExitStack) -> bool:
    """Whether the file could be locked. It stays locked while `held` is open."""
    from filelock import FileLock

    with suppress(OSError, NotImplementedError):  # its Timeout is an OSError too
        held.enter_context(FileLock(path, timeout=0))
        return True
    return False
