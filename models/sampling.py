"""Writing text with a language model, by drawing one token after another."""

import numpy as np

import tinyattn as ta
from tinyattn import Tensor
from tinyattn.nest import Nest

from .search import start, step
from .symbols import BOS, EOS, UNK
from .translator import Translator


def read_prompt(model: Translator, prompt: list[int]) -> tuple[Tensor, Nest]:
    """log p of the token that follows the prompt, (1, V), and the state there."""
    log_p, state = step(model, start(model, [[]]), [BOS])
    for token in prompt:
        log_p, state = step(model, state, [token])
    return log_p, state


def next_probabilities(model: Translator, prompt: list[int]) -> np.ndarray:
    with model.evaluating():
        return ta.exp(read_prompt(model, prompt)[0][0]).numpy()


def sample(
    model: Translator,
    prompt: list[int],
    random: np.random.Generator,
    temperature: float = 1.0,
    top_k: int | None = None,
    limit: int = 100,
) -> list[int]:
    """Up to `limit` tokens that go on from the prompt."""
    written: list[int] = []
    with model.evaluating():
        log_p, state = read_prompt(model, prompt)
        while len(written) < limit:
            token = draw(log_p.numpy()[0], random, temperature, top_k)
            if token == EOS:
                break
            written.append(token)
            log_p, state = step(model, state, [token])
    return written


def draw(
    log_p: np.ndarray,
    random: np.random.Generator,
    temperature: float,
    top_k: int | None,
) -> int:
    """Draw from softmax(log p / temperature) over the top_k likeliest tokens.

    A temperature below 1 sharpens the distribution, and 0 takes the likeliest token.
    """
    order = np.argsort(-log_p, kind="stable")
    likeliest = order[order != UNK][:top_k]
    if temperature == 0:
        return int(likeliest[0])
    p = ta.softmax(Tensor(log_p[likeliest].astype(np.float64)) / temperature)
    return int(random.choice(likeliest, p=p.numpy()))
