"""Investigate: what happens when there are too few examples?

Write `mean_loss`, which measures a model on pairs of an English and a French text. It
is `model.loss` of them all, divided by the number of French ids that are not PAD, as a
plain number. `practice.encode` turns a list of texts into ids. The measurement must not
use dropout, and must leave the model as it was: see `model.evaluating()`.

Also write `best_step`. From each step's validation loss, it picks the step whose model
you would keep. If several are equally good, take the earliest.

Then run this file, and open overfitting.svg. Set ANSWER to the statement that
the figure supports. In EXPLANATION, say in 25 words or more why that happens.

a. Both losses fall all the time, so longer training is always better.
b. The training loss falls almost to 0, but the validation loss turns and rises again.
c. Both losses stay high, because the model is too small to learn 24 sentences.
"""

import tinyattn as ta
from tinyattn.models import PAD, Cho, Translator  # noqa: F401
from tinyattn.train import draw_curve
from tinyattn.train.data import practice
from tinyattn.train.exercises import train_steps


def mean_loss(model: Translator, pairs: list[tuple[str, str]]) -> float:
    raise NotImplementedError


def best_step(validation_losses: dict[int, float]) -> int:
    raise NotImplementedError


ANSWER = "?"
EXPLANATION = """
"""


def figure():
    ta.seed(0)
    model = Cho(len(practice.WORDS), width=32, hidden=32, dropout=0.0)
    seen, unseen = practice.sentences(24, clauses=1), practice.held_out(100, clauses=1)
    batch = [practice.encode(side) for side in zip(*seen, strict=True)]
    training, validation = {}, {}
    for step in range(0, 201, 10):
        training[step], validation[step] = (
            mean_loss(model, seen),
            mean_loss(model, unseen),
        )
        train_steps(model, [batch] * 10)
    print("The model to keep is that of step", best_step(validation))
    return draw_curve({"training": training, "validation": validation})


if __name__ == "__main__":
    figure().save("overfitting.svg")
