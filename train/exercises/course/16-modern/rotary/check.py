import numpy as np

from tinyattn import Tensor, nn
from tinyattn.models import Transformer
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
    small_translator,
    train_briefly,
)

FORBIDDEN = [nn.relative]


def dot(a, b):
    return (a * b).sum(axis=-1)


@marks(1)
def turns(work, random, B=2, T=3, pairs=3):
    """It only turns: no vector's length changes, and position 0 changes nothing."""
    x = random.tensor(B, T + 1, 2 * pairs)
    y = work.rotate(x, np.arange(T + 1))
    hint = (
        "A turn keeps lengths. Look at the signs, and at which numbers share an angle."
    )
    expect(dot(y, y), dot(x, x), "the squared length", hint=hint)
    expect(y[:, 0], x[:, 0], "the output at position 0")


@marks(3)
def by_hand(work, random):
    """At position 1, the pairs of a vector of four turn by 1 and by 0.01."""
    x = Tensor([[0.0, 0, 0, 0], [1, 0, 0, 1]], dtype=float)
    mistakes = {
        "The pairs turn clockwise.": [0.54030, -0.84147, 0.01, 0.99995],
        "The two numbers of a pair do not end up as neighbours.": (
            [0.54030, -0.01, 0.84147, 0.99995]
        ),
        "The second pair turns by 0.1. Look at the exponent of θ.": (
            [0.54030, 0.84147, -0.09983, 0.99500]
        ),
        "The second pair turns by 0.0001. i counts pairs, not numbers.": (
            [0.54030, 0.84147, -0.0001, 1]
        ),
    }
    want = [0.54030, 0.84147, -0.01, 0.99995]
    expect(work.rotate(x, np.arange(2))[1], want, "the second row", mistakes)


@marks(1)
def speeds(work, random, pairs=5):
    """At any width, the pairs' angles fall by equal factors, from 1 towards 0.0001."""
    x = Tensor(np.tile([1.0, 0], (2, pairs)))
    y = work.rotate(x, np.arange(2)).numpy()[1].reshape(pairs, 2)
    angles = np.arctan2(y[:, 1], y[:, 0])
    factors = np.r_[angles[1:], 1e-4] / angles
    expect(angles[0], 1, "the first pair's angle")
    expect(factors, factors[:1].repeat(pairs), "each angle over the one before")
    far = np.array([5000, 70])  # any positions will do
    expect(work.rotate(x, far), nn.rotate(x, far), "the output at 5,000 and at 70")


@marks(2)
def relative(work, random, T=3, pairs=3):
    """A score depends on how far apart two words are, and not on where they are."""
    x, start = random.tensor(T + 1, 2 * pairs), random.integers(1, 20)
    y, later = (work.rotate(x, np.arange(T + 1) + m) for m in (0, start))
    assert not np.allclose(y.numpy(), later.numpy()), (
        "The positions that are given are not used. They need not begin at 0."
    )
    expect(later @ later.T, y @ y.T, "the scores, further on")
    again = work.rotate(y, np.full(T + 1, start))
    expect(again, later, f"turning by m, then by {start}")


@marks(1)
def gradients(work, random, B=2, H=2, T=3, pairs=2):
    """With any number of axes, its gradient agrees with finite differences."""
    x, positions = random.tensor(B, H, T, 2 * pairs), np.arange(T) + 1
    last = work.rotate(x, positions)[-1, -1]
    expect(
        last, work.rotate(x[-1, -1], positions), "the last head of the last sentence"
    )
    expect_gradients(work.rotate, x, positions)


@marks(2, last=True)
def trains(work, random):
    """A Transformer that is given no other positions learns with it."""

    class Rotary(nn.scores.ScaledDot):
        def forward(self, q, k):
            places = np.arange(k.shape[-2])  # the queries are the last of these
            q = work.rotate(q, places[-q.shape[-2] :])
            return super().forward(q, work.rotate(k, places))

    model = small_translator(Transformer, positions="none")
    for block in model.encoder.blocks + model.decoder.blocks:
        block.self_attention.score = Rotary()
    return train_briefly(model)
