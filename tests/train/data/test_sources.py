"""Which files and columns are read."""

import pytest

from support import runs
from support.files import (
    ENGLISH,
    FRENCH,
    PAIRS,
    REVERSED,
    joined,
    json_lines,
    sgm,
    spreadsheet,
    zipped,
)
from tinyattn.train import load
from tinyattn.train.data import load_corpus, load_pairs, load_text
from tinyattn.train.data.formats import files
from tinyattn.train.errors import InputError

EN, FR = "\n".join(ENGLISH), "\n".join(FRENCH)


@pytest.mark.parametrize(
    "sides",
    ["en twi", "es quy", "e f", "in out", "eng_Latn fra_Latn", "zho_Hans zho_Hant"]
    + ["pt pt_BR", "en id", "ber kab"],
)
def test_files_that_differ_only_in_their_suffix_are_a_pair(save, tmp_path, sides):
    a, b = sides.split()
    for split in "train", "dev", "test":
        paths = [save(f"{split}.{a}", EN), save(f"{split}.{b}", FR)]
    assert load_corpus(tmp_path).train == load_corpus(tmp_path, [a, b]).val == PAIRS
    assert load_corpus(tmp_path, [b, a]).test == REVERSED
    assert load_pairs(paths, [b, a])[0] == REVERSED
    save("train.yua", "x\n" * 5)
    assert load_corpus(tmp_path, [b, a]).train == REVERSED


@pytest.mark.parametrize("sides", ["en pt_br", "ber en", "en yo", "en fr", "fr kab"])
def test_of_an_opus_zip_only_the_two_languages_are_read(save, sides):
    a, b = sides.split()
    members = {
        a: EN,
        b: FR,
        "ids": "a\tb\n" * 5,
        "xml": "<?xml ?>",
        "scores": "1\n" * 5,
    }
    members = {f"Demo.{a}-{b}.{suffix}": text for suffix, text in members.items()}
    path = save(f"{a}-{b}.txt.zip", zipped(members | {"README": "Hi", "LICENSE": "No"}))
    assert load_pairs([path], [a, b])[0] == PAIRS
    assert load_pairs([path])[0] == (REVERSED if b == "en" else PAIRS)
    assert load_corpus(path, [a, b]).langs == (a, b[:2] if "_" in b else b)


@pytest.mark.parametrize(
    ("source", "target", "form"),
    [
        ("{}.e", "{}.f", "\n".join),
        ("{}.fr-en.en", "{}.fr-en.fr", "\n".join),
        ("en/{}.txt", "fr/{}.txt", "\n".join),
        ("train/{}.src", "train/{}.tgt", "\n".join),
        ("{}-enfr-src.en.sgm", "{}-enfr-ref.fr.sgm", sgm),
        ("{}.en-fr.en.xml", "{}.en-fr.fr.xml", sgm),
    ],
)
def test_many_pairs_of_files_are_one_corpus(save, tmp_path, source, target, form):
    for stem, rows in ("a", slice(2)), ("b", slice(2, 5)):
        save(source.format(stem), form(ENGLISH[rows]))
        save(target.format(stem), form(FRENCH[rows]))
    save(source.format("alone"), form(["No partner."]))
    corpus = load_corpus(tmp_path)
    assert sorted(corpus.train + corpus.val + corpus.test) == sorted(PAIRS)
    assert "4 files as one" in str(corpus.notes) and "alone" in str(corpus.notes)


def test_an_iwslt_folder_gives_its_three_splits(save, tmp_path):
    save("train.en", "More English, with no translation.")
    for side, texts in ("en", ENGLISH), ("fr", FRENCH):
        save(f"train.tags.fr-en.{side}", "\n".join(["<url>a</url>", *texts[:2]]))
        for name, text in zip(
            ("dev2010", "tst2010", "tst2011"), texts[2:], strict=True
        ):
            save(f"IWSLT14.TED.{name}.fr-en.{side}.xml", sgm([text]))
    corpus = load_corpus(tmp_path)
    assert corpus.train + corpus.val + corpus.test == PAIRS[:4]


def test_wmts_source_is_paired_with_its_reference(save, tmp_path):
    for name in "src.en", "ref.en", "src.fr", "ref.fr":
        save(f"news-{name}.sgm", sgm([name]))
    assert load_pairs([str(tmp_path)])[0] == [("src.en", "ref.fr")]
    assert load_pairs([str(tmp_path)], ["fr", "en"])[0] == [("src.fr", "ref.en")]


def test_a_row_of_many_files_is_told_by_its_file(save, tmp_path):
    for name, text in {"a.en": EN, "a.fr": FR, "b.en": "a\nb", "b.fr": "\ny"}.items():
        save(name, text)
    assert "(line 1 of b.en)" in str(load_pairs([str(tmp_path)])[1])


