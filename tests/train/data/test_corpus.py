"""Splits, folders, the language model's text, `tinyattn data`, and the real corpora."""

import json
import random
import shutil

import pytest

from support import real_data
from tinyattn.train.cli import main
from tinyattn.train.data import load_corpus, load_pairs, load_text
from tinyattn.train.errors import InputError

SLOW = pytest.mark.slow


def write(path, lines):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return str(path)


def numbered(count, translations=1):
    return [
        f"Cat {i}.\tChat {i}-{j}." for i in range(count) for j in range(translations)
    ]


def test_made_splits_are_shuffled_complete_and_share_no_source(tmp_path):
    lines = numbered(200, translations=3)
    corpus = load_corpus([write(tmp_path / "a.tsv", lines)])
    splits = corpus.train, corpus.val, corpus.test
    assert sorted("\t".join(pair) for split in splits for pair in split) == sorted(
        lines
    )
    assert sum(len({source for source, _ in split}) for split in splits) == 200
    positions = [lines.index("\t".join(pair)) for pair in corpus.test]
    assert min(positions) < 200 and max(positions) > 400


def test_splits_depend_on_the_pairs_alone(tmp_path):
    lines = numbered(100, translations=2)
    first = load_corpus([write(tmp_path / "a.tsv", lines)]).hashes()
    random.Random(0).shuffle(lines)
    assert load_corpus([write(tmp_path / "b.tsv", lines)]).hashes() == first
    lines[0] += "."
    assert load_corpus([write(tmp_path / "b.tsv", lines)]).hashes() != first


@pytest.mark.parametrize(("count", "held"), [(3, 1), (20, 2), (12_000, 1000)])
def test_a_tenth_is_held_out_twice_up_to_a_cap(tmp_path, count, held):
    corpus = load_corpus([write(tmp_path / "a.tsv", numbered(count))])
    assert len(corpus.val) == len(corpus.test) == held


def test_two_sentences_can_be_scored_but_not_trained_on(tmp_path):
    path = write(tmp_path / "a.tsv", numbered(2, translations=5))
    assert len(load_pairs([path])[0]) == 10
    with pytest.raises(InputError, match="too few different sentences"):
        load_corpus([path])


@pytest.mark.parametrize(
    ("pattern", "splits", "sides"),
    [
        ("{split}.{side}", "train val test", "en de"),
        ("{split}.de-en.{side}", "train valid tst2013", "en de"),
        ("{side}-{split}.txt", "train dev test", "src tgt"),
        ("{split}/{side}.txt", "training validation test", "english german"),
        ("{split}.{side}", "train val test_2016_flickr", "source target"),
    ],
)
def test_a_folder_or_zip_gives_its_own_splits(tmp_path, pattern, splits, sides):
    folder = tmp_path / "corpus"
    write(folder / "README.md", ["About."])
    for n, split in enumerate(splits.split()):
        for side, word in zip(sides.split(), ("cat", "Katze"), strict=True):
            write(folder / pattern.format(split=split, side=side), [f"{word} {n}"])
    for source in str(folder), shutil.make_archive(folder, "zip", folder):
        corpus = load_corpus([source])
        expected = [(f"cat {n}", f"Katze {n}") for n in range(3)]
        assert corpus.train + corpus.val + corpus.test == expected
        reverse = sides.split()[::-1]
        assert load_pairs([source], reverse, split="val")[0] == [("Katze 1", "cat 1")]


def test_a_missing_split_is_taken_from_train_and_the_user_is_told(tmp_path):
    write(tmp_path / "train.tsv", numbered(20))
    write(tmp_path / "test.tsv", ["Dog.\tChien."])
    corpus = load_corpus([str(tmp_path)])
    assert (len(corpus.train), len(corpus.val)) == (18, 2)
    assert corpus.test == [("Dog.", "Chien.")]
    assert "took val out of train" in corpus.notes[-1]


