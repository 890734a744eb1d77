# exercise: ibm-model-1
import numpy as np


def em_round(t, pairs):
    E, F = t.shape
    count = np.zeros((E, F))
    for english, french in pairs:
        shares = np.bincount(english, minlength=E)[:, None] * t
        count += shares / shares.sum(axis=0) * np.bincount(french, minlength=F)
    rows = zip(count, t, strict=True)
    return np.array([new / new.sum() if new.any() else old for new, old in rows])
