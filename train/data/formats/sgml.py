"""One language in a file of tags: WMT's .sgm, IWSLT's files and the Hansards'.

An XML parser refuses these files. They have a bare & or < in a sentence, attributes
without quotes, and tags that are never closed. So the few tags that matter are found
with a pattern, and all that is between <seg> and </seg> is text.
"""

import html
import re
from collections import Counter
from collections.abc import Sequence
from html.entities import html5

from ...errors import InputError
from . import legacy
from .text import normalize

Key = tuple[str, str, int]  # a document, a segment's id, and how often both were seen

START = re.compile(
    r"\s*<(\?xml|!doctype|!--|(mteval|(src|ref|tst)set|doc|seg|p|s snum)\b)", re.I
)
SEGMENT = re.compile(r"<seg[\s>]|<s snum=", re.I)
TAG = re.compile(
    r"<!--(?:.*?-->|.*)|"
    r"<(/?)(seg|s(?= snum=|>)|doc|(?:src|ref|tst)set)(?![\w-])([^<>]*)>",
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


def has_segments(text: str) -> bool:
    return bool(START.match(text) and SEGMENT.search(text)) and not legacy.is_on()


def segments(name: str, text: str, notes: list[str]) -> dict[Key, str]:
    """The text of each segment. Of several translations, the first is taken."""
    refuse_entities(name, text)
    found: dict[Key, str] = {}
    seen: Counter[tuple[str, str]] = Counter()
    authors: dict[str, tuple[str, str]] = {}  # whose version of a document came first
    document = edition = system = ""
    opened, skipped = None, 0
    for tag in TAG.finditer(text):
        closes, kind = tag[1], (tag[2] or "comment").lower()
        if opened:
            if closes and kind == opened[2].lower():
                ids = attributes(opened[3])
                place = document, ids.get("id") or ids.get("snum", "")
                if authors.setdefault(document, (edition, system)) == (edition, system):
                    seen[place] += 1
                    inside = text[opened.end() : tag.start()]
                    found[(*place, seen[place])] = normalize(unescape(inside))
                else:
                    skipped += 1
                opened = None
            elif kind not in ("s", "comment"):  # which may be part of a sentence
                break
        elif closes or kind == "comment":
            continue
        elif kind == "doc":
            ids = attributes(tag[3])
            document, system = ids.get("docid", ""), ids.get("sysid", "")
        elif kind.endswith("set"):
            edition = kind + attributes(tag[3]).get("refid", "")
        elif tag[3].endswith("/"):  # <seg id="3"/> is empty, but it holds its place
            place = document, attributes(tag[3]).get("id", "")
            seen[place] += 1
            found[(*place, seen[place])] = ""
        else:
            opened = tag
    if opened:
        line = text.count("\n", 0, opened.start()) + 1
        raise InputError(
            f"{name}, line {line}: this segment is not closed. Add </{opened[2]}>, or "
            "fetch the file again if it was cut short."
        )
    if skipped:
        notes.append(
            f"{name}: read the first version of each document, and left out "
            f"{skipped:,} segments of other versions."
        )
    return found


def match_segments(
    names: Sequence[str], texts: Sequence[str], notes: list[str]
) -> list[list[str]]:
    """Pairs by document and id, since a reference may have another order."""
    left, right = (segments(*file, notes) for file in zip(names, texts, strict=True))
    numbered = all(number and count == 1 for _, number, count in [*left, *right])
    if numbered and len(left.keys() & right.keys()) > max(len(left), len(right)) / 2:
        return [[left.get(key, ""), right.get(key, "")] for key in left | right]
    a, b = names
    if len(left) != len(right):
        raise InputError(
            f"{a} has {len(left):,} segments but {b} has {len(right):,}, and their ids "
            "do not match. Give a source and its own reference."
        )
    if list(left) != list(right):
        notes.append(f"{a} and {b}: the ids differ, so segments were paired in order.")
    return [list(pair) for pair in zip(left.values(), right.values(), strict=True)]


def attributes(text: str) -> dict[str, str]:
    return {key.lower(): value.strip("\"'") for key, value in ATTRIBUTE.findall(text)}


def unescape(text: str) -> str:
    """Only whole entities: html.unescape would also change the "&copy" in a link."""
    if literal := CDATA.fullmatch(text.strip()):
        return literal[1]
    return ENTITY.sub(
        lambda m: html.unescape(m[0]) if m[1] in html5 or "#" in m[1] else m[0], text
    )


def refuse_entities(name: str, text: str) -> None:
    """A few entities that refer to each other can expand to fill the memory."""
    if "<!ENTITY" in text:
        raise InputError(
            f"{name} defines its own XML entities, which can expand without limit. "
            "Save it without <!ENTITY ...>."
        )


def without_tag_lines(
    name: str, lines: list[tuple[int, str]], notes: list[str]
) -> list[tuple[int, str]]:
    """Plain sentences that have lines of tags between them lose those lines."""
    first = next((line for _, line in lines if line), "")
    if not FIRST_TAG_LINE.match(first) or legacy.is_on():
        return lines
    kept = [(n, line) for n, line in lines if not TAG_LINE.fullmatch(line)]
    if skipped := len(lines) - len(kept):
        notes.append(f"{name}: skipped {skipped:,} lines of tags, such as {first:.40}")
    return kept
