import numpy as np

SHARP = 30


def parts(V, T):
    return np.split(np.eye(2 * V + T), [V, V + T], axis=1)


def previous_token_head(V, T):
    token, position, previous = parts(V, T)
    return SHARP * position, position @ np.eye(T, k=1), token @ previous.T


def induction_head(V, T):
    token, _, previous = parts(V, T)
    return SHARP * token, previous, token


WRONG = [
    ("too small", "SHARP * position", "position"),
    ("too small", "SHARP * token", "2 * token"),
    ("the position before it", "k=1", "k=0"),
    ("write to the last part", "token @ previous.T", "token @ token.T"),
    ("the key's previous token", "token, previous, token", "token, token, token"),
    ("the token itself", "token, previous, token", "token, previous, previous"),
]
