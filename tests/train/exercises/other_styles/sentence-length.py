# exercise: sentence-length
import numpy as np


def share_by_length(pairs, translations, least):
    lengths = np.array([len(source.split()) for source, _ in pairs])
    right = np.array([reference for _, reference in pairs]) == np.array(translations)
    found = zip(*np.unique(lengths, return_counts=True), strict=True)
    return {n: right[lengths == n].mean() for n, count in found if count >= least}


ANSWER = "a"
EXPLANATION = """The whole source must pass through one vector of a fixed size. A longer
sentence has more to store, so more is lost, and a larger vector has room for more of
it."""
