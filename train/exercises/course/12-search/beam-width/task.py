"""Investigate: what does a wider beam find?

`beam_search(model, sources, width, length_penalty=0)` gives a list of translations for
each source, with the best first. Each has `.ids` and a `.score`. With a length penalty
of 0, the score is the translation's log probability.

Write `measure`. It takes each source's best translation at that width, with a length
penalty of 0. It returns their mean log probability and their mean number of ids.

Then run this file, and open beam-width.svg. Set ANSWER to the statement that
the figure supports. In EXPLANATION, say in 25 words or more why that happens.

a. A wider beam finds likelier translations, and they are longer.
b. A wider beam finds likelier translations, and they are shorter.
c. A wider beam finds the same translations as a beam of width 1.
"""

import tinyattn as ta
from tinyattn.models import Cho, Translator, beam_search  # noqa: F401
from tinyattn.train import draw_curve
from tinyattn.train.data import practice
from tinyattn.train.exercises import train_steps


def measure(
    model: Translator, sources: list[list[int]], width: int
) -> tuple[float, float]:
    """Returns (the mean log probability, the mean length)."""
    raise NotImplementedError


ANSWER = "?"
EXPLANATION = """
"""


def figure():
    ta.seed(0)
    model = Cho(len(practice.WORDS), width=32, hidden=32, dropout=0.0)
    train_steps(model, practice.batches(25, clauses=2))  # it is still unsure
    pairs = practice.held_out(50, clauses=2)
    sources = [practice.encode([english])[0, :-1].tolist() for english, _ in pairs]
    found = {width: measure(model, sources, width) for width in (1, 2, 4, 8, 16, 32)}
    curves = {
        "minus log probability": {width: -x[0] for width, x in found.items()},
        "length": {width: x[1] for width, x in found.items()},
    }
    return draw_curve(curves, x="width of the beam", y="mean")


if __name__ == "__main__":
    figure().save("beam-width.svg")
