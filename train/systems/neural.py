"""What the neural kinds share: a model and its tokeniser, trained by trainer/."""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np

import tinyattn as ta
from tinyattn import backend, fused
from tinyattn.fused import tiles
from tinyattn.mode import mode
from tinyattn.models import Translator, search
from tinyattn.models.translator import Ids

from ..console import say
from ..data import Corpus, Pair, Tokenizer, split_words
from ..data.batches import (
    Batch,
    Example,
    arrays,
    as_examples,
    make_batches,
    target_tokens,
)
from ..data.tokenizers import WordTokenizer, tokenizer_from_bytes
from ..errors import InputError
from ..pictures.attention import AttentionMap, GradientMap, of_gradients
from ..store import snapshots, storage
from ..store.plan import Plan
from ..trainer import checks, training, weights
from ..trainer.job import Job
from ..trainer.machine import cores, is_large, likes_tiles, working
from ..trainer.recipe import Recipe
from ..trainer.settings import Build, settings_of
from . import details, inside
from .run import Run

R = TypeVar("R")


class NeuralRun(Run):
    recipe = settings_of(Recipe)
    model: Translator
    tokenizer: Tokenizer
    twins: bool | None = None  # whether to use them; None until that is found out
    val_size = 2000  # the most pairs in a validation

    def __init__(
        self,
        build: Build,
        model: Translator,
        tokenizer: Tokenizer,
        plan: Plan,
        path: Path,
    ) -> None:
        super().__init__(model, plan, path)
        self.build, self.tokenizer = build, tokenizer

    def uses_twins(self) -> bool:
        """The fused twins are used only if they agree with the plain code."""
        if self.twins is None:
            small = checks.tiny(self.build, self.plan.settings)
            self.twins = checks.twins_agree(small) and checks.search_twins_agree(small)
        return self.twins

    @classmethod
    def check(cls, job: Job) -> None:
        training.check_job(job)

    @classmethod
    def train(cls, job: Job, corpus: Corpus) -> Run:
        return training.train(job, corpus, cls, training.starting_point)

    @classmethod
    def restore(
        cls, build: Build, plan: Plan, path: Path, saved: storage.Arrays, device: str
    ) -> Run:
        backend.module_for(device)
        tokenizer = tokenizer_from_bytes(saved["tokenizer"].tobytes())
        state = storage.section("weights", saved)
        model = weights.new_model(build, len(tokenizer), plan, state)
        model.load_state_dict(state)
        model = weights.ready_for_search(model.to(device))
        return cls(build, model, tokenizer, plan, path)

    def count_parameters(self) -> int:
        return weights.count_parameters(self.model)

    def weights(self) -> storage.Arrays:
        """Those that the run's files hold."""
        return weights.stored(self.model)

    def load_weights(self, arrays: storage.Arrays) -> None:
        self.model.load_state_dict(arrays)

    def arrays(self) -> storage.Arrays:
        tokenizer = np.frombuffer(self.tokenizer.to_bytes(), np.uint8)
        state = storage.prefixed("weights", self.weights())
        return state | {"tokenizer": tokenizer}

    def length(self, text: str) -> int:
        return len(self.tokenizer.encode(text))

    def unknown_words(self, text: str) -> list[str]:
        unknown = self.tokenizer.unknown_words
        if isinstance(self.tokenizer, WordTokenizer):
            return unknown(text)
        # The other tokenisers lack only characters. Name the words that have them.
        return [word for word in split_words(text) if unknown(word)]

    def ids(self, text: str) -> list[int]:
        ids = self.tokenizer.encode(text)
        if len(ids) > (most := self.tokenizer.most_tokens):
            raise InputError(f"{len(ids):,} tokens are too many; {most} at most.")
        return ids

    def examples(self, pairs: list[Pair]) -> list[Example]:
        return as_examples(pairs, self.tokenizer)

    def reader(self, source: list[int] | Ids) -> Translator:
        """The model, ready to read this source, or this batch of sources."""
        return self.model

    def map_batches(self, batches: list[Batch], f: Callable[[Batch], R]) -> list[R]:
        """f of each batch, side by side on the cores, with no dropout and no graph."""

        def work(batch: Batch) -> R:
            with ta.no_grad(), fused.enabled(twins), tiles.enabled(tiled):
                return f(batch)

        twins = self.uses_twins()  # found out once, before the threads start
        count = 1  # `watch` and `replace` hold only in this thread
        if len(batches) > 1 and not mode.hooks:
            on_cpu = self.model.parameters()[0].device == "cpu"
            count = min(cores(), len(batches), 8) if on_cpu else 1
        threads = cores() // count if self.is_large else 1
        tiled = not self.is_large and likes_tiles()
        with self.model.evaluating(), working(count, threads) as workers:
            return workers.map(work, batches)

    @cached_property
    def is_large(self) -> bool:
        return is_large(self.model)

    def perplexity(self, pairs: list[Pair]) -> float:
        """e to the loss per token, without label smoothing."""

        def loss(batch: Batch) -> float:
            source, target = arrays(batch, self.model.special)
            with np.errstate(all="ignore"):  # the trainer reports a NaN in words
                return float(self.reader(source).loss(source, target).item())

        examples = self.examples(pairs)
        losses = self.map_batches(
            make_batches(examples, 256 if self.is_large else 1024), loss
        )
        return math.exp(min(sum(losses) / max(target_tokens(examples), 1), 700))

    def measure_perplexity(self, pairs: list[Pair]) -> dict[str, float]:
        """Of the pairs that are short enough; with none, there is no figure."""
        short, most = len(self.examples(pairs)), self.tokenizer.most_tokens
        if short < len(pairs):
            say(
                f"Left out of the perplexity, for having over {most} tokens: "
                f"{len(pairs) - short:,} of {len(pairs):,}."
            )
        return {"perplexity": self.perplexity(pairs)} if short else {}

    def val_scores(self, pairs: list[Pair]) -> dict[str, float]:
        """What a validation measures besides the perplexity."""
        return {}

    def score(self, sentence: str, translation: str) -> float:
        """log p(translation | sentence), in one pass over the whole of each."""
        source = self.ids(self.tokenizer.prefix + sentence)
        log_p = self.forced(source, self.ids(translation))
        self.name_unknown_words([sentence, translation])
        return float(log_p.sum())

    def forced(self, source: list[int], target: list[int]) -> np.ndarray:
        """log p of each token of the target, and of the end token."""
        with fused.enabled(self.is_large and self.uses_twins()):
            return search.force(self.reader(source), source, target)[0]

    def attended_ids(self, sentence: str) -> list[int]:
        if self.ids(sentence):
            self.name_unknown_words([sentence])
            return self.ids(self.tokenizer.prefix + sentence)
        raise InputError("The sentence is empty. Give some words to attend to.")

    # Looking inside

    def reading(
        self, sentence: str, translation: str | None, beam: int | None
    ) -> inside.Reading:
        """The sentence, with the given translation or else the beam's."""
        raise NotImplementedError

    def attention(
        self, sentence: str, translation: str | None = None, beam: int | None = None
    ) -> AttentionMap:
        """Where the model looks as it writes the beam's translation, or a given one."""
        return self.picture(self.reading(sentence, translation, beam))

    def picture(self, pair: inside.Reading) -> AttentionMap:
        raise NotImplementedError

    def detailed(
        self, pair: inside.Reading, picture_of: Callable[[Translator], AttentionMap]
    ) -> AttentionMap:
        labelled = chain(
            zip(pair.columns, pair.source, strict=False),
            zip(pair.rows, pair.target, strict=False),
        )
        unknown = {label for label, i in labelled if self.tokenizer.piece(i) == "<unk>"}
        saved = snapshots.saved(self.path, self.plan.recipe.get("snapshots", 0))
        model = self.reader(pair.source)
        return details.detailed(model, pair, picture_of, sorted(unknown), saved)

    def encoder_states(self, sentence: str) -> np.ndarray:
        """(S, D): a row for each of the sentence's tokens, and for the end token."""
        return inside.encoder_states(self.model, self.attended_ids(sentence))

    def attention_steps(
        self, sentence: str, translation: str | None = None, beam: int | None = None
    ) -> dict[str, inside.Steps]:
        """For each attention layer, by name, all that it computes at every step."""
        pair = self.reading(sentence, translation, beam)
        return inside.attention_steps(self.reader(pair.source), pair)

    def gradients(
        self,
        sentence: str,
        translation: str | None = None,
        beam: int | None = None,
        *,
        word: int | str | None = None,
    ) -> GradientMap:
        """How an output word, or each in turn, depends on each source word."""
        pair = self.reading(sentence, translation, beam)
        rows = inside.chosen_rows(word, pair.rows)
        gradients = inside.input_gradients(self.reader(pair.source), pair, rows)
        try:
            attention = self.picture(pair).weights[rows]
        except InputError:  # this model has none
            attention = None
        words = [pair.rows[t] for t in rows]
        return of_gradients(pair.columns, words, gradients, attention)
