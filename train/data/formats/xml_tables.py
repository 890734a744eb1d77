"""XML with both languages in one file: TMX, and WMT's test sets since 2021."""

import re
from collections.abc import Hashable, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from . import languages
from .tables import Record, Table

ROOT = re.compile(r"<tmx[\s>]|<src\s[^<>]*lang")
LANG = "{http://www.w3.org/XML/1998/namespace}lang"
FORMATTING = {"bpt", "ept", "it", "ph", "ut"}  # in TMX these hold codes such as <b>
# The codes that separate two words: a line break, a paragraph, a list item or a tab.
BREAK = re.compile(r"<(br|/?p|/?li)\b|\\(n|t|par|line|tab)\b| lb$", re.I)


Segments = Iterator[tuple[Hashable, str, Element]]  # each with its unit and language


def xml_table(name: str, text: str) -> Table:
    """A row for each unit, which is one sentence in several languages."""
    root = ElementTree.fromstring(text.lstrip())
    form, segments = (
        ("TMX", in_tmx) if root.tag.endswith("tmx") else ("WMT XML", in_wmt)
    )
    table = Table(name, form, labels_are_languages=True, unit="segment")
    units: dict[Hashable, tuple[int, Record]] = {}
    for key, lang, segment in segments(root):
        number, unit = units.setdefault(key, (len(units) + 1, {}))
        if unit.get(lang):
            table.mark("took the first of several translations", number)
        if len(segment):
            table.mark("left out formatting codes", number)
        unit[lang] = unit.get(lang) or "".join(words_of(segment)).strip()
    records = without_regions([unit for _, unit in units.values()])
    return table.with_records(enumerate(records, 1))


def in_tmx(root: Element) -> Segments:
    """A <tu> has a <tuv> for each language. The header names the source."""
    header = root.find("{*}header")
    source = "" if header is None else header.get("srclang", "").lower()[:2]
    for unit in root.iterfind(".//{*}tu"):
        for tuv in sorted(unit, key=lambda tuv: language_of(tuv)[:2] != source):
            yield from ((unit, language_of(tuv), seg) for seg in tuv.iterfind("{*}seg"))


def in_wmt(root: Element) -> Segments:
    """A <doc> has a <src> and some <ref>. A <hyp> is a machine's output."""
    for doc in root.iter("doc"):
        for version in [*doc.iterfind("src"), *doc.iterfind("ref")]:
            for segment in version.iter("seg"):
                yield (doc, segment.get("id")), language_of(version), segment


def language_of(element: Element) -> str:
    return (element.get(LANG) or element.get("lang", "")).lower()


def words_of(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag.rpartition("}")[2] not in FORMATTING:
            yield from words_of(child)
        elif BREAK.search(f"{child.text} {child.get('type')}"):
            yield " "
        yield child.tail or ""


def without_regions(units: list[Record]) -> list[Record]:
    """en-US and en-GB are one column, unless some unit has both."""
    tags = {tuple(unit) for unit in units}
    base = {lang: languages.base(lang) for langs in tags for lang in langs}
    if any(len({base[lang] for lang in langs}) < len(langs) for langs in tags):
        return units
    return [{base[lang]: text for lang, text in unit.items()} for unit in units]
