"""Writing text by drawing one token after another."""

from collections.abc import Callable

import numpy as np

import tinyattn as ta
from tinyattn import Tensor
from tinyattn.nest import Nest

from . import search
from .translator import Ids, Translator

PART = 128  # tokens of a prompt that are read at a time, which limits the memory


class Reader:
    """Gives the logits of the token that follows each row of ids, (B, V).

    It keeps the model's state, so if the ids go on from the last ones, it reads only
    what is new. With a `window`, it sees only so many tokens. Once that window slides,
    every token has a new position, and all are read again.
    """

    def __init__(self, model: Translator, window: int = 0) -> None:
        self.model, self.window = model, window
        self.sources: list[list[int]] = []
        self.ids: Ids = np.zeros((0, 0), int)
        self.state: Nest = None

    def __call__(self, sources: list[list[int]], ids: Ids) -> Tensor:
        if self.window:
            ids = ids[:, -self.window :]
        known, state = self.ids.shape[1], self.state
        goes_on = known < ids.shape[1] and np.array_equal(ids[:, :known], self.ids)
        if not goes_on or sources != self.sources:
            known, state = 0, search.start(self.model, sources)
        for start in range(known, ids.shape[1], PART):
            features, state, _ = self.model.decode(state, ids[:, start : start + PART])
        self.sources, self.ids, self.state = sources, ids, state
        return self.model.output(features[:, -1])


def next_probabilities(
    model: Translator, source: list[int], prompt: list[int]
) -> np.ndarray:
    """A prompt begins with the decoder's first input. The source of `lm` is []."""
    with model.evaluating():
        logits = Reader(model)([source], np.array([prompt]))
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
    reader: Reader | None = None,
) -> list[list[int]]:
    """For each prompt, up to `limit` tokens, each chosen from its log p.

    All the rows are at the same position, so none needs padding: a row with a longer
    prompt reads its next token instead of drawing one. `show` is given a row's output
    whenever it grows. Each prompt may have its own limit.
    """
    outputs: list[list[int]] = [[] for _ in prompts]
    unfinished, special = set(range(len(prompts))), model.special
    t, limits = min(map(len, prompts)), np.broadcast_to(limit, len(prompts))
    read, ids = reader or Reader(model), np.array([p[:t] for p in prompts])
    with model.evaluating():
        while unfinished:
            logits = read(sources, ids)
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
            ids, t = np.column_stack([ids, tokens]), t + 1
    return outputs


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
