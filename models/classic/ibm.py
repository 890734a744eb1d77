"""IBM Models 1 and 2 (Brown et al. 1993): a dictionary learned from sentence pairs.

Each word f_j of a sentence is explained by one word e_i of its translation, or by the
empty word NULL = e_0:

    P(f | e) = Π_j Σ_i a(i | j) t(f_j | e_i)

Nobody says which i it was, so EM guesses: it shares each f_j among the e_i in
proportion to a·t, then counts those shares as if they had been observed. The shares
are a soft alignment, the ancestor of attention weights. In Model 1 every position is
equally likely; Model 2 learns a too.

Departure: the paper keeps a table a(i | j, l, m) for every pair of lengths l and m,
which a small corpus cannot fill. Here a(i | j) is proportional to r(offset), one
number for each distance of i from the diagonal. NULL keeps the chance that it has in
Model 1; left free, EM takes nearly all of it away and links every word to something.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .links import Links

Words = list[str]
Pair = tuple[Words, Words]

NULL = ""  # no real word is empty


class IBM:
    """P(f | e) for a corpus of pairs (f, e).

    A pair is a grid with a row for each f_j and a column for each e_i. The cells of
    all the grids lie end to end in flat arrays, so that every sum that EM needs is
    one `np.bincount` over the whole corpus.
    """

    def __init__(self, pairs: Sequence[Pair]) -> None:
        if not any(f for f, _ in pairs):
            raise ValueError("There are no words to align; give some sentence pairs.")
        self.shapes = [(len(f), 1 + len(e)) for f, e in pairs]
        self.f_ids = _number([word for f, _ in pairs for word in f])
        self.e_ids = _number([NULL] + [word for _, e in pairs for word in e])

        # t has an entry only for words that meet in some pair.
        codes = np.concatenate([self._codes(f, [NULL, *e]) for f, e in pairs])
        self.codes, self.entry = np.unique(codes, return_inverse=True)
        self.t = np.full(len(self.codes), 1 / len(self.f_ids))

        widths = [width for height, width in self.shapes for _ in range(height)]
        self.row = np.repeat(np.arange(len(widths)), widths)
        offsets = np.concatenate([_offsets(len(f), len(e)) for f, e in pairs])
        distinct, self.offset = np.unique(offsets, return_inverse=True)
        self.r = np.ones(len(distinct))
        self.uniform = _normalise(np.ones(len(self.row)), self.row)  # Model 1's a
        self.part = 2 * self.row + np.isinf(offsets)  # each row's words, then its NULL

    def fit(self, model1_rounds: int = 5, model2_rounds: int = 5) -> "IBM":
        """Model 1 has no bad local optimum, so it makes a safe start for Model 2."""
        for model in [1] * model1_rounds + [2] * model2_rounds:
            self.step(model)
        return self

    def step(self, model: int) -> float:
        """One round of EM for Model 1 or 2. Returns log P(corpus) before the round."""
        # E step: share each f_j among the e_i.
        joint = self._spread(self.uniform) * self.t[self.entry]  # a·t
        shares = _normalise(joint, self.row)

        # M step: t(f | e) = count(f, e) / count(e).
        counts = np.bincount(self.entry, shares)
        self.t = _normalise(counts, self.codes % len(self.e_ids))
        if model == 2:
            # Raise r where an offset was used more often than r expected. This does
            # not reach the best r at once, but it never lowers the likelihood.
            used = np.bincount(self.offset, shares)
            expected = np.bincount(self.offset, self._spread(shares))
            self.r *= used / np.maximum(expected, _TINY)
        return float(np.log(np.bincount(self.row, joint)).sum())

    def links(self) -> list[Links]:
        """For each pair, the links (j, i) from every f_j to its likeliest e_i."""
        joint = self._spread(self.uniform) * self.t[self.entry]
        ends = np.cumsum([height * width for height, width in self.shapes])
        links = []
        for grid, shape in zip(np.split(joint, ends[:-1]), self.shapes, strict=True):
            best = grid.reshape(shape).argmax(axis=1).tolist()
            links.append({(j, i - 1) for j, i in enumerate(best) if i > 0})
        return links

    def probability(self, f: str, e: str) -> float:
        """t(f | e), which is 0 for two words that never met."""
        if f not in self.f_ids or e not in self.e_ids:
            return 0.0
        code = self._codes([f], [e])[0]
        entry = min(int(np.searchsorted(self.codes, code)), len(self.codes) - 1)
        return float(self.t[entry]) if self.codes[entry] == code else 0.0

    def _spread(self, mass: NDArray[np.float64]) -> NDArray[np.float64]:
        """Deal each row's mass out again in proportion to r. NULL keeps its own."""
        totals = np.bincount(self.part, mass)
        fractions = _normalise(self.r[self.offset], self.part)
        return np.asarray(fractions * totals[self.part])

    def _codes(self, f: Words, e: Words) -> NDArray[np.int64]:
        """For each cell of a grid, one integer that names its two words."""
        rows = np.array([self.f_ids[word] for word in f], np.int64)
        columns = np.array([self.e_ids[word] for word in e], np.int64)
        return (rows[:, None] * len(self.e_ids) + columns).ravel()


_TINY = 1e-300  # after many rounds a count can underflow, and 0 / 0 should be 0


def _number(words: Words) -> dict[str, int]:
    return {word: n for n, word in enumerate(dict.fromkeys(words))}


def _offsets(height: int, width: int) -> NDArray[np.floating]:
    """Each cell's distance from the diagonal, with infinity for NULL's column."""
    diagonal = (np.arange(height) + 0.5) / height * width - 0.5
    columns = np.array([np.inf, *range(width)])
    return np.asarray(columns - diagonal[:, None]).round().ravel()


def _normalise(
    values: NDArray[np.number], groups: NDArray[np.integer]
) -> NDArray[np.float64]:
    """Scale the values so that those of each group sum to one."""
    totals = np.maximum(np.bincount(groups, values), _TINY)
    return np.asarray(values / totals[groups])
