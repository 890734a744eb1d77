import numpy as np


def em_round(t, pairs):
    count = np.zeros_like(t)
    for english, sentence in pairs:
        for f in sentence:
            np.add.at(count[:, f], english, t[english, f] / t[english, f].sum())
    totals = count.sum(axis=1, keepdims=True)
    return np.divide(count, totals, out=t.copy(), where=totals > 0)


WRONG = [
    ("column's sum", "axis=1", "axis=0"),
    ("equal share", "t[english, f] / t[english, f].sum()", "1 / len(english)"),
    (
        "only once",
        "        for f in sentence",
        "        english = list(set(english))\n        for f in set(sentence)",
    ),
]
