"""What the kinds that write text from a prompt share."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tinyattn import fused
from tinyattn.models import sampling

from ..console import say
from ..errors import InputError
from ..trainer.machine import cores, working
from .neural import NeuralRun

MOST_TOKENS = 10_000
AT_ONCE = 32  # prompts


class Prompt(NamedTuple):
    source: list[int]
    ids: list[int]  # what the decoder reads first
    is_question: bool  # then only the answer is shown; otherwise the text goes on


class WritingRun(NeuralRun):
    def prompt(self, text: str, chat: bool) -> Prompt:
        raise NotImplementedError

    def room(self, prompt: Prompt) -> float:
        """How many more tokens the model can read."""
        return math.inf

    def generate(
        self,
        prompt: str | Sequence[str] = "",
        *,
        temperature: float | None = None,
        top_k: int | None = None,
        seed: int | None = None,
        max_tokens: int = 100,
        top_p: float | None = None,
        chat: bool = True,
        stream: Callable[[str], object] | None = None,
    ) -> Any:
        """The prompt and what the model draws after it, or the answer to a question.

        A list of prompts gives a list. `stream` is given each new part of the text.
        """
        texts = [prompt] if isinstance(prompt, str) else list(prompt)
        prompts = [self.prompt(text, chat) for text in texts]
        if temperature is None:  # an answer is the likeliest, unless one asks to draw
            draws = any(x is not None for x in (top_k, top_p, seed))
            temperature = 0 if all(p.is_question for p in prompts) and not draws else 1
        if not 0 <= temperature < math.inf or (top_k is not None and top_k < 1):
            raise InputError("The temperature must be 0 or more, and top-k 1 or more.")
        if top_p is not None and not 0 < top_p <= 1:
            raise InputError(f"top-p is {top_p}; it must be above 0 and at most 1.")
        if not 1 <= max_tokens <= MOST_TOKENS:
            raise InputError(f"--max-tokens must be from 1 to {MOST_TOKENS:,}.")
        if stream and len(texts) != 1:
            raise InputError("Only one prompt at a time can be streamed.")
        self.warn_if_unlike([text for text in texts if text])
        random = np.random.default_rng(seed)

        def choose(log_p: np.ndarray) -> int:
            return sampling.draw(log_p, random, temperature, top_k, top_p)

        results = []
        for i in range(0, len(texts), AT_ONCE):
            part = slice(i, i + AT_ONCE)
            results += self.write(
                texts[part], prompts[part], choose, max_tokens, stream
            )
        return results[0] if isinstance(prompt, str) else results

    def write(
        self,
        texts: list[str],
        prompts: list[Prompt],
        choose: Callable[[np.ndarray], int],
        max_tokens: int,
        stream: Callable[[str], object] | None,
    ) -> list[str]:
        def as_text(i: int, written: list[int]) -> str:
            before = [] if prompts[i].is_question else prompts[i].ids
            unknown = self.tokenizer.unknown_words(texts[i])
            return self.tokenizer.decode(before + written, unknown)

        shown = 0

        def show(text: str) -> None:
            nonlocal shown
            if stream and len(text) > shown:
                stream(text[shown:])
                shown = len(text)

        def grown(written: list[int]) -> None:
            show(self.tokenizer.settled(as_text(0, written)))

        limit = int(min(max_tokens, *map(self.room, prompts)))
        sources, ids = [p.source for p in prompts], [p.ids for p in prompts]
        threads = cores() if self.is_large else 1
        with fused.enabled(self.uses_twins()), working(1, threads):
            outputs = sampling.sample(
                self.model, sources, ids, choose, limit, grown if stream else None
            )
        results = [as_text(i, written) for i, written in enumerate(outputs)]
        show(results[0])
        if any(len(written) == limit for written in outputs):
            more = (
                "--max-tokens allows more"
                if limit == max_tokens
                else "it can read no more"
            )
            say("\n" * bool(stream) + f"The text was cut at {limit:,} tokens; {more}.")
        return results

    def next_words(
        self, prompt: str = "", count: int = 10, *, chat: bool = True
    ) -> list[tuple[str, float]]:
        """The likeliest next tokens, with their probabilities."""
        source, ids, _ = self.prompt(prompt, chat)
        p = sampling.next_probabilities(self.model, source, ids)
        likeliest = np.argsort(-p, kind="stable")[:count].tolist()
        return [(self.tokenizer.piece(i), float(p[i])) for i in likeliest]
