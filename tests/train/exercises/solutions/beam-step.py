import numpy as np


def beam_step(totals, log_p, ended, width):
    only_pad = np.where(np.arange(log_p.shape[1]) == 0, 0, -np.inf)
    scores = totals[:, None] + np.where(ended[:, None], only_pad, log_p)
    best = np.argsort(-scores, axis=None)[:width]
    best = best[np.isfinite(scores.flat[best])]
    return *np.divmod(best, log_p.shape[1]), scores.flat[best]


BEST = "np.argsort(-scores, axis=None)[:width]"
EACH = "np.arange(len(scores)) * scores.shape[1] + scores.argmax(axis=1)"
WRONG = [
    ("prefix's is forgotten", "totals[:, None] + ", ""),
    ("is left out", "-scores", "scores"),
    ("several children", BEST, EACH),
    ("has ended grows", "ended[:, None]", "False"),
    ("fills up the beam", "best[np.isfinite(scores.flat[best])]", "best"),
]
BORROWED = """
from tinyattn.models.fused.beam import likeliest
from tinyattn.models.symbols import OURS
def beam_step(totals, log_p, ended, width):
    return likeliest((totals[:, None] + log_p).reshape(1, -1), width, OURS)
"""
