"""People's own files give their pairs, or an error that names the cause."""

import csv
import gzip
import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.files import (
    ENGLISH,
    FRENCH,
    PAIRS,
    REVERSED,
    SAVINGS,
    joined,
    json_lines,
    spreadsheet,
    tmx,
    wmt,
    zipped,
)
from tinyattn.train.data import load_pairs, normalize, read_lines
from tinyattn.train.data.formats import files
from tinyattn.train.errors import InputError

KEYED = list(zip("abcde", PAIRS, strict=True))
NUMBERED = [(7 * i, en, 9 * i, fr) for i, (en, fr) in enumerate(PAIRS)]


FORMS = {
    "plain.tsv": joined(PAIRS),
    "anki.txt": joined((*p, f"CC-BY 2.0 #{i} (CM)") for i, p in enumerate(PAIRS)),
    "export.tsv": joined(NUMBERED),
    "excel.txt": spreadsheet(PAIRS, delimiter="\t"),
    "bare.csv": spreadsheet(PAIRS),
    "quoted.csv": spreadsheet(PAIRS, quoting=csv.QUOTE_ALL),
    "header.csv": spreadsheet([("English words/sentences", "French"), *PAIRS]),
    "semicolons.csv": "sep=;\n" + spreadsheet([("en", "fr"), *PAIRS], delimiter=";"),
    "title.csv": spreadsheet([("Mine", ""), ("By", "me"), ("en", "fr"), *PAIRS]),
    "roles.csv": spreadsheet([("target", "source"), *REVERSED]),
    "numbered.csv": spreadsheet([("nr", "mine", "ref", "yours"), *NUMBERED]),
    "counted.csv": spreadsheet([("No.", "English", "Ref", "French"), *NUMBERED]),
    "remarks.csv": spreadsheet(
        [("Text", "Translation", "By"), *((*p, "A B") for p in PAIRS)]
    ),
    "tagged.tsv": joined(("eng", en, "fra", fr) for en, fr in PAIRS),
    "fenced.csv": f"```csv\n{spreadsheet(PAIRS)}```\n",
    "bars.txt": joined(PAIRS, " ||| "),
    "hub.json": json_lines({"translation": {"fr": f, "en": e}} for e, f in PAIRS),
    "flat.jsonl": json_lines({"id": 1, "tgt": f, "src": e} for e, f in PAIRS),
    "list.json": json.dumps([{"en": e, "fr": f} for e, f in PAIRS], indent=1),
    "ids.csv": spreadsheet(
        [("id", "text", "translation"), *((f"news/{k}", *p) for k, p in KEYED)]
    ),
    "letters.csv": spreadsheet(
        [("ID", "text", "translation"), *((k, *p) for k, p in KEYED)]
    ),
    "keys.tsv": joined((f"doc_{k}", *p) for k, p in KEYED),
    "domains.tsv": joined((("news", "TED talks")[k < "c"], *p) for k, p in KEYED),
    "origin.jsonl": json_lines(
        {"source": "Europarl v7", "text": e, "translation": f} for e, f in PAIRS
    ),
    "codes.csv": spreadsheet(
        [
            ("src_lang", "tgt_lang", "src", "tgt"),
            *(("eng_Latn", "fra_Latn", *p) for p in PAIRS),
        ]
    ),
    "flores.csv": spreadsheet([("eng_Latn", "fra_Latn"), *PAIRS]),
    "index.csv": spreadsheet(
        [("", "mine", "yours"), *((i, *p) for i, p in enumerate(PAIRS))]
    ),
    "moved.csv": spreadsheet(
        [("a", "b", ""), *((*p, 1.0 * i) for i, p in enumerate(PAIRS))]
    ),
    "unnamed.csv": spreadsheet([("", 0, 1), *((i, *p) for i, p in enumerate(PAIRS))]),
    "unnamed.tsv": joined([(0, 1), *PAIRS]),
    "errors.csv": spreadsheet(
        [("en", "fr"), *PAIRS, ("Hi.", "#N/A"), ("NaN", "Salut."), ("Go on.", "nan")]
    ),
    "nan.jsonl": json_lines({"en": e, "fr": f} for e, f in [*PAIRS, ("Hi", math.nan)]),
    "columns.json": json.dumps(
        {"en": dict(enumerate(ENGLISH)), "fr": dict(enumerate(FRENCH))}
    ),
    "lists.json": json.dumps({"en": ENGLISH, "fr": FRENCH}),
    "index.json": json.dumps({i: {"en": e, "fr": f} for i, (e, f) in enumerate(PAIRS)}),
    "memory.tmx": tmx({"fr-FR": f, "EN-gb": e} for e, f in PAIRS),
    "wmt.xml": wmt(PAIRS),
    "wrapped.json": json.dumps({"version": 1, "data": PAIRS}),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_both_ways_however_it_was_saved(save, name):
    for saving in SAVINGS:
        assert load_pairs([save(name, saving(FORMS[name]))])[0] == PAIRS
    members = {name: FORMS[name], f"__MACOSX/._{name}": "\0\0", "_about.txt": "Hi"}
    assert load_pairs([save("a.zip", zipped(members))])[0] == PAIRS
    path = save(name, FORMS[name])
    assert load_pairs([path], ["en", "fr"])[0] == PAIRS
    assert load_pairs([path], ["French", "eng"])[0] == REVERSED


def test_two_files_read_the_same_however_each_was_saved(save):
    english = save("a.en", joined(pair[:1] for pair in PAIRS))
    for saving in SAVINGS:
        french = save("a.fr", saving(joined(pair[1:] for pair in PAIRS)))
        assert load_pairs([english, french])[0] == PAIRS
    assert load_pairs([french, english])[0] == REVERSED
    assert load_pairs([english, french], ["fr", "en"])[0] == REVERSED
    column = save("fr.csv", spreadsheet(pair[1:] for pair in PAIRS))
    assert load_pairs([english, column])[0] == PAIRS


def test_columns_are_picked_by_label_by_number_or_by_the_name_of_the_file(save):
    path = save("a.csv", "en,fr,de,Twi\nyes,oui,ja,aane\nno,non,nein,daabi\n")
    assert load_pairs([path], ["twi", "de"])[0] == [("aane", "ja"), ("daabi", "nein")]
    assert load_pairs([path], ["2", "1"])[0] == [("oui", "yes"), ("non", "no")]
    for langs in None, ["en", "9"], ["en", "english"]:
        with pytest.raises(InputError, match=r"column 3 \(de\)"):
            load_pairs([path], langs)
    path = save("news.pl-cs.tsv", "tak\tano\nnie\tne\n")
    pairs, notes = load_pairs([path], ["cs", "pl"])
    assert pairs == [("ano", "tak"), ("ne", "nie")]
    assert "column 2 for cs" in str(notes)


@pytest.mark.parametrize(
    ("texts", "pairs", "note"),
    [
        (["a\rb\nc\n", "x\ny\n"], [("a b", "x"), ("c", "y")], None),
        (["a\u2028b\x85c\td\ne", "x\ny"], [("a b c d", "x"), ("e", "y")], None),
        (["a\n\nc\n", "x\ny\nz\n"], [("a", "x"), ("c", "z")], "dropped 1 pair"),
        (["a\nb\n\n\n", "x\ny"], [("a", "x"), ("b", "y")], None),
        (["a\0\nb\n", "x\ny\n"], [("a", "x"), ("b", "y")], None),
        (["a\n" + "b" * 10_001, "x\ny"], [("a", "x")], "characters (line 2)"),
        (["b" * 300_000 + "\ty\na\tx"], [("a", "x")], "characters (line 1)"),
        (["Hi.\tSalut.\tcredit"], [("Hi.", "Salut.")], "column 1"),
        (['"Run\tCours\nGo\tVa'], [('"Run', "Cours"), ("Go", "Va")], "TSV"),
        (['"Run\tCours\nGo\tVa"'], [('"Run', "Cours"), ("Go", 'Va"')], "TSV"),
        (['"Go."\tVa.\n'], [('"Go."', "Va.")], "TSV"),
        (['en,fr\n"a,x\nb,y\n'], [('"a', "x"), ("b", "y")], "CSV"),
        (['en,fr\n"a, b" , "x" \n'], [("a, b", "x")], "CSV"),
        (['en,fr\n"a\nb",x\nc,\nd,y\n'], [("a b", "x"), ("d", "y")], "(line 4)"),
        (["en,fr\na,x\nb,c,y\nd,z\ne,w"], [*zip("ade", "xzw", strict=True)], "line 3"),
        (["English\tTwi\nyes\taane\n"], [("yes", "aane")], "line 1 for a header"),
        (["mine\tyours\n"], [("mine", "yours")], "line 1 as a pair"),
        (["1\tone\n2\ttwo\n"], [("1", "one"), ("2", "two")], "not look like"),
        (['{"en":"a","fr":"x"}\n{"en":"b","fr":null}'], [("a", "x")], "(line 2)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_awkward_lines_are_read_right_and_every_guess_is_told(save, texts, pairs, note):
    found, notes = load_pairs([save(f"file{i}", t) for i, t in enumerate(texts)])
    assert found == pairs
    assert note in " ".join(notes) if note else not notes


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (["a\nb\nc\n", "x\ny\n"], "has 3 lines but .* has 2"),
        ([joined(PAIRS)] * 2, "one language"),
        ([joined(PAIRS)] * 3, "Give one file"),
        (["Well, yes.\nNo.\nMaybe, or not.\nSo.\n"], "one column"),
        ([""], "empty"),
        (["1,Hi.,eng\n2,Go.,eng\n"], "fewer than two columns"),
        (["\n" * 5_000_001], "5,000,000 lines"),
        (["en,fr\n"], "no usable pair"),
        ([b"%PDF-1.7\n"], "PDF"),
        ([b"\xd0\xcf\x11\xe0\xa1\xb1"], "spreadsheet"),
        ([zipped({"[Content_Types].xml": ""})], "spreadsheet"),
        (['<?xml version="1.0"?>\n<tmx>'.encode("utf-16")], "not valid XML"),
        (['<?xml version="1.0"?>\n<xliff/>'], "can be TMX"),
        ([bytes(600)], "not text"),
        ([zipped({"a.tsv": "a\tb", "b.tsv": "a\tb"})], "a.tsv, b.tsv"),
        ([zipped({"a.tsv": "a\tb"})[:-9]], "damaged"),
        ([gzip.compress(b"a\tb")[:-9]], "damaged"),
        (['{"en": "a", "fr": "x"}\n{"en": "b", \n'], "not valid JSON.* line 3"),
        ([json.dumps(dict(zip("abcdef", "uvwxyz", strict=True)))], "list of like"),
        (['["' + "[" * 9], "not valid JSON"),
        (['{"a":' * 100_000], "not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_corpus_is_refused_with_the_cause(save, contents, message):
    with pytest.raises(InputError, match=message):
        load_pairs([save(f"file{i}", content) for i, content in enumerate(contents)])


def test_json_names_the_line_of_a_record_that_spans_several(save):
    text = '{"en": "a",\n"fr": "x"}\n\n{"en": "b",\n"fr": ""}'
    assert "missing (line 4)" in str(load_pairs([save("a", text)])[1])


def test_a_missing_file_is_told_from_a_misspelt_corpus():
    with pytest.raises(InputError, match="multi30 is not a file.*multi30k"):
        load_pairs(["multi30"])


def test_a_code_page_is_refused_by_line_and_mended_by_the_flag(save):
    assert read_lines(b"a\ncaf\xe9", "x", "cp1252") == ["a", "café"]
    with pytest.raises(InputError, match="x, line 2.*--encoding cp1252"):
        read_lines(b"a\ncaf\xe9", "x")
    for name in "klingon", "hex":
        with pytest.raises(InputError, match="not a text encoding"):
            read_lines(b"caf\xe9", "x", name)
    paths = [save("a", "café".encode("cp1252")), save("b", "thé".encode())]
    assert load_pairs(paths, encoding="cp1252")[0] == [("café", "thé")]


def test_lines_to_translate_keep_their_blanks():
    assert read_lines(b"hi\r\n\r\n  \r\nbye", "stdin") == ["hi", "", "", "bye"]
    assert read_lines(b"", "stdin") == []


@pytest.mark.parametrize("text", ["猫が好きです。\n犬。\n", "ठीक है\nनमस्ते\n", "Hi\n"])
def test_utf16_without_its_mark_needs_the_flag(text):
    assert read_lines(text.encode("utf-32"), "stdin") == text.splitlines()
    for encoding in "utf-16-le", "utf-16-be":
        raw = text.encode(encoding)
        assert read_lines(raw, "stdin", encoding) == text.splitlines()
        with pytest.raises(InputError, match="--encoding utf-16"):
            read_lines(raw, "stdin")


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda b: zipped({"a": b})])
def test_the_size_limit_is_on_the_unpacked_file(save, monkeypatch, pack):
    monkeypatch.setattr(files, "MAX_BYTES", 4000)
    assert len(load_pairs([save("a", pack(b"a\tb\n" * 1000))])[0]) == 1000
    with pytest.raises(InputError, match="over the limit"):
        load_pairs([save("a", pack(b"a\tb\n" * 1001))])


FRAGMENTS = [
    *(bytes([byte]) for byte in b'\t\n\r ,;|"{}[]:1.\0\xff\\'),
    *b"<seg> </seg> <doc> <tu> </tuv> &amp; & <!-- #N/A eng_Latn".split(),
    *b'en fr id source ||| "en": \\ud800 null \xc3\xa9 \xff\xfe \x1f\x8b'.split(),
]


@st.composite
def damaged_files(draw):
    text = draw(st.sampled_from(["", *FORMS.values()]))
    raw = draw(st.sampled_from([*SAVINGS, lambda t: zipped({"a": t})]))(text)
    start = draw(st.integers(0, len(raw)))
    end = draw(st.integers(start, len(raw)))
    noise = st.binary() | st.lists(st.sampled_from(FRAGMENTS)).map(b"".join)
    return raw[:start] + draw(noise) + raw[end:]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(damaged_files(), min_size=1, max_size=2),
    st.sampled_from(["", ".csv", ".json", ".en-fr"]),
    st.sampled_from([None, ["fr", "en"], ["2", "1"]]),
)
def test_any_bytes_give_clean_pairs_or_a_clear_error(
    tmp_path_factory, contents, suffix, langs
):
    folder = tmp_path_factory.getbasetemp()
    paths = [folder / f"any{i}{suffix}" for i in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    try:
        pairs, _ = load_pairs([str(path) for path in paths], langs)
    except InputError as error:
        assert "any" in str(error)
    else:
        assert pairs
        assert all(side and side == normalize(side) for pair in pairs for side in pair)


TOKENS = [
    (["Hi", "n1", "."], ["Salut", "n1", "."]),
    (["Go", "!"], ["Va", "-", "y", "!"]),
]


@pytest.mark.parametrize(
    "text",
    [
        json_lines({"en": e, "fr": f} for e, f in TOKENS),
        json_lines({"id": 1, "src": " ".join(e), "tgt": f} for e, f in TOKENS),
        json_lines({"translation": [e, f]} for e, f in TOKENS),
        json_lines(TOKENS),
        json.dumps([{"translation": {"en": e, "fr": f}} for e, f in TOKENS]),
    ],
    ids=range(5),
)
def test_a_list_of_tokens_is_one_sentence(save, text):
    pairs = [("Hi n1 .", "Salut n1 ."), ("Go !", "Va - y !")]
    assert load_pairs([save("a", text)])[0] == pairs


@pytest.mark.parametrize(
    "text",
    [
        json_lines([{"src": ENGLISH, "tgt": FRENCH}] * 2),
        spreadsheet([("en", "fr"), *TOKENS]),
    ],
    ids=["documents", "pandas"],
)
def test_any_other_list_is_refused(save, text):
    with pytest.raises(InputError, match="holds lists"):
        load_pairs([save("a", text)])