def test_a_test_set_or_a_second_version_is_not_mixed_into_train(save, tmp_path):
    for name, text in {"a.en": EN, "a.fr": FR, "test.en": "a", "test.fr": "x"}.items():
        save(name, text)
    assert load_corpus(tmp_path).test == [("a", "x")]
    save("a.bpe.en", EN), save("a.bpe.fr", FR)
    with pytest.raises(InputError, match="Name the file"):
        load_corpus(tmp_path)


@pytest.mark.parametrize("read", [load_pairs, load_text])
def test_the_size_limit_is_on_all_the_files_together(save, monkeypatch, read):
    monkeypatch.setattr(files, "MAX_BYTES", 4000)
    members = {f"{stem}.{side}": "a\n" * 900 for stem in "ab" for side in "ef"}
    with pytest.raises(InputError, match="over the limit"):
        read([save("a.zip", zipped(members))])


INDONESIAN = [("It rains.", "Hujan turun."), ("We sing.", "Kami bernyanyi.")]
WORDS = [("cat", "kucing"), ("dog", "anjing")]


@pytest.mark.parametrize("pairs", [INDONESIAN, WORDS])
@pytest.mark.parametrize(
    "record",
    [
        lambda n, en, id: {"id": str(n), "translation": {"en": en, "id": id}},
        lambda n, en, id: {"id": id, "en": en, "note": "A remark."},
        lambda n, en, id: {"id": n, "english": en, "indonesian": id},
        lambda n, en, id: {"id": "ab"[n], "text": en, "translation": id},
    ],
)
def test_id_is_indonesian_only_where_it_holds_text(save, record, pairs):
    path = save("a.jsonl", json_lines(record(n, *p) for n, p in enumerate(pairs)))
    assert load_pairs([path], ["en", "id"])[0] == pairs


def test_id_beside_another_label_is_the_column_of_that_name(save):
    path = save("a.csv", "id,text,note\n1,one,a b\n2,two,c d\n")
    assert load_pairs([path], ["id", "text"])[0] == [("1", "one"), ("2", "two")]


def test_columns_of_codes_give_the_language_of_each_row(save):
    header = "src_lang", "tgt_lang", "src", "tgt"
    rows = [("twi_Latn", "ewe_Latn", "a b", "c d"), ("twi_Latn", "ewe_Latn", "e", "f")]
    path = save("a.csv", spreadsheet([header, *rows]))
    assert load_pairs([path], ["ewe", "twi_Latn"])[0] == [("c d", "a b"), ("f", "e")]
    rows = [("en", "fr", *PAIRS[0]), ("fr", "en", *REVERSED[1]), ("en", "de", "a", "b")]
    path = save("a.csv", spreadsheet([header, *rows]))
    assert load_pairs([path], ["en", "fr"])[0] == PAIRS[:2]
    assert len(load_pairs([path], ["src", "tgt"])[0]) == 3
    for langs in None, ["en", "es"]:
        with pytest.raises(InputError, match="--langs"):
            load_pairs([path], langs)


def test_a_label_is_believed_before_a_column_of_codes(save):
    rows = [("from", "to", "fr", "en"), *(("en", "fr", *pair) for pair in REVERSED)]
    assert load_corpus(save("a.csv", spreadsheet(rows))).langs == ("fr", "en")


def test_a_column_of_ids_is_named_where_there_is_nothing_else_to_read(save):
    path = save("a.tsv", "news/a\tIt rains.\nnews/b\tWe sing.\n")
    assert "but like ids" in load_pairs([path])[1][-1]


def test_a_list_of_words_goes_before_its_examples_with_a_note(save):
    rows = [(*words, *pair) for words, pair in zip(WORDS, INDONESIAN, strict=True)]
    pairs, notes = load_pairs([save("a.tsv", joined(rows))])
    assert pairs == WORDS and "single words" in notes[-1]


def test_test_sources_that_are_in_train_are_counted(save, tmp_path, capsys):
    save("train.tsv", joined(runs.PAIRS))
    test = [("the red CAT sleeps .", "a"), runs.PAIRS[9], ("New.", "b")]
    save("test.tsv", joined(test)), save("val.tsv", joined(PAIRS))
    assert "2 of 3 test sources are also" in runs.command(capsys, "data", tmp_path)[1]


def test_names_from_a_file_cannot_control_the_terminal(save, capsys):
    code = "\x1b]0;title\x07\n"
    members = {f"a{code}.tsv": joined(PAIRS)}
    for flags in [], ["--json"], ["--pairs"]:
        out, err = runs.command(capsys, "data", save("a.zip", zipped(members)), *flags)
        assert "title" in err and not set(out + err) & {"\x1b", "\x07"}
    assert (
        "\n.tsv" not in runs.command(capsys, "data", save("a.zip", zipped(members)))[0]
    )


def test_a_run_whose_data_now_reads_differently_opens_but_does_not_resume(tmp_path):
    run = runs.train(tmp_path / "run", steps=1)
    runs.write_pairs(tmp_path / "pairs.tsv", runs.PAIRS[1:])
    assert load(run.path).translate(["The cat."]) == run.translate(["The cat."])
    with pytest.raises(InputError, match="--init"):
        runs.resume(run.path, steps=2)
