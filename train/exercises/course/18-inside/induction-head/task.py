"""Build: an induction circuit, with weights that you set by hand.

After "a b c d b", the circuit predicts "c", because that followed "b" before. Nothing
is trained here: you choose the matrices of its two heads.

There are V tokens and T positions. A token's stream x has three parts, side by side, so
its width is D = V + T + V. Each part is one-hot: a single 1, and otherwise zeros.

    x = [its token (V) | its position (T) | the previous token (V)]

The last part is all zeros at first, and the first head must fill it in. `predict`,
below, shows how the heads are used. Every text begins with token 0, which never comes
again, so it does not matter what the first head writes at position 0.

    Wq and Wk (D, d), with any d     the first Wv (D, D)     the second Wv (D, V)

The first head's output is added to x, so it must be zero in the first two parts. The
second head gives the probability of each next token. If the token has come several
times, each of its followers gets an equal share. All this must be right to 0.01.

Hints: `np.eye(D)[:, :V]` is a matrix that picks out the first part. `np.eye(T, k=1)`
moves a one-hot row one place on. And a softmax is sharp only if its scores are large.
"""

import numpy as np

Head = tuple[np.ndarray, np.ndarray, np.ndarray]


def previous_token_head(V: int, T: int) -> Head:
    """Returns (Wq, Wk, Wv)."""
    raise NotImplementedError


def induction_head(V: int, T: int) -> Head:
    """Returns (Wq, Wk, Wv)."""
    raise NotImplementedError


def attend(x: np.ndarray, Wq: np.ndarray, Wk: np.ndarray, Wv: np.ndarray) -> np.ndarray:
    """Causal self-attention, with no division by √d."""
    scores = np.where(np.tri(len(x), dtype=bool), (x @ Wq) @ (x @ Wk).T, -np.inf)
    e = np.exp(scores - scores.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True) @ (x @ Wv)


def predict(ids: list[int], V: int) -> np.ndarray:
    """For each of the ids, the probabilities of the next token: (T, V)."""
    T = len(ids)
    x = np.hstack([np.eye(V)[ids], np.eye(T), np.zeros((T, V))])
    x = x + attend(x, *previous_token_head(V, T))
    return attend(x, *induction_head(V, T))


if __name__ == "__main__":
    print("After 0 1 2 3 4 2:", predict([0, 1, 2, 3, 4, 2], V=5)[-1].round(2))
