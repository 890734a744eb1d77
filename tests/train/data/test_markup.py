"""Markup is read or named, and never taken for a sentence in silence."""

import pytest

from support.files import ENGLISH, FRENCH, PAIRS, SAVINGS, joined, segs, sgm, tmx, wmt
from tinyattn.train.data import load_corpus, load_pairs, load_text
from tinyattn.train.errors import InputError


def iwslt(texts):
    about = "<url>http://a.b/?c=1&d=2</url>\n<title>Rock & roll</title>\n"
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<!-- <seg id="9">No.</seg> -->\n'
        f'<mteval><srcset><doc docid="1">\n{about}{segs(texts)}</doc></srcset></mteval>'
    )


def talks(texts):
    extra = '<reviewer href="x">Ann</reviewer>\n' * (texts == FRENCH)
    about = f'<doc docid="1">\n<url>http://a.b</url>\n<title>Why</title>\n{extra}'
    return about + "\n".join(texts) + "\n</doc>\n"


def hansards(texts):
    return "".join(f"<s snum={n:04}> {text} </s>\n" for n, text in enumerate(texts))


@pytest.mark.parametrize("form", [sgm, iwslt, talks, hansards])
def test_tagged_files_give_their_sentences_however_they_were_saved(save, form):
    english = save("a", form(ENGLISH))
    for saving in SAVINGS:
        assert load_pairs([english, save("b", saving(form(FRENCH)))])[0] == PAIRS
    assert load_pairs([english, save("b", "\n".join(FRENCH))])[0] == PAIRS
    text = load_text([english])
    assert {line for _, line in text.train + text.val + text.test} == set(ENGLISH)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("AT&T &amp; &quot;Co&quot; &#233;&#xe9;&eacute;", 'AT&T & "Co" ééé'),
        (
            "1 < 2 and <b and ?x=1&copy=2 &notit;",
            "1 < 2 and <b and ?x=1&copy=2 &notit;",
        ),
        ("&amp;lt;", "&lt;"),
        ("two\nlines", "two lines"),
        ("<![CDATA[a &amp; b]]>", "a &amp; b"),
    ],
)
def test_a_segment_need_not_be_valid_xml(save, written, meant):
    source = save("a.sgm", f"<SRCSET>\n<DOC docid=a>\n<seg id=1>{written}</seg>\n")
    assert load_pairs([source, save("b.sgm", sgm(["x"]))])[0] == [(meant, "x")]


def document(name, texts, system="ref"):
    return f'<doc sysid="{system}" docid="{name}">\n{segs(texts)}</doc>\n'


def test_segments_are_matched_by_document_and_id(save):
    source = save("a", document("x", ENGLISH[:3]) + document("y", ENGLISH[3:]))
    reference = document("y", FRENCH[3:4]) + document("x", FRENCH[:3])
    pairs, notes = load_pairs([source, save("b", reference + document("x", "ab", "2"))])
    assert pairs == PAIRS[:4]
    assert "other versions" in notes[0] and "(segment 2 of y)" in notes[1]
    pairs, notes = load_pairs([source, save("b", document("z", FRENCH))])
    assert pairs == PAIRS and "in order" in notes[0]
    with pytest.raises(InputError, match="has 5 segments but .* has 4"):
        load_pairs([source, save("b", document("z", FRENCH[:4]))])


def test_tmx_gives_its_languages_and_no_formatting_codes(save):
    bold = '<bpt i="1">&lt;b&gt;</bpt>R&amp;D<ept i="1">&lt;/b&gt;</ept> <hi>now</hi>'
    units = [{"en-US": bold, "id": "a", "tw": "x"}, {"id": "b", "en-GB": "Hi"}]
    path = save("a.tmx", tmx(units))
    pairs, notes = load_pairs([path], ["id", "en-US"])
    assert pairs == [("a", "R&D now"), ("b", "Hi")] and "formatting" in notes[0]
    with pytest.raises(InputError, match="tw.*Choose two"):
        load_pairs([path])
    broken = 'un<ph>&lt;br/&gt;</ph>deux<ph type="lb"/>t<ph>&lt;b&gt;</ph>rois'
    path = save("c.tmx", tmx([{"en": "one", "fr": broken}]))
    assert load_pairs([path])[0] == [("one", "un deux trois")]
    path = save("b.tmx", tmx([{"pt-BR": "trem", "pt-PT": "comboio"}]))
    assert load_pairs([path], ["pt-PT", "pt-BR"])[0] == [("comboio", "trem")]


