import numpy as np

import tinyattn as ta
from tinyattn import fused, nn
from tinyattn.models import Bahdanau
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
    small_translator,
    train_briefly,
)

FORBIDDEN = [ta.softmax, ta.log_softmax, nn.attention, fused.attention]


def compare(work, scores, memory, mask, hint=""):
    context, weights = nn.attend(scores[:, None], memory, mask[:, None])
    mistakes = {
        "The weights sum to less than 1: the padding still takes its share, which is "
        "then thrown away.": ta.softmax(scores) * mask,
        "A score of 0 is an ordinary score, and e⁰ = 1.": ta.softmax(scores * mask),
        "A score of 0 is an ordinary score, and takes its share.": (
            ta.softmax(scores * mask) * mask
        ),
        "The mask is upside down: True is a real word.": ta.softmax(scores, mask=~mask),
    }
    mistakes["The mask is upside down: it hides every word of a full row."] = ta.where(
        mask.all(axis=1, keepdims=True), np.nan, ta.softmax(scores, mask=~mask)
    )
    got = work.attend(scores, memory, mask)
    if hint:  # with such scores, all the mistakes look alike
        is_lost = not (abs(got[1]).sum(axis=1) > 1e-9).all()
        mistakes, hint = {}, hint * is_lost
    expect(got[1], weights[:, 0], "the attention", mistakes, hint)
    expect(got[0], context[:, 0], "the context")


@marks(1)
def no_padding(work, random, B=2, S=4, D=2):
    """Without padding, it is still a softmax and an average."""
    compare(work, random.tensor(B, S), random.tensor(B, S, D), np.ones((B, S), bool))


@marks(4)
def padding(work, random, B=3, S=3, D=2):
    """Padding changes neither the weights nor the context."""
    given = random.tensor(B, S + 1), random.tensor(B, S + 1, D), random.mask(B, S + 1)
    compare(work, *given)


@marks(2)
def loud_padding(work, random, B=2, S=3):
    """That holds even when the padding has by far the highest score."""
    mask = random.mask(B, S + 1)
    scores = random.tensor(B, S + 1) + np.where(mask, -500, 500)
    hint = (
        "Beside the padding's power, the words' powers round to 0, and nothing done "
        "afterwards brings them back."
    )
    compare(work, scores, random.tensor(B, S + 1, 1), mask, hint)
    compare(
        work,
        scores + 1500 * np.arange(1, B + 1)[:, None],
        random.tensor(B, S + 1, 1),
        mask,
        hint,
    )
    compare(work, scores * 100, random.tensor(B, S + 1, 1), mask, hint)


@marks(1)
def gradients(work, random, B=2, S=3, D=2):
    """Its gradients agree with finite differences."""
    given = random.tensor(B, S + 1), random.tensor(B, S + 1, D), random.mask(B, S + 1)
    expect_gradients(work.attend, *given)


@marks(2, last=True)
def trains(work, random):
    """Bahdanau's translator learns with it."""
    model = small_translator(Bahdanau)

    def attention(query, memory, mask, keys):
        scores = model.attention.score(query[:, None], keys)[:, 0]
        return work.attend(scores, memory, mask)

    model.attention.forward = attention
    return train_briefly(model)
