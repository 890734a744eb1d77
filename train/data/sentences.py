"""Cutting a line into sentences, and joining their translations again."""

import re
from collections.abc import Sequence
from itertools import accumulate

from .formats.languages import code

OPENING = re.compile(r"""(?<!\S)["'“‘«„(\[]""")
WIDE = "。！？」』"  # no space follows these
# The library takes "me." for Maine and "art." for an article, even before a capital.
ENGLISH_END = re.compile(r" ([a-z]{2,}|OK)\. (?=\W?[A-Z])| (me)?\. ")
NO_END = re.compile(r"(?i)\b(approx|ca|cf|e\.g|i\.e|incl|vs|dr|mr?s?|prof|st)\. $")


def split_sentences(text: str, language: str) -> list[str]:
    """The sentences of a normalised line. Every character is in one of them."""
    from sentencex import segment

    def ends_in(line: str) -> set[int]:
        return set(accumulate(map(len, segment(language, line))))

    # The rules of some languages need capitals.
    language = "en" if text.islower() else code(language) or "en"
    ends = ends_in(text)
    # The library keeps a quotation whole, however long. Cut that at its full stops.
    ends |= {i for i in ends_in(OPENING.sub(" ", text)) if text[i - 2 : i] == ". "}
    if language == "en":
        ends |= {found.end() for found in ENGLISH_END.finditer(text)}
    sentences, start = [], 0
    for end in sorted(ends - {len(text)}):
        part, rest = text[start:end], text[end : end + 50]
        # "10." and "M." are no sentences, and neither is the start of "System.Out".
        has_words = re.search(r"[^\W\d]\w", part) and re.search(r"(?<!&)\b\w", rest)
        is_spaced = part[-1] == " " and not NO_END.search(part)
        if part[-1] in WIDE or (has_words and is_spaced):
            sentences.append(part.strip())
            start = end
    return [*sentences, text[start:]]


def join_sentences(sentences: Sequence[str], tokenized: bool) -> str:
    gaps = ("" if s.endswith(tuple(WIDE)) and not tokenized else " " for s in sentences)
    return "".join(s + gap for s, gap in zip(sentences, gaps, strict=True) if s).strip()
