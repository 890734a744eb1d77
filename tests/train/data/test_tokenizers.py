"""Words, and the tokenisers."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import real_data
from tinyattn.models.symbols import BOS, EOS, PAD, UNK
from tinyattn.train.data import (
    Corpus,
    join_words,
    load_corpus,
    normalize,
    split_words,
    tokenizer_from_bytes,
    train_tokenizer,
)
from tinyattn.train.errors import InputError

PAIRS = [
    ("The animal didn't see the cat.", "L'animal n'a pas vu le chat."),
    ("Is it an animal, Marie?", "Est-ce un animal, Marie ?"),
    ('Marie said "it’s water" (twice).', "Marie a dit : « De l'eau ! »"),
    ("I like ▁ cats.", "我喜欢猫。"),
    ("the cat", "le chat"),
]
KINDS = ["word", "subword", "char"]


def corpus(pairs, tokenized=False):
    held_out = [("Zebra", "Zèbre")]
    return Corpus("few", ("en", "fr"), pairs, held_out, held_out, tokenized)


@cache
def trained(kind, tokenized=False):
    return train_tokenizer(corpus(PAIRS, tokenized), kind)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It didn't cost $3.50, Bob!", "It didn't cost $ 3.50 , Bob !"),
        ("L'eau qu'il boit aujourd'hui...", "L' eau qu' il boit aujourd'hui ..."),
        ('A "well-known" one (he said).', 'A " well-known " one ( he said ) .'),
        ("我爱Tom。", "我 爱 Tom 。"),
        ("猫が好き", "猫 が 好 き"),
        ("मैं हिन्दी बोलता हूँ।", "मैं हिन्दी बोलता हूँ ।"),
        ("هَلْ أنت بخير؟", "هَلْ أنت بخير ؟"),
    ],
)
def test_text_splits_into_words_that_join_up_again(text, words):
    assert split_words(text) == words.split() == split_words(words, tokenized=True)
    assert join_words(words.split()) == text
    assert join_words(words.split(), tokenized=True) == words


FAMILIAR = [*split_words(" ".join(map(" ".join, PAIRS))), " ", "<s>", "<unk>", "ß", "⁇"]
TEXTS = st.lists(st.sampled_from(FAMILIAR) | st.text(max_size=4), max_size=12).map(
    "".join
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(TEXTS, st.sampled_from(KINDS), st.booleans())
def test_any_text_comes_back_normalised(text, kind, tokenized):
    tokenizer = trained(kind, tokenized)
    ids, unknown = tokenizer.encode(text), tokenizer.unknown_words(text)
    assert (
        tokenizer.decode(ids, unknown) == normalize(text) == normalize(normalize(text))
    )
    assert len(tokenizer.pieces(text)) == len(ids) and ids.count(UNK) == len(unknown)
    assert not {PAD, BOS, EOS} & set(ids)


@pytest.mark.parametrize("kind", KINDS)
def test_training_text_has_no_unknowns_and_held_out_text_is_not_learned(kind):
    tokenizer = trained(kind)
    for text in sum(PAIRS, ()):
        assert tokenizer.decode([BOS, *tokenizer.encode(text), EOS, PAD]) == text
    assert UNK in tokenizer.encode("Zebra")


@pytest.mark.parametrize("kind", KINDS)
def test_text_spelled_like_a_control_token_is_ordinary_text(kind):
    text = "type </s> or <pad> or <unk> here"
    tokenizer = train_tokenizer(corpus([(text, text)], tokenized=True), kind)
    assert min(tokenizer.encode(text)) > EOS
    assert tokenizer.decode(tokenizer.encode(text)) == text


def test_a_word_has_one_id_wherever_it_stands():
    tokenizer = trained("word")
    the, cat, the_again, elision, animal = tokenizer.encode("The cat the l'animal")
    assert the == the_again and tokenizer.encode("Animal") == [animal]
    assert tokenizer.pieces("Marie, le chat ?") == ["Marie", ",", "le", "chat", "?"]


def test_a_missing_capital_is_marked_only_if_training_has_taught_the_mark():
    always, mixed = train_tokenizer(corpus(PAIRS[:-1]), "word"), trained("word")
    assert always.encode("the cat") == always.encode("The cat")
    assert mixed.pieces("the cat") == ["<lower>", "the", "cat"]
    assert mixed.decode(mixed.encode("the cat")) == "the cat"


def test_unknown_words_are_named_and_can_be_replaced():
    tokenizer = trained("word")
    ids = tokenizer.encode("The gnu said moo.")
    assert tokenizer.unknown_words("The gnu said moo.") == ["gnu", "moo"]
    assert tokenizer.decode(ids, ["yak"]) == "The yak said <unk>."


@pytest.mark.parametrize("kind", KINDS)
def test_a_curly_apostrophe_is_straight_if_only_that_was_seen(kind):
    tokenizer = train_tokenizer(corpus(PAIRS[:1]), kind)
    assert tokenizer.encode("didn’t") == tokenizer.encode("didn't")


def test_words_are_chosen_only_when_new_ones_are_unlikely():
    assert "▁" not in train_tokenizer(corpus(PAIRS * 2)).pieces("The cat")[0]
    assert "▁" in train_tokenizer(corpus(PAIRS)).pieces("The cat")[0]


@pytest.mark.parametrize("kind", KINDS)
def test_a_tokeniser_is_repeatable_quiet_and_survives_saving(kind, capfd):
    raw = train_tokenizer(corpus(PAIRS), kind).to_bytes()
    assert raw == trained(kind).to_bytes() and capfd.readouterr() == ("", "")
    text = "the animal, a gnu ?"
    assert tokenizer_from_bytes(raw).encode(text) == trained(kind).encode(text)
    for damaged in b"", raw[:-1], raw[:40], raw.replace(b"t", b"u"):
        with pytest.raises(ValueError, match="damaged"):
            tokenizer_from_bytes(damaged)


def test_the_size_is_kept_or_refused():
    for kind, size in [("word", 50), ("subword", 50), ("char", 20)]:
        assert len(train_tokenizer(corpus(PAIRS), kind, size)) == size
    with pytest.raises(InputError, match="different characters"):
        train_tokenizer(corpus(PAIRS), "subword", size=20)


def test_multi30k_gets_the_papers_ten_thousand_subwords():
    real_data("multi30k")
    assert len(train_tokenizer(load_corpus(["multi30k-tok"]))) == 10_000
