import re

from support.runs import write_pairs
from tinyattn.train import by_hand, load_corpus
from tinyattn.train.data import Corpus, toy


def test_the_script_learns_to_translate(monkeypatch, capsys):
    pairs = [("one two", "un deux"), ("two three", "deux trois"), ("one", "un")] * 4
    corpus = Corpus("tiny", ("en", "fr"), pairs, pairs[:3], pairs[:3])
    monkeypatch.setattr(by_hand, "load_corpus", lambda sources: corpus)
    by_hand.main(steps=50)
    written = re.findall(r"model: +(.*)", capsys.readouterr().out)
    assert written == ["un deux", "deux trois", "un"]


def test_a_corpus_is_named_as_for_fit(tmp_path):
    path = write_pairs(tmp_path / "pairs.tsv")
    assert load_corpus(path) == load_corpus(str(path)) == load_corpus([str(path)])


def test_changing_one_copy_of_the_toy_leaves_the_next_alone(monkeypatch):
    for size in (30, 40):
        monkeypatch.setattr(toy, "TRAIN_PAIRS", size)
        monkeypatch.setattr(toy, "HELD_OUT_PAIRS", 2)
        load_corpus("toy").train.clear()
        drawn = [(e.french, e.english) for e in toy.splits(size, 2)[0]]
        assert load_corpus("toy", ["fr", "en"]).train == drawn
        assert len(load_corpus("toy").train) == size
