"""A few pairs, and the ways in which people save them."""

import csv
import gzip
import io
import json
import unicodedata
import zipfile
from xml.sax.saxutils import escape

PAIRS = [
    ("The coffee is hot.", "Le café est chaud."),
    ('"Run," she said; he ran.', "« Cours », dit-elle ; il courut."),
    ("Are you ready?", "Êtes-vous prêt ?"),
    ("It costs 3,5 €, I think.", 'Elle coûte "3,5 €", je crois.'),
    ("She is with the dog.", "Elle est avec le chien."),
]
ENGLISH, FRENCH = zip(*PAIRS, strict=True)
REVERSED = [pair[::-1] for pair in PAIRS]


def joined(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def spreadsheet(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n", **dialect).writerows(rows)
    return stream.getvalue()


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def segs(texts):
    lines = enumerate(map(escape, texts), 1)
    return "".join(f'<seg id="{n}">{text}</seg>\n' for n, text in lines)


def sgm(texts, kind="src"):
    document = f'<doc sysid="ref" docid="a">\n<p>\n{segs(texts)}</p>\n</doc>'
    return f'<{kind}set setid="t" srclang="any">\n{document}\n</{kind}set>\n'


def wmt(pairs):
    english, french = zip(*pairs, strict=True)
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<dataset id="t"><collection id="c">\n'
        f'<doc id="a"><src lang="en"><p>{segs(english)}</p></src>\n'
        f'<hyp lang="fr" system="x"><p>{segs(english)}</p></hyp>\n'
        f'<ref lang="fr" translator="A"><p>{segs(french)}</p></ref>\n'
        f'<ref lang="fr" translator="B"><p>{segs(french[::-1])}</p></ref></doc>\n'
        f'<doc id="b"><src lang="en"><p>{segs(["No reference."])}</p></src></doc>\n'
        "</collection></dataset>\n"
    )


def tmx(units):
    """The sentences are not escaped, so that they can hold tags."""
    variant = '<tuv xml:lang="{}"><note>No.</note><seg>{}</seg></tuv>'.format
    body = "".join(f"<tu>{''.join(map(variant, u, u.values()))}</tu>\n" for u in units)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n'
        f'<tmx version="1.4"><header srclang="en"/><body>\n{body}</body></tmx>\n'
    )


SAVINGS = [
    lambda text: text.encode(),
    lambda text: text.encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: f"\ufeff{text}".encode("utf-16-be"),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: text.rstrip("\n").encode(),
    lambda text: text.replace("\n", "\n \n\n").encode(),
    lambda text: unicodedata.normalize("NFD", text).encode(),
    lambda text: text.replace(" ?", "\u202f?").replace("is ", "is\xa0").encode(),
    lambda text: gzip.compress(text.encode()),
]
