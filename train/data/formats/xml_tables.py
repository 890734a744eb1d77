"""XML with both languages in one file: TMX, and WMT's test sets since 2021."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ...errors import InputError
from . import languages
from .sgml import refuse_entities
from .tables import Table
from .text import normalize

Unit = dict[str, str]  # one sentence in each language

ROOT = re.compile(r"\s*<(\?xml|!doctype|!--|tmx|dataset)", re.I)
LANG = "{http://www.w3.org/XML/1998/namespace}lang"
FORMATTING = {"bpt", "ept", "it", "ph", "ut"}  # in TMX these hold codes such as <b>
# The codes that separate two words: a line break, a paragraph, a list item or a tab.
BREAK = re.compile(r"<(br|/?p|/?li)\b|\\(n|t|par|line|tab)\b| lb$", re.I)
MAX_LANGUAGES = 200


def is_table(text: str) -> bool:
    return bool(ROOT.match(text) and re.search(r"<tmx[\s>]|<src\s[^<>]*lang", text))


def read_table(name: str, text: str, encoding: str) -> Table:
    refuse_entities(name, text)
    table = Table(name, "TMX", encoding, [], labels_are_languages=True, unit="segment")
    try:
        root = ElementTree.fromstring(text.lstrip())
        if root.tag.endswith("tmx"):
            units = list(tmx_units(root, table))
        else:
            table.form = "WMT XML"
            units = list(wmt_units(root, table))
    except (ElementTree.ParseError, RecursionError) as error:
        raise InputError(
            f"{name} is not valid XML ({error}). Fix that place, or download the plain "
            "edition (OPUS calls it Moses)."
        ) from None
    units = without_regions(units)
    table.labels = list(dict.fromkeys(lang for unit in units for lang in unit))
    if len(table.labels) > MAX_LANGUAGES:
        raise InputError(f"{name} has over {MAX_LANGUAGES} languages. Export two.")
    for number, unit in enumerate(units, 1):
        table.rows.append((number, [unit.get(lang, "") for lang in table.labels]))
    return table


def tmx_units(root: Element, table: Table) -> Iterator[Unit]:
    header = root.find("{*}header")
    source = "" if header is None else header.get("srclang", "").lower()
    repeated, formatted = [], []
    for number, element in enumerate(root.iterfind(".//{*}tu"), 1):
        unit: Unit = {}
        for variant in element.iterfind("{*}tuv"):
            lang = (variant.get(LANG) or variant.get("lang", "")).lower()
            segment = variant.find("{*}seg")
            if segment is None:
                continue
            if lang in unit:
                repeated.append(number)
            if len(segment):
                formatted.append(number)
            unit.setdefault(lang, normalize("".join(words_of(segment))))
        order = sorted(unit, key=lambda lang: lang[:2] != source[:2])
        yield {lang: unit[lang] for lang in order}
    if repeated:
        table.note(f"took the first of several translations ({table.where(repeated)}).")
    if formatted:
        places = list(dict.fromkeys(formatted))
        table.note(f"left out formatting codes ({table.where(places)}).")


def words_of(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag.rpartition("}")[2] not in FORMATTING:
            yield from words_of(child)
        elif BREAK.search(f"{child.text} {child.get('type')}"):
            yield " "
        yield child.tail or ""


def wmt_units(root: Element, table: Table) -> Iterator[Unit]:
    """A <doc> has a <src> and some <ref>. A <hyp> is a machine's output."""
    several = False
    for document in root.iter("doc"):
        units: dict[str | None, Unit] = {}
        for version in [*document.iterfind("src"), *document.iterfind("ref")]:
            lang = version.get("lang", "").lower()
            for segment in version.iter("seg"):
                unit = units.setdefault(segment.get("id"), {})
                several |= bool(unit.get(lang))
                unit[lang] = unit.get(lang) or normalize("".join(segment.itertext()))
        yield from units.values()
    if several:
        table.note("took the first of several references.")


def without_regions(units: list[Unit]) -> list[Unit]:
    """en-US and en-GB are one column, unless some unit has both."""
    tags = {tuple(unit) for unit in units}
    base = {lang: languages.base(lang) for langs in tags for lang in langs}
    if any(len({base[lang] for lang in langs}) < len(langs) for langs in tags):
        return units
    return [{base[lang]: text for lang, text in unit.items()} for unit in units]
