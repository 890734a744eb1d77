import numpy as np

import tinyattn as ta
from tinyattn.models import Bahdanau, pad
from tinyattn.train.exercises import expect, marks, small_translator

FORBIDDEN = [ta]


def of_shape(x, shape):
    assert np.shape(x) == shape, "f must be given an array of the same shape as x."
    return x


@marks(3)
def plane(work, random, N=4):
    """It finds the slopes of a plane."""
    x, want = random.array(N), np.arange(1.0, N + 1)

    def f(x):
        """x[0] + 2 x[1] + 3 x[2] + ..."""
        return float(of_shape(x, (N,)) @ want)

    mistakes = {
        "The slopes are twice too steep. How far apart are the two points?": 2 * want,
        "The slopes are half what they should be. How far apart are the two points?": (
            want / 2
        ),
        "The sign is wrong.": -want,
        "f saw the same x twice. Are two of your names one and the same array?": 0 * x,
        "All the elements are moved at once.": np.full(N, want.sum()),
    }
    expect(work.numerical_gradient(f, x), want, "the gradient", mistakes)


@marks(2)
def parabola(work, random, N=3):
    """It uses the step that it is given, and is exact for a parabola."""

    def f(x):
        """the sum of the squares of x"""
        return float((x * x).sum())

    x = random.array(N)
    mistakes = {
        "This looks to one side only, so its error is as large as the step.": 2 * x + 1,
        "This looks back only, so its error is as large as the step.": 2 * x - 1,
    }
    expect(work.numerical_gradient(f, x, 1.0), 2 * x, "the gradient", mistakes)

    def cubes(x):
        """the sum of the cubes of x"""
        return float((x**3).sum())

    mistakes = {"`step` is not used.": 3 * x**2}
    got = work.numerical_gradient(cubes, x, 0.5)
    expect(got, 3 * x**2 + 0.25, "the gradient", mistakes)


@marks(2)
def one_at_a_time(work, random, N=2, M=3):
    """In an array of any shape, it moves one element at a time."""

    def f(x):
        """the square of the sum of x"""
        return float(of_shape(x, (N, M)).sum() ** 2)

    x = random.array(N, M)
    want = np.full((N, M), 2 * x.sum())
    stray = 2 * np.arange(N * M).reshape(N, M)
    mistakes = {
        "An element is left where it was moved to, and spoils the next.": want - stray,
        "An element is not put back before the next is moved.": want + stray,
        "A whole row is moved at once.": want * M,
    }
    expect(work.numerical_gradient(f, x, 1.0), want, "the gradient", mistakes)

    def squares(x):
        """the sum of the squares of x"""
        return float((x * x).sum())

    for x in (random.array(M, 2, N).T, random.array(), random.array(2, 1, N, 2)):
        expect(work.numerical_gradient(squares, x), 2 * x, "the gradient")


@marks(2)
def coarse_numbers(work, random, N=3):
    """It is as accurate when x holds float32 or whole numbers."""

    def f(x):
        """the sum of the sines of x"""
        return float(np.sin(x).sum())

    hint = "The step, or the slope, is rounded to what the dtype of x can hold."
    for dtype in (np.float64, np.float32, np.int64):
        x = random.integers(1, 10, N).astype(dtype)
        got = work.numerical_gradient(f, x)
        expect(
            got,
            np.cos(x.astype(float)),
            "the gradient",
            {},
            hint * (dtype != np.float64),
        )


@marks(1, last=True)
def real_model(work, random):
    """It confirms the gradient of a translator's attention vector."""
    model = small_translator(Bahdanau, width=6, hidden=6)
    for p in model.parameters():
        p.data = 3 * p.data.astype(np.float64)
    v, batch = model.attention.score.v, (pad([[4, 5, 6]]), pad([[7, 8]]))
    [want] = ta.grad(model.loss(*batch), [v])

    def f(x):
        """the translator's loss, with x as its attention vector"""
        v.data = np.array(x)
        return model.loss(*batch).item()

    got = work.numerical_gradient(f, v.numpy())
    expect(got, want, "the gradient")
    return f"Yours and autograd's differ by {abs(got - want.numpy()).max():.0e}."
