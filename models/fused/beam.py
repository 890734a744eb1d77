"""Beam search for many sentences at once: the fast twin of `beam_search_one`."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np

from tinyattn import Tensor
from tinyattn.backend import Array, module_of, move, widened
from tinyattn.extras.blocks import block_size
from tinyattn.fused.linear import row_sums

from .. import search
from ..search import Hypothesis
from ..symbols import Special
from ..translator import Translator
from .rows import Rows

BLOCK = 600_000  # logits at a time: enough to need few calls, yet they fit the cache

Candidate: TypeAlias = tuple[float, int, int]  # log p, a prefix's row, one more token


class Prefix(NamedTuple):
    """A translation that is still growing. Each has a row of the model's state."""

    sentence: int
    ids: list[int]  # from BOS on
    log_p: float
    parent: int  # the row of the prefix that it grew from


def beam_search(
    model: Translator,
    sources: list[list[int]],
    beam: int = 5,
    length_penalty: float = 1.0,
    *,
    watch: Callable[[list[Prefix], list[Candidate], int], object] | None = None,
) -> list[list[Hypothesis]]:
    """Up to `beam` translations of each source, the best first.

    search.py explains the method. Here all the prefixes of all the sources are rows
    of one state, and take each step together. At each step of each sentence, `watch`
    gets the prefixes, the candidates, and how many of those are kept.
    """
    finished: list[list[Hypothesis]] = [[] for _ in sources]
    limits = [search.length_limit(model, source) for source in sources]
    live = [Prefix(i, [model.special.bos], 0.0, i) for i in range(len(sources))]
    k = beam + 1 if watch else beam  # so that it sees each prefix's best dropped token
    with model.evaluating():
        rows = Rows(search.start(model, sources), len(sources))
        while live:
            last = np.array([prefix.ids[-1:] for prefix in live])
            features, rows.state, _ = model.decode(rows.state, last)
            tokens, log_p = choices(model.output(features[:, 0]), k, model.special)
            grown = []
            for i, ranked in candidates(live, tokens, log_p, limits).items():
                room = beam - len(finished[i])
                if watch:
                    watch(live, ranked, room)
                for total, row, token in ranked[:room]:
                    ids = live[row].ids
                    if token == model.special.eos:
                        score = total / len(ids) ** length_penalty
                        finished[i].append(Hypothesis(ids[1:], score))
                    else:
                        grown.append(Prefix(i, [*ids, token], total, row))
            order = rows.take([prefix.parent for prefix in grown])
            live = [grown[i] for i in order]
    return [sorted(found, key=lambda h: -h.score) for found in finished]


def candidates(
    live: list[Prefix], tokens: np.ndarray, log_p: np.ndarray, limits: list[int]
) -> dict[int, list[Candidate]]:
    """For each sentence, the ways in which its prefixes can go on, the best first."""
    sentences = np.array([prefix.sentence for prefix in live])
    before = np.array([prefix.log_p for prefix in live])
    must_end = np.array([len(p.ids) > limits[p.sentence] for p in live])
    allowed = (log_p != -np.inf) & ~must_end[:, None]
    allowed[:, 0] = must_end
    rows = allowed.nonzero()[0]
    totals = before[rows] + log_p[allowed]
    # In a tie the better prefix goes first, as it does in the plain search.
    order = np.lexsort((-before[rows], -totals, sentences[rows]))
    columns = (x[order].tolist() for x in (totals, rows, tokens[allowed]))
    ways = zip(*columns, strict=True)
    counts = np.bincount(sentences[rows]).tolist()
    return {i: list(islice(ways, count)) for i, count in enumerate(counts) if count}


def choices(output: Tensor, k: int, special: Special) -> list[np.ndarray]:
    """For each row, EOS and then the k likeliest tokens; and their log p."""
    logits = output.data
    size = max(1, block_size(logits, BLOCK) // logits.shape[1])
    starts = range(0, len(logits), size)
    blocks = [likeliest(logits[i : i + size], k, special) for i in starts]
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]


def likeliest(logits: Array, k: int, special: Special) -> list[np.ndarray]:
    """Only k tokens need their log p. k calls of argmax are faster than a sort."""
    xp = module_of(logits)
    z = widened(logits) - logits.max(axis=1, keepdims=True)
    log_total = xp.log(row_sums(xp.exp(z)))
    for token in special.never:
        z[:, token] = -np.inf
    rows = xp.arange(len(z))
    tokens, values = [xp.full_like(rows, special.eos)], [z[:, special.eos].copy()]
    for _ in range(min(k, z.shape[1])):
        tokens.append(z.argmax(axis=1))
        values.append(z[rows, tokens[-1]])
        z[rows, tokens[-1]] = -np.inf
    log_p = xp.array(values).T - log_total
    return [move(xp.array(tokens).T, "cpu"), move(log_p, "cpu")]
