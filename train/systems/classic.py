"""Rules and the statistical systems. They take and give lists of words."""

import math
import sys
import time

from tinyattn.models.classic.smt import LONGEST_PAIR

from ..console import say
from ..data import Corpus, Data, Langs, Pair, join_words, normalize, scores, split_words
from ..data.formats.languages import labelled
from ..errors import InputError
from ..store import storage
from ..trainer.plan import Plan
from .system import System
from .translating import Options, Search


class Classic(System):
    def words(self, text: str) -> list[str]:
        """They are interned, so that equal words of a corpus share their memory."""
        return list(map(sys.intern, split_words(normalize(text), self.plan.tokenized)))

    def text(self, words: list[str]) -> str:
        return join_words(words, self.plan.tokenized)

    def length(self, text: str) -> int:
        return len(self.words(text))

    def unknown_words(self, text: str) -> list[str]:
        return [word for word in self.words(text) if not self.model.knows(word)]

    def arrays(self) -> storage.Arrays:
        return storage.prefixed("weights", self.model.state_dict())

    def count_parameters(self) -> int:
        return sum(a.size for a in self.arrays().values() if a.dtype.kind == "f")

    def search(self, texts: list[str], how: Search) -> list[Options]:
        """One translation each, with no score that would compare across systems."""
        if how.penalty is not None:
            raise InputError(f"{self.plan.model} takes no length penalty.")
        stack = self.stack(how.beam)
        found = [self.model.translate(self.words(text), **stack) for text in texts]
        return [[(self.text(words), math.nan)] for words in found]

    def explain(self, sentence: str, beam: int | None = None) -> list[str]:
        """The rules that fired, or the words or phrases that were used."""
        parts, stack = self.parts(normalize(sentence)), self.stack(beam)
        return [x for p in parts for x in self.model.explain(self.words(p), **stack)]

    def stack(self, beam: int | None) -> dict[str, int]:
        if beam and not self.takes_beam:
            raise InputError(f"{self.plan.model} does not search, so it takes no beam.")
        return {"beam": beam} if beam else {}

    def train(self, corpus: Corpus) -> dict[str, float]:
        """Returns what it cost."""
        started = time.monotonic()
        words = self.learn(corpus)
        costs = {"target_tokens": words, "train_seconds": time.monotonic() - started}
        return {"parameters": self.count_parameters(), "steps": 0} | costs

    def learn(self, corpus: Corpus) -> int:
        """Fit the model, if it has anything to learn. Returns the target words read."""
        return 0


class RuleBased(Classic):
    """The rules were written for one pair of languages."""

    takes_beam = False

    @classmethod
    def read_corpus(cls, data: Data, plan: Plan) -> Corpus:
        corpus = super().read_corpus(data, plan)
        require_english_to_french(*corpus.langs)
        return corpus

    def read_pairs(
        self, sources: Data, split: str, langs: Langs, encoding: str | None
    ) -> list[Pair]:
        if langs:
            require_english_to_french(*langs)
        return super().read_pairs(sources, split, langs, encoding)


def require_english_to_french(source: str, target: str) -> None:
    if (labelled(source), labelled(target)) != ("en", "fr"):
        raise InputError(
            f"rules was written for English to French, and this is {source} to "
            f"{target}. Give --langs en fr, or train word-smt, which learns any pair."
        )


class Statistical(Classic):
    """They learn by counting."""

    def learn(self, corpus: Corpus) -> int:
        train, val = self.as_words(corpus.train), self.as_words(corpus.val)
        if not train:
            raise InputError(f"Every pair has over {LONGEST_PAIR} words. Split them.")
        if dropped := len(corpus.train) - len(train):
            say(f"Pairs dropped for having over {LONGEST_PAIR} words: {dropped:,}.")
        say("Aligning words, counting, and choosing weights on val...")
        self.model.fit(train, val, self.bleu)
        return sum(len(target) for _, target in train)

    def as_words(self, pairs: list[Pair]) -> list[tuple[list[str], list[str]]]:
        both = [(self.words(source), self.words(target)) for source, target in pairs]
        return [pair for pair in both if max(map(len, pair)) <= LONGEST_PAIR]

    def bleu(self, outputs: list[list[str]], references: list[list[str]]) -> float:
        texts = list(map(self.text, outputs)), list(map(self.text, references))
        return scores.bleu(*texts, self.plan.tokenized)
