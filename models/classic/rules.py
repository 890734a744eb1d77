"""Translation by rule, English to French: the transfer systems of the 1970s.

Before it: looking each word up in a dictionary gives "le européen économique zone".

The idea: label every word with its part of speech, and let written rules reorder and
inflect. Nothing is learned, so it works on the sentences that its author expected and
fails on most others. Its dictionary is the one the toy corpus is made from.

Departures: real systems parsed the whole sentence and had thousands of rules. Here
each rule is one pass from left to right, and sees only the words nearby.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from typing import Any

from . import lexicon
from .dictionary import DICTIONARY, KNOWN, Word
from .lexicon import conjugate, starts_with_vowel

WINDOW = 20  # how many words a rule can see on either side
BE = ("am", "is", "are", "was", "were")
ENDINGS = {"n't": "not", "'m": "am", "'re": "are"}

# A rule sees the words `behind` it (nearest first) and `ahead` (the current one first).
# If it applies, it says how many words ahead to take away, and what to put there.
Change = tuple[int, list[Word]] | None


def leading(words: Iterable[Word], *tags: str) -> list[Word]:
    return list(takewhile(lambda word: word.tag in tags, words))


def expansion(behind: list[Word], ahead: list[Word]) -> Change:
    """didn't -> did not"""
    text = ahead[0].text.lower().replace("’", "'")
    if text in ("he's", "she's", "it's", "there's", "where's"):
        return 1, [Word(text.removesuffix("'s")), Word("is")]
    for ending, full in ENDINGS.items():
        if text.endswith(ending) and text.removesuffix(ending) in DICTIONARY:
            return 1, [Word(text.removesuffix(ending)), Word(full)]
    return None


def dictionary(behind: list[Word], ahead: list[Word]) -> Change:
    """cat -> chat, trying two words before one. An unknown word stays as it is."""
    for count in (2, 1):
        english = " ".join(word.text for word in ahead[:count]).lower()
        if english in DICTIONARY:
            word = replace(DICTIONARY[english], english=english)
            if word.tag == "verb":
                return count, [word]
            return count, [replace(word, text=text) for text in word.text.split()]
    return None


def word_sense(behind: list[Word], ahead: list[Word]) -> Change:
    """The neighbours choose: her cat or saw her, in the park or in August."""
    word, following = ahead[:2]
    if word.english == "her" and following.tag not in ("noun", "adjective"):
        if behind[0].tag == "verb":
            return 1, [replace(word, text="la", tag="object", feminine=True)]
    elif word.english in ("it", "you") and behind[0].tag == "verb":
        text = "le" if word.english == "it" else "vous"
        return 1, [replace(word, text=text, tag="object")]
    elif word.english == "in" and following.tag == "month":
        return 1, [replace(word, text="en")]
    return None


def auxiliaries(behind: list[Word], ahead: list[Word]) -> Change:
    """French has no "did see" or "is seeing". "Was signed" is a passive."""
    first = ahead[0]
    if first.tag != "do" and (first.tag, first.text) != ("verb", "être"):
        return None
    negation = leading(ahead[1:2], "not")
    verb, count = ahead[1 + len(negation)], 2 + len(negation)
    if verb.tag == "verb" and (first.tag == "do" or verb.tense == "gerund"):
        tense = "present" if first.tense == "present" else "past"
        return count, [*negation, replace(verb, tense=tense, person=first.person)]
    if verb.tense == "past" and verb.tag == "verb":
        be = replace(first, tense="past") if first.tense == "imperfect" else first
        participle = conjugate(verb.text.removeprefix("se "))[0]
        return count, [*negation, be, Word(participle, "adjective")]
    return (2, [*negation, first]) if negation else None


