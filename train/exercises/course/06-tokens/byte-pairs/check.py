import itertools
import re

import tinyattn as ta
from tinyattn.train.exercises import (
    expect,
    marks,
)

FORBIDDEN = [ta]


def spaced(word, merges):
    """The pieces as one text, which a regular expression can merge."""
    text = " ".join(word)
    for a, b in merges:
        text = re.sub(rf"(?<!\S){a} {b}(?!\S)", a + b, text)
    return text.split()


def learned(words, count):
    merges = []
    while len(merges) < count:
        text = [spaced(word, merges) for word, n in words.items() for _ in range(n)]
        pairs = sorted(pair for pieces in text for pair in itertools.pairwise(pieces))
        if not pairs:
            break
        merges.append(max(pairs, key=pairs.count))
    return merges


def some_word(random, length):
    return "".join(random.choice(list("abc"), length, p=[0.5, 0.3, 0.2]))


def compare(work, words, count):
    mistakes = {
        "Each word counts once, but it must count as often as it occurs.": (
            str(learned(dict.fromkeys(words, 1), count))
        )
    }
    got = [tuple(pair) for pair in work.learn_merges(dict(words), count)]
    expect(str(got), str(learned(words, count)), "the list of merges", mistakes)


@marks(3)
def split(work, random, length=6, count=4):
    """split applies the merges in their order, each from left to right."""
    merges = learned({some_word(random, 7): 1 for _ in range(3)}, count - 1)
    for word, given in [
        (some_word(random, length), merges),
        ("a" * length, [("a", "a")]),
        ("ab", []),
        ("abc", [("b", "c"), ("a", "b")]),
        ("abc", [("a", "b"), ("a", "bc")]),
    ]:
        mistakes = {
            "The merges are applied last first.": str(spaced(word, given[::-1]))
        }
        got = work.split(word, list(given))
        got = list(got) if isinstance(got, tuple) else got
        expect(str(got), str(spaced(word, given)), "the list of pieces", mistakes)


@marks(2)
def first_merge(work, random, words=4, length=4):
    """The first merge is the commonest pair, or the smallest of the commonest."""
    compare(
        work,
        {
            some_word(random, length + 1): int(random.integers(1, 6))
            for _ in range(words)
        },
        1,
    )
    compare(work, {"cb": 2, "bc": 2, "ca": 2}, 1)
    compare(work, {"ccc": 2, "ab": 3}, 1)


@marks(3)
def later_merges(work, random, words=3, length=5, count=5):
    """Later merges count the pieces that the earlier ones made."""
    compare(
        work,
        {
            some_word(random, length + 1): int(random.integers(1, 4))
            for _ in range(words)
        },
        count,
    )


@marks(2)
def stops(work, random, length=4):
    """It stops when there is nothing left to merge, or no merge is asked for."""
    compare(work, {some_word(random, length): 1}, 9)
    compare(work, {some_word(random, length): 1}, 0)
