import numpy as np

from tinyattn import optim
from tinyattn.models import (
    Cho,
)
from tinyattn.train.data import practice
from tinyattn.train.exercises import (
    expect,
    investigations,
    marks,
)


def small(dropout=0.0):
    return Cho(len(practice.WORDS), 4, 4, dropout=dropout)


def library(model, batches, rate, clear=True):
    optimizer, losses = optim.SGD(model.parameters(), rate), []
    for source, target in batches:
        if clear:
            optimizer.zero_grad()
        mean = model.loss(source, target) / np.count_nonzero(target)
        mean.backward()
        optimizer.step()
        losses.append(mean.item())
    return losses


def compare(work, random, steps, rate):
    batches = list(practice.batches(steps, 2, clauses=1, seed=int(random.integers(99))))
    batches[0][1][0, 0] = 1  # an unknown word counts too
    models = [small() for _ in range(3)]
    for other in models[1:]:
        other.load_state_dict(models[0].state_dict())
    want, piled_up = (
        library(models[1], batches, rate),
        library(models[2], batches, rate, False),
    )
    mistakes = {
        "The gradients of earlier steps are never cleared.": piled_up,
        "The loss is not divided by the number of ids.": np.multiply(
            want[:1], np.count_nonzero(batches[0][1])
        ),
    }
    expect(work.descend(models[0], batches, rate), want, "the losses", mistakes)
    got, want = (
        np.concatenate([p.numpy().ravel() for p in m.parameters()]) for m in models[:2]
    )
    expect(
        got,
        want,
        "the model's weights",
        hint="The losses are right, but the last step is not.",
    )


@marks(3)
def one_step(work, random):
    """One step gives the loss per token, and moves every weight."""
    compare(work, random, 1, rate=0.5)


@marks(4)
def more_steps(work, random):
    """Each step uses only its own batch's gradient."""
    compare(work, random, 3, rate=0.8)


conclusion = investigations.conclusion(
    "c",
    {"a": "Look at the highest rate.", "b": "Compare the ends of the three curves."},
)
explanation = investigations.explanation
