"""One language in a file of tags: WMT's .sgm, IWSLT's files and the Hansards'.

An XML parser refuses these files. They have a bare & or < in a sentence, attributes
without quotes, and tags that are never closed. So the few tags that matter are found
with a pattern, and all that is between <seg> and </seg> is text.
"""

import html
import re
from html.entities import html5

from ...errors import InputError
from .tables import Table
from .text import normalize

SEGMENTS = "segments"
SEGMENT = re.compile(r"<seg[\s>]|<s snum=", re.I)
# A comment; or a tag's name and attributes, and for a segment its text and its end.
TAG = re.compile(
    r"<!--(?:.*?-->|.*)|<(doc|(?:src|ref|tst)set|(seg|s(?= snum=)))(?![\w-])([^<>]*)>"
    r"(?(2)(?:(?<=/>)|(.*?)(?:(</\2\s*>)|(?=</?(?:seg|doc|s snum)\b)|\Z)))",
    re.I | re.DOTALL,
)
ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*("[^"]*"|'[^']*'|[^\s/]+)""")
ENTITY = re.compile(r"&(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w+;)")
CDATA = re.compile(r"<!\[CDATA\[(.*)\]\]>", re.DOTALL)

# A line about a talk in IWSLT's train.tags files, or about a speech in Europarl's.
TAG_LINE = re.compile(
    r"</?(doc|chapter|speaker|p)( [^<>]*)?>|<(url|talkid|keywords|speaker|title|"
    r"description|reviewer|translator)( [^<>]*)?(/>|>.*</\3>)",
    re.I,
)
FIRST_TAG_LINE = re.compile(r"<(doc|url|talkid|keywords|chapter|speaker)[ >]", re.I)


def segment_table(name: str, text: str) -> Table:
    """A row for each segment. Of several translations, the first is taken."""
    table = Table(name, SEGMENTS, unit="segment")
    authors: dict[str, tuple[str, str]] = {}  # whose version of a document came first
    document = edition = system = ""
    for tag in TAG.finditer(text):
        kind, is_segment, attributes, inside, end = tag.groups("")
        ids = {k.lower(): v.strip("\"'") for k, v in ATTRIBUTE.findall(attributes)}
        place = f"{ids.get('id') or ids.get('snum', '')} of {document}"
        if kind.lower() == "doc":
            document, system = ids.get("docid", ""), ids.get("sysid", "")
        elif not is_segment:
            edition = kind + ids.get("refid", "") if kind else edition
        elif not (end or attributes.endswith("/")):  # <seg/> is only empty
            line = text.count("\n", 0, tag.start()) + 1
            raise InputError(
                f"{name}, line {line}: this segment is not closed. Add </{kind}>, or "
                "fetch the file again if it was cut short."
            )
        elif authors.setdefault(document, (edition, system)) == (edition, system):
            table.rows.append((place, [unescape(inside).strip()]))
        else:
            table.mark("left out other versions of a document", place)
    return table


def match_segments(a: Table, b: Table, both: Table) -> None:
    """Order the rows by document and id, since a reference may have another order."""
    left, right = dict(a.rows), dict(b.rows)
    are_unique = (len(left), len(right)) == (len(a.rows), len(b.rows))
    if are_unique and len(left.keys() & right.keys()) > max(len(left), len(right)) / 2:
        a.rows = [(place, left.get(place, [""])) for place in left | right]
        b.rows = [(place, right.get(place, [""])) for place in left | right]
    elif list(left) != list(right):
        both.note("the ids differ, so segments were paired in order.")


def unescape(text: str) -> str:
    """Only whole entities: html.unescape would also change the "&copy" in a link."""
    if literal := CDATA.fullmatch(text.strip()):
        return literal[1]
    return ENTITY.sub(
        lambda m: html.unescape(m[0]) if m[1] in html5 or "#" in m[1] else m[0], text
    )


def skip_tag_lines(table: Table) -> None:
    """Plain sentences that have lines of tags between them lose those lines."""
    first = next(filter(None, (normalize(line) for _, (line,) in table.rows)), "")
    if FIRST_TAG_LINE.match(first):
        kept = [row for row in table.rows if not TAG_LINE.fullmatch(normalize(*row[1]))]
        table.note(f"skipped {len(table.rows) - len(kept):,} lines of tags.")
        table.rows = kept
