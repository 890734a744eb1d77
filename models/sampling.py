"""Writing text by drawing one token after another."""

from collections.abc import Callable

import numpy as np

import tinyattn as ta
from tinyattn import Tensor
from tinyattn.nest import Nest

from . import search
from .translator import Ids, Translator

PART = 128  # tokens of a prompt that are read at a time, which limits the memory


def read(model: Translator, state: Nest, prompts: Ids) -> tuple[Tensor, Nest]:
    """Logits of the token that follows each prompt, (B, V), and the state there."""
    for start in range(0, prompts.shape[1], PART):
        features, state, _ = model.decode(state, prompts[:, start : start + PART])
    return model.output(features[:, -1]), state


def next_probabilities(
    model: Translator, source: list[int], prompt: list[int]
) -> np.ndarray:
    """A prompt begins with the decoder's first input. The source of `lm` is []."""
    with model.evaluating():
        logits, _ = read(model, search.start(model, [source]), np.array([prompt]))
    p = ta.softmax(logits[0]).numpy()
    p[list(model.special.never)] = 0
    return p


def sample(
    model: Translator,
    sources: list[list[int]],
    prompts: list[list[int]],
    choose: Callable[[np.ndarray], int],
    limit: int | list[int] = 100,
    show: Callable[[list[int]], object] | None = None,
    repetition_penalty: float = 1.0,
) -> list[list[int]]:
    """For each prompt, up to `limit` tokens, each chosen from its log p.

    All the rows are at the same position, so none needs padding: a row with a longer
    prompt reads its next token instead of drawing one. `show` is given a row's output
    whenever it grows. Each prompt may have its own limit.
    """
    outputs: list[list[int]] = [[] for _ in prompts]
    unfinished, special = set(range(len(prompts))), model.special
    t, limits = min(map(len, prompts)), np.broadcast_to(limit, len(prompts))
    with model.evaluating():
        state = search.start(model, sources)
        logits, state = read(model, state, np.array([p[:t] for p in prompts]))
        while True:
            tokens = [p[t] if t < len(p) else special.eos for p in prompts]
            for i in sorted(i for i in unfinished if t >= len(prompts[i])):
                log_p = penalized(
                    logits[i], prompts[i] + outputs[i], repetition_penalty
                )
                log_p[list(special.never + special.not_drawn)] = -np.inf
                tokens[i] = choose(log_p)
                ended = tokens[i] in (special.eos, *special.other_ends)
                if not ended:
                    outputs[i].append(tokens[i])
                    if show:
                        show(outputs[i])
                if ended or len(outputs[i]) == limits[i]:
                    unfinished.remove(i)
            if not unfinished:
                return outputs
            logits, state = read(model, state, np.array(tokens)[:, None])
            t += 1


def penalized(logits: Tensor, seen: list[int], penalty: float) -> np.ndarray:
    """log p, where a penalty above 1 makes the tokens seen so far less likely."""
    row = logits.numpy()
    row[seen] *= np.where(row[seen] > 0, 1 / penalty, penalty)
    return ta.log_softmax(Tensor(row)).numpy()


def draw(
    log_p: np.ndarray,
    random: np.random.Generator,
    temperature: float = 1.0,
    top_k: int | None = None,
    top_p: float | None = None,
) -> int:
    """Draw from softmax(log p / temperature), over the likeliest tokens.

    A temperature below 1 sharpens the distribution, and 0 takes the likeliest token.
    Only top_k tokens are kept, and of those only as many as it takes to reach a total
    probability of top_p (Holtzman et al. 2020).
    """
    if temperature == 0:
        return int(log_p.argmax())
    likeliest = np.argsort(-log_p, kind="stable")[:top_k]
    p = ta.softmax(Tensor(log_p[likeliest].astype(np.float64)) / temperature).numpy()
    if top_p is not None:
        p = np.where(p.cumsum() - p < top_p, p, 0)
        p = p / p.sum()
    return int(random.choice(likeliest, p=p))
