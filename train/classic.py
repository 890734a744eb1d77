"""The rule-based and statistical systems, which take and give lists of words."""

import math
import time
from pathlib import Path
from typing import Any

from tinyattn.models.rules import Rules

from . import scores, storage
from .console import say
from .data import MAX_TOKENS, Corpus, Pair, join_words, normalize, split_words
from .errors import InputError
from .plan import Plan
from .run import Run


class ClassicRun(Run):
    def words(self, text: str) -> list[str]:
        return split_words(normalize(text), self.plan.tokenized)

    def text(self, words: list[str]) -> str:
        return join_words(words, self.plan.tokenized)

    def length(self, text: str) -> int:
        return len(self.words(text))

    def unknown_words(self, text: str) -> list[str]:
        return [word for word in self.words(text) if not self.model.knows(word)]

    def arrays(self) -> storage.Arrays:
        return storage.prefixed("weights", self.model.state_dict())

    def search(
        self, texts: list[str], beam: int | None, length_penalty: float | None
    ) -> list[list[tuple[str, float]]]:
        """One translation each, with no score that would compare across systems."""
        if length_penalty is not None:
            raise InputError(f"{self.plan.model} takes no length penalty.")
        found = [self.model.translate(self.words(t), **self.stack(beam)) for t in texts]
        return [[(self.text(words), math.nan)] for words in found]

    def explain(self, sentence: str, beam: int | None = None) -> list[str]:
        """The rules that fired, or the words or phrases that were used."""
        words = self.words(sentence)[:MAX_TOKENS]
        return list(self.model.explain(words, **self.stack(beam)))

    def stack(self, beam: int | None) -> dict[str, int]:
        if beam and isinstance(self.model, Rules):
            raise InputError("rules does not search, so it takes no beam.")
        return {"beam": beam} if beam else {}

    def fit(self, corpus: Corpus) -> None:
        """Count, choose the weights on val, and save. Rules have nothing to learn."""

        def as_words(pairs: list[Pair]) -> list[tuple[list[str], list[str]]]:
            both = [
                (self.words(source), self.words(target)) for source, target in pairs
            ]
            kept = [pair for pair in both if max(map(len, pair)) <= MAX_TOKENS]
            if dropped := len(both) - len(kept):
                say(f"Dropped {dropped:,} pairs of more than {MAX_TOKENS} words.")
            return kept

        def bleu(outputs: list[list[str]], references: list[list[str]]) -> float:
            texts = list(map(self.text, outputs)), list(map(self.text, references))
            return scores.bleu(*texts, self.plan.tokenized)

        started, train = time.monotonic(), []
        if not isinstance(self.model, Rules):
            say("Aligning words, counting, and choosing weights on val...")
            train = as_words(corpus.train)
            self.model.fit(train, as_words(corpus.val), bleu)
        self.summary = {
            "parameters": sum(
                a.size for a in self.arrays().values() if a.dtype.kind == "f"
            ),
            "steps": 0,
            "target_tokens": sum(len(target) for _, target in train),
            "train_seconds": time.monotonic() - started,
        }
        self.save(summary=self.summary)


def restore(
    cls: type[Any], plan: Plan, path: Path, saved: storage.Arrays
) -> ClassicRun:
    model = cls(**plan.settings)
    model.load_state_dict(storage.section("weights", saved))
    return ClassicRun(model, plan, path)
