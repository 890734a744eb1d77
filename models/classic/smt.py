"""What the statistical translators share: a table, a language model, a few weights.

The two systems differ only in the table that they learn.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .ibm import IBM, Pair, Words
from .ngram import NGram, Phrase
from .stack_decoder import Option, decode
from .table import Arrays, Features, Phrases, Table

Score = Callable[[list[Words], list[Words]], float]  # (outputs, references) -> BLEU

LONGEST_PAIR = 100  # words; aligning a pair takes memory for length × length cells
LONGEST_PHRASE = 10
MOST = dict.fromkeys(["model1_rounds", "model2_rounds", "order", "beam"], 10_000)
MOST["max_phrase"] = LONGEST_PHRASE
COPY_SCORE = -20.0  # low, so that a word is copied only as a last resort


@dataclass(kw_only=True, eq=False)
class SMT(ABC):
    """A subclass learns the table and says how to weigh an entry's features.

    Settings:
        model1_rounds: rounds of EM with IBM Model 1; phrases need both directions
        model2_rounds: rounds of EM with IBM Model 2, after those
        choices: translations kept for each source word or phrase
        order: words in an n-gram of the language model
        beam: hypotheses kept in each stack
        max_jump: how far past an untranslated word the search may go; 0 keeps the order
        tune_on: val pairs used to choose the weights; 0 keeps the starting weights
    """

    STARTING_WEIGHTS: ClassVar[dict[str, float]]  # "distortion" is the cost of a jump

    model1_rounds: int = 5
    model2_rounds: int = 5
    choices: int = 5
    order: int = 4
    beam: int = 20
    max_jump: int = 4
    tune_on: int = 400

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            require(name, value)
        self.weights = dict(self.STARTING_WEIGHTS)  # then they are chosen on val
        self.lm = NGram(self.order)
        self.table = Table.from_entries([])

    def aligner(self, pairs: list[Pair]) -> IBM:
        return IBM(pairs).fit(self.model1_rounds, self.model2_rounds)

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
            # A small beam, because every trial translates all of val again.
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
        require("beam", beam)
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

    def state_dict(self) -> Arrays:
        """Everything learned, as plain numeric arrays."""
        return {
            **self.table.sources.pack("sources"),
            **self.table.targets.pack("targets"),
            **Phrases(self.lm.log_probs).pack("ngrams"),
            **Phrases(self.lm.log_backoffs).pack("histories"),
            "features": self.table.features,
            "log_probs": np.fromiter(self.lm.log_probs.values(), float),
            "log_backoffs": np.fromiter(self.lm.log_backoffs.values(), float),
            "weights": np.fromiter(self.weights.values(), float),
        }

    def load_state_dict(self, state: Arrays) -> None:
        if len(state.get("weights", ())) != len(self.weights):
            raise ValueError(f"This state was not saved by a {type(self).__name__}.")

        def keyed(keys: str, values: str) -> dict[Phrase, float]:
            phrases = Phrases.unpack(keys, state)
            return dict(zip(phrases, state[values].tolist(), strict=True))

        self.weights = dict(zip(self.weights, state["weights"].tolist(), strict=True))
        self.lm.log_probs = keyed("ngrams", "log_probs")
        self.lm.log_backoffs = keyed("histories", "log_backoffs")
        sources = Phrases.unpack("sources", state)
        targets = Phrases.unpack("targets", state)
        self.table = Table(sources, targets, state["features"])


def require(name: str, value: int) -> None:
    least = 0 if name in ("model2_rounds", "max_jump", "tune_on") else 1
    if value < least:
        raise ValueError(f"{name} is {value!s:.20}; it must be at least {least}.")
    if value > MOST.get(name, value):
        raise ValueError(f"{name} is too large; it must be at most {MOST[name]:,}.")
