"""Build: Luong's general score.

A dot product qᵀ h is the cheapest score, but it needs the decoder's state q and the
encoder's h to have one width, and to mean the same by each of their numbers. A learned
matrix between them lifts both demands:

    e_ts = q_tᵀ W h_s

Luong's decoder steps before it attends, so without input feeding all its T states are
known at once. Score each against each source word. You will not need a loop.

    queries (B, T, Q)     memory (B, S, D)     W (Q, D)     scores (B, T, S)

Use tensor ops, so that gradients flow. The library's scores are not allowed.
"""

import tinyattn as ta


def general_score(queries: ta.Tensor, memory: ta.Tensor, W: ta.Tensor) -> ta.Tensor:
    raise NotImplementedError