def noun_agreement(behind: list[Word], ahead: list[Word]) -> Change:
    """le petit maison -> la petite maison"""
    determiners = leading(ahead[:1], "determiner")
    adjectives = leading(ahead[len(determiners) : -1], "adjective")
    noun = ahead[len(determiners + adjectives)]
    if noun.tag != "noun":
        return None
    words = [adjective.agreeing_with(noun) for adjective in adjectives]
    for word in determiners:
        forms = lexicon.DETERMINERS["a" if word.english == "an" else word.english]
        words.insert(0, replace(word, text=forms[2 if noun.plural else noun.feminine]))
    return len(words) + 1, [*words, noun]


def adjective_order(behind: list[Word], ahead: list[Word]) -> Change:
    """européenne économique zone -> zone économique européenne"""
    adjectives = leading(ahead[:-1], "adjective")
    noun = ahead[len(adjectives)]
    if noun.tag != "noun":
        return None
    before = [word for word in adjectives if word.precedes]
    after = [word for word in reversed(adjectives) if not word.precedes]
    return len(adjectives) + 1, [*before, noun, *after]


def pronoun_gender(behind: list[Word], ahead: list[Word]) -> Change:
    """il -> elle, if the nearest noun that suits the coming adjective is feminine."""
    word = ahead[0]
    if word.english not in ("it", "they", "them"):
        return None
    described = ahead[1 + len(leading(ahead[1:-1], "verb", "not", "adverb"))]
    nouns = [n for n in behind if n.tag == "noun" and n.plural == word.plural]
    if word.english == "it":
        nouns = [noun for noun in nouns if noun.kinds != ("person",)]
    if described.tag == "adjective":
        nouns = [noun for noun in nouns if noun.kinds[0] in described.kinds]
    if not nouns or not nouns[0].feminine:
        return None
    feminine = {"il": "elle", "ils": "elles", "le": "la", "les": "les"}[word.text]
    return 1, [replace(word, text=feminine, feminine=True)]


def find_subject(behind: list[Word], verb: Word) -> Word:
    """The clause's first noun or pronoun. If it has none, the last verb stands in."""
    clause = takewhile(lambda word: word.tag not in ("conjunction", "verb"), behind)
    found = [word for word in clause if word.tag in ("noun", "subject")][::-1]
    found += [word for word in behind if word.tag == "verb"]
    return found[0] if found else verb


def conjugation(behind: list[Word], ahead: list[Word]) -> Change:
    """elle voir -> elle voit. The English past becomes the passé composé: a vu."""
    verb = ahead[0]
    if verb.tag != "verb":
        return None
    subject = find_subject(behind, verb)
    person, infinitive = subject.person, verb.text.removeprefix("se ")
    verb = replace(verb, person=person, feminine=subject.feminine)
    participle, present = conjugate(infinitive)
    words = []
    if infinitive != verb.text:
        words.append(Word(lexicon.REFLEXIVES[person], "object"))
    if verb.tense == "imperfect":
        return 1, [replace(verb, text=lexicon.IMPERFECT_OF_ETRE[person])]
    if verb.tense != "past":
        return 1, [*words, replace(verb, text=present[person])]
    done, auxiliary = Word(participle, "participle"), "avoir"
    if words or infinitive in lexicon.PAST_WITH_ETRE:
        done, auxiliary = done.agreeing_with(subject), "être"
    return 1, [*words, replace(verb, text=conjugate(auxiliary)[1][person]), done]


def predicate_agreement(behind: list[Word], ahead: list[Word]) -> Change:
    """elle était fatigué -> elle était fatiguée"""
    verb = behind[len(leading(behind[:-1], "adverb", "participle"))]
    if ahead[0].tag == "adjective" and verb.english in BE and ahead[1].tag != "noun":
        return 1, [ahead[0].agreeing_with(verb)]
    return None


def object_pronoun(behind: list[Word], ahead: list[Word]) -> Change:
    """a vu la -> la a vue: the pronoun moves forward and the participle agrees."""
    participles = leading(ahead[1:2], "participle")
    verb, pronoun = ahead[0], ahead[1 + len(participles)]
    if verb.tag != "verb" or pronoun.tag != "object":
        return None
    agreed = [word.agreeing_with(pronoun) for word in participles]
    return 2 + len(agreed), [pronoun, verb, *agreed]


