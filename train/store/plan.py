"""A run's plan: everything that decides what it will learn."""

import json
import platform
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import tinyattn

from ..data import Corpus
from ..errors import InputError
from . import migrations, schema, storage


class Budget(NamedTuple):
    unit: str  # minutes, epochs or steps
    amount: float

    def spent(self, steps: int, seconds: float, steps_per_epoch: int) -> float:
        """The share that is used up. At 1, training is over."""
        used = {"steps": steps, "epochs": steps / steps_per_epoch}
        return used.get(self.unit, seconds / 60) / self.amount

    def __str__(self) -> str:
        return f"{self.amount:,.10g} {self.unit}"


def choose_budget(**amounts: float | None) -> Budget | None:
    given = [Budget(k, np.array(n).item()) for k, n in amounts.items() if n is not None]
    if len(given) > 1:
        raise InputError("Give only one of --minutes, --epochs and --steps.")
    if given and not (schema.amount(given[0].amount) and given[0].amount > 0):
        raise InputError(f"--{given[0].unit} must be a number above 0.")
    return given[0] if given else None


def versions() -> dict[str, str]:
    return {
        "tinyattn": tinyattn.__version__,
        "numpy": np.__version__,
        "python": platform.python_version(),
    }


@dataclass(frozen=True)
class Plan:
    model: str
    settings: dict[str, Any] = field(default_factory=dict)  # defaults included
    data: list[str] = field(default_factory=lambda: ["toy"])  # []: in the folder
    langs: list[str] | None = None  # as the user gave them, like `encoding`
    encoding: str | None = None
    # What the data turned out to be.
    hashes: dict[str, str] = field(default_factory=dict)
    tokenized: bool = False
    languages: list[str] | None = None
    # The rest is for neural models. A 0 is replaced by a default that suits the data.
    recipe: dict[str, Any] = field(default_factory=dict)
    budget: Budget = Budget("steps", 0)
    batch_tokens: int = 0
    seed: int = 0
    workers: int = 0
    plain: bool = False
    init: str | None = None
    versions: dict[str, str] = field(default_factory=versions)
    functions: dict[str, str] = field(default_factory=dict)  # the user's, in words
    code: dict[str, str] = field(default_factory=dict)  # an own model's file and hash
    base: dict[str, str] = field(default_factory=dict)  # a published model's origin
    device: str = "cpu"  # the last one used; it decides only the default of workers

    def with_fingerprint(self, corpus: Corpus) -> "Plan":
        hashes, langs = corpus.hashes(), list(corpus.langs)
        return replace(self, hashes=hashes, tokenized=corpus.tokenized, languages=langs)

    def write(self, folder: Path) -> None:
        text = json.dumps({"format": storage.FORMAT, "plan": asdict(self)}, indent=2)
        storage.write(folder / storage.PLAN, text.encode())

    @staticmethod
    def read(folder: Path) -> "Plan":
        path = folder / storage.PLAN
        return Plan.from_record(storage.checked(path.read_bytes(), path))

    @staticmethod
    def from_record(record: dict[str, Any]) -> "Plan":
        saved = record["plan"] | {"budget": Budget(*record["plan"]["budget"])}
        return Plan(**{f.name: saved[f.name] for f in fields(Plan)})

    def require_same(self, saved: "Plan") -> None:
        """Refuse a resumed run that would no longer be the run that it was."""
        if self.hashes != saved.hashes:
            raise InputError(
                "The data is not what this run was trained on. Give the same --data "
                "and --langs, or start a new run from its weights with --init."
            )
        if missing := sorted(saved.functions.keys() - self.functions.keys()):
            raise InputError(
                f"This run was made with your own {' and '.join(missing)}, and a run "
                f"holds no code. Give it again: fit({missing[0]}=..., resume=True)."
            )
        old, new = saved.fixed(), self.fixed()
        changes = [
            f"{key.removeprefix('model.')} from {old.get(key)} to {new.get(key)}"
            for key in old | new
            if old.get(key) != new.get(key)
        ]
        if changes:
            raise InputError(
                f"--resume cannot change {', '.join(changes)}. Leave that out, or "
                "start a new run from this one's weights with --init."
            )

    def fixed(self) -> dict[str, Any]:
        """What cannot change once training has begun."""
        complete = migrations.NEWER_MODEL_SETTINGS | self.settings
        settings = {f"model.{name}": value for name, value in complete.items()}
        own = {f"your {name}": about for name, about in self.functions.items()}
        flags = {"seed": self.seed, "batch-tokens": self.batch_tokens}
        return settings | self.recipe | own | flags | {"init": self.init}
