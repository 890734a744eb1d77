"""Writing on from prompts: for any system that has `prompt`."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tinyattn.models import sampling

from ..console import say
from ..data.conversations import Turns
from ..errors import InputError
from ..published import generation
from .neural import Neural
from .system import GAP

MOST_TOKENS = 10_000
AT_ONCE = 32  # prompts


class Prompt(NamedTuple):
    source: list[int]
    ids: list[int]  # what the decoder reads first
    is_question: bool = False  # then only the answer is shown, and not the prompt
    room: float = math.inf  # how many more tokens the model can write
    window: int = 0  # if not 0, the model sees only so many of the last tokens


def words_of(text: str | Turns) -> str:
    return text if isinstance(text, str) else " ".join(x["content"] for x in text)


def chooser(
    own: dict[str, Any], given: dict[str, Any], prompts: list[Prompt]
) -> Callable[[np.ndarray], int]:
    """From log p to a token. The `given` settings are laid over the model's `own`."""
    generation.require_only(own, generation.IN_GENERATE)
    settings = own | given
    # An answer is the likeliest one, unless something asks to draw.
    draws = given or own.get("do_sample") or not all(p.is_question for p in prompts)
    temperature = settings.get("temperature", 1) if draws else 0
    top_k, top_p = settings.get("top_k"), settings.get("top_p")
    if not 0 <= temperature < math.inf or (top_k is not None and top_k < 1):
        raise InputError("The temperature must be 0 or more, and top-k 1 or more.")
    if top_p is not None and not 0 < top_p <= 1:
        raise InputError(f"top-p is {top_p}; it must be above 0 and at most 1.")
    if given.get("seed", 0) < 0:
        raise InputError(f"--seed is {given['seed']}; it must be 0 or more.")
    random = np.random.default_rng(given.get("seed"))
    return lambda log_p: sampling.draw(log_p, random, temperature, top_k, top_p)


def length_limit(own: dict[str, Any], prompt: Prompt, max_tokens: int | None) -> int:
    if max_tokens is not None and not 1 <= max_tokens <= MOST_TOKENS:
        raise InputError(f"--max-tokens must be from 1 to {MOST_TOKENS:,}.")
    total = own.get("max_length", len(prompt.ids) + 100)
    if (most := max_tokens or own.get("max_new_tokens", total - len(prompt.ids))) < 1:
        raise InputError(f"This model has max_length={total}. Give --max-tokens.")
    return int(min(most, MOST_TOKENS, prompt.room))


def write(
    system: Neural,
    texts: list[str],
    prompts: list[Prompt],
    choose: Callable[[np.ndarray], int],
    max_tokens: int | None,
    stream: Callable[[str], object] | None,
    reader: sampling.Reader | None = None,
) -> list[str]:
    tokenizer, own, shown = system.tokenizer, system.generation, 0
    limits = [length_limit(own, prompt, max_tokens) for prompt in prompts]
    model, window = system.model, prompts[0].window if prompts else 0
    is_endless = window and not any(prompt.is_question for prompt in prompts)

    def never_ending(log_p: np.ndarray) -> int:
        log_p[[model.special.eos, *model.special.other_ends]] = -np.inf
        return choose(log_p)

    def as_text(i: int, written: list[int]) -> str:
        if prompts[i].is_question:
            answer = tokenizer.decode(written)
            return answer if system.published else answer.lstrip(" ")
        return tokenizer.continued(texts[i], written)

    def show(text: str) -> None:
        nonlocal shown
        if stream and len(text) > shown:
            stream(text[shown:])
            shown = len(text)

    def grown(written: list[int]) -> None:
        show(tokenizer.settled(as_text(0, written)))

    def sample(part: slice) -> list[list[int]]:
        sources, ids = [p.source for p in prompts[part]], [p.ids for p in prompts[part]]
        watch, penalty = grown if stream else None, own.get("repetition_penalty", 1)
        pick, most = never_ending if is_endless else choose, limits[part]
        read = reader or sampling.Reader(model, window)
        return sampling.sample(model, sources, ids, pick, most, watch, penalty, read)

    outputs = []
    for i in range(0, len(texts), AT_ONCE):  # in turn, so that a seed gives one result
        outputs += system.map_batches([slice(i, i + AT_ONCE)], sample)[0]
    results, notices = [], {}
    for i, written in enumerate(outputs):
        results.append(as_text(i, written))
        show(results[0])
        if len(written) == limits[i] and not is_endless:
            is_full = limits[i] == prompts[i].room
            more = "it can read no more" if is_full else "--max-tokens allows more"
            notices[more] = f"The text was cut at {limits[i]:,} tokens; {more}."
        if results[i].count("<unk>") > texts[i].count("<unk>"):
            notices[GAP] = GAP
    if notices:
        say("\n" * bool(stream) + "\n".join(notices.values()))
    return results
