import numpy as np


def absorb(summary, scores, values):
    lowest = np.full((len(scores), 1), -1e30)
    old_peak, total, weighted = summary or (lowest, 0, 0)
    peak = np.maximum(old_peak, scores.max(axis=1, keepdims=True))
    powers, shrink = np.exp(scores - peak), np.exp(old_peak - peak)
    total = shrink * total + powers.sum(axis=1, keepdims=True)
    return peak, total, shrink * weighted + (powers[:, :, None] * values).sum(axis=1)


def context(summary):
    _, total, weighted = summary
    return weighted / total


WRONG = [
    (
        "exp overflows",
        "np.maximum(old_peak, scores.max(axis=1, keepdims=True))",
        "np.where(old_peak > -1e30, old_peak, scores.max(1)[:, None].clip(-1e30))",
    ),
    ("not divided by the total", "weighted / total", "weighted"),
    ("another largest score", "np.exp(old_peak - peak)", "1"),
    ("exp overflows", "scores.max(axis=1, keepdims=True)", "0"),
    ("exp overflows", "-1e30", "0.0"),
    ("NaN stays", "-1e30", "-np.inf"),
]
