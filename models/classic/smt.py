"""What the statistical translators share: a table, a language model, a few weights.

The two systems differ only in the table that they learn.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .ibm import Pair, Words
from .ngram import NGram, Phrase
from .stack_decoder import Option, decode

Features = tuple[float, ...]
Table = dict[Phrase, dict[Phrase, Features]]  # source -> target -> features
Score = Callable[[list[Words], list[Words]], float]  # (outputs, references) -> BLEU

LONGEST_PAIR = 100  # words; aligning a pair takes memory for length × length cells
LONGEST_PHRASE = 10
COPY_SCORE = -20.0  # low, so that a word is copied only as a last resort


class SMT(ABC):
    """A subclass learns the table and says how to weigh an entry's features."""

    weights: dict[str, float]  # chosen on val; "distortion" is the cost of a jump

    def __init__(self, order: int, beam: int, max_jump: int, tune_on: int) -> None:
        require_at_least(1, order=order, beam=beam)
        require_at_least(0, max_jump=max_jump, tune_on=tune_on)
        self.beam, self.max_jump, self.tune_on = beam, max_jump, tune_on
        self.lm = NGram(order)
        self.table: Table = {}

    @abstractmethod
    def learn_table(self, pairs: list[Pair]) -> Table: ...

    @abstractmethod
    def weigh(self, target: Phrase, features: Features) -> float: ...

    def fit(self, train: list[Pair], val: list[Pair], score: Score) -> None:
        """Learn the table and the language model on train, and the weights on val."""
        pairs = [p for p in train if all(0 < len(side) <= LONGEST_PAIR for side in p)]
        if not pairs:
            raise ValueError(
                f"No training pair has 1 to {LONGEST_PAIR} words on both sides; "
                "split the text into sentences."
            )
        self.table = self.learn_table(pairs)
        self.lm.fit([target for _, target in train])
        if val and self.tune_on:
            self.tune(val[: self.tune_on], score)

    def tune(self, val: list[Pair], score: Score) -> None:
        """BLEU has no gradient, so move each weight in turn for as long as it helps."""

        def bleu() -> float:
            # Narrow stacks, because every trial translates all of val again.
            outputs = [self.translate(source, beam=3) for source, _ in val]
            return score(outputs, [target for _, target in val])

        best = bleu()
        for name in self.weights:
            for step in (0.3, -0.3):
                self.weights[name] += step
                while (trial := bleu()) > best:
                    best = trial
                    self.weights[name] += step
                self.weights[name] -= step

    def translate(self, words: Words, beam: int | None = None) -> Words:
        """The best translation found with `beam` hypotheses in each stack."""
        return [word for option in self._search(words, beam) for word in option.target]

    def explain(self, words: Words, beam: int | None = None) -> list[str]:
        """A line for each table entry used, in the translation's order."""
        lines = []
        for start, end, target, _ in self._search(words, beam):
            source = tuple(words[start:end])
            note = "" if source in self.table else " (copied)"
            written = " ".join(target) or "(nothing)"
            lines.append(f"{' '.join(source)} -> {written}{note}")
        return lines

    def knows(self, word: str) -> bool:
        return (word,) in self.table

    def _search(self, words: Words, beam: int | None) -> list[Option]:
        beam = self.beam if beam is None else beam
        require_at_least(1, beam=beam)
        options = []
        for start, word in enumerate(words):
            if (word,) not in self.table:
                options.append(Option(start, start + 1, (word,), COPY_SCORE))
            for end in range(start + 1, min(start + LONGEST_PHRASE, len(words)) + 1):
                entries = self.table.get(tuple(words[start:end]), {})
                for target, features in entries.items():
                    score = self.weigh(target, features)
                    options.append(Option(start, end, target, score))
        return decode(options, self.lm, self.weights["distortion"], self.max_jump, beam)

    def state_dict(self) -> dict[str, NDArray[Any]]:
        """Everything learned, as plain numeric arrays."""
        entries = [(f, e) for f in self.table for e in self.table[f]]
        return {
            **_pack("sources", [f for f, _ in entries]),
            **_pack("targets", [e for _, e in entries]),
            **_pack("ngrams", list(self.lm.log_probs)),
            **_pack("histories", list(self.lm.log_backoffs)),
            "features": np.array([self.table[f][e] for f, e in entries]),
            "log_probs": np.array(list(self.lm.log_probs.values())),
            "log_backoffs": np.array(list(self.lm.log_backoffs.values())),
            "weights": np.array(list(self.weights.values())),
        }

    def load_state_dict(self, state: dict[str, NDArray[Any]]) -> None:
        if len(state.get("weights", ())) != len(self.weights):
            raise ValueError(f"This state was not saved by a {type(self).__name__}.")

        def keyed(keys: list[Any], name: str) -> dict[Any, float]:
            return dict(zip(keys, state[name].tolist(), strict=True))

        self.weights = keyed(list(self.weights), "weights")
        self.lm.log_probs = keyed(_unpack("ngrams", state), "log_probs")
        self.lm.log_backoffs = keyed(_unpack("histories", state), "log_backoffs")
        self.table = {}
        sources, targets = _unpack("sources", state), _unpack("targets", state)
        rows = zip(*state["features"].T.tolist(), strict=True)
        for f, e, features in zip(sources, targets, rows, strict=True):
            self.table.setdefault(f, {})[e] = features


def require_at_least(least: int, **settings: int) -> None:
    for name, value in settings.items():
        if value < least:
            raise ValueError(f"{name} is {value}; it must be at least {least}.")


def _pack(name: str, phrases: list[Phrase]) -> dict[str, NDArray[Any]]:
    """Phrases as a vocabulary in UTF-8 JSON, their words' ids and their lengths."""
    ids: dict[str, int] = {}
    flat = [ids.setdefault(word, len(ids)) for phrase in phrases for word in phrase]
    return {
        f"{name}.words": np.frombuffer(json.dumps(list(ids)).encode(), np.uint8),
        f"{name}.ids": np.array(flat, np.int32),
        f"{name}.lengths": np.array([len(phrase) for phrase in phrases], np.int32),
    }


def _unpack(name: str, state: dict[str, NDArray[Any]]) -> list[Phrase]:
    vocabulary = json.loads(state[f"{name}.words"].tobytes())
    words = iter([vocabulary[n] for n in state[f"{name}.ids"].tolist()])
    return [tuple(islice(words, n)) for n in state[f"{name}.lengths"].tolist()]