def test_splits_that_disagree_on_the_direction_need_langs(tmp_path):
    train = write(tmp_path / "train.csv", ["en,fr", "a,x", "b,y", "c,z"])
    test = write(tmp_path / "test.csv", ["fr,en", "u,d", "v,e", "w,f"])
    with pytest.raises(InputError, match="--langs"):
        load_corpus([str(tmp_path)])
    assert load_corpus([str(tmp_path)], ["en", "fr"]).test[0] == ("d", "u")
    with pytest.raises(InputError, match="one folder with train"):
        load_corpus([train, test])


@pytest.mark.parametrize(
    ("line", "tokenized"), [("cat {} .\tchat .", True), ("Cat {}?\tChat ?", False)]
)
def test_tokenised_text_is_told_from_french_spacing(tmp_path, line, tokenized):
    path = write(tmp_path / "a.tsv", map(line.format, range(20)))
    assert load_corpus([path]).tokenized == tokenized


def test_long_paragraphs_of_plain_text_are_cut_and_not_lost(tmp_path):
    words = [f"word{i}" for i in range(3000)]
    lines = [" ".join(words), "", "猫" * 1000, "a\tb, c"]
    corpus = load_text([write(tmp_path / "book.txt", lines)])
    sources, pieces = zip(*corpus.train, *corpus.val, *corpus.test, strict=True)
    assert set(sources) == {""} and max(map(len, pieces)) <= 400
    expected = [*words, "猫" * 400, "猫" * 400, "猫" * 200, "a", "b,", "c"]
    assert sorted(" ".join(pieces).split()) == sorted(expected)


def test_the_data_command_keeps_results_and_notes_apart(tmp_path, capsys):
    lines = numbered(20)
    path = write(tmp_path / "a.tsv", ["en\tfr", *lines, "Alone.\t"])
    main(["data", path, "--pairs"])
    out, err = capsys.readouterr()
    assert out.splitlines() == lines and "dropped 1 pair" in err
    main(["data", path, "--langs", "fr", "en", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert report["langs"] == ["fr", "en"] and report["pairs"] == 20
    assert report["splits"] == {"train": 16, "val": 2, "test": 2}
    main(["data", write(tmp_path / "b.tsv", lines[:1])])
    out, err = capsys.readouterr()
    assert "TSV" in out and "utf-8" in out and "Chat 0-0." in out and "too few" in err


@pytest.mark.parametrize(
    ("name", "langs", "count"),
    [
        ("formats/anki-three-columns.txt", ("en", "fr"), 5000),
        ("formats/tatoeba-export.eng-gle.tsv", ("en", "ga"), 2403),
        pytest.param("formats/eng_-french.csv.zip", ("en", "fr"), 175_621, marks=SLOW),
        ("formats/huggingface.en-ro.json", ("en", "ro"), 20),
        ("hansards/test.en-fr", ("en", "fr"), 447),
        ("hansards", ("en", "fr"), 2383 + 447),
        ("tatoeba/cmn-eng.zip", ("en", "zh"), 24_818),
    ],
)
def test_real_files_read_with_the_right_count(name, langs, count):
    corpus = load_corpus([str(real_data(name))])
    assert corpus.langs == langs
    assert len(corpus.train + corpus.val + corpus.test) == count


@pytest.mark.parametrize(
    ("name", "langs", "count"),
    [
        ("multi30k", ("en", "de"), 31_014),
        ("multi30k-tok", ("fr", "de"), 31_014),
        pytest.param("tatoeba", ("fr", "en"), 167_130, marks=SLOW),
    ],
)
def test_named_corpora_read_with_the_right_count(name, langs, count):
    real_data(name.removesuffix("-tok"))
    corpus = load_corpus([name], langs)
    assert corpus.langs == langs
    assert all(note.startswith(f"{name}: kept") for note in corpus.notes)
    assert corpus.tokenized == name.endswith("-tok")
    assert len(corpus.train + corpus.val + corpus.test) == count


def test_the_sonnets_are_lines_of_verse():
    real_data("sonnets")
    corpus = load_text(["sonnets"])
    verse = ("", "From fairest creatures we desire increase,")
    assert verse in corpus.train + corpus.val + corpus.test