def test_xml_is_decoded_as_it_declares(save):
    text = tmx([{"en": "tea", "fr": "thé"}]).replace("UTF-8", "ISO-8859-1")
    for encoding in "latin-1", "utf-8", "utf-16":
        assert load_pairs([save("a", text.encode(encoding))])[0] == [("tea", "thé")]


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
BOMB = f'<!DOCTYPE x [<!ENTITY e0 "ha">{LAUGHS}]>'


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ([BOMB + tmx([{"en": "&e9;", "fr": "x"}]).split("\n", 2)[2]], "entities"),
        ([BOMB + "<mteval><seg>&e9;</seg></mteval>"] * 2, "entities"),
        ([sgm(ENGLISH)], "one language"),
        ([wmt(PAIRS), sgm(FRENCH)], "both languages"),
        ([sgm(ENGLISH).replace("</seg>", "", 1)] * 2, "line 4: .* not closed"),
        ([tmx([{"en": "a & b", "fr": "x"}])], "not valid XML.*line 4"),
        ([tmx([{"en": "<hi>" * 5000 + "</hi>" * 5000}])], "not valid XML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_markup_that_gives_no_pairs_is_refused_with_the_cause(save, contents, message):
    with pytest.raises(InputError, match=message):
        load_pairs([save(f"file{i}", content) for i, content in enumerate(contents)])


@pytest.mark.parametrize(
    ("sentence", "named"),
    [
        ("it &apos;s &quot; cold &quot; .", "entities (&apos; &quot;)"),
        ("it & apos ; s cold .", "entities"),
        ("a co@@ ld day", "subword marks (@@)"),
        ("▁a ▁co ld ▁day", "subword"),
        ("a co ##ld day", "subword"),
        ("A Ġcold Ġday", "subword"),
        ("ice @-@ cold", "(@-@)"),
        ("ice ##AT##-##AT## cold", "joiners"),
        ("cold ￭.", "joiners"),
        ("so -LRB- cold -RRB-", "treebank"),
        ("cold|ADJ day|NOUN", "factors"),
        ("a <unk> day", "special tokens"),
        (">>fra<< A cold day.", "language tags"),
        ("A <i>cold</i> day.", "markup tags (<i> </i>)"),
        ('<font color="red">Cold.', "markup tags"),
        ("A caf\\u00e9.", "escape codes"),
        ("{'en': 'Cold.'}", "Python or JSON"),
        ("A cafÃ©.", "wrong encoding"),
        ("None", "empty cell"),
        ("2024-05-01", "no letter"),
        ("AT&T; R&D & more; me@a.b, #1, a < b > c, [sic], Ġgantija, SÃO, a | b", None),
    ],
)
def test_marks_of_other_programs_are_kept_and_named(save, sentence, named):
    pairs = [*PAIRS, (sentence, "Froid.")]
    path = save("a.tsv", joined([("source", "target"), *pairs]))
    found, notes = load_pairs([path])
    assert found == pairs
    for told in notes, load_corpus(path).notes, load_corpus(pairs).notes:
        marks = [note for note in told if ": kept 1 pair with" in note]
        assert [named in note for note in marks] == ([True] if named else [])


def test_marks_are_named_in_the_text_of_a_language_model(save):
    [note] = load_text([save("a.txt", "a co@@ ld day\nb\nc\n")]).notes
    assert "1 line with subword marks" in note


def test_the_index_of_a_table_with_one_column_is_not_read(save):
    text = joined([("", "text"), *enumerate(["a", "b"])], ",")
    assert load_pairs([save("a.csv", text)] * 2)[0] == [("a", "a"), ("b", "b")]
    assert "row number" in load_pairs([save("a.txt", ",0\n0,a\n1,b")] * 2)[1][-1]
