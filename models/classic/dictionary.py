"""What rules.py knows of each English word: its part of speech, and its French."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from . import lexicon
from .lexicon import IL, ILS, JE, NOUS, VOUS, inflect


@dataclass(frozen=True)
class Word:
    text: str  # English at first, French after the dictionary
    tag: str = "unknown"
    english: str = ""
    person: int = IL
    feminine: bool = False
    tense: str = ""
    kinds: tuple[str, ...] = ()  # what a noun is, or what an adjective can describe
    precedes: bool = False  # an adjective that stays before its noun

    @property
    def plural(self) -> bool:
        return self.person in (NOUS, ILS)

    def agreeing_with(self, other: "Word") -> "Word":
        text = inflect(self.text, other.feminine, other.plural)
        return replace(self, text=text, person=other.person, feminine=other.feminine)


def entries() -> Iterator[tuple[str, Word]]:
    """Every English form that is known, with its French and its grammar."""
    for noun in lexicon.NOUNS:
        word = Word(noun.french, "noun", feminine=noun.feminine, kinds=(noun.kind,))
        yield noun.english, word
        plural = replace(word, text=inflect(noun.french, plural=True), person=ILS)
        yield lexicon.add_s(noun.english), plural
    for adjective in lexicon.ADJECTIVES:
        word = Word(adjective.french, "adjective", kinds=tuple(adjective.kinds))
        yield adjective.english, replace(word, precedes=adjective.precedes)
    for verb in lexicon.VERBS:
        word = Word("se " * verb.reflexive + verb.french, "verb", tense="present")
        yield verb.english, word
        yield lexicon.add_s(verb.english), word
        yield verb.past, replace(word, tense="past")
        yield verb.gerund, replace(word, tense="gerund")
    for english, forms in lexicon.DETERMINERS.items():
        yield english, Word(forms[0], "determiner")
    for tag, table in TABLES.items():
        for english, french in table.items():
            yield english, Word(french, tag)
    yield from FUNCTION_WORDS.items()


TABLES = {
    "preposition": lexicon.PREPOSITIONS,
    "conjunction": lexicon.CONJUNCTIONS | {",": ",", ".": "."},
    "adverb": lexicon.ADVERBS | {"where": "où"},
    "month": lexicon.MONTHS,
    "phrase": lexicon.GREETINGS | {"there is": "il y a", "there are": "il y a"},
}
FUNCTION_WORDS = {
    "I": Word("je", "subject", person=JE),
    "you": Word("vous", "subject", person=VOUS),
    "he": Word("il", "subject"),
    "she": Word("elle", "subject", feminine=True),
    "it": Word("il", "subject"),
    "we": Word("nous", "subject", person=NOUS),
    "they": Word("ils", "subject", person=ILS),
    "me": Word("me", "object", person=JE),
    "him": Word("le", "object"),
    "us": Word("nous", "object", person=NOUS),
    "them": Word("les", "object", person=ILS),
    "am": Word("être", "verb", person=JE, tense="present"),
    "is": Word("être", "verb", tense="present"),
    "are": Word("être", "verb", person=ILS, tense="present"),
    "was": Word("être", "verb", tense="imperfect"),
    "were": Word("être", "verb", person=ILS, tense="imperfect"),
    "do": Word("do", "do", tense="present"),
    "does": Word("does", "do", tense="present"),
    "did": Word("did", "do", tense="past"),
    "not": Word("pas", "not"),
    "an": Word("un", "determiner"),
}
DICTIONARY = {english.lower(): word for english, word in entries() if english}
KNOWN = {word for english in DICTIONARY for word in english.split()}
