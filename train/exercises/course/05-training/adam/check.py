import numpy as np

import tinyattn as ta
from tinyattn import optim
from tinyattn.models import (
    PAD,
    LanguageModel,
)
from tinyattn.train.data import practice
from tinyattn.train.exercises import (
    expect,
    marks,
)

FORBIDDEN = [ta]


def library(w, g, m, v, *rest):
    m, v = m.copy(), v.copy()
    return optim.optimizers.adam(w, g, m, v, *rest), m, v


def inputs(random, *shape):
    w, g, m, v = random.array(4, *shape)
    return w, g, m, abs(v)


@marks(2)
def first_step(work, random, N=3):
    """The first step moves each weight by the rate, whatever its gradient's size."""
    w, g, _, _ = inputs(random, N)
    given = w, 100 * g, 0 * w, 0 * w
    mistakes = {
        "The step goes uphill.": w + 0.1 * np.sign(g),
        "m and v are not corrected.": library(*given, 10**6, 0.1, 0.9, 0.999, 0)[0],
    }
    got = work.adam_step(*given, 1, 0.1, 0.9, 0.999, 1e-8)[0]
    expect(got, w - 0.1 * np.sign(g), "the new w", mistakes)


@marks(2)
def means(work, random, N=3, t=3):
    """m and v are running means."""
    given = *inputs(random, N), t, 0.1, *random.permutation([0.5, 0.75]), 1e-8
    _, m, v = library(*given)
    corrected = m / (1 - given[6] ** t), v / (1 - given[7] ** t)
    mistakes = {"m and v are returned with the correction in them.": corrected}
    expect(work.adam_step(*given)[1:], (m, v), "(m, v)", mistakes)


@marks(4)
def later_steps(work, random, N=2, M=3, t=5):
    """Any step is right, for any rate, betas and ε."""
    rate, beta1, beta2, eps = random.choice(range(1, 10), 4, replace=False) / 10
    given = *inputs(random, N, M), t, rate, beta1, beta2
    mistakes = {"ε is left out.": library(*given, 0)[0]}
    expect(
        work.adam_step(*given, eps)[0], library(*given, eps)[0], "the new w", mistakes
    )


@marks(2, last=True)
def trains(work, random):
    """A language model's loss falls with it."""
    model = LanguageModel(len(practice.WORDS), 16, layers=1, ffn=16, dropout=0.0)
    memory, losses = {p: (0 * p.data, 0 * p.data) for p in model.parameters()}, []
    for t, (_, text) in enumerate(practice.batches(30, 16, clauses=1), 1):
        loss = model.loss(text[:, :0], text) / (text != PAD).sum()
        losses.append(loss.item())
        for p, g in zip(memory, ta.grad(loss, list(memory)), strict=True):
            w, *memory[p] = work.adam_step(
                p.data, g.data, *memory[p], t, 0.03, 0.9, 0.98, 1e-8
            )
            p.data = np.asarray(w, np.float32)
    assert losses[-1] < 2, f"The loss is still {losses[-1]:.2f}."
    return f"In 30 steps, the loss went from {losses[0]:.2f} to {losses[-1]:.2f}."
