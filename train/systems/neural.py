"""A neural model and its tokeniser: text in, text out."""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

import tinyattn as ta
from tinyattn import fused, nn, noise
from tinyattn.models import beam_search, sampling, search
from tinyattn.models.classic.ngram import NGram
from tinyattn.models.lm import LanguageModel
from tinyattn.models.symbols import BOS, EOS, UNK
from tinyattn.models.translator import Translator

from ..data import MAX_TOKENS, Corpus, Pair, Tokenizer, split_words
from ..data.batches import Batch, Example, arrays, make_batches, target_tokens
from ..data.tokenizers import LABELS, SubwordTokenizer, tokenizer_from_bytes
from ..errors import InputError
from ..pictures.attention import AttentionMap, of_text, of_translation
from ..store import storage
from ..store.plan import Plan, read_corpus
from ..trainer.machine import cores, working
from .run import Run, check_beam

R = TypeVar("R")

BEAM = 5
SEARCH_TOKENS = 4000  # source tokens × beam, searched at a time


class NeuralRun(Run):
    model: Translator

    def __init__(
        self, model: Translator, tokenizer: Tokenizer, plan: Plan, path: Path
    ) -> None:
        super().__init__(model, plan, path)
        self.tokenizer = tokenizer
        self.twins = False  # the trainer switches them on, once it has compared them

    @property
    def device(self) -> str:
        return self.model.output.weight.device

    def arrays(self) -> storage.Arrays:
        tokenizer = np.frombuffer(self.tokenizer.to_bytes(), np.uint8)
        weights = storage.prefixed("weights", self.model.state_dict())
        return weights | {"tokenizer": tokenizer}

    def length(self, text: str) -> int:
        return len(self.tokenizer.encode(text))

    def unknown_words(self, text: str) -> list[str]:
        unknown = self.tokenizer.unknown_words
        if isinstance(self.tokenizer, SubwordTokenizer):  # it lacks only characters
            return [word for word in split_words(text) if unknown(word)]
        return unknown(text)

    def ids(self, text: str) -> list[int]:
        ids = self.tokenizer.encode(text)
        if len(ids) > MAX_TOKENS:
            raise InputError(f"{len(ids):,} tokens are too many; {MAX_TOKENS} at most.")
        return ids

    def examples(self, pairs: list[Pair]) -> list[Example]:
        """The pairs as ids, less those that are too long."""
        encode = self.tokenizer.encode
        examples = [(encode(source), encode(target)) for source, target in pairs]
        return [e for e in examples if max(map(len, e)) <= MAX_TOKENS]

    def over(self, batches: list[Batch], f: Callable[[Batch], R]) -> list[R]:
        """f of each batch, side by side on the cores, with no dropout and no graph."""

        def work(batch: Batch) -> R:
            with ta.no_grad(), fused.enabled(self.twins):
                return f(batch)

        count = max(1, min(cores(), len(batches), 8)) if self.device == "cpu" else 1
        with self.model.evaluating(), working(count) as workers:
            return workers.map(work, batches)

    def search(
        self, texts: list[str], beam: int | None, length_penalty: float | None
    ) -> list[list[tuple[str, float]]]:
        width = beam or BEAM
        penalty = 1.0 if length_penalty is None else length_penalty
        if not 0 <= penalty <= 10:
            raise InputError(f"The length penalty is {penalty}; give from 0 to 10.")

        def search_batch(batch: Batch) -> list[list[search.Hypothesis]]:
            return beam_search(self.model, [s for s, _ in batch], width, penalty)

        # With no targets yet, each source stands in for its own, to size the batches.
        sources = [self.tokenizer.encode(text) for text in texts]
        batches = make_batches([(s, s) for s in sources], SEARCH_TOKENS // width)
        searched = (tuple(source) for source, _ in chain(*batches))
        found = dict(
            zip(searched, chain(*self.over(batches, search_batch)), strict=True)
        )
        return [
            [(self.spell(text, ids), score) for ids, score in found[tuple(source)]]
            for text, source in zip(texts, sources, strict=True)
        ]

    def spell(self, text: str, ids: list[int]) -> str:
        """As text. For an unknown word, copy the source word attended to (Luong)."""
        if UNK not in ids:
            return self.tokenizer.decode(ids)
        _, maps = search.force(self.model, self.tokenizer.encode(text), ids)
        pieces = self.tokenizer.pieces(text)
        # EOS and the tokeniser's markers are looked at too, but they are no words.
        words = [j for j, piece in enumerate(pieces) if piece not in LABELS.values()]
        if "alignment" not in maps or not words:
            return self.tokenizer.decode(ids)
        looked_at = maps["alignment"][:, words].argmax(axis=1)
        copies = [pieces[words[looked_at[t]]] for t, i in enumerate(ids) if i == UNK]
        return self.tokenizer.decode(ids, copies)

    def perplexity(self, examples: list[Example]) -> float:
        """e to the loss per token, without label smoothing."""

        def loss(batch: Batch) -> float:
            with np.errstate(all="ignore"):  # the trainer reports a NaN in words
                return float(self.model.loss(*arrays(batch)).item())

        losses = self.over(make_batches(examples, 1024), loss)
        return math.exp(min(sum(losses) / max(target_tokens(examples), 1), 700))

    def measure(
        self, pairs: list[Pair], beam: int | None, length_penalty: float | None = None
    ) -> dict[str, Any]:
        result = super().measure(pairs, beam, length_penalty)
        return result | {"perplexity": self.perplexity(self.examples(pairs))}

    def score(self, sentence: str, translation: str) -> float:
        """log p(translation | sentence)."""
        log_p, _ = search.force(self.model, self.ids(sentence), self.ids(translation))
        return float(log_p.sum())

    def attended_ids(self, sentence: str) -> list[int]:
        if ids := self.ids(sentence):
            return ids
        raise InputError("The sentence is empty. Give some words to attend to.")

    def attention(
        self, sentence: str, translation: str | None = None, beam: int | None = None
    ) -> AttentionMap:
        """Where the model looks as it writes the beam's translation, or a given one."""
        source = self.attended_ids(sentence)
        if translation is None:  # the very ids that it wrote, unknown ones too
            check_beam(beam)
            target = beam_search(self.model, [source], beam or BEAM)[0][0].ids
            rows = list(map(self.tokenizer.piece, target))
        elif beam is None:
            target, rows = self.ids(translation), self.tokenizer.pieces(translation)
        else:
            raise InputError("Give a translation or a beam to find one, not both.")
        _, maps = search.force(self.model, source, target)
        if "alignment" not in maps:
            return super().attention(sentence)
        start, end = map(self.tokenizer.piece, (BOS, EOS))
        columns = [*self.tokenizer.pieces(sentence), end]
        local = [m for m in self.model.modules() if isinstance(m, nn.LuongAttention)]
        window = local[0].window if local else None
        return of_translation(columns, [*rows, end], start, maps, window)


class LanguageRun(NeuralRun):
    """A language model's pairs have an empty source: it goes on, not across."""

    def search(
        self, texts: list[str], beam: int | None, length_penalty: float | None
    ) -> list[list[tuple[str, float]]]:
        raise InputError("A language model does not translate. Use tinyattn generate.")

    def read_pairs(
        self,
        sources: list[str],
        split: str,
        langs: Sequence[str] | None,
        encoding: str | None,
    ) -> list[Pair]:
        text = read_corpus(LanguageModel, sources, langs, encoding)
        if sources in (["toy"], ["sonnets"]):
            return text.val if split == "val" else text.test
        return text.train + text.val + text.test

    def measure(
        self, pairs: list[Pair], beam: int | None, length_penalty: float | None = None
    ) -> dict[str, Any]:
        if beam is not None or length_penalty is not None:
            raise InputError("A language model is scored with no search, so no beam.")
        examples = self.examples(pairs)
        return {"perplexity": self.perplexity(examples), "sentences": len(examples)}

    def test(self, corpus: Corpus) -> dict[str, Any]:
        """Beside the model, a baseline with a fixed window, on the very same tokens."""
        seen, unseen = (
            [list(map(str, target)) for _, target in self.examples(pairs)]
            for pairs in (corpus.train, corpus.test)
        )
        baseline = NGram(3).fit(seen).perplexity(unseen)
        return super().test(corpus) | {"trigram_perplexity": baseline}

    def attention(
        self, sentence: str, translation: str | None = None, beam: int | None = None
    ) -> AttentionMap:
        """Where each word of the text looks among those before it."""
        if translation is not None or beam is not None:
            raise InputError("A language model has no translation or beam: give text.")
        _, maps = search.force(self.model, [], self.attended_ids(sentence))
        if "self 1" not in maps:
            return Run.attention(self, sentence)
        words = [self.tokenizer.piece(BOS), *self.tokenizer.pieces(sentence)]
        return of_text(words, maps)

    def generate(
        self,
        prompt: str = "",
        *,
        temperature: float = 1.0,
        top_k: int | None = None,
        seed: int | None = None,
    ) -> str:
        """The prompt, and what the model draws after it up to the end of a line."""
        if not 0 <= temperature < math.inf or (top_k is not None and top_k < 1):
            raise InputError("The temperature must be 0 or more, and top-k 1 or more.")
        ids, random = self.ids(prompt), np.random.default_rng(seed)
        written = sampling.sample(self.model, ids, random, temperature, top_k)
        return self.tokenizer.decode(
            ids + written, self.tokenizer.unknown_words(prompt)
        )

    def next_words(self, prompt: str = "", count: int = 10) -> list[tuple[str, float]]:
        """The likeliest next tokens, with their probabilities."""
        p = sampling.next_probabilities(self.model, self.ids(prompt))
        likeliest = np.argsort(-p, kind="stable")[:count]
        return [(self.tokenizer.piece(i), float(p[i])) for i in likeliest]


def new_run(
    cls: type[Translator], tokenizer: Tokenizer, plan: Plan, path: Path
) -> NeuralRun:
    """An untrained model, whose weights depend on the seed alone."""
    with noise.seeded(plan.seed):
        model = cls(len(tokenizer), **plan.settings)
    kind = LanguageRun if isinstance(model, LanguageModel) else NeuralRun
    return kind(model, tokenizer, plan, path)


def restore(
    cls: type[Translator], plan: Plan, path: Path, saved: storage.Arrays, device: str
) -> NeuralRun:
    run = new_run(cls, tokenizer_from_bytes(saved["tokenizer"].tobytes()), plan, path)
    run.model.load_state_dict(storage.section("weights", saved))
    run.model.to(device).eval()
    return run
