"""Find the bug: a beam search that gets worse as the beam widens.

The search below finds likely sequences of `length` tokens. It asks a model through

    log_p, state = step(state, tokens)

where each of the K rows reads one token, and log_p (K, V) scores the token after it.
The state is a tuple of arrays with K rows each, such as an LSTM's (h, c). The first
state has one row, and the first token read is BOS.

It must return up to `width` pairs of a sequence and its log probability, the likeliest
first. With a width of 1 its translations are good. With 5 they begin well and then go
astray. There is one bug. Fix it, without the library's search.
"""

import heapq
from collections.abc import Callable

import numpy as np

BOS = 2
State = tuple[np.ndarray, ...]
Step = Callable[[State, np.ndarray], tuple[np.ndarray, State]]


def beam_search(
    step: Step, state: State, width: int, length: int
) -> list[tuple[list[int], float]]:
    beam = [([BOS], 0.0)]
    for _ in range(length):
        log_p, state = step(state, np.array([tokens[-1] for tokens, _ in beam]))
        candidates = [
            (total + log_p[row, token], row, token)
            for row, (_, total) in enumerate(beam)
            for token in range(log_p.shape[1])
        ]
        best = heapq.nlargest(width, candidates)
        beam = [([*beam[row][0], token], total) for total, row, token in best]
        rows = np.arange(len(beam)) % len(log_p)  # the beam may have grown
        state = tuple(part[rows] for part in state)
    return [(tokens[1:], total) for tokens, total in beam]
