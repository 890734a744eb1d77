"""The rule-based and statistical systems, which take and give lists of words."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tinyattn.models.classic.rules import Rules
from tinyattn.models.classic.smt import LONGEST_PAIR

from ..console import say
from ..data import Corpus, Pair, join_words, normalize, scores, split_words
from ..data.formats.languages import labelled
from ..errors import InputError
from ..store import storage
from ..store.plan import Plan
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
        words = [] if self.too_long(sentence) else self.words(sentence)
        return list(self.model.explain(words, **self.stack(beam)))

    def read_pairs(
        self,
        sources: list[str],
        split: str,
        langs: Sequence[str] | None,
        encoding: str | None,
    ) -> list[Pair]:
        if langs:
            require_languages(type(self.model), langs)
        return super().read_pairs(sources, split, langs, encoding)

    def stack(self, beam: int | None) -> dict[str, int]:
        if beam and isinstance(self.model, Rules):
            raise InputError("rules does not search, so it takes no beam.")
        return {"beam": beam} if beam else {}

    def fit(self, corpus: Corpus) -> None:
        """Count, choose the weights on val, and save. Rules have nothing to learn."""
        started, train = time.monotonic(), []
        if not isinstance(self.model, Rules):
            train, val = self.as_words(corpus.train), self.as_words(corpus.val)
            if not train:
                raise InputError(
                    f"Every pair has over {LONGEST_PAIR} words. Split them."
                )
            if dropped := len(corpus.train) - len(train):
                say(f"Pairs dropped for having over {LONGEST_PAIR} words: {dropped:,}.")
            say("Aligning words, counting, and choosing weights on val...")
            self.model.fit(train, val, self.bleu)
        learned = [a for a in self.arrays().values() if a.dtype.kind == "f"]
        self.summary = {
            "parameters": sum(a.size for a in learned),
            "steps": 0,
            "target_tokens": sum(len(target) for _, target in train),
            "train_seconds": time.monotonic() - started,
        }
        self.save(summary=self.summary)

    def as_words(self, pairs: list[Pair]) -> list[tuple[list[str], list[str]]]:
        both = [(self.words(source), self.words(target)) for source, target in pairs]
        return [pair for pair in both if max(map(len, pair)) <= LONGEST_PAIR]

    def bleu(self, outputs: list[list[str]], references: list[list[str]]) -> float:
        texts = list(map(self.text, outputs)), list(map(self.text, references))
        return scores.bleu(*texts, self.plan.tokenized)


def train_classic(
    cls: type[Any], plan: Plan, corpus: Corpus, folder: Path
) -> ClassicRun:
    """Training is one piece of work: a resumed run either has it all or has none."""
    if (folder / storage.MODEL).exists():
        arrays, record = storage.read(folder / storage.MODEL)
        run = restore(cls, plan, folder, arrays)
        run.summary = record["summary"]
    else:
        plan.write(folder)
        run = ClassicRun(cls(**plan.settings), plan, folder)
        run.fit(corpus)
    return run


def refuse_flags(plan: Plan, given: list[str], device: str, ranks: int) -> None:
    """`given` names the fields of the plan that only a neural model can use."""
    names = [plan.budget.unit if name == "budget" else name for name in given]
    flags = [f"--{name.replace('_', '-')}" for name in names]
    if device != "cpu":
        flags.append(f"--device {device}")
    if ranks > 1:
        flags.append("mpiexec")
    if flags:
        raise InputError(
            f"{plan.model} has no tensors and takes no gradient steps, so it has no "
            f"use for {' or '.join(flags)}. Leave that out."
        )


def require_languages(cls: type[Any], langs: Sequence[str]) -> None:
    source, target = langs
    if cls is Rules and (labelled(source), labelled(target)) != ("en", "fr"):
        raise InputError(
            f"rules was written for English to French, and this is {source} to "
            f"{target}. Give --langs en fr, or train word-smt, which learns any pair."
        )


def restore(
    cls: type[Any], plan: Plan, path: Path, saved: storage.Arrays
) -> ClassicRun:
    model = cls(**plan.settings)
    model.load_state_dict(storage.section("weights", saved))
    return ClassicRun(model, plan, path)
