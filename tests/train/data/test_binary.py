"""Parquet and Excel files."""

import datetime
import gzip
import io
import sys
import zipfile

import pytest

from support import optional
from support.files import ENGLISH, FRENCH, PAIRS, REVERSED, zipped
from support.runs import refusal
from tinyattn.train.data import load_corpus, load_lines, load_pairs
from tinyattn.train.data.formats import files
from tinyattn.train.errors import InputError

arrow, openpyxl = optional("pyarrow"), optional("openpyxl")


def parquet(columns, **options):
    stream = io.BytesIO()
    optional("pyarrow.parquet").write_table(arrow.table(columns), stream, **options)
    return stream.getvalue()


def hub(pairs, **options):
    return parquet({"translation": [{"fr": f, "en": e} for e, f in pairs]}, **options)


def excel(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def edited(workbook, member, edit):
    archive = zipfile.ZipFile(io.BytesIO(workbook))
    members = {name: archive.read(name) for name in archive.namelist()}
    return zipped(members | {member: edit(members[member])})


FORMS = {
    "hub.parquet": lambda: hub(PAIRS, row_group_size=2),
    "pandas.parquet": lambda: parquet(
        {
            "id": list("abcdef"),
            "text": arrow.array([*ENGLISH, "Alone."], arrow.large_string()),
            "translation": arrow.array([*FRENCH, None]).dictionary_encode(),
            "audio": [{"bytes": b"a b"}] * 6,
            "tokens": [["a b", "c d"]] * 6,
            "__index_level_0__": range(6),
        }
    ),
    "bare.xlsx": lambda: excel(a=PAIRS),
    "pandas.xlsx": lambda: excel(
        a=[(None, "en", "fr"), *((i, *pair) for i, pair in enumerate(PAIRS))]
    ),
    "typed.xlsx": lambda: excel(
        about=[("By", "me"), ("Date", datetime.date(2020, 1, 2))],
        pairs=[
            ("My sentences",),
            (),
            (None, "English", "French"),
            *((None, f"{e}_x000D_\n", f) for e, f in PAIRS),
            (None, "Hi.", "#VALUE!"),
            (None, "Go.", '=GOOGLETRANSLATE("Go.")'),
        ],
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_table_is_read_alone_or_packed_and_in_both_directions(save, name):
    raw = FORMS[name]()
    for packed in raw, gzip.compress(raw), zipped({name: raw}):
        assert load_pairs([save(name, packed)])[0] == PAIRS
    assert load_pairs([save(name, raw)], ["fr", "en"])[0] == REVERSED


def test_what_a_workbook_leaves_out_is_told(save):
    notes = " ".join(load_pairs([save("a.xlsx", FORMS["typed.xlsx"]())])[1])
    for told in "and not about", "#N/A or NaN (row 9)", "missing (row 10)":
        assert told in notes


def test_two_sheets_of_one_column_are_aligned_files(save):
    a, b = (excel(a=[[text] for text in side]) for side in (ENGLISH, FRENCH))
    assert load_pairs([save("a.xlsx", a), save("b.xlsx", b)])[0] == PAIRS


def test_the_parts_of_a_split_are_joined_but_other_languages_are_not(save, tmp_path):
    save("hub/en-fr/train-00000-of-00002.parquet", hub(PAIRS[:2]))
    save("hub/en-fr/train-00001-of-00002.parquet", hub(PAIRS[2:3]))
    save("hub/en-fr/validation-00000-of-00001.parquet", hub(PAIRS[3:4]))
    save("hub/en-fr/test-00000-of-00001.parquet", hub(PAIRS[4:]))
    corpus = load_corpus(tmp_path / "hub")
    assert corpus.train + corpus.val + corpus.test == PAIRS
    save("hub/de-en/train-00000-of-00001.parquet", hub(PAIRS))
    with pytest.raises(InputError, match="Name the file"):
        load_corpus(tmp_path / "hub")


LONG = [("a " * 5000, "b " * 5000)] * 200


@pytest.mark.parametrize(
    "make",
    [
        lambda: hub(LONG),
        lambda: hub(LONG, use_dictionary=False, compression="zstd"),
        lambda: hub(LONG, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"),
        lambda: excel(a=LONG),
        lambda: excel(a=[{"XFD": "a"}] * 20),
        lambda: edited(excel(a=PAIRS), "xl/styles.xml", lambda x: x + b" " * 10**6),
    ],
)
def test_a_small_file_that_expands_past_the_limit_is_refused(save, monkeypatch, make):
    monkeypatch.setattr(files, "MAX_BYTES", 10**6)
    raw = make()
    assert len(raw) < files.MAX_BYTES / 10
    with pytest.raises(InputError, match="over the limit"):
        load_pairs([save("a", raw)])


def test_a_workbook_may_not_define_entities(save):
    head = b'<!DOCTYPE worksheet [<!ENTITY a "ha">]><worksheet'
    sheet = "xl/worksheets/sheet2.xml"
    raw = edited(excel(a=PAIRS), sheet, lambda xml: xml.replace(b"<worksheet", head))
    with pytest.raises(InputError, match="Entities"):
        load_pairs([save("a.xlsx", raw)])


@pytest.mark.parametrize("name", ["hub.parquet", "bare.xlsx"])
def test_a_damaged_table_gives_pairs_or_a_clear_error(save, name):
    raw = FORMS[name]()
    for cut in range(8, len(raw), len(raw) // 20):
        with pytest.raises(InputError, match=name):
            load_pairs([save(name, raw[:cut])])
        try:
            assert load_pairs([save(name, raw[:cut] + bytes(4) + raw[cut + 4 :])])[0]
        except InputError as error:
            assert name in str(error)


@pytest.mark.parametrize(
    ("name", "library"), [("hub.parquet", "pyarrow.parquet"), ("bare.xlsx", "openpyxl")]
)
def test_a_missing_library_is_named(save, monkeypatch, capsys, name, library):
    path = save(name, FORMS[name]())
    monkeypatch.setitem(sys.modules, library, None)
    assert "pip install pyarrow openpyxl" in refusal(capsys, "data", path)


def test_parquet_gives_lists_of_tokens_and_a_language_models_text(save):
    tokens = {"en": [x.split() for x in ENGLISH], "fr": [x.split() for x in FRENCH]}
    assert load_pairs([save("a", parquet(tokens))])[0] == PAIRS
    lines, _ = load_lines([save("b", parquet({"id": range(5), "text": ENGLISH}))])
    assert lines == [("", line) for line in ENGLISH]
