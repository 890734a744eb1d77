"""Investigate: how much of a sentence fits into one vector?

Write `share_by_length`. It gets pairs of a source and its reference, and a translation
for each pair. It groups the pairs by the number of words in the source. For each such
length, it gives the share of the translations that equal their reference, from 0 to 1.
Leave out a length that has fewer than `least` pairs, because its share would mostly be
luck. The lengths in the result rise.

Then run this file, and open sentence-length.svg. Set ANSWER to the statement that
the figure supports. In EXPLANATION, say in 25 words or more why that happens.

a. Both models get worse as sentences grow, and the larger vector is the better one.
b. The length does not matter, because the model was trained on all these lengths.
c. The smaller vector is the better one, because it has fewer weights to learn.
"""

import tinyattn as ta
from tinyattn.models import Cho, greedy
from tinyattn.train import draw_curve
from tinyattn.train.data import practice
from tinyattn.train.exercises import train_steps


def share_by_length(
    pairs: list[tuple[str, str]], translations: list[str], least: int
) -> dict[int, float]:
    raise NotImplementedError


ANSWER = "?"
EXPLANATION = """
"""


def figure():
    pairs, curves = (
        practice.held_out(300, clauses=1) + practice.held_out(300, clauses=2),
        {},
    )
    sources = [practice.encode([english])[0, :-1].tolist() for english, _ in pairs]
    for size in (16, 96):
        ta.seed(0)
        model = Cho(len(practice.WORDS), width=32, hidden=size, dropout=0.0)
        train_steps(model, practice.batches(400, clauses=2), rate=0.005)
        translations = [practice.decode(ids) for ids in greedy(model, sources)]
        curves[f"{size} numbers"] = share_by_length(pairs, translations, least=10)
    return draw_curve(curves, x="words in the source", y="share exactly right")


if __name__ == "__main__":
    figure().save("sentence-length.svg")
