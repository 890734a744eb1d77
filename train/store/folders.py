"""Which folder a run goes into. No run is ever overwritten."""

import contextlib
import json
import re
from pathlib import Path

from ..console import quoted, say
from ..data.given import Splits, as_pairs
from ..errors import InputError
from . import storage
from .plan import Plan


def has_work(folder: Path) -> bool:
    return any((folder / name).exists() for name in (storage.MODEL, storage.RESUME))


def default_folder(plan: Plan, number: int = 1) -> Path:
    """runs/bahdanau-toy, then runs/bahdanau-toy-2, and so on."""
    data = Path(plan.data[0]).name.split(".")[0] if plan.data else "pairs"
    name = re.sub(r"[^\w-]+", "-", f"{plan.model.removeprefix('own:')}-{data}")
    return Path("runs", name if number == 1 else f"{name}-{number}")


def latest(plan: Plan) -> Path:
    """What `--resume` means without `--out`: the default folder last trained in."""
    first = default_folder(plan)
    numbered = first.parent.glob(f"{first.name}*/{storage.PLAN}")
    plans = [
        p for p in numbered if re.fullmatch(rf"{first.name}(-\d+)?", p.parent.name)
    ]
    return max(plans, key=lambda p: p.stat().st_mtime_ns).parent if plans else first


def saved_plan(folder: Path) -> Plan | None:
    """The plan to resume; None if the run was stopped before it made one."""
    if not has_work(folder) and not (folder / storage.PLAN).exists():
        say(f"There is nothing to resume in {folder}, so a new run starts.")
        return None
    require(folder, storage.PLAN)
    plan = Plan.read(folder)
    if plan.recipe and has_work(folder):  # starting again would overwrite the model
        require(folder, storage.RESUME)
    return plan


def require(folder: Path, name: str) -> None:
    if not (folder / name).exists():
        raise InputError(
            f"{folder} has no {name}, so it cannot resume. Train on from its weights "
            f"with --init {quoted(folder)} and another --out."
        )


def claim(
    folder: Path | None, plan: Plan, resume: bool, held: contextlib.ExitStack
) -> Path:
    """Lock that folder, or the first free default one, while `held` is open."""
    number = 0
    while folder is None:
        number += 1
        candidate = default_folder(plan, number)
        if not has_work(candidate):
            with contextlib.suppress(storage.Busy):
                return claim(candidate, plan, resume, held)
    held.enter_context(storage.locked(folder))
    if has_work(folder) and not resume:
        raise InputError(
            f"{folder} holds a run already. Go on with --resume, or change --out."
        )
    return folder


def keep_pairs(folder: Path, splits: Splits) -> None:
    """Pairs that came from Python have no file, so the run keeps a copy."""
    storage.write(folder / storage.PAIRS, json.dumps(splits).encode())


def kept_pairs(folder: Path) -> Splits:
    path = folder / storage.PAIRS
    try:
        splits = json.loads(path.read_bytes())
        return {split: as_pairs(pairs, split) for split, pairs in splits.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        raise InputError(
            f"This run's pairs were kept in {path}, which is missing or damaged. Give "
            "the data again."
        ) from None
