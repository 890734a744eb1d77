"""The rule-based translator, against French written out here."""

import random
from itertools import islice

import pytest

from tinyattn.models.classic import dictionary, rules
from tinyattn.models.classic.rules import Rules
from tinyattn.train.data import toy
from tinyattn.train.data.words import join_words, split_words

# For each rule, sentences that cannot be translated without it.
CASES = {
    "expansion": [("I'm tired", "Je suis fatigué"), ("It’s red", "Il est rouge")],
    "dictionary": [("Good morning!", "Bonjour!"), ("two owls", "deux hiboux")],
    "word_sense": [
        ("He sees her.", "Il la voit."),
        ("in the park in June", "dans le parc en juin"),
    ],
    "auxiliaries": [
        ("We are eating.", "Nous mangeons."),
        ("The letters were translated.", "Les lettres ont été traduites."),
    ],
    "noun_agreement": [("my beautiful white cow", "ma belle vache blanche")],
    "adjective_order": [
        ("the European economic area", "la zone économique européenne"),
        ("the small black horses", "les petits chevaux noirs"),
    ],
    "pronoun_gender": [
        (
            "The animal didn't cross the street because it was wide.",
            "L'animal n'a pas traversé la rue parce qu'elle était large.",
        ),
        (
            "The cow sat on the mat because it was tired.",
            "La vache s'est assise sur le tapis parce qu'elle était fatiguée.",
        ),
    ],
    "conjugation": [
        ("You write.", "Vous écrivez."),
        ("The girls arrived.", "Les filles sont arrivées."),
    ],
    "predicate_agreement": [("She is not very old.", "Elle n'est pas très vieille.")],
    "object_pronoun": [
        ("I found the key and took it.", "J'ai trouvé la clé et l'ai prise.")
    ],
    "negation": [("We did not see them.", "Nous ne les avons pas vus.")],
    "article_de": [
        ("I don't have a cat.", "Je n'ai pas de chat."),
        ("some old friends", "de vieux amis"),
    ],
    "elision": [
        ("the man and the hero", "l'homme et le héros"),
        ("this old man and her school", "ce vieil homme et son école"),
        ("This is not a cat.", "Ce n'est pas un chat."),
        ("This is an egg.", "C'est un œuf."),
    ],
    "contraction": [
        ("to the museum near the hotel", "au musée près de l'hôtel"),
        ("the king of the birds", "le roi des oiseaux"),
    ],
}


def translate(english):
    return join_words(Rules().translate(split_words(english)))


@pytest.mark.parametrize("rule", rules.RULES, ids=lambda rule: rule.__name__)
def test_each_rule_is_right_and_needed_and_says_that_it_fired(rule, monkeypatch):
    cases = CASES[rule.__name__]
    for english, french in cases:
        assert translate(english) == french
    notes = Rules().explain(split_words(cases[0][0]))
    assert any(note.startswith(f"{rule.__name__}: ") for note in notes)
    monkeypatch.setattr(rules, "RULES", [r for r in rules.RULES if r is not rule])
    assert translate(cases[0][0]) != cases[0][1]


def test_an_explanation_lists_each_change_in_order():
    assert Rules().explain(["red", "car", "Zork", "!"]) == [
        "dictionary: red -> rouge",
        "dictionary: car -> voiture",
        "adjective_order: rouge voiture -> voiture rouge",
        "copied: Zork",
    ]


def test_unknown_words_are_copied_through():
    words = ["Zork", "won't", "la", "école", "3.14", "猫"]
    assert Rules().translate(words) == words
    assert translate("Mary sees the zebra.") == "Mary voit le zebra."


def test_empty_and_very_long_sentences_translate():
    assert Rules().translate([]) == Rules().explain([]) == []
    long = Rules().translate(["the", "red", "car", ","] * 1000)
    assert long == ["la", "voiture", "rouge", ","] * 1000


def test_known_words_in_any_order_give_words():
    draw = random.Random(0)
    known = " ".join(dictionary.DICTIONARY).split()
    function_words = [
        *dictionary.FUNCTION_WORDS,
        "her",
        "this",
        "a",
        "some",
        "red",
        "hid",
    ]
    salads = [[word] * 25 for word in function_words]
    for _ in range(300):
        salads.append(draw.choices(known, k=4) + draw.choices(function_words, k=6))
        draw.shuffle(salads[-1])
    for words in salads:
        french = Rules().translate(words)
        assert french and all(word.split() == [word] for word in french), words


def test_the_rules_and_the_toy_grammar_agree_on_nearly_every_sentence():
    """The two share a dictionary and no grammar, so each is a check on the other."""
    examples = list(islice(toy.generate(seed=1), 500))
    assert sum(translate(e.english) == e.french for e in examples) >= 490
