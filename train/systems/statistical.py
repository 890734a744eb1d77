"""The statistical systems, which learn by counting."""

import sys

from tinyattn.models.classic.phrase_smt import PhraseSMT
from tinyattn.models.classic.smt import LONGEST_PAIR
from tinyattn.models.classic.word_smt import WordSMT

from ..console import say
from ..data import Corpus, Pair, scores
from ..errors import InputError
from .classic import ClassicRun


class StatisticalRun(ClassicRun):
    models = {"word-smt": WordSMT, "phrase-smt": PhraseSMT}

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
        def words(text: str) -> list[str]:
            return list(map(sys.intern, self.words(text)))  # equal words share memory

        both = [(words(source), words(target)) for source, target in pairs]
        return [pair for pair in both if max(map(len, pair)) <= LONGEST_PAIR]

    def bleu(self, outputs: list[list[str]], references: list[list[str]]) -> float:
        texts = list(map(self.text, outputs)), list(map(self.text, references))
        return scores.bleu(*texts, self.plan.tokenized)
