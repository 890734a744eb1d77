import numpy as np

from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing, Made, padded

MISTAKES = {
    "W belongs to the query, and not to the memory.": (
        "self.W(query)[:, None] @ memory",
        "query[:, None] @ self.W(memory)",
    ),
    "W is not used.": ("self.W(query)[", "query["),
    "The decoder is not given the last o.": (
        "self.embedding(ids), o]",
        "self.embedding(ids), 0 * o]",
    ),
    "The decoder attends to the padding.": ("mask[:, None]", "True"),
    "`combine` gets [context; h], with the context first.": (
        "[context[:, 0], state[0]]",
        "[state[0], context[:, 0]]",
    ),
    "The tanh is missing from o.": ("axis=-1)).tanh()", "axis=-1))"),
}
agrees = Comparing("luong", MISTAKES)


@marks(3)
def score(work, random, B=2, S=4, D=3):
    """GeneralScore is a dot product with W(query)."""
    given = {"query": random.tensor(B, D), "memory": random.tensor(B, S, D)}
    agrees(work, "GeneralScore.__call__", self=Made("luong.GeneralScore", D), **given)


def translates(work, source, previous):
    agrees(
        work,
        "Luong.__call__",
        self=Made("luong.Luong", 7, 4),
        source=source,
        previous=previous,
    )


@marks(3)
def first_word(work, random, B=2, S=3):
    """For the first word, the translator steps and then attends."""
    translates(work, random.integers(3, 7, (B, S)), np.full((B, 1), 2))


@marks(4)
def sentences(work, random, B=2, S=2, T=2):
    """It feeds each o to the next step, and does not attend to padding."""
    translates(work, padded(random, B, S + 1), random.integers(2, 7, (B, T + 1)))
