"""Telling a language from a column's label, a file's name or the text itself."""

import re
from collections.abc import Sequence

# Two-letter code, the code in Tatoeba's file names, then other names.
LANGUAGES = """
    ar ara arabic; bg bul bulgarian; bn ben bengali; ca cat catalan; cs ces czech;
    da dan danish; de deu ger german deutsch allemand alemán; el ell greek;
    en eng english anglais englisch inglés; eo epo esperanto; et est estonian;
    es spa spanish español espagnol spanisch; fa pes persian; fi fin finnish;
    fr fra fre french français francais französisch francés; ga gle irish;
    he heb hebrew; hi hin hindi; hu hun hungarian; id ind indonesian;
    it ita italian italiano; ja jpn jp japanese 日本語; ko kor korean; mr mar marathi;
    nb nob norwegian; nl nld dutch nederlands; pl pol polish polski;
    pt por portuguese português; ro ron romanian; ru rus russian русский;
    sv swe swedish; sw swh swahili; ta tam tamil; te tel telugu; th tha thai;
    tr tur turkish; uk ukr ukrainian; ur urd urdu; vi vie vietnamese;
    zh cmn zho chinese mandarin 中文;
    source src input original question front prompt;
    target tgt trg output translation translated reference answer back response
"""
NAMES = {row.split()[0]: row.split() for row in LANGUAGES.split(";")}
CODES = {name: code for code, names in NAMES.items() for name in names}
ROLES = ("source", "target")
SENTENCE_END = (".", "?", "!", "。", "？", "！")
FILLER = re.compile(r"(word|sentence|phrase|text)s?|lang(uage)?|col(umn)?|us|gb|br|cn")
# A language tag, such as zh-Hant-TW.
TAG = re.compile(r"[a-z]{2,3}([_-]([a-z]{2,4}|\d{3})){0,2}", re.IGNORECASE)

# Frequent in one language and rare in its neighbours. Japanese goes before Chinese,
# whose characters it shares.
TELLTALES = {
    "en": r"\b(the|you|and|it|that|this|with|are|she|what|i'm|they)\b",
    "fr": r"\b(est|suis|une|vous|nous|pas|dans|avec|elle|sur|c'est|j'ai)\b",
    "de": r"\b(ich|ist|nicht|und|ein|eine|einem|das|sie|wir|auf)\b",
    "es": r"\b(el|los|las|muy|pero|usted|estoy|tengo|qué)\b",
    "ja": r"[\u3040-\u30ff]",
    "zh": r"[\u4e00-\u9fff]",
}


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.casefold())


def labelled(label: str) -> str | None:
    """The language or role that a label names: "French words" and "fr_FR" give fr."""
    words = [word for word in name_words(label) if not FILLER.fullmatch(word)]
    codes = [CODES.get(word, "") for word in words]
    if not codes or not all(codes) or label.endswith(SENTENCE_END):
        return None
    if "id" in words:  # far more often a row's number than Indonesian
        return None
    return min(codes, key=lambda code: code in ROLES)  # "translation.fr" is French


def base(tag: str) -> str:
    """A language tag without its script and region: eng_Latn and en-GB give en."""
    first = re.split("[_-]", tag.casefold())[0]
    return CODES.get(first, first)


def code(name: str) -> str | None:
    """As `labelled`, for a name that is known to mean a language: id, twi_Latn."""
    return labelled(name) or (base(name) if TAG.fullmatch(name) else None)


def is_label(cell: str) -> bool:
    """Whether a cell has only such words as headers have."""
    words = name_words(cell)
    return bool(words) and all(w in CODES or FILLER.fullmatch(w) for w in words)


def in_name(name: str) -> list[str]:
    """The languages and roles that a file's name mentions, in order."""
    return [CODES[word] for word in name_words(name) if word in CODES]


def guess(sentences: Sequence[str]) -> str | None:
    """The language of a column, if it is plainly one of a common few."""
    sample = [s.lower() for s in sentences[:: 1 + len(sentences) // 300]]
    hits = {
        code: sum(bool(re.search(pattern, sentence)) for sentence in sample)
        for code, pattern in TELLTALES.items()
    }
    best = "ja" if hits["ja"] > len(sample) / 2 else max(hits, key=lambda c: hits[c])
    return best if hits[best] >= max(1, len(sample) / 5) else None
