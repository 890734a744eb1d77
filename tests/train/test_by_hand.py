import re

from tinyattn.train import by_hand
from tinyattn.train.data import Corpus


def test_the_script_learns_to_translate(monkeypatch, capsys):
    pairs = [("one two", "un deux"), ("two three", "deux trois"), ("one", "un")] * 4
    corpus = Corpus("tiny", ("en", "fr"), pairs, pairs[:3], pairs[:3])
    monkeypatch.setattr(by_hand, "load_corpus", lambda sources: corpus)
    by_hand.main(steps=50)
    written = re.findall(r"model: +(.*)", capsys.readouterr().out)
    assert written == ["un deux", "deux trois", "un"]
