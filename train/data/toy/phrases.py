"""Phrases of the toy corpus: English and French side by side, and their word links."""

from collections import defaultdict
from dataclasses import dataclass

from tinyattn.models.classic import lexicon

from ..words import join_words


@dataclass(slots=True)
class Word:
    text: str
    senses: set[object]  # an English and a French word that share one are linked


@dataclass(slots=True)
class Phrase:
    english: list[Word]
    french: list[Word]

    def __add__(self, other: "Phrase") -> "Phrase":
        return Phrase(self.english + other.english, self.french + other.french)


def pair(english: str, french: str) -> Phrase:
    """A phrase in which every English word is linked to every French word."""
    senses = {object()}
    return Phrase(
        [Word(text, senses) for text in english.split()],
        [Word(text, senses) for text in french.split()],
    )


def prepend(english: str, french: str, noun: Phrase, plural: bool) -> Phrase:
    """Put a word before a noun, in the form that suits its sound: an, cet, vieil."""
    if english == "a" and noun.english[0].text.startswith((*"aeiouI", "En")):
        english = "an"
    if not plural and lexicon.starts_with_vowel(noun.french[0].text):
        french = lexicon.BEFORE_VOWEL.get(french, french)
    return pair(english, french) + noun


def look_up(english: str, table: dict[str, str] = lexicon.PREPOSITIONS) -> Phrase:
    return pair(english, table[english])


def shorten(french: list[Word]) -> list[Word]:
    """Elide (l'ami) and contract (au parc), from the right so that à l'ami stays."""
    result = french[-1:]
    for word in reversed(french[:-1]):
        both = f"{word.text} {result[-1].text}"
        if both in lexicon.CONTRACTED:
            word = Word(lexicon.CONTRACTED[both], word.senses | result.pop().senses)
        elif word.text in lexicon.ELIDED and lexicon.starts_with_vowel(result[-1].text):
            word = Word(lexicon.ELIDED[word.text], word.senses)
        result.append(word)
    return result[::-1]


def link(english: list[Word], french: list[Word]) -> frozenset[tuple[int, int]]:
    places = defaultdict(list)
    for j, word in enumerate(french):
        for sense in word.senses:
            places[sense].append(j)
    return frozenset(
        (i, j)
        for i, word in enumerate(english)
        for sense in word.senses
        for j in places[sense]
    )


def write(words: list[Word], capital: bool) -> str:
    text = join_words([word.text for word in words])
    return (text[0].upper() if capital else text[0].lower()) + text[1:]
