"""Stack decoding (Koehn et al. 2003): beam search over ways to cover a sentence.

The translation grows from left to right, but each step may translate any source words
that are still uncovered. Its score is

    Σ option scores + log P(translation) - distortion · Σ |jumps in the source|

There are exponentially many orders, so hypotheses that cover the same number of words
share a stack, and only the best few of each stack are extended.
"""

import heapq
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from .ngram import EDGE, NGram, Phrase


class Option(NamedTuple):
    """One way to translate the source words [start:end]."""

    start: int
    end: int
    target: Phrase
    score: float


class State(NamedTuple):
    """All that the rest of the search can see of a hypothesis."""

    covered: int  # bit j is set once source word j is translated
    end: int  # where the last option ended, and the next jump begins
    history: Phrase  # the last words written, for the language model


class Hypothesis(NamedTuple):
    """A partial translation: its last option and the hypothesis before that."""

    score: float
    option: Option | None = None
    previous: "Hypothesis | None" = None


def decode(
    options: Sequence[Option], lm: NGram, distortion: float, max_jump: int, beam: int
) -> list[Option]:
    """The best options that cover each source word once, in the translation's order.

    Every word must have a one-word option. An option starts at most `max_jump` words
    after the first uncovered one, so the time is linear in the length.
    """
    length = max((option.end for option in options), default=0)
    spans = _by_span(_relative(options, lm, length), length)
    extend = lru_cache(maxsize=100_000)(lm.extend)
    stacks: list[dict[State, Hypothesis]] = [{} for _ in range(length + 1)]
    stacks[0][State(0, 0, (EDGE,))] = Hypothesis(0.0)

    def pruning_score(item: tuple[State, Hypothesis]) -> float:
        """The score minus the cost of jumping to the first untranslated word."""
        state, hypothesis = item
        return hypothesis.score - distortion * abs(state.end - _gap(state.covered))

    for size, stack in enumerate(stacks[:-1]):
        for state, hypothesis in heapq.nlargest(beam, stack.items(), key=pruning_score):
            gap = _gap(state.covered)
            for start in range(gap, min(gap + max_jump + 1, length)):
                base = hypothesis.score - distortion * abs(start - state.end)
                for end, choices in spans[start].items():
                    bits = (1 << end) - (1 << start)
                    if bits & state.covered:
                        continue
                    rivals = stacks[size + end - start]
                    for option in choices:
                        fluency, history = extend(state.history, option.target)
                        score = base + option.score + fluency
                        # Recombination: of hypotheses in the same state, keep the best.
                        after = State(state.covered | bits, end, history)
                        if after not in rivals or score > rivals[after].score:
                            rivals[after] = Hypothesis(score, option, hypothesis)
        stack.clear()

    def final_score(state: State) -> float:
        return stacks[-1][state].score + lm.log_prob(state.history, EDGE)

    return _path(stacks[-1][max(stacks[-1], key=final_score)])


def _relative(options: Sequence[Option], lm: NGram, length: int) -> list[Option]:
    """Subtract from each option's score the best score that its source words can get.

    Otherwise a stack would fill with hypotheses that did the easy words first. Every
    full translation covers each word once, so the winner stays the same.
    """
    hope = [-math.inf] * length
    for start, end, target, score in options:
        per_word = (score + lm.extend((), target)[0]) / (end - start)
        hope[start:end] = [max(best, per_word) for best in hope[start:end]]
    return [o._replace(score=o.score - sum(hope[o.start : o.end])) for o in options]


def _by_span(options: Sequence[Option], length: int) -> list[dict[int, list[Option]]]:
    """The options, indexed as [start][end]."""
    spans: list[dict[int, list[Option]]] = [{} for _ in range(length)]
    for option in options:
        spans[option.start].setdefault(option.end, []).append(option)
    return spans


def _gap(covered: int) -> int:
    """The first uncovered word: adding 1 carries up to the lowest bit that is 0."""
    return (covered ^ (covered + 1)).bit_length() - 1


def _path(hypothesis: Hypothesis) -> list[Option]:
    path = []
    while hypothesis.option and hypothesis.previous:
        path.append(hypothesis.option)
        hypothesis = hypothesis.previous
    return path[::-1]
