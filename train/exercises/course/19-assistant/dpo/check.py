import numpy as np

from tinyattn import Tensor
from tinyattn.train.exercises import expect, expect_gradients, marks


def mean_loss(margins):
    return np.logaddexp(0, -margins).mean()


def log_ps(random, B):
    return [Tensor(random.array(B) - 3) for _ in range(4)]


@marks(3)
def answers(work, random, B=2, T=3, V=3):
    """answer_log_p adds up the log-probabilities of the targets that count."""
    logits = random.tensor(B, T + 2, V + 1)
    targets = random.integers(V + 1, size=(B, T + 2))
    mask = random.permuted(np.tile(np.arange(T + 2) > 0, (B, 1)), axis=1)
    raw = np.take_along_axis(logits.numpy(), targets[..., None], 2)[..., 0]
    each = raw - np.logaddexp.reduce(logits.numpy(), axis=2)
    want = each.sum(axis=1, where=mask)
    mistakes = {
        "The mask is not used.": each.sum(axis=1),
        "It is the mean over the answer, and must be the sum.": want / (T + 1),
        "These are logits, and not log-probabilities.": raw.sum(axis=1, where=mask),
        "The sign is wrong: a log-probability is negative.": -want,
    }
    expect(work.answer_log_p(logits, targets, mask), want, "log p", mistakes)
    expect_gradients(lambda logits: work.answer_log_p(logits, targets, mask), logits)


@marks(3)
def loss(work, random, B=3):
    """dpo_loss is the mean of -log σ of the rewards' difference."""
    given, beta = log_ps(random, B + 1), float(random.choice([0.1, 0.3, 0.5, 2]))
    a, b, a_before, b_before = (x.numpy() for x in given)
    margins = beta * (a - a_before - b + b_before)
    mistakes = {
        "It prefers the rejected answer.": mean_loss(-margins),
        "β is not used.": mean_loss(margins / beta),
        "The reference is not used.": mean_loss(beta * (a - b)),
        "It is the sum over the batch, and must be the mean.": (
            (B + 1) * mean_loss(margins)
        ),
    }
    expect(work.dpo_loss(*given, beta), mean_loss(margins), "the loss", mistakes)


@marks(2)
def gradients(work, random, B=3):
    """Gradients reach the model, also at the first step, but not the reference."""
    a, b, *reference = log_ps(random, B)

    def loss_of(chosen, rejected):
        return work.dpo_loss(chosen, rejected, *reference, 0.5)

    expect_gradients(loss_of, a, b)
    given = [Tensor(x.numpy(), requires_grad=True) for x in (a, b, a, b)]
    work.dpo_loss(*given, 0.5).backward()
    hint = "At the first step the rewards are equal. Is there a corner at 0, as in abs?"
    expect(given[0].grad, np.full(B, -0.25 / B), "the gradient of chosen", hint=hint)
    assert given[2].grad is None and given[3].grad is None, (
        "The reference gets a gradient, so it is not frozen."
    )


@marks(2)
def large_rewards(work, random, B=2):
    """A very large difference does not overflow, in the loss or in its gradient."""
    margins = 1000 * random.array(B) + np.array([[4000], [-4000]])
    chosen = Tensor(margins.ravel() - 9000, requires_grad=True)
    result = work.dpo_loss(chosen, *[Tensor(np.full(2 * B, -9000.0))] * 3, 1.0)
    hint = "exp of a large number overflows, and log of a tiny one is -inf."
    expect(result, mean_loss(margins), "the loss", hint=hint)
    result.backward()
    want = np.repeat([0, -1], B) / (2 * B)
    expect(chosen.grad, want, "the gradient of chosen", hint=hint)
