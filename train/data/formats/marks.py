"""Naming what other programs left in sentences. The sentences are not changed.

Whether "&amp;" or "<b>" is a mistake depends on the task, and scores on such text
compare only with scores on the same text. So the user is told, and decides.
"""

import re
from collections.abc import Sequence

EMPTY = "nan None null NULL NA N/A undefined"

# For each kind of mark: some signs, of which a text with the mark has one, and which
# are quick to look for; and the mark's pattern.
MARKS = {
    "HTML or Moses entities": (
        "&",
        r"&(#\d+|#x[\da-fA-F]+|[a-zA-Z]{2,8}\d{0,2});|& (apos|quot|amp|lt|gt|# ?\d+) ;",
    ),
    "subword marks": (
        "@@ </w> ▁ ## Ġ",
        r"(?<=\S)@@(?= |$)|</w>|▁|(?<=\w )##(?!AT##)\w+|(?<= )Ġ(?=\S+ Ġ)",
    ),
    "a tokeniser's joiners": ("@ ## ￭ ￨", r"@[-,./]@|##AT##|[￭￨]"),
    "treebank brackets": ("B- b-", r"-[LRlr][RSCrsc][Bb]-"),
    "word factors": ("|", r"(?<=\w)\|[^\s|]{1,40}(?= [^\s|]+\|[^\s|])"),
    "special tokens": ("< [", r"<(/?s|unk|UNK|pad|[be]os)>|\[(CLS|SEP|UNK|PAD)\]"),
    "language tags": (
        "< _",
        r"<2\w+>|>>\w+<<|__[a-z]{2,3}(_\w{2,4})?__|^[a-z]{2,3}_([A-Z][a-z]{3}|XX)(?= )",
    ),
    "markup tags": (
        "< {",
        r"<(?!/?(s|w|unk|UNK|pad|[be]os)>)/?[a-zA-Z][\w:-]*( [^<>=]*=[^<>]*| ?/)?>|"
        r"\{\\\w+\}|<!--",
    ),
    "escape codes": ("\\ _x", r"\\(u[\da-fA-F]{4}|x[\da-f]{2}|[nt])|_x00[\dA-F]{2}_"),
    "Python or JSON values": ("{ [", r"""^(\{['"]\w+['"]: ?|\[['"](?=.*['"]\]$))"""),
    "signs of a wrong encoding": ("\ufffd Ã â€", "\ufffd|Ã[¡-¿]|â€"),
    "a word for an empty cell": (EMPTY, f"^({EMPTY.replace(' ', '|')})$"),
}
ROW_NUMBER = re.compile(r"\d+[,;|](?![\d ])")


def describe_marks(name: str, pairs: Sequence[tuple[str, str]]) -> list[str]:
    """A note for each kind of mark: how many pairs have it, and the first of them."""
    notes = []
    unit = "pair" if any(source for source, _ in pairs[:1]) else "line"

    def note(count: int, what: str, example: str) -> None:
        many = f"{count:,} {unit}" + "s" * (count > 1)
        notes.append(
            f"{name}: kept {many} with {what}, as in {example[:60]!r}. Check them, and "
            "clean the file unless the model should learn them."
        )

    lines = list(map("\t".join, pairs))
    whole = "\n".join(lines)
    for what, (signs, pattern) in MARKS.items():
        present = [sign for sign in signs.split() if sign in whole]
        rows = {i for sign in present for i, line in enumerate(lines) if sign in line}
        mark = re.compile(pattern)
        if marked := [i for i in sorted(rows) if any(map(mark.search, pairs[i]))]:
            texts = [text for i in marked[:1000] for text in pairs[i]]
            found = [match for text in texts for match in mark.finditer(text)]
            seen = " ".join(list(dict.fromkeys(match[0] for match in found))[:4])
            example = found[0].string[max(0, found[0].start() - 25) :]
            note(len(marked), f"{what} ({seen:.60})", example)

    # Where nearly every pair is like this, as in numbers to words, it is the task.
    lopsided = [p for p in pairs if p[0] and has_letters(p[0]) != has_letters(p[1])]
    if 0 < len(lopsided) <= len(pairs) / 2:
        example = min(lopsided[0], key=has_letters)
        note(len(lopsided), "no letter on one side", example)
    for side in zip(*pairs, strict=True):
        if len(side) > 1 and all(map(ROW_NUMBER.match, side[1:])):
            note(len(side), "a row number", side[-1])
    return notes


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))
