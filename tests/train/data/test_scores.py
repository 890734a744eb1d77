"""BLEU and chrF."""

import math

import pytest

from tinyattn.train.data.scores import bleu, score


def test_each_output_is_scored_against_its_own_reference():
    result = score(["a b c d", "e f g h"], ["a b c d", "w x y z"], tokenized=False)
    assert result["bleu"] == pytest.approx(50) and result["chrf"] == pytest.approx(50)


def test_a_short_output_pays_the_brevity_penalty():
    assert bleu(["a b c d"], ["a b c d e f"], False) == pytest.approx(100 / math.e**0.5)
    assert bleu([""], ["a b c d"], False) == 0


@pytest.mark.parametrize(
    ("sentence", "name"),
    [
        ("It is here.", "13a"),
        ("我喜欢猫。", "zh"),
        ("私は猫が好きです。", "char"),
        ("هل أنت بخير؟", "intl"),
        ("मैं ठीक हूँ।", "intl"),
    ],
)
def test_a_sentence_scores_100_against_itself_in_any_script(sentence, name):
    result = score([sentence], [sentence], tokenized=False)
    assert result["bleu"] == pytest.approx(100)
    assert f"tok:{name}|" in result["signature"]


def test_tokenised_text_is_scored_as_it_is_and_without_warnings(caplog):
    outputs, references = ["a b c d,e ."] * 200, ["a b c d , e ."] * 200
    result = score(outputs, references, tokenized=True)
    assert result["bleu"] < 50 and "tok:none" in result["signature"]
    assert bleu(outputs, references, tokenized=False) == pytest.approx(100)
    assert not caplog.records


def test_unequal_counts_are_an_error():
    with pytest.raises(ValueError, match="1 outputs against 2"):
        bleu(["a"], ["a", "b"], False)
