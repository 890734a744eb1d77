"""What the published models share, and how their settings and weights are converted."""

import re
from collections.abc import Mapping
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
    NAMES: ClassVar[dict[str, str]]  # a pattern in their weights' names -> our name
    UNUSED: ClassVar[str]  # a pattern for the names of weights that are not loaded

    def embed(self, ids: Ids) -> Tensor:
        """With no factor √D. Padding gets any row, because nothing looks at it."""
        return self.embedding(np.where(ids == NO_TOKEN, 0, ids))

    @staticmethod
    def settings(config: Config) -> dict[str, Any]:
        """The arguments of `__init__`, from config.json and its makers' defaults."""
        raise NotImplementedError

    def converted(self, name: str, weight: np.ndarray) -> Weights:
        """One of their weights as one or several of ours, by our names."""
        if re.search(self.UNUSED, name):
            return {}
        for theirs, ours in self.NAMES.items():
            name = re.sub(theirs, ours, name)
        return {name: weight}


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
