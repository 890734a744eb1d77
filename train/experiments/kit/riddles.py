"""Synthetic sentences in which an adjective alone says which noun "it" stands for.

the animal didn't cross the street because it was tired  ->  ... il était fatigué
the animal didn't cross the street because it was wide   ->  ... elle était large
"""

import random
from itertools import product
from typing import NamedTuple, TypeAlias

from tinyattn.models.classic import lexicon
from tinyattn.models.classic.lexicon import Noun

from ...data.toy.grammar import ANIMATE, INANIMATE, RIDDLE_VERBS, Grammar, Referent
from ...data.toy.phrases import look_up, pair
from .sentences import TEST_SEED, TRAIN_SEED, Sentence, from_phrase, the

Nouns: TypeAlias = tuple[Noun, Noun]  # an animal and a thing

ANIMALS = lexicon.NOUNS_BY_KIND["animal"]
THINGS = [n for n in lexicon.NOUNS if any(n.kind in v.objects for v in RIDDLE_VERBS)]
HELD_OUT = 30  # pairs of nouns, for each of the two ways that their genders can differ


def place_of(sentence: Sentence) -> int:
    """Where il or elle is, in the French."""
    return sentence.french.index("qu'") + 1


class Riddle(NamedTuple):
    sentence: Sentence
    meant: Noun
    other: Noun

    def answered(self, pronoun: str) -> Sentence:
        """The sentence as far as its pronoun, which is this one."""
        french = [*self.sentence.french[: place_of(self.sentence)], pronoun]
        return self.sentence._replace(french=french)


def both_ways(grammar: Grammar, animal: Noun, thing: Noun) -> list[Riddle]:
    """Two riddles that are the same up to "it": about the animal, then the thing."""
    who, it = (Referent(n.kind, feminine=n.feminine) for n in (animal, thing))
    verb = grammar.choose([v for v in RIDDLE_VERBS if thing.kind in v.objects])
    past, no = grammar.chance(0.5), grammar.chance(0.5)
    start = the(animal) + grammar.verb_phrase(who, verb, past, no, None)
    if verb.preposition:
        start += look_up(verb.preposition)
    start += the(thing) + look_up("because", lexicon.CONJUNCTIONS)
    riddles = []
    for referent, unlike, nouns in [
        (who, INANIMATE, (animal, thing)),
        (it, ANIMATE, (thing, animal)),
    ]:
        end = referent.as_subject() + grammar.state(referent, past, unlike)
        riddles.append(Riddle(from_phrase(start + end + pair(".", ".")), *nouns))
    return riddles


def split_pairs() -> tuple[list[Nouns], list[Nouns]]:
    """Pairs to train on, and pairs of unlike genders to test on.

    The test has as many with a feminine animal as with a feminine thing. So always
    "il", always the first noun, always the nearest, and a pronoun for each kind of
    adjective all get exactly half of its riddles right.
    """
    draw = random.Random(0).random
    pairs = sorted(product(ANIMALS, THINGS), key=lambda _: draw())
    named = [(a, t) for a, t in pairs if (a.english, t.english) == ("animal", "street")]
    unlike = [p for p in dict.fromkeys(named + pairs) if p[0].feminine != p[1].feminine]
    test = [p for p in unlike if p[1].feminine][:HELD_OUT]
    test += [p for p in unlike if p[0].feminine][:HELD_OUT]
    return [p for p in pairs if p not in test], test


def riddles(train_rounds: int, test_rounds: int) -> tuple[list[Riddle], list[Riddle]]:
    """To train and to test on. A round has two riddles about each pair of nouns."""

    def draw(seed: int, pairs: list[Nouns]) -> list[Riddle]:
        grammar = Grammar(seed)
        return [riddle for nouns in pairs for riddle in both_ways(grammar, *nouns)]

    train, test = split_pairs()
    return draw(TRAIN_SEED, train * train_rounds), draw(TEST_SEED, test * test_rounds)
