"""Naming what other programs left in sentences. The sentences are not changed.

Whether "&amp;" or "<b>" is a mistake depends on the task, and scores on such text
compare only with scores on the same text. So the user is told, and decides.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

CHECK = "Check those rows."
REMOVE = "Remove them, unless the model should learn them."
DECODE = "Use the text from before that step, or undo it with the same tool."
EMPTY = "nan None null NULL NA N/A undefined"


class Mark(NamedTuple):
    what: str
    signs: str  # a text with the mark has one of these, which is quick to look for
    pattern: str
    advice: str


MARKS = [
    Mark(
        "HTML or Moses entities",
        "&",
        r"&(#\d+|#x[\da-fA-F]+|[a-zA-Z]{2,8}\d{0,2});|& (apos|quot|amp|lt|gt|# ?\d+) ;",
        "Python's html.unescape undoes them.",
    ),
    Mark("BPE marks", "@@ </w>", r"(?<=\S)@@(?= |$)|</w>", DECODE),
    Mark("sentencepiece marks", "▁", "▁", DECODE),
    Mark("subword marks", "## Ġ", r"(?<=\w )##(?!AT##)\w+|(?<= )Ġ(?=\S+ Ġ)", DECODE),
    Mark("a tokeniser's joiners", "@ ## ￭ ￨", r"@[-,./]@|##AT##|[￭￨]", DECODE),
    Mark("treebank brackets", "B- b-", r"-[LRlr][RSCrsc][Bb]-", DECODE),
    Mark("word factors", "|", r"(?<=\w)\|[^\s|]{1,40}(?= [^\s|]+\|[^\s|])", REMOVE),
    Mark(
        "special tokens",
        "< [",
        r"<(/?s|unk|UNK|pad|[be]os)>|\[(CLS|SEP|UNK|PAD)\]",
        REMOVE,
    ),
    Mark(
        "language tags",
        "< _",
        r"<2\w+>|>>\w+<<|__[a-z]{2,3}(_\w{2,4})?__|^[a-z]{2,3}_([A-Z][a-z]{3}|XX)(?= )",
        REMOVE,
    ),
    Mark(
        "markup tags",
        "< {",
        r"<(?!/?(s|w|unk|UNK|pad|[be]os)>)/?[a-zA-Z][\w:-]*( [^<>=]*=[^<>]*| ?/)?>|"
        r"\{\\\w+\}|<!--",
        REMOVE,
    ),
    Mark(
        "escape codes",
        "\\ _x",
        r"\\(u[\da-fA-F]{4}|x[\da-f]{2}|[nt])|_x00[\dA-F]{2}_",
        REMOVE,
    ),
    Mark(
        "Python or JSON values",
        "{ [",
        r"""^(\{['"]\w+['"]: ?|\[['"](?=.*['"]\]$))""",
        "Export the table as JSON Lines or Parquet, which keep such values apart.",
    ),
    Mark(
        "signs of a wrong encoding",
        "\ufffd Ã â€",
        "\ufffd|Ã[¡-¿]|â€",
        "Export the original again as UTF-8.",
    ),
    Mark("a word for an empty cell", EMPTY, f"^({EMPTY.replace(' ', '|')})$", CHECK),
]
LETTER = re.compile(r"[^\W\d_]")
ROW_NUMBER = re.compile(r"\d+[,;|](?![\d ])")


def describe_marks(name: str, pairs: Sequence[tuple[str, str]]) -> list[str]:
    """A note for each kind of mark: how many pairs have it, and the first of them."""
    notes = []
    unit = "pair" if any(source for source, _ in pairs[:1]) else "line"

    def note(count: int, what: str, example: str, advice: str) -> None:
        many = f"{count:,} {unit}" + "s" * (count > 1)
        notes.append(f"{name}: kept {many} with {what}, as in {example!r}. {advice}")

    lines = list(map("\t".join, pairs))
    whole = "\n".join(lines)
    for what, signs, pattern, advice in MARKS:
        present = [sign for sign in signs.split() if sign in whole]
        rows = {i for sign in present for i, line in enumerate(lines) if sign in line}
        mark = re.compile(pattern)
        if marked := [
            pairs[i] for i in sorted(rows) if any(map(mark.search, pairs[i]))
        ]:
            texts = [text for pair in marked[:1000] for text in pair]
            found = [match for text in texts for match in mark.finditer(text)]
            seen = " ".join(list(dict.fromkeys(match[0] for match in found))[:4])
            note(len(marked), f"{what} ({seen:.60})", excerpt(found[0]), advice)

    # Where nearly every pair is like this, as in numbers to words, it is the task.
    lopsided = [p for p in pairs if p[0] and has_letters(p[0]) != has_letters(p[1])]
    if 0 < len(lopsided) <= len(pairs) / 2:
        example = min(lopsided[0], key=has_letters)[:50]
        note(len(lopsided), "no letter on one side", example, CHECK)
    for side in zip(*pairs, strict=True):
        if len(side) > 1 and all(map(ROW_NUMBER.match, side[1:])):
            note(len(side), "a row number", side[-1][:50], "Save it without the index.")
    return notes


def excerpt(match: re.Match[str]) -> str:
    """The mark and the few words round it."""
    before = match.string[: match.start()].split(" ")[-3:]
    after = match.string[match.end() :].split(" ")[:3]
    return " ".join(before)[-25:] + match[0][:40] + " ".join(after)[:25]


def has_letters(text: str) -> bool:
    return bool(LETTER.search(text))
