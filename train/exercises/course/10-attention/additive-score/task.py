"""Build: Bahdanau's additive score.

Before it writes a word, the decoder asks how well its state q suits each source word's
vector h_s. A network with one hidden layer of A units answers:

    e_s = vᵀ tanh(W q + U h_s)

Compute it for every word of every sentence. A Python loop over the words may be too
slow for the last check, which trains a model. Each sentence has its own query, and the
same weights serve all. Return the raw scores; the softmax comes later.

    query (B, Q)     memory (B, S, D)     W (A, Q)     U (A, D)     v (A,)
    scores (B, S)

Use tensor ops, so that gradients flow. `x[:, None]` adds an axis, as in NumPy. The
library's scores and attention layers are not allowed.
"""

import tinyattn as ta


def additive_score(
    query: ta.Tensor, memory: ta.Tensor, W: ta.Tensor, U: ta.Tensor, v: ta.Tensor
) -> ta.Tensor:
    raise NotImplementedError
