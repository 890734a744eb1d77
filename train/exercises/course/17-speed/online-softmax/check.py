import numpy as np

import tinyattn as ta
from tinyattn import Tensor, nn
from tinyattn.models import Bahdanau, greedy
from tinyattn.train.exercises import expect, marks, small_translator, train_briefly

FORBIDDEN = [ta]


def library(scores, values):
    return nn.attend(Tensor(scores[:, None]), Tensor(values))[0].numpy()[:, 0]


def online(work, scores, values, n):
    summary, sizes = None, set()
    for start in range(0, scores.shape[1], n):
        block = scores[:, start : start + n], values[:, start : start + n]
        summary = work.absorb(summary, *block)
        sizes.add(sum(np.size(part) for part in summary))
    assert len(sizes) == 1, "The summary grows, so the blocks are kept after all."
    return work.context(summary)


def compare(work, random, scores, n, D=1, if_nan=""):
    values = random.array(*scores.shape, D)
    got, mistakes = online(work, scores, values, n), {}
    if np.isfinite(scores).all():
        cuts = range(n, scores.shape[1], n)
        blocks = map(library, np.split(scores, cuts, 1), np.split(values, cuts, 1))
        ends = np.minimum(np.arange(scores.shape[1]) // n * n + n, scores.shape[1])
        so_far = np.maximum.accumulate(scores, axis=1)[:, ends - 1]
        total = np.exp(scores - so_far[:, -1:]).sum(axis=1, keepdims=True)
        mistakes = {
            "Each block has a softmax of its own, and all the blocks count alike.": (
                np.mean(list(blocks), axis=0)
            ),
            "What was summed before was measured from another largest score.": (
                library(scores - so_far, values)
            ),
            "The sum is not divided by the total of the powers.": (
                library(scores, values) * total
            ),
        }
    hint = "" if np.isfinite(got).all() else if_nan
    expect(got, library(scores, values), "the context", mistakes, hint)


@marks(2)
def best_first(work, random, B=2, n=2, blocks=3, D=2):
    """It is exact when the largest score comes first."""
    compare(work, random, np.sort(random.array(B, n * (blocks + 1)))[:, ::-1], n, D)


@marks(3)
def best_later(work, random, B=2, n=2, blocks=3, D=2):
    """It is exact when a later block brings a larger score."""
    compare(work, random, np.sort(random.array(B, n * blocks + 1)), n, D)


@marks(2)
def extreme(work, random, B=3, n=2, blocks=3):
    """Scores near 1000, or near -1000, give the same as any others."""
    sizes = np.where(np.arange(B) % 2, -1000, 1000)[:, None]
    scores = random.array(B, n * blocks) + random.choice([-1, 1]) * sizes
    hint = (
        "exp overflows, or rounds everything to 0. Each query must measure its scores "
        "from its own largest so far."
    )
    compare(work, random, scores, n, if_nan=hint)
    jumps = 998 * random.choice([-1, 0, 1], scores.shape)  # within one row, too
    jumps[0, :n], jumps[0, -1] = -998, 998
    compare(work, random, random.array(*scores.shape) + jumps, n, if_nan=hint)


@marks(1)
def hidden(work, random, B=2, n=2, blocks=3):
    """Hidden keys count for nothing, even if they fill a whole block."""
    scores = random.array(B, n * (blocks + 2))
    scores[random.random(scores.shape) < 0.4] = -np.inf
    scores[:, n] = random.array(B)
    scores[0, :n] = scores[-1, -n:] = -np.inf
    compare(work, random, scores, n, if_nan="-inf minus -inf is NaN, and NaN stays.")


@marks(2, last=True)
def translates(work, random):
    """Bahdanau's translator, once trained, translates with it, two words at a time."""

    def search(model, sources):
        def attention(query, memory, mask, keys):
            scores = model.attention.score(query[:, None], keys).numpy()[:, 0]
            context = online(work, np.where(mask, scores, -np.inf), memory.numpy(), 2)
            return Tensor(context), Tensor(mask)  # there are no weights to draw

        model.attention.forward = attention
        return greedy(model, sources)

    return train_briefly(small_translator(Bahdanau), search=search)
