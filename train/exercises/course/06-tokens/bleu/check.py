import math
from fractions import Fraction

import numpy as np

import tinyattn as ta
from tinyattn.train.exercises import (
    expect,
    marks,
)

FORBIDDEN = [ta]


def crossed_out(outputs, references, clip=True, penalty=True):
    """As by hand: each match is crossed out of the reference."""
    product = Fraction(1)
    for n in (1, 2, 3, 4):
        hits = []
        for pair in zip(outputs, references, strict=True):
            ours, theirs = ([x[i : i + n] for i in range(len(x) - n + 1)] for x in pair)
            for gram in ours:
                hits.append(gram in theirs)
                if clip and hits[-1]:
                    theirs.remove(gram)
        product *= Fraction(sum(hits), len(hits) or 1)
    c, r = (sum(map(len, side)) for side in (outputs, references))
    return product and 100 * product**0.25 * min(1, math.e ** (penalty * (1 - r / c)))


def compare(work, outputs, references):
    pairs = zip(outputs, references, strict=True)
    mistakes = {
        "A word matches more often than the reference has it.": crossed_out(
            outputs, references, clip=False
        ),
        "The penalty for short outputs is missing.": crossed_out(
            outputs, references, penalty=False
        ),
        "This is the mean of the sentences' scores. Sum the counts first.": np.mean(
            [float(crossed_out([a], [b])) for a, b in pairs]
        ),
    }
    want = float(crossed_out(outputs, references))
    mistakes = {hint: float(x) for hint, x in mistakes.items()}
    mistakes["The score goes from 0 to 100, and not to 1."] = want / 100
    expect(work.bleu(outputs, references), want, "BLEU", mistakes)


def pair(random, extra, missing):
    """An output and a reference that share their first four words."""
    ends = [random.choice(list("abx"), n).tolist() for n in (extra, missing)]
    return [*"abcd", *ends[0]], [*"abcd", *ends[1]]


@marks(2)
def by_hand(work, random):
    """It is 100 for the reference itself, and right for one wrong word."""
    reference = ["the", "cat", "sat", "on", "the", "mat"]
    compare(work, [reference], [reference])
    compare(work, [[*reference[:5], "rug"]], [reference])


@marks(2)
def clipping(work, random, extra=4):
    """An n-gram matches only as often as the reference has it."""
    compare(work, [[*"abcd", *"ab" * extra]], [[*"abcd", "a"]])


@marks(2)
def length(work, random, extra=4, missing=6):
    """Short outputs get a penalty, and long ones get no reward."""
    for sizes in [(extra - 1, missing), (missing, extra - 1)]:
        output, reference = pair(random, *sizes)
        compare(work, [output], [reference])


@marks(3)
def corpus(work, random, sentences=3):
    """The counts and the lengths are summed over all the sentences."""
    pairs = [pair(random, *random.integers(6, size=2)) for _ in range(sentences)]
    pairs += [
        (list("xy"), list("ax")),
        ([], list("y")),
        (list("b"), []),
        (list("yx"), list("y")),
    ]
    compare(work, *map(list, zip(*pairs, strict=True)))


@marks(1)
def zero(work, random):
    """Without a match for some n, it is 0."""
    for output in ("abcx", "abc", ""):
        compare(work, [list(output)], [list("abcd")])
