"""XML with both languages in one file: TMX, and WMT's test sets since 2021."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ...errors import InputError
from . import languages
from .tables import Record, Table

ROOT = re.compile(r"<tmx[\s>]|<src\s[^<>]*lang")
LANG = "{http://www.w3.org/XML/1998/namespace}lang"
FORMATTING = {"bpt", "ept", "it", "ph", "ut"}  # in TMX these hold codes such as <b>
# The codes that separate two words: a line break, a paragraph, a list item or a tab.
BREAK = re.compile(r"<(br|/?p|/?li)\b|\\(n|t|par|line|tab)\b| lb$", re.I)


def xml_table(name: str, text: str) -> Table:
    table = Table(name, "TMX", labels_are_languages=True, unit="segment")
    try:
        root = ElementTree.fromstring(text.lstrip())
        read = tmx_units if root.tag.endswith("tmx") else wmt_units
        return table.with_records(enumerate(without_regions([*read(root, table)]), 1))
    except (ElementTree.ParseError, RecursionError) as error:
        raise InputError(
            f"{name} is not valid XML ({error}). Fix that place, or download the plain "
            "edition (OPUS calls it Moses)."
        ) from None


def tmx_units(root: Element, table: Table) -> Iterator[Record]:
    """Each <tu> is one sentence in several languages. The source comes first."""
    header = root.find("{*}header")
    source = "" if header is None else header.get("srclang", "").lower()
    for number, element in enumerate(root.iterfind(".//{*}tu"), 1):
        unit: Record = {}
        for variant in element.iterfind("{*}tuv"):
            lang = (variant.get(LANG) or variant.get("lang", "")).lower()
            for segment in variant.iterfind("{*}seg"):
                if lang in unit:
                    table.mark("took the first of several translations", number)
                if len(segment):
                    table.mark("left out formatting codes", number)
                unit.setdefault(lang, "".join(words_of(segment)))
        yield dict(sorted(unit.items(), key=lambda item: item[0][:2] != source[:2]))


def words_of(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag.rpartition("}")[2] not in FORMATTING:
            yield from words_of(child)
        elif BREAK.search(f"{child.text} {child.get('type')}"):
            yield " "
        yield child.tail or ""


def wmt_units(root: Element, table: Table) -> Iterator[Record]:
    """A <doc> has a <src> and some <ref>. A <hyp> is a machine's output."""
    table.form, several = "WMT XML", False
    for document in root.iter("doc"):
        units: dict[str | None, Record] = {}
        for version in [*document.iterfind("src"), *document.iterfind("ref")]:
            lang = version.get("lang", "").lower()
            for segment in version.iter("seg"):
                unit = units.setdefault(segment.get("id"), {})
                several |= bool(unit.get(lang))
                unit[lang] = unit.get(lang) or "".join(segment.itertext()).strip()
        yield from units.values()
    if several:
        table.note("took the first of several references.")


def without_regions(units: list[Record]) -> list[Record]:
    """en-US and en-GB are one column, unless some unit has both."""
    tags = {tuple(unit) for unit in units}
    base = {lang: languages.base(lang) for langs in tags for lang in langs}
    if any(len({base[lang] for lang in langs}) < len(langs) for langs in tags):
        return units
    return [{base[lang]: text for lang, text in unit.items()} for unit in units]
