import numpy as np

import tinyattn as ta
from tinyattn import Tensor, fused, nn
from tinyattn.models import Luong
from tinyattn.nn import scores
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
    small_translator,
    train_briefly,
)

FORBIDDEN = [scores, nn.attention, fused.attention]


def inputs(random, B, T, S, Q, D):
    return random.tensor(B, T, Q), random.tensor(B, S, D), random.tensor(Q, D)


def library(queries, memory, W):
    score = scores.General(1)
    vars(score.W).update(weight=W)
    return score(queries, score.keys(memory))


@marks(2)
def identity(work, random, S=3, D=3):
    """With the identity for W, it is the dot product."""
    queries, memory, _ = inputs(random, 1, S, S, D, D)
    want = scores.dot(queries, memory)
    mistakes = {
        "Queries and words have changed places: a row is for one query.": want.mT,
        "The scores are divided by √D, which came only with the Transformer.": (
            want / D**0.5
        ),
        "These are weights. Return the scores from before the softmax.": ta.softmax(
            want
        ),
    }
    got = work.general_score(queries, memory, Tensor(np.eye(D)))
    expect(got, want, "the scores", mistakes)


@marks(3)
def square(work, random, T=2, S=4, D=3):
    """W[i, j] says how much q[i] h[j] adds to the score."""
    queries, memory, W = given = inputs(random, 1, T, S, D, D)
    mistakes = {
        "W is transposed: its rows go with the query.": library(queries, memory, W.T),
        "W is not used.": scores.dot(queries, memory),
        "W is used twice, on both sides.": library(queries, memory, W @ W.T),
    }
    expect(work.general_score(*given), library(*given), "the scores", mistakes)


@marks(2)
def any_sizes(work, random, B=2, T=3, S=4, Q=2, D=3):
    """It is right for a batch, and when the two widths differ."""
    given = inputs(random, B, T, S, Q, D)
    expect(work.general_score(*given), library(*given), "the scores")


@marks(1)
def gradients(work, random, S=3, D=2):
    """Gradients reach every input, and agree with finite differences."""
    expect_gradients(work.general_score, *inputs(random, 2, 2, S, D, D))


@marks(2, last=True)
def trains(work, random):
    """Luong's translator learns where to look with it."""
    model = small_translator(Luong)
    score = model.attention.score
    score.keys = lambda memory: memory
    score.forward = lambda q, memory: work.general_score(q, memory, score.W.weight)
    return train_briefly(model)
