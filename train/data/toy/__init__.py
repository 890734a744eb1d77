"""The synthetic English-French corpus: a seeded grammar that speaks both at once.

Each rule builds the two sides of a phrase together, so we know which word translates
which. The French is a function of the English, with the things that make alignment
interesting: adjectives change sides, "not" becomes two words, object pronouns move
before the verb, and "it" is il or elle by what it refers to.
"""

import functools
from collections.abc import Iterator
from itertools import islice

from ...errors import InputError
from ..words import split_words
from .grammar import Example, Grammar

SHOWCASE = (
    "The animal didn't cross the street because it was tired.",
    "The animal didn't cross the street because it was wide.",
    "The cat sat on the mat because it was tired.",
    "The agreement on the European economic area was signed in August.",
    "My sister found the old key but did not take it.",
)
TRAIN_PAIRS, HELD_OUT_PAIRS, MAX_WORDS = 20_000, 500, 50


def generate(seed: int, clauses: int | None = None) -> Iterator[Example]:
    """An endless stream of examples, each of so many main clauses, or else a mix."""
    if clauses is not None and clauses < 1:
        raise InputError(f"A sentence needs at least one clause, not {clauses}.")
    grammar = Grammar(seed)
    while True:
        yield grammar.example(clauses)


def wording(english: str) -> str:
    """What is left of a sentence without its capital and its final mark."""
    return english.lower().rstrip(" .!?")


def splits(
    train_pairs: int = TRAIN_PAIRS, held_out_pairs: int = HELD_OUT_PAIRS
) -> tuple[list[Example], list[Example], list[Example]]:
    """Train, val and test. Common sentences recur in train, and nowhere else."""
    seen = {wording(english) for english in SHOWCASE}
    stream = (
        example
        for example in generate(seed=0)
        if wording(example.english) not in seen
        and len(split_words(example.english)) <= MAX_WORDS
    )
    train = list(islice(stream, train_pairs))
    seen.update(wording(example.english) for example in train)
    held_out = []
    for example in islice(stream, 2 * held_out_pairs):
        held_out.append(example)
        seen.add(wording(example.english))
    return train, held_out[:held_out_pairs], held_out[held_out_pairs:]


@functools.cache
def sentences(
    train_pairs: int, held_out_pairs: int
) -> tuple[tuple[tuple[str, str], ...], ...]:
    """Each split's (English, French) pairs. They take seconds to draw, so are kept."""
    drawn = splits(train_pairs, held_out_pairs)
    return tuple(tuple((e.english, e.french) for e in split) for split in drawn)
