import numpy as np

from tinyattn import Tensor, nn
from tinyattn.models import Bahdanau
from tinyattn.models.symbols import PAD
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
    small_translator,
    train_briefly,
)


def penalty(work, weights, beta=1.0):
    """For a batch without padding."""
    B, T, S = np.shape(weights)
    masks = np.ones((B, S), bool), np.ones((B, T), bool)
    return work.coverage_penalty(Tensor(weights, dtype=float), *masks, beta)


def attention(random, B, T, S):
    return random.integers(1, 10, (B, T, S)) / 20 + 0.001  # no coverage is just 1


@marks(3)
def by_hand(work, random):
    """It is right for two steps and three words, as worked by hand."""
    weights = [[[0.7, 0.2, 0.1], [0.5, 0.3, 0.2]]]  # coverage 1.2, 0.5 and 0.3
    mistakes = {
        "The penalty is 0, because each step's weights sum to 1. Sum the other way.": [
            0
        ],
        "Coverage above 1 earns a reward.": [-0.85740],
        "The words are averaged, not summed.": [-0.31619],
        "The sign is wrong.": [0.94856],
        "β is left out.": [-1.89712],
        "The logarithm is taken of single weights, not of a word's coverage.": [
            -3.88268
        ],
    }
    expect(penalty(work, weights, beta=0.5), [-0.94856], "the penalty", mistakes)


@marks(1)
def covered(work, random, B=2, S=3, again=3):
    """It is 0 for each sentence whose words all get a step or more to themselves."""
    steps = [np.r_[:S, random.integers(S, size=again - 1)] for _ in range(B)]
    weights = np.eye(S)[random.permuted(steps, axis=1)]
    expect(penalty(work, weights), np.zeros(B), "the penalty")


@marks(1)
def skipped(work, random):
    """A word that gets less weight than FLOOR costs log FLOOR."""
    mistakes = {"The logarithm of 0 is taken.": [-np.inf]}
    expect(penalty(work, [[[1, 0]]]), [-13.81551], "the penalty", mistakes)
    mistakes = {"FLOOR is added to the coverage. It is a lower limit.": [-26.12695]}
    got = penalty(work, [[[1, 5e-7, 2e-6]]])
    expect(got, [-26.93787], "the penalty", mistakes)


@marks(2)
def padding(work, random, B=2, T=3, S=3):
    """Padding on either side changes nothing."""
    weights = attention(random, B, T + 1, S + 1)
    source, target = random.mask(B, S + 1), random.mask(B, T + 1)
    got = work.coverage_penalty(Tensor(weights), source, target, 1.0)
    s, t = source[0].sum(), target[0].sum()
    mistakes = {
        "Padding in the source is punished for being skipped.": weights[:1, :t],
        "What the padding of the target looks at counts as coverage.": weights[
            :1, :, :s
        ],
        "The masks are not used.": weights[:1],
        "Padding in the source is wiped to 0, and then punished for it.": (
            weights[:1, :t] * source[0]
        ),
    }
    mistakes = {hint: penalty(work, wrong) for hint, wrong in mistakes.items()}
    want = penalty(work, weights[:1, :t, :s])
    expect(got[:1], want, "the first sentence's penalty", mistakes)
    want = penalty(work, weights[-1:, : target[-1].sum(), : source[-1].sum()])
    expect(got[-1:], want, "the last sentence's penalty")


@marks(1)
def gradients(work, random, B=2, T=4, S=3):
    """Its gradient agrees with finite differences."""
    weights, masks = attention(random, B, T, S), (random.mask(B, S), random.mask(B, T))
    expect_gradients(work.coverage_penalty, Tensor(weights), *masks, 0.2)


@marks(2, last=True)
def trains(work, random):
    """Bahdanau's translator learns with it as a part of its loss."""
    model = small_translator(Bahdanau)

    def loss(source, target):
        features, maps = model(source, target)
        masks = source != PAD, target != PAD
        surprise = nn.cross_entropy(model.output(features), target, PAD, 0, "sum")
        return surprise - work.coverage_penalty(maps["alignment"], *masks, 0.2).sum()

    model.loss = loss
    return train_briefly(model)
