import heapq

import numpy as np


def beam_search(step, state, width, length):
    beam = [([2], 0.0)]
    for _ in range(length):
        log_p, new = step(state, np.array([tokens[-1] for tokens, _ in beam]))
        candidates = [
            (total + log_p[row, token], row, token)
            for row, (_, total) in enumerate(beam)
            for token in range(log_p.shape[1])
        ]
        best = heapq.nlargest(width, candidates)
        beam = [([*beam[row][0], token], total) for total, row, token in best]
        rows = [row for _, row, _ in best]
        state = tuple(part[rows] for part in new)
    return [(tokens[1:], total) for tokens, total in beam]


STATE = "tuple(part[rows] for part in new)"
WRONG = [
    (
        "different prefixes",
        STATE,
        "new[0][rows], np.resize(new[1], len(rows)), new[2][rows]",
    ),
    ("a token is forgotten", "part in new", "part in state"),
    ("not its own", "[row for _, row, _ in best]", "sorted(row for _, row, _ in best)"),
]
BORROWED = """
from tinyattn.models.fused import beam
def beam_search(step, state, width, length):
    return beam.candidates([], [], [], [])
"""