def negation(behind: list[Word], ahead: list[Word]) -> Change:
    """pas le voit -> ne le voit pas"""
    pronouns = leading(ahead[1:-1], "object")
    verb = ahead[1 + len(pronouns)]
    if ahead[0].tag != "not" or verb.tag != "verb":
        return None
    return 2 + len(pronouns), [Word("ne", "adverb"), *pronouns, verb, ahead[0]]


def article_de(behind: list[Word], ahead: list[Word]) -> Change:
    """pas un chat -> pas de chat, and des petits chats -> de petits chats"""
    word = ahead[0]
    if word.tag != "determiner" or word.text not in ("un", "une", "des"):
        return None
    pas, verb = behind[len(leading(behind[:1], "participle")) :][:2]
    negated = pas.tag == "not" and verb.english not in BE
    if negated or (word.text == "des" and ahead[1].tag == "adjective"):
        return 1, [replace(word, text="de")]
    return None


def elision(behind: list[Word], ahead: list[Word]) -> Change:
    """Two vowels may not meet: le ami -> l' ami, beau ami -> bel ami."""
    word, following = ahead[:2]
    if word.tag == "unknown" or not starts_with_vowel(following.text.lower()):
        return None
    text = lexicon.ELIDED.get(word.text, word.text)
    if (word.text, following.tag) == ("ce", "verb"):
        text = "c'"
    elif following.tag in ("noun", "adjective") and not word.plural:
        text = lexicon.BEFORE_VOWEL.get(text, text)
    return 1, [replace(word, text=text)]


def contraction(behind: list[Word], ahead: list[Word]) -> Change:
    """à le parc -> au parc"""
    both = f"{ahead[0].text} {ahead[1].text}"
    if both in lexicon.CONTRACTED and ahead[1].tag == "determiner":
        return 2, [Word(lexicon.CONTRACTED[both], "preposition")]
    return None


RULES = (
    expansion,
    dictionary,
    word_sense,
    auxiliaries,
    noun_agreement,
    adjective_order,
    pronoun_gender,
    conjugation,
    predicate_agreement,
    object_pronoun,
    negation,
    article_de,
    elision,
    contraction,
)


def show(words: list[Word]) -> str:
    return " ".join(word.text for word in words)


def transfer(english: list[str]) -> tuple[list[str], list[str]]:
    """Pass each rule over the sentence in turn. Gives the French and what was done."""
    margin = [Word("", "margin")] * WINDOW  # so that no rule can look off the edge
    words, notes = [Word(text) for text in english], []
    for rule in RULES:
        done, todo, position = margin.copy(), words + margin, 0
        while position < len(words):
            ahead = todo[position : position + WINDOW]
            count, new = rule(done[: -WINDOW - 1 : -1], ahead) or (1, ahead[:1])
            if show(new) != show(ahead[:count]):
                notes.append(f"{rule.__name__}: {show(ahead[:count])} -> {show(new)}")
            done += new
            position += count
        words = done[WINDOW:]
    unknown = [word.text for word in words if word.tag == "unknown"]
    notes += [f"copied: {text}" for text in unknown if any(map(str.isalpha, text))]
    french = [word.text for word in words]
    if french and english[0][:1].isupper():
        french[0] = french[0][:1].upper() + french[0][1:]
    return french, notes


class Rules:
    """English to French by dictionary and rules. There is nothing to train."""

    def translate(self, words: list[str]) -> list[str]:
        return transfer(words)[0]

    def explain(self, words: list[str]) -> list[str]:
        """A line for each change, such as "adjective_order: noir chat -> chat noir"."""
        return transfer(words)[1]

    def knows(self, word: str) -> bool:
        """Whether the dictionary has it, if only in a phrase. Digits need no entry."""
        _, parts = expansion([], [Word(word)]) or (1, [Word(word)])
        return parts[0].text.lower() in KNOWN or not any(map(str.isalpha, word))

    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Nothing was learned, so nothing was saved."""
