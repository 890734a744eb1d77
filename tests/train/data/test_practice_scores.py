"""The demos of the build track score themselves, also in the page."""

import random
import sys

import pytest

from tinyattn.train.data import practice, scores


@pytest.mark.parametrize("seed", range(40))
def test_the_demos_bleu_is_sacrebleus(seed):
    draw = random.Random(seed)
    texts = [" ".join(draw.choices("abc", k=draw.randrange(9))) for _ in range(6)]
    wanted = scores.bleu(texts[:3], texts[3:], tokenized=True)
    assert practice.bleu(texts[:3], texts[3:]) == pytest.approx(wanted)


def test_a_report_needs_no_sacrebleu(monkeypatch):
    monkeypatch.setitem(sys.modules, "sacrebleu.metrics.bleu", None)
    french = practice.encode([text for _, text in practice.held_out(5, 1)])
    assert practice.report(lambda _: french, 1, 5) == pytest.approx(100)
