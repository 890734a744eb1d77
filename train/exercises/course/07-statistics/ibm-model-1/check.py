import itertools

import numpy as np

import tinyattn as ta
from tinyattn.train.data import practice
from tinyattn.train.exercises import (
    expect,
    marks,
)

FORBIDDEN = [ta]


def expected_counts(t, pairs):
    """From the definition: go through every alignment, with its probability."""
    counts = np.zeros(t.shape)
    for english, french in pairs:
        alignments = list(itertools.product(english, repeat=len(french)))
        chances = np.array([t[list(a), french].prod() for a in alignments])
        for alignment, chance in zip(alignments, chances / chances.sum(), strict=True):
            np.add.at(counts, (list(alignment), french), chance)
    return counts


def rows_to_one(counts, t):
    seen = counts.any(axis=1)
    t = t.copy()
    t[seen] = counts[seen] / counts[seen].sum(axis=1)[:, None]
    return t


def compare(work, t, pairs):
    counts = expected_counts(t, pairs)
    once = [(sorted(set(e)), sorted(set(f))) for e, f in pairs]
    mistakes = {
        "The counts are not divided by their row's sum.": counts,
        "The counts are divided by their column's sum, not their row's.": rows_to_one(
            counts.T, t.T
        ).T,
        "Every English word gets an equal share. Shares must follow t.": rows_to_one(
            expected_counts(t**0, pairs), t
        ),
        "A word that stands twice takes part only once.": rows_to_one(
            expected_counts(t, once), t
        ),
    }
    expect(work.em_round(t, pairs), rows_to_one(counts, t), "the new t", mistakes)


def table(random, E, F):
    return (1 + random.multinomial(10, [1 / F] * F, E)) / (10 + F)


@marks(3)
def by_hand(work, random):
    """From a uniform t, it is right for "the cat, le chat" and "the dog, le chien"."""
    compare(work, np.full((3, 3), 1 / 3), [([0, 1], [0, 1]), ([0, 2], [0, 2])])


@marks(3)
def any_table(work, random, E=2, F=3):
    """The shares follow t, for sentences of any lengths."""
    pairs = [(list(range(E + 1)), list(range(F + 1))), ([0], [F, 0]), ([E, 0], [1])]
    compare(work, table(random, E + 1, F + 1), pairs)


@marks(2)
def repeats(work, random, F=2):
    """A word that stands twice takes part twice."""
    compare(work, table(random, 2, F + 1), [([0, 1, 0], [0, F]), ([1, 0], [F, 0, F])])


@marks(1)
def unseen(work, random, F=3):
    """The row of a word that is in no pair stays as it was."""
    compare(work, table(random, 3, F + 1), [([0, 2], [0, F])])


@marks(1, last=True)
def learns(work, random):
    """In ten rounds, it learns the nouns of a synthetic French."""
    ids = {word: i for i, word in enumerate(practice.WORDS)}
    pairs = [
        tuple([ids[word] for word in text.split()] for text in pair)
        for pair in practice.sentences(200, clauses=1)
    ]
    t = np.full((len(ids), len(ids)), 1 / len(ids))
    for _ in range(10):
        t = np.asarray(work.em_round(t, pairs)) + 1e-12
    found = {noun: practice.WORDS[t[ids[noun]].argmax()] for noun in practice.NOUNS}
    expect(str(found), str(practice.NOUNS), "the dictionary")
    return ", ".join(f"{english} = {french}" for english, french in found.items())
