"""An n-gram language model: the next word depends on the last few words alone.

Most n-grams of a new text were never seen, so plain counts would call it impossible.
Interpolated Kneser-Ney smoothing takes a discount d from every count and hands what
it saved to a model with a shorter history h':

    P(w | h) = max(c(hw) - d, 0) / c(h) + backoff(h) P(w | h')
    backoff(h) = d · (number of different words seen after h) / c(h)

The shorter models count how many different words an n-gram follows, not how often it
occurs: "francisco" is frequent, but a poor guess anywhere except after "san".
"""

import math
from collections import Counter
from collections.abc import Sequence

Phrase = tuple[str, ...]

EDGE = ""  # stands before and after every sentence; no real word is empty
DISCOUNT = 0.75


class NGram:
    """P(word | the order - 1 words before it). All unknown words count as one word."""

    def __init__(self, order: int = 3) -> None:
        if order < 1:
            raise ValueError(f"order is {order}; an n-gram needs at least 1 word.")
        self.order = order
        # When no n-gram matches, the empty one gives a uniform probability.
        self.log_probs: dict[Phrase, float] = {(): 0.0}
        self.log_backoffs: dict[Phrase, float] = {}

    def fit(self, sentences: Sequence[Sequence[str]]) -> "NGram":
        counts: list[Counter[Phrase]] = [Counter() for _ in range(self.order + 1)]
        for sentence in sentences:
            words = (EDGE, *sentence, EDGE)
            for end in range(2, len(words) + 1):
                ngram = words[max(0, end - self.order) : end]
                counts[len(ngram)][ngram] += 1
        for n in range(self.order, 1, -1):
            counts[n - 1].update(ngram[1:] for ngram in counts[n])

        probs: dict[Phrase, float] = {(): 1 / (len(counts[1]) + 1)}  # + 1: unknown
        backoffs: dict[Phrase, float] = {}
        for level in counts[1:]:
            totals: Counter[Phrase] = Counter()
            for ngram, count in level.items():
                totals[ngram[:-1]] += count
            for history, followers in Counter(ngram[:-1] for ngram in level).items():
                backoffs[history] = DISCOUNT * followers / totals[history]
            for ngram, count in level.items():
                history = ngram[:-1]
                seen = (count - DISCOUNT) / totals[history]
                probs[ngram] = seen + backoffs[history] * probs[ngram[1:]]
            level.clear()
        for table in (probs, backoffs):  # in place, because a copy may take a gigabyte
            for key, value in table.items():
                table[key] = math.log(value)
        self.log_probs, self.log_backoffs = probs, backoffs
        return self

    def log_prob(self, history: Phrase, word: str) -> float:
        """log P(word | history), from the longest n-gram that was seen."""
        ngram, total = (*history, word), 0.0
        while ngram not in self.log_probs:
            total += self.log_backoffs.get(ngram[:-1], 0.0)
            ngram = ngram[1:]
        return total + self.log_probs[ngram]

    def extend(self, history: Phrase, words: Sequence[str]) -> tuple[float, Phrase]:
        """log P(words | history), and as much of the new history as still matters."""
        total = 0.0
        for word in words:
            total += self.log_prob(history, word)
            history = (*history, word)
            while history and history not in self.log_backoffs:
                history = history[1:]
        return total, history

    def perplexity(self, sentences: Sequence[Sequence[str]]) -> float:
        """exp(-mean log P), over every word and the end of every sentence."""
        if not sentences:
            raise ValueError("There is no text to score; give at least one sentence.")
        total = sum(self.extend((EDGE,), [*words, EDGE])[0] for words in sentences)
        return math.exp(-total / sum(len(words) + 1 for words in sentences))
