"""What a picture of attention shows, whether as a figure or as a page."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

AXES = "layer", "head"


class Computation(NamedTuple):
    """How one layer came to its weights, for H heads, T queries and S keys."""

    formula: str  # of the score
    queries: np.ndarray  # (H, T, d); for an additive score, W q
    keys: np.ndarray  # (H, S, d)
    scores: np.ndarray  # (H, T, S)
    mask: np.ndarray  # (H, T, S), True for "may attend"
    values: np.ndarray  # (H, S, d)
    terms: Literal["product", "additive", "other"]  # what the score adds up
    v: np.ndarray | None  # (d,), of an additive score
    is_softmax: bool  # whether the weights are just the softmax of the masked scores

    def part(self, heads: slice) -> "Computation":
        names = "queries", "keys", "scores", "mask", "values"
        return self._replace(**{name: getattr(self, name)[heads] for name in names})


class Branch(NamedTuple):
    """One way in which a beam could go on."""

    parent: int  # its place among the branches of the step before
    token: str
    log_p: float  # of the whole prefix
    fate: Literal["kept", "ended", "dropped"]
    is_given: bool  # whether the user's own translation begins so


class Tree(NamedTuple):
    """A beam search, step by step."""

    steps: list[list[Branch]]  # in each step, the likeliest first
    beam: int
    limit: int  # the most tokens that a translation may have


@dataclass(frozen=True)
class View:
    """One kind of attention, in every layer and head. Rows attend to columns."""

    about: str  # a line that says what it is
    sides: tuple[str, str]  # what the rows are, and what the columns are
    rows: list[str]
    columns: list[str]
    weights: np.ndarray  # (layers, heads, rows, columns)
    windows: np.ndarray | None = None  # (rows, 2): the first and last column read
    centres: np.ndarray | None = None  # (rows,): local attention's p
    unit: str = "attention weight"
    verb: str = "attends most to"  # for the page
    only: dict[str, int] = field(default_factory=dict)  # a part's "layer" and "head"
    unknown: tuple[str, ...] = ()  # the labels that the model has no token for
    computations: tuple[Computation, ...] = ()  # one for each layer, or none
    earlier: dict[int, np.ndarray] = field(default_factory=dict)  # weights, by step

    @property
    def limits(self) -> tuple[float, float]:
        """The ends of the colour scale. Only a user's own numbers can widen it."""
        low, high = np.nanmin(self.weights), np.nanmax(self.weights)
        return min(0.0, float(low)), float(high) if high > 1.001 else 1.0

    @property
    def title(self) -> str:
        named = [f"{axis} {n}" for axis, n in self.only.items()]
        return f"{self.about} ({', '.join(named)})" if named else self.about

    def numbers(self, axis: str) -> range:
        """Of its layers or its heads. They count from 1, and a part keeps them."""
        first = self.only.get(axis, 1)
        return range(first, first + self.weights.shape[AXES.index(axis)])

    def part(self, **only: int) -> "View":
        """Only the layer, or the head, of that number."""
        place = {axis: self.numbers(axis).index(n) for axis, n in only.items()}
        cuts = {axis: slice(i, i + 1) for axis, i in place.items()}
        layers, heads = (cuts.get(axis, slice(None)) for axis in AXES)
        return replace(
            self,
            weights=self.weights[layers, heads],
            only=dict(sorted((self.only | only).items(), reverse=True)),  # layer, head
            computations=tuple(c.part(heads) for c in self.computations[layers]),
            earlier={step: w[layers, heads] for step, w in self.earlier.items()},
        )

    def followed_by(self, other: "View") -> "View":
        """Two sentences that were read separately, so neither attends to the other."""

        def diagonal(a: np.ndarray, b: np.ndarray) -> np.ndarray:
            both = np.pad(a, [(0, 0), (0, 0), (0, b.shape[2]), (0, b.shape[3])])
            both[:, :, a.shape[2] :, a.shape[3] :] = b
            return both

        def places(a: Any, b: Any) -> np.ndarray | None:
            return None if a is None else np.concatenate([a, b + len(self.columns)])

        return replace(
            self,
            rows=self.rows + other.rows,
            columns=self.columns + other.columns,
            weights=diagonal(self.weights, other.weights),
            windows=places(self.windows, other.windows),
            centres=places(self.centres, other.centres),
            unknown=self.unknown + other.unknown,
            computations=(),
            earlier={n: diagonal(w, other.earlier[n]) for n, w in self.earlier.items()},
        )
