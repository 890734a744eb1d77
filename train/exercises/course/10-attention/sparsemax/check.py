import numpy as np

import tinyattn as ta
from tinyattn import Tensor
from tinyattn.models import Bahdanau
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
    small_translator,
    train_briefly,
)

FORBIDDEN = [ta]


def puzzle(random, kept, dropped):
    """Scores and their sparsemax, made backwards: from p and τ to z."""
    p = np.r_[1 + random.multinomial(20 - kept, [1 / kept] * kept), [0] * dropped] / 20
    p = random.permutation(p)
    return random.array() + np.where(p > 0, p, -abs(random.array(len(p)))), p


def batch(random, B, S):
    counts = 1 + (np.arange(B) + random.integers(S)) % S
    rows = [puzzle(random, kept, S - kept) for kept in counts]
    return map(np.stack, zip(*rows, strict=True))


def sparsemax(work, z):
    """The learner's two functions as an op."""
    return ta.record(
        np.asarray(work.sparsemax(z.data)),
        (z, lambda dp, p: Tensor(work.sparsemax_backward(p.data, dp.data))),
    )


@marks(3)
def one_row(work, random, kept=4, dropped=3):
    """One threshold is taken off a row's scores, and what is left sums to 1."""
    z, p = puzzle(random, kept, dropped - 1)
    got = work.sparsemax(z)
    hint = "The weights are not z - τ for one τ. Dividing them by their sum is no help."
    if not np.isclose(np.sum(got), 1):
        hint = "The weights do not sum to 1."
    mistakes = {
        "This is softmax, which never gives 0.": ta.softmax(Tensor(z)),
        "The weights are in sorted order, not in the order of z.": np.sort(p)[::-1],
        "τ is wrong: only the elements that stay above it have a say in it.": (
            np.maximum(z - (z.sum() - 1) / len(z), 0)
        ),
    }
    expect(got, p, "p", mistakes, hint)


@marks(1)
def rows_apart(work, random, B=3, S=4):
    """Each row of a batch has its own threshold."""
    z, p = batch(random, B, S)
    expect(work.sparsemax(z), p, "p")
    for shape in [(1, B, S), (B, 1, S), (1, B, 1, S)]:
        expect(work.sparsemax(z.reshape(shape)), p.reshape(shape), "p")
    expect(work.sparsemax(z + 1000 * random.array(B, 1)), p, "p")


@marks(1)
def what_cannot_matter(work, random, kept=3, dropped=2):
    """There is no gradient for a score below τ, nor for raising all scores alike."""
    _, p = puzzle(random, kept, dropped)
    dz = np.asarray(work.sparsemax_backward(p, random.array(len(p))))
    assert np.allclose(dz[p == 0], 0), (
        "A score below τ gets a gradient, though moving it a little changes nothing."
    )
    assert abs(dz.sum()) < 1e-6, (
        "dz does not sum to 0, though raising all the scores alike leaves p as it is. "
        "Is τ held fixed, or moved by the wrong elements?"
    )


@marks(3)
def finite_differences(work, random, B=3, S=4):
    """The backward rule agrees with finite differences."""
    z, p = batch(random, B, S)
    dp, x = random.array(B, S), Tensor(np.log(p + (p == 0)), requires_grad=True)
    [softmax_rule] = ta.grad(ta.softmax(x, mask=p > 0), [x], dp)
    dz = work.sparsemax_backward(p, dp)
    assert np.allclose(dz, 0) or not np.allclose(dz, softmax_rule.numpy()), (
        "This is softmax's rule. Above τ, p is a straight line in z: small weights "
        "move as fast as large ones."
    )
    tiny = np.array([0.9999, 0.0001, 0])
    expect(work.sparsemax_backward(tiny, np.array([3.0, 1, 5])), [1, -1, 0], "dz")
    for scores in (z, z[None]):
        expect_gradients(lambda z: sparsemax(work, z), Tensor(scores))
    p, dp, dz = (np.stack([x, x])[:, None] for x in (p, dp, dz))
    expect(work.sparsemax_backward(p, dp), dz, "dz")


@marks(2, last=True)
def trains(work, random):
    """Bahdanau's translator learns with it in the place of softmax."""
    model = small_translator(Bahdanau)

    def attention(query, memory, mask, keys):
        scores = model.attention.score(query[:, None], keys)  # (B, 1, S)
        weights = sparsemax(work, ta.where(mask[:, None], scores, -100))
        return (weights @ memory)[:, 0], weights[:, 0]

    model.attention.forward = attention
    return train_briefly(model)
