"""Investigate: what does the learning rate change?

Write `descend`, which trains a model by plain gradient descent. For each batch, the
loss is `model.loss(source, target)`, divided by the number of the target's ids that are
not PAD. Every weight then moves by -rate times its gradient of that loss. Return each
batch's loss from before its step, as a list of plain numbers.

Then run this file, and open learning-rate.svg. Set ANSWER to the statement that
the figure supports. In EXPLANATION, say in 25 words or more why that happens.

a. The higher the rate, the faster the loss falls.
b. The rate changes only the speed. After 150 steps, all three have about the same loss.
c. A low rate is slow, and a very high rate makes the loss worse than at the start.
"""

import numpy as np

import tinyattn as ta
from tinyattn.models import PAD, Cho, Translator  # noqa: F401
from tinyattn.train import draw_curve
from tinyattn.train.data import practice


def descend(
    model: Translator, batches: list[tuple[np.ndarray, np.ndarray]], rate: float
) -> list[float]:
    raise NotImplementedError


ANSWER = "?"
EXPLANATION = """
"""


def figure():
    curves = {}
    for rate in (0.02, 0.5, 3):
        ta.seed(0)
        model = Cho(len(practice.WORDS), width=32, hidden=32, dropout=0.0)
        batches = list(practice.batches(150, 16, clauses=1))
        with np.errstate(all="ignore"):  # the weights may overflow
            curves[f"rate {rate}"] = np.fmin(descend(model, batches, rate), 8)
    return draw_curve(curves, y="loss, cut off at 8")


if __name__ == "__main__":
    figure().save("learning-rate.svg")
