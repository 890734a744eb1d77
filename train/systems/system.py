"""What every system has: a model, the plan that made it, and a way to read text.

A subclass adds only the abilities that it really has, such as `search` or `prompt`.
run.py explains a missing one.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import chain
from typing import Any

from ..console import say
from ..data import MAX_TOKENS, Corpus, Data, Langs, Pair, load_corpus, load_pairs
from ..data.corpus import is_named
from ..data.formats.columns import MAX_CHARACTERS
from ..data.memory import Memory
from ..data.sentences import join_sentences, split_sentences
from ..store.storage import Arrays
from ..trainer.plan import Plan

GAP = "<unk> stands for a letter or a word that this model cannot write."


class System(ABC):
    published = False  # whether its first weights were published by others
    takes_beam = True

    def __init__(self, model: Any, plan: Plan) -> None:
        self.model, self.plan = model, plan
        self.name = ""  # of a published model, unless it has been fine-tuned
        self.memory: Memory | None = None  # of its training text
        self.said: set[str] = set()

    @abstractmethod
    def length(self, text: str) -> int: ...

    @abstractmethod
    def unknown_words(self, text: str) -> list[str]: ...

    @abstractmethod
    def arrays(self) -> Arrays:
        """All that must be saved of it."""

    @abstractmethod
    def count_parameters(self) -> int: ...

    @classmethod
    def read_corpus(cls, data: Data, plan: Plan) -> Corpus:
        return load_corpus(data, plan.langs, plan.encoding)

    def read_pairs(
        self, sources: Data, split: str, langs: Langs, encoding: str | None
    ) -> list[Pair]:
        if langs is None and isinstance(sources, list) and len(sources) == 1:
            trained_on = self.plan.languages if is_named(sources) else None
            langs = trained_on or self.plan.langs
        pairs, notes = load_pairs(sources, langs, encoding, split)
        say(*notes)
        return pairs

    def too_long(self, text: str) -> bool:
        return len(text) > MAX_CHARACTERS or self.length(text) > MAX_TOKENS

    def parts(self, text: str) -> list[str]:
        """A line, in parts like the sources that the model learned from.

        Given more sentences than it is used to, a model leaves some out. A blank line
        has no parts, and neither has one with a sentence that is too long.
        """
        sentences = split_sentences(text, (self.plan.languages or ["en"])[0])
        most = int(self.memory.sentences) if self.memory else 1
        parts, tokenized = [], self.plan.tokenized
        while text and sentences:
            n = min(most, len(sentences))
            while self.too_long(part := join_sentences(sentences[:n], tokenized)):
                if not (n := n // 2):
                    return []
            parts.append(part)
            del sentences[:n]
        return [text] if len(parts) == 1 else parts

    def name_unknown_words(self, texts: Sequence[str]) -> None:
        unknown = list(dict.fromkeys(chain(*map(self.unknown_words, texts))))
        if unknown:
            shown = ", ".join(word[:30] for word in unknown[:20])
            more = f" and {len(unknown) - 20:,} more" if len(unknown) > 20 else ""
            say(f"This model does not know: {shown}{more}")

    def warn_if_unlike(self, texts: list[str]) -> None:
        """Each difference from the training text is said once."""
        if not (self.memory and texts):
            return
        for trained, given in self.memory.differences(texts, self.plan.tokenized):
            self.say_once(
                f"Warning: this run's training text was {trained}, and the given text "
                f"{given}."
            )
        source, target = self.plan.languages or ("source", "target")
        if hasattr(self, "search") and self.memory.is_like_targets(texts):
            self.say_once(
                f"Warning: this run translates {source} to {target}, but the given "
                "sources look like its targets. Are the two sides the wrong way round?"
            )

    def warn_of(self, pairs: list[Pair]) -> None:
        """Warn of anything that would make a score on these pairs misleading."""
        self.warn_if_unlike([source or target for source, target in pairs])
        if self.memory and (seen := self.memory.count_seen(pairs)):
            say(
                f"Warning: {seen:,} of the {len(pairs):,} scored sources are also in "
                "train, so the scores are higher than new sentences would get."
            )

    def say_once(self, message: str) -> None:
        if message not in self.said:
            say(message)
        self.said.add(message)
