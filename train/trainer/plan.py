"""A run's plan: everything that decides what it will learn. planning.py makes it."""

import platform
from dataclasses import asdict, dataclass, field
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

import tinyattn

from ..errors import InputError
from .recipe import Recipe

LIMITS = {"batch_tokens": (1, 1_000_000), "seed": (0, 2**32 - 1), "workers": (1, 256)}
VERSIONS = {
    "tinyattn": tinyattn.__version__,
    "numpy": np.__version__,
    "python": platform.python_version(),
}


class Budget(NamedTuple):
    unit: Literal["minutes", "epochs", "steps"]
    amount: int | float

    def spent(self, steps: int, seconds: float, steps_per_epoch: int) -> float:
        """The share that is used up. At 1, training is over."""
        used = {"steps": steps, "epochs": steps / steps_per_epoch}
        return used.get(self.unit, seconds / 60) / self.amount

    def __str__(self) -> str:
        return f"{self.amount:,.10g} {self.unit}"


def choose_budget(**amounts: Any) -> Budget | None:
    given: list[Any] = [(unit, n) for unit, n in amounts.items() if n is not None]
    if len(given) > 1:
        raise InputError("Give only one of --minutes, --epochs and --steps.")
    for unit, amount in given:
        is_number = isinstance(amount, Real)
        if not (is_number and 0 < amount < 2**63):
            raise InputError(f"--{unit} must be a number above 0.")
        return Budget(unit, np.array(amount).item())  # NumPy's numbers too
    return None


def whole_number(name: str, n: Any) -> int | None:
    """One of the numbers in LIMITS, if it was given."""
    least, most = LIMITS[name]
    is_number = isinstance(n, Real)
    if n is None or (is_number and least <= n <= most and n % 1 == 0):
        return None if n is None else int(n)
    flag = name.replace("_", "-")
    raise InputError(f"--{flag} is {n!r}; it must be from {least} to {most:,}.")


@dataclass(frozen=True)
class Plan:
    model: str
    settings: dict[str, Any] = field(default_factory=dict)  # defaults included
    data: list[str] | None = None  # [] if it is in the run's folder; None if unknown
    langs: list[str] | None = None  # as the user gave them, like `encoding`
    encoding: str | None = None
    # What the data turned out to be.
    hashes: dict[str, str] = field(default_factory=dict)  # one for each split
    tokenized: bool = False
    languages: list[str] | None = None
    # The rest is for neural models. A 0 stands for a default that is not known yet.
    recipe: Recipe | None = None
    budget: Budget = Budget("steps", 0)
    batch_tokens: int = 0
    spare_tokens: int = 10  # for the length limit of a translation
    template: str = ""  # the chat template, if it learns from conversations
    questions: int = 0  # the most in one of those
    seed: int = 0
    workers: int = 0
    plain: bool = False
    init: str | None = None
    versions: dict[str, str] = field(default_factory=VERSIONS.copy)
    functions: dict[str, str] = field(default_factory=dict)  # the user's, in words
    code: dict[str, str] = field(default_factory=dict)  # an own model's file and hash
    base: dict[str, str] = field(default_factory=dict)  # a published model's origin
    device: str = "cpu"  # the last one used; it decides only the default of workers

    def __post_init__(self) -> None:
        """A plan may come from a damaged file. Its types are checked as it is read."""
        for name in LIMITS:
            whole_number(name, getattr(self, name) or None)
        if not 0 < self.spare_tokens < 1000:
            raise InputError("spare_tokens is not from 1 to 999")
        if not 0 <= self.budget.amount < 2**63:
            raise InputError("the budget is not a number above 0")
        if any(pair and len(pair) != 2 for pair in (self.langs, self.languages)):
            raise InputError('langs must be two languages, such as ("en", "fr").')
        if self.base and self.base.keys() != {"name", "revision"}:
            raise InputError("the base model lacks its name or its revision")

    @property
    def holds_only_adapters(self) -> bool:
        """Such a run reads the other weights from the published files, `base`."""
        return bool(self.base and self.recipe and self.recipe.lora)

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
        settings = {f"model.{name}": value for name, value in self.settings.items()}
        recipe = asdict(self.recipe) if self.recipe else {}
        own = {f"your {name}": about for name, about in self.functions.items()}
        flags = {"seed": self.seed, "batch-tokens": self.batch_tokens}
        return settings | recipe | own | flags | {"init": self.init}
