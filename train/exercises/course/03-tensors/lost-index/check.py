import numpy as np

import tinyattn as ta
from tinyattn import Tensor
from tinyattn.models import Transformer
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
    small_translator,
    train_briefly,
)

FORBIDDEN = [ta]


def compare(work, table, ids, dy):
    x = Tensor(table, requires_grad=True)
    want = ta.grad(x[ids], [x], dy)[0].numpy()
    uses = np.bincount(ids.ravel(), minlength=len(table))[:, None]
    last_use = np.zeros_like(table)
    last_use[ids] = dy
    mistakes = {
        "A row that is looked up twice gets the gradient of only one use.": last_use,
        "A row's uses are averaged, but each of them moves the loss in full.": (
            want / np.maximum(uses, 1)
        ),
        "One use's gradient stands in for all, but each use has its own.": (
            last_use * uses
        ),
    }
    expect(work.lookup_backward(table, ids, dy), want, "dtable", mistakes)


def lookup(work, table, ids):
    """The learner's two functions as an op."""

    def rule(dy, y):
        return Tensor(work.lookup_backward(table.data, ids, dy.data))

    return ta.record(work.lookup(table.data, ids), (table, rule))


@marks(1)
def different_words(work, random, B=2, S=2, D=3):
    """It is right when all the words differ."""
    table = random.array(B * S + 1, D)
    ids = random.permutation(len(table))[1:].reshape(B, S)
    expect(work.lookup(table, ids), table[ids], "y")
    compare(work, table, ids, random.array(B, S, D))


@marks(3)
def real_sentence(work, random, V=3, S=4, D=2):
    """It is right for a sentence that is longer than the vocabulary."""
    ids = random.integers(V, size=(1, V + S))
    compare(work, random.array(V, D), ids, random.array(*ids.shape, D))


@marks(2)
def real_batch(work, random, B=3, S=3, D=2):
    """It is right for sentences that have words in common."""
    ids = np.stack([random.permutation(S) for _ in range(B + 1)])
    compare(work, random.array(S, D), ids, random.array(B + 1, S, D))


@marks(2)
def finite_differences(work, random, V=3, B=3, S=3, D=2):
    """For any batch, it agrees with finite differences."""
    ids = random.integers(V, size=(B, S))
    expect_gradients(lambda table: lookup(work, table, ids), random.tensor(V, D))


@marks(2, last=True)
def trains(work, random):
    """A Transformer learns its embeddings with it."""
    model = small_translator(Transformer, tied=False)
    model.embedding.forward = lambda ids: lookup(work, model.embedding.weight, ids)
    return train_briefly(model)
