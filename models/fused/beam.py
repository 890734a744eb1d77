"""Beam search for many sentences at once: the fast twin of `beam_search_one`."""

from typing import NamedTuple

import numpy as np

from tinyattn import Tensor
from tinyattn.nest import Nest, map_nest

from .. import search
from ..search import Hypothesis
from ..symbols import BOS, EOS
from ..translator import Translator


class Prefix(NamedTuple):
    """A translation that is still growing. Each has a row of the model's state."""

    sentence: int
    ids: list[int]  # from BOS on
    log_p: float


class Candidate(NamedTuple):
    """The prefix of that row, with one more token."""

    row: int
    token: int
    log_p: float  # of the two together


def beam_search(
    model: Translator,
    sources: list[list[int]],
    beam: int = 5,
    length_penalty: float = 1.0,
) -> list[list[Hypothesis]]:
    """Up to `beam` translations of each source, the best first.

    search.py explains the method. Here all the prefixes of all the sources are rows
    of one state, and take each step together.
    """
    finished: list[list[Hypothesis]] = [[] for _ in sources]
    live = [Prefix(i, [BOS], 0.0) for i in range(len(sources))]
    with model.evaluating():
        state = search.start(model, sources)
        while live:
            log_p, state = search.step(
                model, state, [prefix.ids[-1] for prefix in live]
            )
            grown, rows = [], []
            for i, ranked in candidates(live, log_p, sources, beam).items():
                for row, token, total in ranked[: beam - len(finished[i])]:
                    ids = live[row].ids
                    if token == EOS:
                        score = total / len(ids) ** length_penalty
                        finished[i].append(Hypothesis(ids[1:], score))
                    else:
                        grown.append(Prefix(i, [*ids, token], total))
                        rows.append(row)
            live, state = grown, take_rows(state, rows)
    return [sorted(found, key=lambda h: -h.score) for found in finished]


def candidates(
    live: list[Prefix], log_p: Tensor, sources: list[list[int]], beam: int
) -> dict[int, list[Candidate]]:
    """For each sentence, the ways in which its prefixes can go on, the best first."""
    ending = log_p[:, EOS].numpy().tolist()
    likeliest = top(log_p, beam)
    found: dict[int, list[Candidate]] = {}
    for row, prefix in enumerate(live):
        must_end = len(prefix.ids) > search.length_limit(sources[prefix.sentence])
        choices = [(EOS, ending[row])] if must_end else likeliest[row]
        ways = found.setdefault(prefix.sentence, [])
        ways += [Candidate(row, token, prefix.log_p + more) for token, more in choices]
    return {i: sorted(ways, key=lambda way: -way.log_p) for i, ways in found.items()}


def take_rows(state: Nest, rows: list[int]) -> Nest:
    """Each prefix goes on from the state of the prefix that it grew from."""
    index = np.array(rows, int)
    return map_nest(lambda x: x[index], state)


def top(log_p: Tensor, k: int) -> list[list[tuple[int, float]]]:
    """The k likeliest (token, log p) of each row. For small k this beats a sort."""
    xp, left = log_p.xp, log_p.data.copy()
    rows, tokens, values = xp.arange(len(left)), [], []
    for _ in range(min(k, left.shape[1])):
        tokens.append(left.argmax(axis=1))
        values.append(left[rows, tokens[-1]])
        left[rows, tokens[-1]] = -np.inf
    table = zip(xp.stack(tokens, 1).tolist(), xp.stack(values, 1).tolist(), strict=True)
    return [
        [pair for pair in zip(*row, strict=True) if pair[1] != -np.inf] for row in table
    ]
