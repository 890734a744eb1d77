"""What the published models share, and how their settings and weights are converted."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, TypeAlias

import numpy as np

from tinyattn import Tensor, nn

from ..blocks import Residual
from ..translator import Ids, Translator

Config: TypeAlias = Mapping[str, Any]  # config.json
Weights: TypeAlias = dict[str, np.ndarray]

NO_TOKEN = -1  # padding, since in these vocabularies every id can occur in a text


class Published(Translator):
    """A model whose shape comes from a config.json, and whose weights have names."""

    ARCHITECTURES: ClassVar[tuple[str, ...]]  # what config.json may call it
    KEYS: ClassVar[dict[str, str]]  # a setting of ours -> its key in config.json
    NAMES: ClassVar[dict[str, str]]  # a part of their weights' names -> ours
    UNUSED: ClassVar[str]  # a pattern for the names of weights that are not loaded

    def embed(self, ids: Ids) -> Tensor:
        """With no factor √D. Padding gets any row, because nothing looks at it."""
        return self.embedding(np.where(ids == NO_TOKEN, 0, ids))

    @classmethod
    def settings(cls, config: Config) -> dict[str, Any]:
        """The arguments of `__init__`, from config.json and its makers' defaults."""
        found = {ours: config.get(theirs) for ours, theirs in cls.KEYS.items()}
        return {name: value for name, value in found.items() if value is not None}

    @classmethod
    def config(cls, settings: Config) -> dict[str, Any]:
        """The opposite of `settings`."""
        return {theirs: settings[ours] for ours, theirs in cls.KEYS.items()}

    @staticmethod
    def transposed(name: str) -> bool:
        """Whether their matrix of this name is (in, out). Ours are (out, in)."""
        return False

    def converted(self, name: str, weight: np.ndarray) -> Weights:
        """One of their weights as one or several of ours, by our names."""
        if re.search(self.UNUSED, name):
            return {}
        weight = weight.T if self.transposed(name) else weight
        return {renamed(name, self.NAMES.items()): weight}

    def restored(self, name: str, weight: np.ndarray) -> tuple[str, np.ndarray]:
        """Their name for one of our weights, and its rows in their order."""
        return renamed(name, ((b, a) for a, b in self.NAMES.items())), weight


def renamed(name: str, parts: Iterable[tuple[str, str]]) -> str:
    """In a part, ^ stands for the beginning of the name."""
    name = f"^{name}"
    for old, new in parts:
        name = name.replace(old, new)
    return name.removeprefix("^")


def option(config: Config, key: str, *implemented: Any) -> Any:
    """The value of an option, or else its default, which comes first."""
    return only(key, config.get(key, implemented[0]), *implemented)


def only(key: str, value: Any, *implemented: Any) -> Any:
    if value not in implemented:
        choices = " or ".join(map(repr, implemented))
        raise ValueError(
            f"{key}={value!r:.80} is not implemented here, only {choices}."
        )
    return value


class RMSResidual(Residual):
    """x + f(RMSNorm(x))."""

    def __init__(self, width: int, eps: float, dropout: float) -> None:
        super().__init__(width, "pre", dropout)
        self.norm = nn.RMSNorm(width, eps)
