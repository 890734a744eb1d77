"""Cutting a sentence into plain words, and putting words together again."""

import re
import unicodedata
from collections.abc import Sequence

# Python's \w leaves out combining marks, and Hindi writes its vowels with them.
MARKS = "".join(
    c for c in map(chr, range(0x10000)) if unicodedata.category(c).startswith("M")
)
# Chinese and Japanese put no spaces between words, so each character counts as one.
UNSPACED = r"\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff"
LETTER = rf"(?:[^\W{UNSPACED}]|[{MARKS}\u200c\u200d])"
ELISION = r"(?i:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu)['’]"
WORD = re.compile(
    rf"""
      {ELISION}(?={LETTER})                                 # l' qu'
    | {LETTER}+ (?:(?:['’-]|(?<=\d)[.,:](?=\d)){LETTER}+)*  # cat didn't week-end 3.14
    | \.\.\.
    | \S                                                    # punctuation, 猫
    """,
    re.VERBOSE,
)
NO_SPACE_AFTER = re.compile(rf"{ELISION}|[(\[{{¿¡“„$£{UNSPACED}]")
NO_SPACE_BEFORE = re.compile(rf"\.\.\.|[.,;:!?)\]}}%…”،؛؟।{UNSPACED}]")


def split_words(text: str, tokenized: bool = False) -> list[str]:
    """Words and punctuation marks, with their case kept."""
    return text.split() if tokenized else WORD.findall(text)


def join_words(words: Sequence[str], tokenized: bool = False) -> str:
    """Ordinary text from words, spaced in the usual way."""
    gaps = usual_gaps(words, tokenized)
    return "".join(gap + word for gap, word in zip(gaps, words, strict=True))


def usual_gaps(words: Sequence[str], tokenized: bool = False) -> list[str]:
    """What usually stands before each word: a space or nothing."""
    gaps = []
    attach, in_quotes = True, False
    for word in words:
        closes = NO_SPACE_BEFORE.fullmatch(word) or (word == '"' and in_quotes)
        gaps.append("" if attach or (closes and not tokenized) else " ")
        in_quotes ^= word == '"'
        opens = NO_SPACE_AFTER.fullmatch(word) or (word == '"' and in_quotes)
        attach = bool(opens) and not tokenized
    return gaps
