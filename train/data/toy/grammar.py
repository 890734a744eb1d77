"""The toy corpus's grammar: each rule draws both sides of a phrase together."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from tinyattn.models.classic import lexicon
from tinyattn.models.classic.lexicon import (
    IL,
    ILS,
    JE,
    NOUS,
    VOUS,
    Verb,
    conjugate,
    inflect,
)

from .phrases import Phrase, Word, link, look_up, pair, prepend, shorten, write

ANIMATE = {"person", "animal"}
INANIMATE = set(lexicon.NOUNS_BY_KIND) - ANIMATE
NOBODYS = {"way", "pact", "topic", "man", "woman", "boy", "girl", "actress", "queen"}
POSSESSIVE = ["my", "your", "his", "her", "our", "their"]
DEFINITE = ["the"] * 20 + ["this"] * 3 + POSSESSIVE
INDEFINITE = ["a"] * 10
CLAUSES = [1] * 36 + [2] * 8 + [3, 3, 3, 4, 4, 5, 6]
RIDDLE_VERBS = [
    verb
    for verb in lexicon.VERBS
    if verb.english in ("cross", "avoid", "sit", "jump", "sleep", "hide", "eat")
]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Example:
    english: str
    french: str
    links: frozenset[tuple[int, int]]  # (English, French) indices into split_words


@dataclass(frozen=True)
class Referent:
    """Who or what a phrase is about: all that other words need in order to agree."""

    kind: str = "person"
    person: int = IL
    feminine: bool = False

    def agree(self, french: str) -> str:
        return inflect(french, self.feminine, plural=self.person in (NOUS, ILS))

    def as_subject(self) -> Phrase:
        he = "it" if self.kind != "person" else "she" if self.feminine else "he"
        il = "elle" if self.feminine else "il"
        english = ("I", he, "we", "you", "they")[self.person]
        return pair(english, ("je", il, "nous", "vous", il + "s")[self.person])

    def as_object(self) -> Phrase:
        him = "it" if self.kind != "person" else "her" if self.feminine else "him"
        le = "la" if self.feminine else "le"
        english = ("me", him, "us", "you", "them")[self.person]
        return pair(english, ("me", le, "nous", "vous", "les")[self.person])

    def be(self, past: bool) -> Phrase:
        if past:
            english = "was" if self.person in (JE, IL) else "were"
            return pair(english, lexicon.IMPERFECT_OF_ETRE[self.person])
        english = {JE: "am", IL: "is"}.get(self.person, "are")
        return pair(english, conjugate("être")[1][self.person])


# "They" is not among these: its gender has to come from an earlier noun.
PEOPLE = [Referent(person=person) for person in (JE, IL, NOUS, VOUS)]
PEOPLE.append(Referent(feminine=True))


class Grammar:
    """Each method draws one kind of phrase, in both languages."""

    def __init__(self, seed: int) -> None:
        # Python promises the same numbers in every version for random() alone.
        self.random = random.Random(seed).random

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def choose(self, items: Sequence[Item]) -> Item:
        return items[int(self.random() * len(items))]

    def noun_phrase(
        self, kinds: list[str], determiners: list[str]
    ) -> tuple[Referent, Phrase]:
        """The small black cat: le petit chat noir."""
        noun = self.choose(lexicon.NOUNS_BY_KIND[self.choose(kinds)])
        determiner = self.choose(determiners)
        if determiner in POSSESSIVE and NOBODYS & {noun.kind, noun.english}:
            determiner = "the"
        plural = determiner in ("some", "any", "two", "three")
        plural |= determiner != "a" and self.chance(0.2)
        it = Referent(noun.kind, ILS if plural else IL, noun.feminine)
        english = lexicon.add_s(noun.english) if plural else noun.english
        phrase = pair(english, inflect(noun.french, plural=plural))
        preceded = False
        for slot in ("field", "origin", "colour", "quality"):  # from the noun outwards
            suitable = lexicon.adjectives_for(it.kind, slot)
            usual = it.kind == "topic" and slot != "quality"
            if suitable and self.chance(0.6 if usual else 0.15):
                adjective = self.choose(suitable)
                english, french = adjective.english, it.agree(adjective.french)
                preceded = adjective.precedes
                if preceded:
                    phrase = prepend(english, french, phrase, plural)
                else:
                    new = pair(english, french)
                    phrase = Phrase((new + phrase).english, (phrase + new).french)
        article = lexicon.DETERMINERS[determiner][2 if plural else noun.feminine]
        if article == "des" and preceded:
            article = "de"
        if determiner == "this" and plural:
            determiner = "these"
        phrase = prepend(determiner, article, phrase, plural)
        if it.kind == "pact" and self.chance(0.6):
            phrase += look_up("on") + self.noun_phrase(["topic"], ["the"])[1]
        return it, phrase

    def subject(self, kinds: list[str]) -> tuple[Referent, Phrase]:
        if self.chance(0.25):
            who = self.choose(PEOPLE)
            return who, who.as_subject()
        return self.noun_phrase(kinds, DEFINITE + ["a", "a", "a", "some", "two"])

    def negate(self, verb: Phrase, pronouns: Sequence[Word] = ()) -> Phrase:
        """Did not see: ne l'a pas vu. On each side the first word is conjugated."""
        negation = pair("not", "ne pas")
        (first, *rest), (not_,) = verb.english, negation.english
        english = [first, not_, *rest]
        if first.text != "am" and self.chance(0.5):
            english[:2] = [Word(first.text + "n't", first.senses | not_.senses)]
        ne, pas = negation.french
        return Phrase(english, [ne, *pronouns, verb.french[0], pas, *verb.french[1:]])

    def verb_phrase(
        self, who: Referent, verb: Verb, past: bool, no: bool, it: Referent | None
    ) -> Phrase:
        """The verb, negated if `no`, with a pronoun for its object `it` if given."""
        participle, present = conjugate(verb.french)
        if past:
            etre = verb.reflexive or verb.french in lexicon.PAST_WITH_ETRE
            auxiliary = conjugate("être" if etre else "avoir")[1][who.person]
            participle = (who if etre else it or Referent()).agree(participle)
            phrase = pair(verb.past, f"{auxiliary} {participle}")
            if no:
                phrase = pair("did", auxiliary) + pair(verb.english, participle)
        else:
            english = lexicon.add_s(verb.english) if who.person == IL else verb.english
            if verb.gerund and self.chance(0.25):
                english = f"{who.be(past).english[0].text} {verb.gerund}"
            elif no:
                english = f"{'does' if who.person == IL else 'do'} {verb.english}"
            phrase = pair(english, present[who.person])
        pronoun = it.as_object() if it else Phrase([], [])
        if verb.reflexive:
            senses = phrase.english[-1].senses
            pronoun.french.append(Word(lexicon.REFLEXIVES[who.person], senses))
        if no:
            return self.negate(phrase, pronoun.french) + Phrase(pronoun.english, [])
        return Phrase(phrase.english + pronoun.english, pronoun.french + phrase.french)

    def complement(self, verb: Verb, no: bool) -> tuple[Referent, Phrase]:
        """A verb's object. After ne...pas, un, une and des become de."""
        if verb.preposition:
            it, phrase = self.noun_phrase(verb.objects, DEFINITE + INDEFINITE[:4])
            return it, look_up(verb.preposition) + phrase
        indefinite = INDEFINITE + (["any"] if no else ["some", "two", "three"])
        usual = {"aimer": DEFINITE, "avoir": indefinite}
        determiners = usual.get(verb.french, DEFINITE + indefinite)
        it, phrase = self.noun_phrase(verb.objects, determiners)
        if no and phrase.french[0].text in ("un", "une", "des"):
            phrase.french[0].text = "de"
        return it, phrase

    def state(self, who: Referent, past: bool, unlike: set[str]) -> Phrase:
        """Was very tired. The adjective suits `who` and none of the kinds `unlike`."""
        suitable = lexicon.adjectives_for(who.kind, "quality")
        adjective = self.choose([a for a in suitable if unlike.isdisjoint(a.kinds)])
        phrase = who.be(past)
        if self.chance(0.1):
            phrase = self.negate(phrase)
        if self.chance(0.2):
            phrase += look_up(self.choose(["very", "too"]), lexicon.ADVERBS)
        return phrase + pair(adjective.english, who.agree(adjective.french))

    def reason(self, who: Referent, it: Referent | None, past: bool) -> Phrase:
        """Because it was tired: the adjective alone says which noun "it" stands for."""
        because = look_up("because", lexicon.CONJUNCTIONS)
        if it and self.chance(0.5):
            return because + it.as_subject() + self.state(it, past, ANIMATE)
        return because + who.as_subject() + self.state(who, past, INANIMATE)

    def action(self, past: bool) -> Phrase:
        """Someone does something, perhaps with a reason, a sequel or a place."""
        verbs = [verb for verb in lexicon.VERBS if verb.past or not past]
        verb, no = self.choose(verbs), self.chance(0.25)
        who, phrase = self.subject(verb.subjects)
        if "person" in verb.objects and not verb.preposition and self.chance(0.3):
            whom = self.choose([other for other in PEOPLE if distinct(who, other)])
            return phrase + self.verb_phrase(who, verb, past, no, whom)
        phrase += self.verb_phrase(who, verb, past, no, None)
        if not verb.objects:
            ending = self.reason(who, None, past) if self.chance(0.2) else self.place()
            return phrase + ending if self.chance(0.6) else phrase
        it, complement = self.complement(verb, no)
        phrase += complement
        if no and complement.english[0].text in ("a", "an", "any"):
            return phrase  # there is no "it" to speak of
        if it.kind not in ANIMATE and self.chance(0.2):
            return phrase + self.reason(who, it, past)
        if no or self.chance(0.8):
            return phrase
        sequels = [v for v in verbs if v is not verb and suits(v, who, it)]
        if sequels:
            no = self.chance(0.4)
            phrase += look_up("but" if no else "and", lexicon.CONJUNCTIONS)
            phrase += self.verb_phrase(who, self.choose(sequels), past, no, it)
        return phrase

    def riddle(self, past: bool) -> Phrase:
        """An animal, a thing, and an "it" that might be either."""
        verb, no = self.choose(RIDDLE_VERBS), self.chance(0.4)
        who, phrase = self.noun_phrase(["animal"], DEFINITE)
        phrase += self.verb_phrase(who, verb, past, no, None)
        it, thing = self.noun_phrase(verb.objects, DEFINITE)
        if verb.preposition:
            phrase += look_up(verb.preposition)
        return phrase + thing + self.reason(who, it, past)

    def place(self) -> Phrase:
        preposition = self.choose(["in", "near", "behind"])
        kind = "place" if preposition == "in" else "building"
        return look_up(preposition) + self.noun_phrase([kind], DEFINITE)[1]

    def passive(self) -> Phrase:
        """The treaty was signed in August."""
        it, phrase = self.noun_phrase(["pact", "pact", "text"], DEFINITE)
        verbs = [v for v in lexicon.VERBS if suits(v, Referent(), it)]
        verb = self.choose([verb for verb in verbs if verb.past.endswith("ed")])
        phrase += pair("were", "ont été") if it.person == ILS else pair("was", "a été")
        phrase += pair(verb.past, it.agree(conjugate(verb.french)[0]))
        if self.chance(0.3):
            return phrase + look_up("by") + self.noun_phrase(["person"], DEFINITE)[1]
        month = self.choose(list(lexicon.MONTHS))
        return phrase + pair("in", "en") + look_up(month, lexicon.MONTHS)

    def clause(self, past: bool) -> Phrase:
        if past and self.chance(0.08):
            return self.passive()
        if self.chance(0.15):
            return self.riddle(past)
        if self.chance(0.85):
            return self.action(past)
        who, phrase = self.noun_phrase(list(lexicon.NOUNS_BY_KIND), DEFINITE)
        if self.chance(0.25):
            who = self.choose(PEOPLE)
            phrase = who.as_subject()
        return phrase + self.state(who, past, unlike=set())

    def everyday(self) -> Phrase:
        """The short things that a newcomer types first."""
        kinds = ["person", "animal", "thing", "vehicle"]
        greeting = look_up(self.choose(list(lexicon.GREETINGS)), lexicon.GREETINGS)
        it, known = self.noun_phrase(kinds, DEFINITE)
        _, new = self.noun_phrase(kinds, ["a"])
        stop = pair(".", ".")
        return self.choose(
            [
                greeting + self.choose([stop, pair("!", "!")]),
                greeting + pair(",", ",") + self.clause(past=False) + stop,
                pair("where", "où") + it.be(past=False) + known + pair("?", "?"),
                pair("this", "c'") + pair("is", "est") + new + stop,
                pair("there is", "il y a") + new + self.place() + stop,
            ]
        )

    def sentence(self, clauses: int) -> Phrase:
        past = self.chance(0.55)
        phrase = self.clause(past)
        for _ in range(clauses - 1):
            conjunction = self.choose(["and", "and", "but", "so", "then"])
            if conjunction != "and" or self.chance(0.5):
                phrase += pair(",", ",")
            phrase += look_up(conjunction, lexicon.CONJUNCTIONS) + self.clause(past)
        return phrase + pair(".", ".")

    def example(self, clauses: int | None) -> Example:
        if clauses is None and self.chance(0.08):
            phrase = self.everyday()
        else:
            phrase = self.sentence(clauses or self.choose(CLAUSES))
        english, french = phrase.english, shorten(phrase.french)
        if english[-1].text == "." and self.chance(0.1):  # typed in a hurry
            english, french = english[:-1], french[:-1]
        capital = self.chance(0.9)
        links = link(english, french)
        return Example(write(english, capital), write(french, capital), links)


def suits(verb: Verb, who: Referent, it: Referent) -> bool:
    """Whether `who` can do this directly to `it`."""
    return (
        who.kind in verb.subjects and it.kind in verb.objects and not verb.preposition
    )


def distinct(who: Referent, whom: Referent) -> bool:
    """False for "I see us" and "you see you"."""
    persons = {who.person, whom.person}
    return not (persons <= {JE, NOUS} or persons == {VOUS})
