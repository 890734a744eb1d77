"""A run's folder. Only this file knows the names of the files in it."""

import contextlib
import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from ..console import Location, listing, quoted, say
from ..data import Data
from ..data.given import Splits, as_pairs
from ..data.named import NAMES
from ..errors import InputError
from ..trainer.plan import Plan
from ..trainer.recipe import MOST_SNAPSHOTS
from . import migrations, storage
from .storage import Arrays, Record

MODEL, RESUME, SEEN = "model.safetensors", "resume.safetensors", "seen.safetensors"
PLAN, METRICS, PAIRS = "run.json", "metrics.jsonl", "data.json"
CURVE, ATTENTION, SNAPSHOT = "curve.png", "attention.png", "snapshot-{}.safetensors"
NAMES_IN_USE = [MODEL, RESUME, SEEN, PLAN, METRICS, PAIRS, CURVE, ATTENTION, ".lock"]
HASHES = "text/hashes"  # of the training sentences
HIDDEN = "(see run.json)"


class SavedModel(NamedTuple):
    file: Path
    plan: Plan
    arrays: Arrays
    record: Record
    folder: "Folder | None"  # None if the file is not with the rest of its run


def read_model(path: Location) -> SavedModel:
    """From a run's folder, or from a model file. The folder knows more of the run."""
    file = model_file(Path(path))
    arrays, record = storage.read(file)
    plan, folder = plan_from(record, file), Folder(file.parent)
    with contextlib.suppress(InputError, OSError):
        if file.name == MODEL and is_same_run(plan, whole := folder.plan()):
            if (folder.path / SEEN).exists():
                arrays |= storage.read(folder.path / SEEN)[0]
            return SavedModel(file, whole, arrays, record, folder)
    return SavedModel(file, plan, arrays, record, None)


def model_file(path: Path) -> Path:
    file = path / MODEL if path.is_dir() else path
    if file.name == RESUME:
        raise InputError(f"{file} is only for resuming. Name its folder instead.")
    if not file.exists():
        raise InputError(
            f"{path} has no model yet. Go on: tinyattn train --out {path} --resume"
            if (path / PLAN).exists()
            else f"There is no run at {path}. Name a folder that `tinyattn train` "
            "made, or a published model as hf:OWNER/MODEL."
        )
    return file


def shareable(plan: Plan) -> Plan:
    """People send a model file to others, so it has no path and no hash of train."""

    def public(name: str) -> str:
        return name if name.startswith("hf:") else HIDDEN

    return replace(
        plan,
        data=plan.data if plan.data and set(plan.data) <= set(NAMES) else None,
        hashes={split: x for split, x in plan.hashes.items() if split != "train"},
        init=plan.init and public(plan.init),
        code={key: x for key, x in plan.code.items() if key != "file"},
        base=plan.base and plan.base | {"name": public(plan.base["name"])},
    )


def is_same_run(model: Plan, folder: Plan) -> bool:
    """Resuming adds newer settings to the folder's plan, which the model's may lack."""
    a, b = shareable(model), shareable(folder)
    names = "model", "recipe", "seed", "hashes", "base"
    is_alike = all(getattr(a, name) == getattr(b, name) for name in names)
    return is_alike and a.settings.items() <= b.settings.items()


def as_record(plan: Plan) -> Record:
    return {"plan": asdict(plan) | ({} if plan.recipe else {"recipe": {}})}


def plan_from(record: Record, path: Path) -> Plan:
    with storage.blaming(path):
        saved = migrations.plan_of(record)
        saved = {f.name: saved[f.name] for f in fields(Plan)}  # none may be missing
        if not re.fullmatch(r"[\w:-]+", saved["model"]) or not saved["hashes"]["test"]:
            raise ValueError("it names no model or no data")
        plan: Plan = storage.typed(saved | {"recipe": saved["recipe"] or None}, Plan)
    return plan


