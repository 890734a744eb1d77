"""The toy corpus is fixed, split cleanly, good French, and linked word for word."""

import hashlib
import re
from itertools import islice
from statistics import mean

import pytest

from tinyattn.models.classic import lexicon
from tinyattn.train.data import toy
from tinyattn.train.data.words import join_words, split_words
from tinyattn.train.errors import InputError


@pytest.fixture(scope="module")
def splits():
    return toy.splits()


@pytest.fixture(scope="module")
def train(splits):
    return splits[0]


def linked_words(example):
    english = split_words(example.english.lower())
    french = split_words(example.french.lower())
    return {(english[i], french[j]) for i, j in example.links}


def test_the_corpus_is_the_same_everywhere(splits):
    """If you change the grammar on purpose, measure the published figures again."""
    assert [len(split) for split in splits] == [20_000, 500, 500]
    text = repr([(e.english, e.french, sorted(e.links)) for s in splits for e in s])
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "3b379c06a98e8ce1"


def test_no_sentence_is_in_two_splits_even_with_another_case_or_stop(splits):
    groups = [[example.english for example in split] for split in splits]
    groups.append(toy.SHOWCASE)
    groups = [{re.sub(r"\W", "", text.lower()) for text in group} for group in groups]
    assert len(set.union(*groups)) == sum(len(group) for group in groups)


def test_the_french_is_a_function_of_the_english(train):
    translations = {}
    for example in train:
        assert (
            translations.setdefault(example.english, example.french) == example.french
        )
    assert len(translations) < len(train)


def test_lengths_run_from_one_word_to_fifty(train):
    lengths = [len(split_words(example.english)) for example in train]
    assert (min(lengths), max(lengths)) == (1, 50)
    assert 11 < mean(lengths) < 13


def test_a_missing_capital_or_stop_is_missing_on_both_sides(train):
    for hurried in (lambda text: text[0].islower(), lambda text: text[-1].isalpha()):
        assert all(hurried(e.english) == hurried(e.french) for e in train)
        assert 0.05 < mean(hurried(e.english) for e in train) < 0.15


def test_links_cover_exactly_the_words_of_the_splitter(train):
    for example in train[:3000]:
        for side, text in enumerate([example.english, example.french]):
            words = split_words(text)
            assert {link[side] for link in example.links} == set(range(len(words)))
            assert join_words(words) == text


@pytest.mark.parametrize(
    ("english", "french"),
    [
        ("european", "européen européenne européens européennes"),
        ("area", "zone"),
        ("not", "ne n' pas"),
        ("him", "le l'"),
        ("the", "le la l' les au aux du des"),
        ("to", "à au aux"),
        ("because", "parce que qu'"),
    ],
)
def test_a_word_is_linked_to_its_translations_alone(train, english, french):
    found = {
        target
        for example in train[:5000]
        if english in example.english.lower()
        for source, target in linked_words(example)
        if source == english
    }
    assert found == set(french.split())


@pytest.mark.parametrize(
    "mistake",
    [
        r"\b(le|la|de|je|me|se|ne|que|ce|ma|sa) ([aeiouéœ]|homme|hôtel|histoire)",
        r"'(héros|hibou|haricot|hache|[^aeiouéêœh])",
        r"\b(à|de) les? ",
        r"\b(cet|bel|vieil|nouvel) (héros|hibou|[^aeiouéœh])",
        r"\b(un|le|ce|mon) (beau|vieux|nouveau) [aeiouéœ]",
        r"\b(les|des|ces) (vieil|bel|nouvel) ",
        r"\bpas (mangé |vu |acheté )?(un|une|des) ",
        r"\bdes (petit|beau|belle|grand|jeune|vieu|vieille)",
        r"\b(a|ont|avons) (pas )?(allé|resté|arrivé|assis|caché)",
        r"\belles? (n')?(est|était|sont|étaient) (pas )?(très |trop )?\w+(é|és|eux)\b",
        r"\bles (a|ai|ont|avons|avez) (pas )?(?!pas)\w+[^s\W]\b",
    ],
)
def test_the_french_avoids_a_learners_mistakes(train, mistake):
    french = "\n".join(example.french.lower() for example in train[:8000])
    french = re.sub(r"\b(près|parl\w+|parl\w+ pas) des ", "", french)  # de + les
    assert not re.findall(mistake, french)


def test_the_adjective_decides_what_it_stands_for(train):
    feminine = {noun.english: noun.feminine for noun in lexicon.NOUNS}
    riddle = re.compile(r"The (\w+) .* the (\w+) because it \w+ (\w+)\.")
    referent = {"tired": 1, "sick": 1, "hungry": 1, "wide": 2, "narrow": 2}
    decided = set()
    for example in train:
        found = riddle.fullmatch(example.english)
        one_clause = not re.search(",| and ", example.english)
        if found and one_clause and found[1] in feminine and found[3] in referent:
            noun = found[referent[found[3]]]
            assert ("qu'elle" in example.french) == feminine[noun], example
            if feminine[found[1]] != feminine.get(found[2]):
                decided.add((found[3], feminine[noun]))
    assert len(decided) == 2 * len(referent)


def test_every_pair_of_neighbours_in_the_showcase_is_met_in_training(train):
    text = "\n".join(example.english for example in train)
    for sentence in toy.SHOWCASE:
        words = sentence.split()
        for first, second in zip(words, words[1:], strict=False):
            assert f"{first} {second}" in text


@pytest.mark.parametrize("clauses", [1, 4, 12])
def test_experiments_can_choose_the_seed_and_the_length(clauses):
    def draw(seed):
        return list(islice(toy.generate(seed, clauses), 100))

    assert draw(1) == draw(1) != draw(2)
    assert 7 < mean(len(split_words(e.english)) for e in draw(1)) / clauses < 11


def test_a_sentence_of_no_clauses_is_refused():
    with pytest.raises(InputError, match="at least one clause"):
        next(toy.generate(0, clauses=0))
