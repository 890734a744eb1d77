"""A run's plan: everything that decides what it will learn."""

import json
import math
import platform
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import tinyattn
from tinyattn.models.lm import LanguageModel

from ..data import Corpus, load_corpus, load_text
from ..errors import InputError
from ..trainer.recipe import Recipe
from . import storage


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
    given = [Budget(unit, n) for unit, n in amounts.items() if n is not None]
    if len(given) > 1:
        raise InputError("Give only one of --minutes, --epochs and --steps.")
    if given and not 0 < given[0].amount < math.inf:
        raise InputError(f"--{given[0].unit} must be a number above 0.")
    return given[0] if given else None


def read_corpus(
    cls: type[Any], data: list[str], langs: Sequence[str] | None, encoding: str | None
) -> Corpus:
    if not issubclass(cls, LanguageModel):
        return load_corpus(data, langs, encoding)
    if langs:
        raise InputError("A language model reads plain text, so leave out --langs.")
    return load_text(data, encoding)


def versions() -> dict[str, str]:
    return {
        "tinyattn": tinyattn.__version__,
        "numpy": np.__version__,
        "python": platform.python_version(),
    }


@dataclass
class Plan:
    model: str
    settings: dict[str, Any] = field(default_factory=dict)  # defaults included
    data: list[str] = field(default_factory=lambda: ["toy"])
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

    def take_fingerprint(self, corpus: Corpus) -> None:
        self.hashes, self.tokenized = corpus.hashes(), corpus.tokenized
        self.languages = list(corpus.langs)

    def write(self, folder: Path) -> None:
        text = json.dumps({"format": storage.FORMAT, "plan": asdict(self)}, indent=2)
        storage.write(folder / storage.PLAN, text.encode())

    @staticmethod
    def read(folder: Path) -> "Plan":
        path = folder / storage.PLAN
        text = path.read_text("utf-8", errors="replace")
        return Plan.from_record(storage.checked(text, path), path)

    @staticmethod
    def from_record(record: dict[str, Any], path: Path) -> "Plan":
        try:
            saved = {"languages": None} | record["plan"]  # that one may be absent
            plan = Plan(**{f.name: saved[f.name] for f in fields(Plan)})
            plan.budget = Budget(*plan.budget)
            if plan.recipe:  # a setting newer than the run has its default
                plan.recipe = asdict(Recipe()) | plan.recipe
        except (KeyError, TypeError):
            raise InputError(f"{path} is damaged: its plan is incomplete.") from None
        return plan

    def require_same(self, saved: "Plan") -> None:
        """Refuse a resumed run that would no longer be the run that it was."""
        if self.hashes != saved.hashes:
            raise InputError(
                "The data is not what this run was trained on. Give the same --data "
                "and --langs, or start a new run from its weights with --init."
            )
        old, new = saved.fixed(), self.fixed()
        changes = [
            f"{k} from {old[k]} to {new.get(k)}" for k in old if old[k] != new.get(k)
        ]
        if changes:
            raise InputError(
                f"--resume cannot change {', '.join(changes)}. Leave that out, or "
                "start a new run from this one's weights with --init."
            )

    def fixed(self) -> dict[str, Any]:
        flags = {"seed": self.seed, "batch-tokens": self.batch_tokens}
        return self.settings | self.recipe | flags | {"init": self.init}
