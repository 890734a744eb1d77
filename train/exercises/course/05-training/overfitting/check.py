import numpy as np

from tinyattn import Tensor
from tinyattn.models import (
    Cho,
    search,
)
from tinyattn.train.data import practice
from tinyattn.train.exercises import (
    expect,
    investigations,
    marks,
)


def small(dropout=0.0):
    return Cho(len(practice.WORDS), 4, 4, dropout=dropout)


def compare(work, random, model, N):
    pairs = practice.sentences(N, 2, seed=int(random.integers(99)))
    pairs[0] = "the cat", "le félin"  # an unknown word counts too
    got = work.mean_loss(model, pairs)
    assert not isinstance(got, Tensor), "Return a plain number: see `.item()`."
    assert model.training, "The model is left in evaluation mode, so dropout stays off."
    ids = [
        [practice.encode([text])[0, :-1].tolist() for text in pair] for pair in pairs
    ]
    log_p = [search.force(model, *pair)[0] for pair in ids]
    mistakes = {
        "This is the mean of the sentences' means. Each id counts alike.": -np.mean(
            [x.mean() for x in log_p]
        ),
        "The loss is divided by the sentences, and not by the ids.": -np.mean(
            [x.sum() for x in log_p]
        ),
    }
    is_random = work.mean_loss(model, pairs) != got
    hint = "Two measurements differ. Is dropout on?" * bool(is_random)
    expect(got, -np.concatenate(log_p).mean(), "the loss", mistakes, hint)


@marks(3)
def per_token(work, random, N=3):
    """mean_loss is the loss for each French id."""
    compare(work, random, small(), N)


@marks(2)
def no_dropout(work, random):
    """It measures without dropout, and leaves the model as it was."""
    compare(work, random, small(dropout=0.5), 2)
    model = small().eval()
    work.mean_loss(model, practice.sentences(1))
    assert not model.training, "A model in evaluation mode is put into training mode."


@marks(2)
def best_step(work, random, N=5):
    """best_step is the earliest step with the lowest loss."""
    steps, losses = 10 * np.arange(1, N + 2), random.integers(1, 4, N + 1) / 2
    given = {int(steps[i]): float(losses[i]) for i in random.permutation(N + 1)}
    expect(work.best_step(given), steps[losses.argmin()], "the step")


conclusion = investigations.conclusion(
    "b",
    {
        "a": "Look at the second half of the validation curve.",
        "c": "Look at the end of the training curve.",
    },
)
explanation = investigations.explanation
