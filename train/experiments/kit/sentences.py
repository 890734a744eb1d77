"""The toy grammar's synthetic sentences, as lower-case words with their gold links."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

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
    article = pair("the", "la" if noun.feminine else "le")
    return article + pair(noun.english, noun.french)


def from_phrase(phrase: Phrase) -> Sentence:
    english, french = phrase.english, shorten(phrase.french)
    source, target = ([w.text.lower() for w in side] for side in (english, french))
    return Sentence(source, target, set(link(english, french)))


def stream(seed: int, shortest: int, longest: int) -> Iterator[Sentence]:
    for x in toy.generate(seed):
        english = split_words(x.english.lower())
        if shortest <= len(english) <= longest:
            yield Sentence(english, split_words(x.french.lower()), set(x.links))


def wording(sentence: Sentence) -> str:
    return toy.wording(" ".join(sentence.english))


def training_set(
    size: int, longest: int, without: Iterable[Sentence], shortest: int = 0
) -> list[Sentence]:
    """Sentences of those lengths, none of which is among `without`."""
    held_out = set(map(wording, without))
    fit = stream(TRAIN_SEED, shortest, longest)
    return list(islice((s for s in fit if wording(s) not in held_out), size))


def held_out(size: int, shortest: int, longest: int) -> list[Sentence]:
    """Different sentences of those lengths, to test on and keep out of training."""
    found: dict[str, Sentence] = {}
    sentences = stream(TEST_SEED, shortest, longest)
    while len(found) < size:
        sentence = next(sentences)
        found[wording(sentence)] = sentence
    return list(found.values())


def split(quick: bool, tests: int, longest: int, unseen: Any = ()) -> tuple[Any, Any]:
    """20,000 sentences to train on, none of them `unseen`, and others to test on."""
    test = held_out(10 if quick else tests, 4, longest)
    return training_set(100 if quick else 20_000, longest, [*test, *unseen]), test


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
