"""What the kinds that write text from a prompt share."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tinyattn import fused
from tinyattn.models import sampling

from ..console import say
from ..errors import InputError
from ..published import generation
from ..trainer.machine import cores, working
from .neural import NeuralRun
from .run import GAP

MOST_TOKENS = 10_000
AT_ONCE = 32  # prompts


class Prompt(NamedTuple):
    source: list[int]
    ids: list[int]  # what the decoder reads first
    is_question: bool  # then only the answer is shown; otherwise the text goes on


class WritingRun(NeuralRun):
    generation: dict[str, Any] = {}  # a published model's own settings

    def prompt(self, text: str, chat: bool) -> Prompt:
        raise NotImplementedError

    def room(self, prompt: Prompt) -> float:
        """How many more tokens the model can read."""
        return math.inf

    def usual_length(self, prompt: Prompt) -> int:
        total = self.generation.get("max_length", len(prompt.ids) + 100)
        most: int = self.generation.get("max_new_tokens", total - len(prompt.ids))
        if most < 1:
            raise InputError(f"This model has max_length={total}. Give --max-tokens.")
        return min(most, MOST_TOKENS)

    def generate(
        self,
        prompt: str | Sequence[str] = "",
        *,
        temperature: float | None = None,
        top_k: int | None = None,
        seed: int | None = None,
        max_tokens: int | None = None,
        top_p: float | None = None,
        chat: bool = True,
        stream: Callable[[str], object] | None = None,
    ) -> Any:
        """The prompt and what the model draws after it, or the answer to a question.

        A list of prompts gives a list. `stream` is given each new part of the text.
        """
        texts = [prompt] if isinstance(prompt, str) else list(prompt)
        prompts = [self.prompt(text, chat) for text in texts]
        own = self.generation
        generation.require_only(own, generation.IN_GENERATE)
        if temperature is None:  # an answer is the likeliest, unless one asks to draw
            draws = any(x is not None for x in (top_k, top_p, seed))
            draws |= own.get("do_sample") or not all(p.is_question for p in prompts)
            temperature = own.get("temperature", 1) if draws else 0
        top_k = own.get("top_k") or None if top_k is None else top_k
        top_p = own.get("top_p") if top_p is None else top_p
        if not 0 <= temperature < math.inf or (top_k is not None and top_k < 1):
            raise InputError("The temperature must be 0 or more, and top-k 1 or more.")
        if top_p is not None and not 0 < top_p <= 1:
            raise InputError(f"top-p is {top_p}; it must be above 0 and at most 1.")
        if max_tokens is not None and not 1 <= max_tokens <= MOST_TOKENS:
            raise InputError(f"--max-tokens must be from 1 to {MOST_TOKENS:,}.")
        if stream and len(texts) != 1:
            raise InputError("Only one prompt at a time can be streamed.")
        self.warn_if_unlike([text for text in texts if text])
        self.name_unknown_words(texts)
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
        max_tokens: int | None,
        stream: Callable[[str], object] | None,
    ) -> list[str]:
        def as_text(i: int, written: list[int]) -> str:
            if prompts[i].is_question:
                return self.tokenizer.decode(written)
            return self.tokenizer.continued(texts[i], written)

        shown = 0

        def show(text: str) -> None:
            nonlocal shown
            if stream and len(text) > shown:
                stream(text[shown:])
                shown = len(text)

        def grown(written: list[int]) -> None:
            show(self.tokenizer.settled(as_text(0, written)))

        limits = [
            int(min(max_tokens or self.usual_length(p), self.room(p))) for p in prompts
        ]
        penalty = self.generation.get("repetition_penalty", 1)
        sources, ids = [p.source for p in prompts], [p.ids for p in prompts]
        threads = cores() if self.is_large else 1
        with fused.enabled(self.uses_twins()), working(1, threads):
            outputs = sampling.sample(
                self.model,
                sources,
                ids,
                choose,
                limits,
                grown if stream else None,
                penalty,
            )
        results = [as_text(i, written) for i, written in enumerate(outputs)]
        show(results[0])
        notices = {}
        for i, limit in enumerate(limits):
            if len(outputs[i]) == limit:
                is_full = limit == self.room(prompts[i])
                more = "it can read no more" if is_full else "--max-tokens allows more"
                notices[more] = f"The text was cut at {limit:,} tokens; {more}."
            if results[i].count("<unk>") > texts[i].count("<unk>"):
                notices[GAP] = GAP
        if notices:
            say("\n" * bool(stream) + "\n".join(notices.values()))
        return results

    def next_words(
        self, prompt: str = "", count: int = 10, *, chat: bool = True
    ) -> list[tuple[str, float]]:
        """The likeliest next tokens, with their probabilities."""
        source, ids, _ = self.prompt(prompt, chat)
        self.name_unknown_words([prompt])
        p = sampling.next_probabilities(self.model, source, ids)
        likeliest = np.argsort(-p, kind="stable")[:count].tolist()
        return [(self.tokenizer.piece(i), float(p[i])) for i in likeliest]
