import numpy as np

import tinyattn as ta
from tinyattn.models import (
    pad,
)
from tinyattn.train.exercises import (
    expect,
    investigations,
    marks,
)

FORBIDDEN = [ta]


def compare(work, rows):
    ids = pad(rows)
    with_eos = pad([[3, *row[::-1]] for row in rows])[:, :-1]
    for row, words in zip(with_eos, rows, strict=True):
        row[len(words) + 1 :] = 0
    mistakes = {
        "EOS is reversed with the words. It must stay where it is.": with_eos,
        "The whole row is reversed, with its padding.": ids[:, ::-1],
    }
    got = work.reversed_words(ids)
    expect(got, pad([row[::-1] for row in rows]), "the result", mistakes)
    assert np.asarray(got).dtype.kind in "iu", "Ids must stay whole numbers."


@marks(3)
def one_row(work, random, S=4):
    """It reverses a sentence's words, and leaves EOS at the end."""
    compare(work, [(4 + random.permutation(S)).tolist()])


@marks(4)
def padded(work, random, B=3, S=4):
    """In a batch, each row is reversed within its own length."""
    lengths = random.permutation([S + 1, *random.integers(S + 1, size=B)])
    compare(work, [(4 + random.permutation(n)).tolist() for n in lengths])


conclusion = investigations.conclusion(
    "c",
    {
        "a": "The two curves without positions lie exactly on each other.",
        "b": 'Compare the ends of the curves "sinusoidal" and "none".',
    },
)
explanation = investigations.explanation
