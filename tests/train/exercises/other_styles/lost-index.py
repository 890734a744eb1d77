# exercise: lost-index
import numpy as np


def lookup(table, ids):
    return np.take(table, ids, axis=0)


def lookup_backward(table, ids, dy):
    return np.array([dy[ids == word].sum(axis=0) for word in range(len(table))])
