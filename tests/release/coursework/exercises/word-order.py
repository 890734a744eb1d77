# exercise: word-order
# Keep the line above. To grade this file: tinyattn exercise check FILE
"""Investigate: can attention see the order of words?

Write `reversed_words`. It gets a batch of ids (B, S), in which each row has its words,
then EOS, then PAD. It returns a new array in which each row's words are in the opposite
order. EOS and PAD stay where they are. Use NumPy alone.

The figure trains two Transformers, one with positions and one without. It measures each
on new sentences, and on the same sentences with the English words reversed.

Then run this file, and open word-order.svg. Set ANSWER to the statement that
the figure supports. In EXPLANATION, say in 25 words or more why that happens.

a. Without positions, the loss is higher, and reversing the source raises it further.
b. Both models learn equally well, because attention finds the order by itself.
c. Without positions, the loss is higher, and reversing the source does not change it.
"""

import numpy as np

import tinyattn as ta
from tinyattn.models import PAD, Transformer
from tinyattn.train import draw_curve
from tinyattn.train.data import practice
from tinyattn.train.exercises import train_steps

EOS = 3  # PAD is 0, and every word has an id above 3


def reversed_words(ids: np.ndarray) -> np.ndarray:
    turned = np.array(ids)
    for row in turned:
        row[row > EOS] = row[row > EOS][::-1]
    return turned


ANSWER = "c"
EXPLANATION = """
Attention takes a weighted sum over the source words, and a sum does not depend on
the order of its terms. Without positions the model sees only a bag of words, so it
cannot tell which animal follows which.
"""


def figure():
    pairs, curves = practice.held_out(100, clauses=1), {}
    source, target = (practice.encode(side) for side in zip(*pairs, strict=True))
    sources = {"": source, ", reversed": reversed_words(source)}
    for positions in ("sinusoidal", "none"):
        ta.seed(0)
        model = Transformer(len(practice.WORDS), 32, 4, 1, 64, "pre", positions, 0.0)
        for step in range(50, 501, 50):
            train_steps(model, practice.batches(50, clauses=1, seed=step), rate=0.003)
            for note, ids in sources.items():
                loss = model.loss(ids, target).item() / (target != PAD).sum()
                curves.setdefault(positions + note, {})[step] = loss
    return draw_curve(curves)


if __name__ == "__main__":
    figure().save("word-order.svg")
