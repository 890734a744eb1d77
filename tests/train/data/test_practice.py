"""The practice language takes sentences as people type them."""

import pytest

from tinyattn.train import InputError
from tinyattn.train.data import practice


def test_capitals_and_punctuation_do_not_change_the_ids(capsys):
    typed = ["  My HEN doesn’t sing, but the cat runs .", "La che\u0300vre dort!"]
    plain = ["my hen does not sing but the cat runs", "la chèvre dort"]
    assert [*map(practice.decode, practice.encode(typed))] == plain
    assert practice.read(typed[0]) == plain[0]
    assert capsys.readouterr().err == ""


def test_an_unknown_word_is_named(capsys):
    [ids] = practice.encode(["The kitten sleeps."])
    assert practice.decode(ids) == "the <unk> sleeps"
    assert capsys.readouterr().err == "Unknown words: kitten.\n"
    with pytest.raises(InputError, match="does not know: le, chat. It knows only: the"):
        practice.read("Le chat sleeps.")
    with pytest.raises(InputError, match="no word"):
        practice.read("?!")