@dataclass(frozen=True)
class Folder:
    path: Path

    def has(self, name: str) -> bool:
        return (self.path / name).exists()

    def has_work(self) -> bool:
        return self.has(MODEL) or self.has(RESUME)

    def plan(self) -> Plan:
        path = self.path / PLAN
        return plan_from(storage.checked(path.read_bytes(), path), path)

    def plan_to_resume(self) -> Plan | None:
        """None if the run was stopped before it made one."""
        if not (self.has_work() or self.has(PLAN)):
            say(f"There is nothing to resume in {self.path}, so a new run starts.")
            return None
        plan = self.plan() if self.has(PLAN) else None
        if not plan or (plan.recipe and self.has(MODEL) and not self.has(RESUME)):
            raise InputError(
                f"{self.path} has no {RESUME if plan else PLAN}, so it cannot resume. "
                f"Train on from its weights with --init {quoted(self.path)} and "
                "another --out."
            )
        return plan

    def foreign_files(self, plan: Plan) -> list[str]:
        """Those that a run of this plan might replace, although no run wrote them.

        A run writes its plan first, so without a plan, none of the files are a run's.
        """
        try:
            names = [PAIRS] if self.plan().data and not plan.data else []
        except (InputError, OSError):
            names = [*NAMES_IN_USE, SNAPSHOT.format("*")]
        found = [file for name in names for file in self.path.glob(name)]
        return [file.name for file in found if file.stat().st_size]

    def write_plan(self, plan: Plan, data: Data | None) -> None:
        """Pairs that came from Python have no file, so the run keeps a copy."""
        if not self.has_work():  # another run may have been killed here before it saved
            for number in range(MOST_SNAPSHOTS):
                (self.path / SNAPSHOT.format(number)).unlink(missing_ok=True)
        record = {"format": storage.FORMAT} | as_record(plan)
        storage.write(self.path / PLAN, json.dumps(record, indent=2).encode())
        if isinstance(data, dict):
            storage.write(self.path / PAIRS, json.dumps(data).encode())

    def pairs(self) -> Splits:
        try:
            splits = json.loads((self.path / PAIRS).read_bytes())
            return {split: as_pairs(pairs, split) for split, pairs in splits.items()}
        except (OSError, ValueError, TypeError, AttributeError):
            raise InputError(
                f"This run's pairs were kept in {self.path / PAIRS}, which is missing "
                "or damaged. Give the data again."
            ) from None

    def save_model(self, plan: Plan, arrays: Arrays, record: Record) -> None:
        if HASHES in arrays:
            storage.save(self.path / SEEN, {HASHES: arrays[HASHES]}, {})
        public = {name: x for name, x in arrays.items() if name != HASHES}
        storage.save(self.path / MODEL, public, record | as_record(shareable(plan)))

    def best_model(self) -> SavedModel | None:
        """A file of an older format is written again, since it reveals too much."""
        best = read_model(self.path) if self.has(MODEL) else None
        if best and best.record["format"] < storage.FORMAT:
            record = best.record | {"format": storage.FORMAT}
            self.save_model(best.plan, best.arrays, record)
        return best

    def save_progress(self, arrays: Arrays, record: Record) -> None:
        lines = "".join(json.dumps(row) + "\n" for row in record["progress"]["log"])
        storage.write(self.path / METRICS, lines.encode())
        storage.save(self.path / RESUME, arrays, record)

    def last_save(self) -> tuple[Arrays, Record] | None:
        """A system that takes no steps has only its model."""
        if self.has(RESUME):
            return storage.read(self.path / RESUME)
        best = self.best_model()
        return best and (best.arrays, best.record)

    def history(self) -> list[dict[str, Any]]:
        path = self.path / METRICS
        lines = path.read_bytes().splitlines() if path.exists() else []
        with storage.blaming(path, "Delete it to go on without its curve."):
            log = [storage.typed(json.loads(x), dict[str, int | float]) for x in lines]
            if any({"step", "target_tokens", "seconds"} - row.keys() for row in log):
                raise ValueError("a line does not say when it was written")
        return log

    def keep_snapshot(
        self, count: int, spent: float, step: int, weights: Callable[[], Arrays]
    ) -> None:
        """Number n is due at (n / count)² of the budget, since most happens early."""
        number = math.floor(count * math.sqrt(spent))
        if number < count and not self.has(name := SNAPSHOT.format(number)):
            storage.save(self.path / name, weights(), {"step": step})

    def snapshots(self, count: int) -> Iterator[tuple[int, Arrays]]:
        """Those that are there. A run needs none of them, so they may be deleted."""
        for name in filter(self.has, map(SNAPSHOT.format, range(count))):
            weights, record = storage.read(self.path / name)
            with storage.blaming(self.path / name):
                yield storage.typed(record["step"], int), weights


def default_folder(plan: Plan, number: int = 1) -> Folder:
    """runs/bahdanau-toy, then runs/bahdanau-toy-2, and so on."""
    data = Path(plan.data[0]).name.split(".")[0] if plan.data else "pairs"
    name = re.sub(r"[^\w-]+", "-", f"{plan.model.removeprefix('own:')}-{data}")
    return Folder(Path("runs", name if number == 1 else f"{name}-{number}"))


def latest(plan: Plan) -> Folder:
    """What `--resume` means without `--out`: the default folder last trained in."""
    first = default_folder(plan).path
    numbered = first.parent.glob(f"{first.name}*/{PLAN}")
    ours = [p for p in numbered if re.fullmatch(rf"{first.name}(-\d+)?", p.parent.name)]
    last = max(ours, key=lambda p: p.stat().st_mtime_ns, default=first / PLAN)
    return Folder(last.parent)


def claim(
    folder: Folder | None, plan: Plan, resume: bool, held: contextlib.ExitStack
) -> Folder:
    """Lock that folder, or the first free default one, while `held` is open."""
    number = 0
    while folder is None:
        number += 1
        candidate = default_folder(plan, number)
        if not (candidate.has_work() or candidate.foreign_files(plan)):
            with contextlib.suppress(storage.Busy):
                return claim(candidate, plan, resume, held)
    if foreign := folder.foreign_files(plan):
        raise InputError(
            f"{folder.path} holds {listing(foreign)}, which a run would replace. "
            "Change --out, or move that away."
        )
    held.enter_context(storage.locked(folder.path))
    if folder.has_work() and not resume:
        raise InputError(
            f"{folder.path} holds a run already. Go on with --resume, or change --out."
        )
    return folder
