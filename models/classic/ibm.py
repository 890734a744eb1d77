"""IBM Models 1 and 2 (Brown et al. 1993): a dictionary learned from sentence pairs.

Each word f_j of a sentence is explained by one word e_i of its translation, or by the
empty word NULL = e_0:

    P(f | e) = Π_j Σ_i a(i | j) t(f_j | e_i)

The data does not say which i it was, so expectation-maximisation (EM) guesses: it
shares each f_j among the e_i in proportion to a·t, then counts those shares as if they
had been observed. The shares are a soft alignment, the ancestor of attention weights.
In Model 1 every position is equally likely; Model 2 learns a too.

Departure: the paper keeps a table a(i | j, l, m) for every pair of lengths l and m,
which a small corpus cannot fill. Here a(i | j) is proportional to r(offset), one
number for each distance of i from the diagonal. NULL keeps the chance that it has in
Model 1. Otherwise EM would take nearly all of it away, and link every word to a word.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from .links import Alignment, Links, as_links

Words = list[str]
Pair = tuple[Words, Words]

NULL = ""  # no real word is empty
CHUNK = 256  # pairs that EM works on at once, so that its arrays stay small


class IBM:
    """P(f | e) for a corpus of pairs (f, e).

    A pair is a grid with a row for each of its m words f_j, and a column for NULL and
    for each of its l words e_i. A chunk is B grids of one shape: (B, m, 1 + l).
    """

    def __init__(self, pairs: Sequence[Pair]) -> None:
        if not any(f for f, _ in pairs):
            raise ValueError("There are no words to align; give some sentence pairs.")
        self.f_ids = _number(f for f, _ in pairs)
        self.e_ids = _number([[NULL], *(e for _, e in pairs)])
        self.chunks = list(_chunks(pairs))
        groups = [[pairs[n] for n in chunk] for chunk in self.chunks]

        # t has an entry only for words that meet in some pair. To save memory, their
        # codes are collected from one tenth of the corpus at a time.
        self.codes = np.empty(0, np.int64)
        for tenth in range(min(10, len(groups))):
            found = [self._codes(group).ravel() for group in groups[tenth::10]]
            self.codes = _distinct(np.concatenate([self.codes, *found]))
        self.t = np.full(len(self.codes), 1 / len(self.f_ids))
        self.entries = [  # for each cell of each chunk, its place in t
            self.codes.searchsorted(self._codes(group)).astype(np.uint32)
            for group in groups
        ]
        self.r = np.ones(2 * max(len(e) for _, e in pairs) + 1)  # offset 0 is central

    def fit(self, model1_rounds: int = 5, model2_rounds: int = 5) -> "IBM":
        """Model 1 has no bad local optimum, so it makes a safe start for Model 2."""
        for model in [1] * model1_rounds + [2] * model2_rounds:
            self.step(model)
        return self

    def step(self, model: int) -> float:
        """One round of EM for Model 1 or 2. Returns log P(corpus) before the round."""
        counts = np.zeros_like(self.t)
        used, expected = np.zeros_like(self.r), np.zeros_like(self.r)
        log_likelihood = 0.0
        for entries in self.entries:
            # E step: share each f_j among the e_i, and count the shares.
            joint = self._joint(entries)
            shares = _normalise(joint)  # (B, m, 1 + l)
            np.add.at(counts, entries.ravel(), shares.ravel())
            log_likelihood += np.log(joint.sum(axis=2)).sum()
            if model == 2:
                linked = shares.sum(axis=0)[:, 1:]  # (m, l), without NULL
                offsets = self._offsets(*linked.shape)
                spread = _normalise(self.r[offsets]) * linked.sum(axis=1, keepdims=True)
                np.add.at(used, offsets, linked)
                np.add.at(expected, offsets, spread)

        # M step: t(f | e) = count(f, e) / count(e).
        e = self.codes % len(self.e_ids)
        self.t = counts / np.maximum(np.bincount(e, counts), _TINY)[e]
        if model == 2:
            # Raise r where an offset was used more often than r expected. This does
            # not reach the best r at once, but it never lowers the likelihood.
            self.r *= used / np.maximum(expected, _TINY)
        return log_likelihood

    def alignments(self) -> list[Alignment]:
        """For each pair, the position of the likeliest e_i for every f_j."""
        found: dict[int, Alignment] = {}
        for chunk, entries in zip(self.chunks, self.entries, strict=True):
            best = self._joint(entries).argmax(axis=2)  # (B, m)
            found.update(zip(chunk, best.tolist(), strict=True))
        return [found[n] for n in sorted(found)]

    def links(self) -> list[Links]:
        """The same as sets of links, which take about ten times the memory."""
        return [as_links(alignment) for alignment in self.alignments()]

    def probability(self, f: str, e: str) -> float:
        """t(f | e), which is 0 for two words that never met."""
        if f not in self.f_ids or e not in self.e_ids:
            return 0.0
        code = self.f_ids[f] * len(self.e_ids) + self.e_ids[e]
        entry = min(int(self.codes.searchsorted(code)), len(self.codes) - 1)
        return float(self.t[entry]) if self.codes[entry] == code else 0.0

    def _joint(self, entries: NDArray[np.uint32]) -> NDArray[np.float64]:
        """a(i | j) t(f_j | e_i) for each cell of a chunk."""
        _, height, width = entries.shape
        a = np.full((height, width), 1 / width)  # NULL keeps this; words share the rest
        a[:, 1:] *= (width - 1) * _normalise(self.r[self._offsets(height, width - 1)])
        return a * self.t[entries]

    def _offsets(self, height: int, width: int) -> NDArray[np.int64]:
        """For each word's cell, the place in r of its distance from the diagonal."""
        diagonal = (np.arange(height) + 0.5) / height * width - 0.5
        offsets = (np.arange(width) - diagonal[:, None]).round().astype(np.int64)
        return offsets + len(self.r) // 2

    def _codes(self, pairs: list[Pair]) -> NDArray[np.int64]:
        """For each cell of a chunk, one integer that names its two words."""
        rows = np.array([[self.f_ids[w] for w in f] for f, _ in pairs], np.int64)
        columns = np.array([[self.e_ids[w] for w in [NULL, *e]] for _, e in pairs])
        return rows[:, :, None] * len(self.e_ids) + columns[:, None, :]


_TINY = 1e-300  # after many rounds a count can underflow, and 0 / 0 should be 0


def _number(sentences: Iterable[Words]) -> dict[str, int]:
    words = dict.fromkeys(word for sentence in sentences for word in sentence)
    return {word: n for n, word in enumerate(words)}


def _chunks(pairs: Sequence[Pair]) -> Iterator[list[int]]:
    """The pairs' numbers, in lists of at most CHUNK whose grids have one shape."""
    by_shape = defaultdict(list)
    for n, (f, e) in enumerate(pairs):
        by_shape[len(f), len(e)].append(n)
    for numbers in by_shape.values():
        for start in range(0, len(numbers), CHUNK):
            yield numbers[start : start + CHUNK]


def _distinct(codes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Like `np.unique`, but it sorts in place and so needs far less memory."""
    codes.sort()
    is_new = np.ones(len(codes), bool)
    is_new[1:] = codes[1:] != codes[:-1]
    return codes[is_new]


def _normalise(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scale each row so that it sums to one."""
    return values / np.maximum(values.sum(axis=-1, keepdims=True), _TINY)
