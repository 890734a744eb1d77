import tinyattn as ta
from tinyattn import fused, nn
from tinyattn.models import Bahdanau
from tinyattn.nn import scores
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
    small_translator,
    train_briefly,
)

FORBIDDEN = [scores, nn.attention, fused.attention]


def inputs(random, B, S, Q, D, A):
    shapes = [(B, Q), (B, S, D), (A, Q), (A, D), (A,)]
    return [random.tensor(*shape) / 2 for shape in shapes]


def library(query, memory, W, U, v):
    score = scores.Additive(1, 1, 1)
    del score.W.weight, score.U.weight, score.v  # to make room for plain tensors
    score.W.weight, score.U.weight, score.v = W, U, v
    return score(query[:, None], score.keys(memory))[:, 0]


@marks(3)
def one_sentence(work, random, S=3, D=2):
    """It is right for one sentence."""
    query, memory, W, U, v = given = inputs(random, 1, S, D, D, D)
    want, tiny = library(*given), 1e-4  # near 0, tanh is a straight line
    mistakes = {
        "There is no tanh, so the query moves all the scores alike, and the softmax "
        "will not see it.": library(query, memory, tiny * W, tiny * U, v / tiny),
        "The query and the word are squashed apart, so they never meet.": (
            library(query, memory, W, 0 * U, v) + library(query, memory, 0 * W, U, v)
        ),
        "The rows and columns of W and U are mixed up: they are (out, in).": (
            library(query, memory, W.T, U.T, v)
        ),
        "W and U have changed places.": library(query, memory, U, W, v),
        "v is not used.": library(query, memory, W, U, v**0),
        "These are weights. Return the scores from before the softmax.": ta.softmax(
            want
        ),
    }
    expect(work.additive_score(*given), want, "the scores", mistakes)


@marks(2)
def own_query(work, random, B=3, D=2):
    """In a batch, each sentence is scored against its own query."""
    query, memory, *weights = given = inputs(random, B, B, D, D, D)
    crossed = library(query, memory.swapaxes(0, 1), *weights).T
    mistakes = {
        "Word s is scored against query s. Broadcasting lines axes up from the right, "
        "so the batch's axis met the words'.": crossed
    }
    expect(work.additive_score(*given), library(*given), "the scores", mistakes)


@marks(2)
def any_sizes(work, random, B=2, S=3, Q=4, D=2, A=3):
    """It is right when all the sizes differ."""
    given = inputs(random, B, S, Q, D, A)
    expect(work.additive_score(*given), library(*given), "the scores")


@marks(1)
def gradients(work, random, S=3, D=2):
    """Gradients reach every input, and agree with finite differences."""
    expect_gradients(work.additive_score, *inputs(random, 2, S, D, D, D))


@marks(2, last=True)
def trains(work, random):
    """Bahdanau's translator learns where to look with it."""
    model = small_translator(Bahdanau)
    score = model.attention.score
    weights = score.W.weight, score.U.weight, score.v
    score.keys = lambda memory: memory
    score.forward = lambda q, h: work.additive_score(q[:, 0], h, *weights)[:, None]
    return train_briefly(model)
