"""A language model: its pairs have an empty source, and it continues a text."""

import math
from typing import Any

import numpy as np

from tinyattn import fused
from tinyattn.models import LanguageModel, sampling, search
from tinyattn.models.classic.ngram import NGram
from tinyattn.models.symbols import BOS, EOS

from ..console import quoted, say
from ..data import Corpus, Data, Langs, Pair, load_text
from ..data.batches import as_examples
from ..errors import InputError
from ..pictures.attention import AttentionMap, of_text
from .inside import Reading
from .neural import NeuralRun

MOST_TOKENS = 10_000


class LanguageRun(NeuralRun):
    models = {"lm": LanguageModel}
    base = LanguageModel
    translates = False

    @classmethod
    def read_corpus(cls, data: Data, langs: Langs, encoding: str | None) -> Corpus:
        if langs:
            raise InputError("A language model reads plain text, so leave out --langs.")
        return load_text(data, encoding)

    def demonstration(self) -> str:
        return "".join(f"\n  {self.generate(seed=seed)}" for seed in range(5))

    def next_command(self, sentence: str) -> str:
        return f"generate {quoted(self.path)} --next 10"

    def search(
        self, texts: list[str], beam: int | None, length_penalty: float | None
    ) -> list[list[tuple[str, float]]]:
        raise InputError(
            "A language model does not translate, and has no BLEU. Use tinyattn "
            "generate, or tinyattn evaluate for its perplexity."
        )

    def read_pairs(
        self, sources: Data, split: str, langs: Langs, encoding: str | None
    ) -> list[Pair]:
        text = self.read_corpus(sources, langs, encoding)
        if sources in (["toy"], ["sonnets"]) or (
            isinstance(sources, dict) and split in sources
        ):
            return text.val if split == "val" else text.test
        return text.train + text.val + text.test

    def measure(
        self, pairs: list[Pair], beam: int | None, length_penalty: float | None = None
    ) -> dict[str, Any]:
        if beam is not None or length_penalty is not None:
            raise InputError("A language model is scored with no search, so no beam.")
        count = len(as_examples(pairs, self.tokenizer))
        return self.measure_perplexity(pairs) | {"sentences": count}

    def test(self) -> dict[str, Any]:
        """Beside the model, a baseline with a fixed window, on the very same tokens."""
        seen, unseen = (
            [list(map(str, target)) for _, target in as_examples(pairs, self.tokenizer)]
            for pairs in (self.corpus.train, self.corpus.test)
        )
        baseline = NGram(3).fit(seen).perplexity(unseen)
        return super().test() | {"trigram_perplexity": baseline}

    def reading(
        self, sentence: str, translation: str | None, beam: int | None
    ) -> Reading:
        if translation is not None or beam is not None:
            raise InputError("A language model has no translation or beam: give text.")
        ids, words = self.attended_ids(sentence), self.tokenizer.pieces(sentence)
        start, end = map(self.tokenizer.piece, (BOS, EOS))
        return Reading([], ids, [start, *words], [*words, end])

    def attention(
        self, sentence: str, translation: str | None = None, beam: int | None = None
    ) -> AttentionMap:
        """Where each word of the text looks among those before it."""
        text = self.reading(sentence, translation, beam)
        _, maps = search.force(self.model, [], text.target)
        if "self 1" not in maps:
            return super().attention(sentence)
        return of_text(text.columns, maps)

    def generate(
        self,
        prompt: str = "",
        *,
        temperature: float = 1.0,
        top_k: int | None = None,
        seed: int | None = None,
        max_tokens: int = 100,
    ) -> str:
        """The prompt, and what the model draws after it up to the end of a line."""
        if not 0 <= temperature < math.inf or (top_k is not None and top_k < 1):
            raise InputError("The temperature must be 0 or more, and top-k 1 or more.")
        ids, random = self.ids(prompt), np.random.default_rng(seed)
        if not 1 <= max_tokens <= MOST_TOKENS:
            raise InputError(f"--max-tokens must be from 1 to {MOST_TOKENS:,}.")
        self.warn_if_unlike([prompt] if prompt else [])
        with fused.enabled(self.uses_twins()):
            written = sampling.sample(
                self.model, ids, random, temperature, top_k, max_tokens
            )
        if len(written) == max_tokens:
            say(f"The line was cut at {max_tokens:,} tokens; --max-tokens allows more.")
        return self.tokenizer.decode(
            ids + written, self.tokenizer.unknown_words(prompt)
        )

    def next_words(self, prompt: str = "", count: int = 10) -> list[tuple[str, float]]:
        """The likeliest next tokens, with their probabilities."""
        p = sampling.next_probabilities(self.model, self.ids(prompt))
        likeliest = np.argsort(-p, kind="stable")[:count]
        return [(self.tokenizer.piece(i), float(p[i])) for i in likeliest]
