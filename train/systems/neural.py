"""What the neural systems share: a model, its tokeniser, and running them fast."""

import math
from abc import abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

import tinyattn as ta
from tinyattn.mode import mode
from tinyattn.models import Translator

from ..console import say
from ..data import Pair, Tokenizer, batches, split_words
from ..data.batches import Batch, Example
from ..data.tokenizers import SpacedWordTokenizer, WordTokenizer
from ..errors import InputError
from ..pictures.attention import AttentionMap
from ..store import storage
from ..trainer import checks, machine, twins, weights
from ..trainer.plan import Plan
from ..trainer.settings import Build
from ..trainer.twins import Code
from .inside import Reading
from .system import System

R = TypeVar("R")


class Neural(System):
    model: Translator

    def __init__(
        self, model: Translator, plan: Plan, tokenizer: Tokenizer, build: Build
    ) -> None:
        super().__init__(model, plan)
        self.tokenizer, self.build = tokenizer, build
        self.generation: dict[str, Any] = {}  # a published model's own settings
        self.is_large = machine.is_large(model)
        self.is_watched = False  # by a print, a breakpoint or a debugger

    # What is saved

    def count_parameters(self) -> int:
        return weights.count_parameters(self.model)

    def weights(self) -> storage.Arrays:
        """Those that the run's files hold."""
        kept = weights.adapters_of if self.plan.holds_only_adapters else weights.stored
        return kept(self.model)

    def load_weights(self, arrays: storage.Arrays) -> None:
        self.model.load_state_dict(arrays, strict=not self.plan.holds_only_adapters)

    def arrays(self) -> storage.Arrays:
        state = storage.prefixed("weights", self.weights())
        if not self.plan.holds_only_adapters:
            state["tokenizer"] = np.frombuffer(self.tokenizer.to_bytes(), np.uint8)
        return state

    # From text to ids

    def length(self, text: str) -> int:
        return len(self.tokenizer.encode(text))

    def unknown_words(self, text: str) -> list[str]:
        unknown = self.tokenizer.unknown_words
        if self.published or isinstance(self.tokenizer, WordTokenizer):
            return unknown(text)
        if isinstance(self.tokenizer, SpacedWordTokenizer):
            return [word.strip() or repr(word) for word in unknown(text)]
        # The other tokenisers lack only characters. Name the words that have them.
        return [word for word in split_words(text) if unknown(word)]

    def ids(self, text: str) -> list[int]:
        ids = self.tokenizer.encode(text)
        if len(ids) > (most := self.tokenizer.most_tokens):
            raise InputError(f"{len(ids):,} tokens are too many; {most} at most.")
        return ids

    def attended_ids(self, sentence: str) -> list[int]:
        if self.ids(sentence):
            self.name_unknown_words([sentence])
            return self.ids(self.tokenizer.prefix + sentence)
        raise InputError("The sentence is empty. Give some words to attend to.")

    def examples(self, pairs: list[Pair]) -> list[Example]:
        return batches.as_examples(pairs, self.tokenizer)

    # Running the model

    def reader(self, source: list[int]) -> Translator:
        """The model, ready to read this source."""
        return self.model

    @cached_property
    def miniature(self) -> Translator:
        return checks.tiny(self.build, self.plan.settings)

    @cached_property
    def code(self) -> Code:
        return twins.for_search(self.miniature)

    def may_fuse(self, code: Code) -> bool:
        """Whether the twins may run. If not, it is said why."""
        code = Code.WATCHED if twins.debugging() else code
        self.is_watched |= code is Code.WATCHED
        if code in (Code.EDITED, Code.WATCHED):
            self.say_once(f"The plain code runs, because {code.value}.")
        return code is Code.FUSED

    def map_batches(self, parts: list[Any], f: Callable[[Any], R]) -> list[R]:
        """f of each batch, side by side on the cores, with no dropout and no graph."""
        fuse, cores, count = self.may_fuse(self.code), machine.cores(), 1
        # `watch`, `replace` and a debugger hold only in this thread.
        watched = mode.hooks or self.is_watched
        if self.model.parameters()[0].device == "cpu" and not watched:
            count = max(1, min(cores, len(parts), 8))

        def work(batch: Any) -> R:
            with ta.no_grad(), machine.in_worker(fuse, small=not self.is_large):
                return f(batch)

        with (
            self.model.evaluating(),
            machine.tuned(cores // count if self.is_large else 1),
            ThreadPoolExecutor(count) as threads,
        ):
            return list(threads.map(work, parts) if count > 1 else map(work, parts))

    def loss(self, examples: list[Example]) -> float:
        """In nats per token, without label smoothing."""

        def loss(batch: Batch) -> float:
            source, target = batches.arrays(batch, self.model.special)
            with np.errstate(all="ignore"):  # the trainer reports a NaN in words
                return float(batches.loss_for(self.model, batch)(source, target).item())

        parts = batches.make_batches(examples, 256 if self.is_large else 1024)
        total = sum(self.map_batches(parts, loss))
        return min(total / max(batches.target_tokens(examples), 1), 700)

    def perplexity(self, pairs: list[Pair]) -> float:
        return math.exp(self.loss(self.examples(pairs)))

    def measure_perplexity(self, pairs: list[Pair]) -> dict[str, float]:
        """Of the pairs that are short enough; with none, there is no figure."""
        self.tell_left_out(short := len(self.examples(pairs)), len(pairs))
        return {"perplexity": self.perplexity(pairs)} if short else {}

    def tell_left_out(self, short: int, count: int) -> None:
        if short < count:
            say(
                "Left out of the perplexity, for having over "
                f"{self.tokenizer.most_tokens} tokens: {count - short:,} of {count:,}."
            )

    @abstractmethod
    def reading(
        self, sentence: str, translation: str | None, beam: int | None
    ) -> Reading:
        """The sentence, with the given translation or else the beam's."""

    @abstractmethod
    def picture(self, model: Translator, pair: Reading) -> AttentionMap | None:
        """Where this model looks as it reads the pair. None if it has no attention."""
