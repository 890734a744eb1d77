"""The toy grammar's synthetic sentences, as lower-case words with their gold links."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from tinyattn.models.classic.lexicon import Noun
from tinyattn.models.classic.links import Links, alignment_error_rate

from ...data import split_words, toy
from ...data.toy.phrases import Phrase, link, pair, shorten

TRAIN_SEED, TEST_SEED = 1, 2


class Sentence(NamedTuple):
    english: list[str]  # a punctuation mark counts as a word
    french: list[str]
    links: Links  # (English, French) positions of the words that translate each other


def the(noun: Noun) -> Phrase:
    return pair("the", "la" if noun.feminine else "le") + pair(
        noun.english, noun.french
    )


def from_phrase(phrase: Phrase) -> Sentence:
    english, french = phrase.english, shorten(phrase.french)
    return Sentence(
        [word.text.lower() for word in english],
        [word.text.lower() for word in french],
        set(link(english, french)),
    )


def stream(seed: int) -> Iterator[Sentence]:
    for example in toy.generate(seed):
        english, french = example.english.lower(), example.french.lower()
        yield Sentence(split_words(english), split_words(french), set(example.links))


def wording(sentence: Sentence) -> str:
    return toy.wording(" ".join(sentence.english))


def training_set(
    size: int, longest: int, without: Iterable[Sentence], shortest: int = 0
) -> list[Sentence]:
    """Sentences of those lengths, none of which is among `without`."""
    held_out = set(map(wording, without))
    fit = (s for s in stream(TRAIN_SEED) if shortest <= len(s.english) <= longest)
    return list(islice((s for s in fit if wording(s) not in held_out), size))


def held_out(size: int, shortest: int, longest: int) -> list[Sentence]:
    """Different sentences of those lengths, to test on and keep out of training."""
    found: dict[str, Sentence] = {}
    for sentence in stream(TEST_SEED):
        if shortest <= len(sentence.english) <= longest:
            found[wording(sentence)] = sentence
        if len(found) == size:
            break
    return list(found.values())


def strongest(weights: np.ndarray, just_read: bool = False) -> Links:
    """Link each French word to the English one with the most weight, leaving out EOS.

    A decoder's step reads one word and writes the next. Its row of `weights` counts
    for the word that it writes, or else for the word that it has `just_read`.
    """
    rows = weights[1:] if just_read else weights[:-1]
    return {(int(i), j) for j, i in enumerate(rows[:, :-1].argmax(axis=1))}


def error_rate(found: Sequence[Links], sentences: Sequence[Sentence]) -> float:
    """AER in %. Every gold link is a sure one."""
    return 100 * alignment_error_rate(found, [(s.links, s.links) for s in sentences])
