"""Text for a language model. A line, or a running text, is a pair with no source."""

import os
import re
from pathlib import Path

from ..console import listing
from ..errors import InputError
from . import named
from .conversations import pairs_in, read_conversations, turns_of
from .formats.columns import Pair, Part
from .formats.files import File, find_files, plain_name
from .formats.names import by_split
from .formats.readers import one_language
from .formats.tables import join_tables
from .formats.text import SURROGATE, clean, normalize
from .given import Data

PIECE = 400  # characters in a line
# A long line is cut at a space, if it has one.
PIECES = re.compile(rf"\S.{{0,{PIECE - 1}}}(?= |$)|\S{{{PIECE}}}")
EXACT_PIECES = re.compile(rf"(?s).{{1,{PIECE}}}(?= |\Z)|.{{{PIECE}}}")


RUNNING, CONVERSATIONS = "running text", "conversations"  # forms of a part
UNITS = {RUNNING: "characters", CONVERSATIONS: "answers"}


def read_text(
    sources: Data, encoding: str | None, exact: bool, running: bool = False
) -> dict[str, Part]:
    """As `read_parts`: a part for each given split, or else one called "all"."""

    def part(name: str, lines: list[str]) -> Part:
        return as_running(name, lines) if running else as_lines(name, lines, exact)

    if isinstance(sources, dict):
        if any(source for pairs in sources.values() for source, _ in pairs):
            return {s: as_conversations(s, pairs) for s, pairs in sources.items()}
        return {s: part(s, [line for _, line in sources[s]]) for s in sources}
    if sources == ["toy"]:
        toy = named.read_named("toy", None)
        return {s: part("toy", [x for x, _ in toy[s].pairs]) for s in toy}
    if sources == ["shakespeare"]:
        texts = last_tenth(named.text_files(sources[0])[0].text)
        train, held = (part(sources[0], text.split("\n")) for text in texts)
        return {"train": train, "val": held, "test": held}
    parts = {}
    groups, others = files_by_split(sources, encoding, running)
    for split, group in groups.items():
        name = listing([file.name for file in group])
        notes: list[str] = []
        if any(found := [read_conversations(file, notes) for file in group]):
            if not all(found):
                other = group[found.index([])].name
                raise InputError(f"{other} has no conversations. Leave it out.")
            parts[split] = as_conversations(name, sum(found, []))
        else:
            tables = ((file.inner, one_language(file, running)) for file in group)
            table = join_tables(name, tables)
            parts[split] = part(name, [line for _, (line,) in table.rows])
            notes = table.notes
        parts[split].notes += notes
    if len({x.form for x in parts.values()}) > 1:
        raise InputError("Only some splits are conversations. Give one kind of data.")
    if ignored := listing([file.name for file in others]):
        parts["train"].notes.append(f"Ignored {ignored}, not named train, val or test.")
    return parts


def files_by_split(
    sources: list[str], encoding: str | None, running: bool
) -> tuple[dict[str, list[File]], list[File]]:
    """And the files that belong to none."""
    files: list[File] = []
    for source in sources:
        if source in named.NAMES and source not in named.TEXTS:
            raise InputError(f"{source} is pairs. Give a text file, sonnets or toy.")
        if source in named.TEXTS:
            files += named.text_files(source)
        else:
            files += find_files(source, encoding, with_code=running)
    # With several sources, the name of one of them may be that of a split.
    paths = [Path(file.name).absolute().parts for file in files]
    shared = len(os.path.commonprefix([path[:-1] for path in paths]))
    for file, path in zip(files, paths, strict=True):
        file.inner = plain_name("/".join(path[shared:]))
    groups, others = by_split(files)
    if groups.keys() <= {"train"} or (len(groups) == 1 and not others):
        groups, others = {"all": files}, []
    elif others and ("train" not in groups or len(sources) > 1):
        groups, others = {"train": groups.pop("train", []) + others} | groups, []
    elif len(others) > len(files) / 2:
        raise InputError(
            f"In {sources[0]}, some names have train, val or test, but most do not. "
            "Rename those, or move the files into folders with these names."
        )
    return groups, others


def last_tenth(text: str) -> tuple[str, str]:
    """By custom, running text is cut by characters, and its end is held out."""
    return text[: len(text) * 9 // 10], text[len(text) * 9 // 10 :]


def as_running(name: str, lines: list[str]) -> Part:
    if not (text := clean("\n".join(lines))).strip():
        raise InputError(f"{name} has no text.")
    return Part(name, RUNNING, [("", text)], ("source", "target"))


def as_conversations(name: str, pairs: list[Pair]) -> Part:
    """A pair from Python is a question and its answer, and is checked as one."""
    answers = ([*turns_of(s), {"role": "assistant", "content": t}] for s, t in pairs)
    pairs = [pairs_in(x, f"Item {i} of {name}")[-1] for i, x in enumerate(answers)]
    return Part(name, CONVERSATIONS, pairs, ("source", "target"))


def as_lines(name: str, lines: list[str], exact: bool) -> Part:
    lines = [SURROGATE.sub("\ufffd", x) if exact else normalize(x) for x in lines]
    pieces = EXACT_PIECES if exact else PIECES
    pairs = [("", x) for line in lines for x in pieces.findall(line) if x.strip()]
    if not pairs:
        raise InputError(f"{name} has no text. Give one example on each line.")
    langs, notes = ("source", "en" if name == "toy" else "target"), []
    if long := sum(len(line) > PIECE for line in lines):
        notes.append(f"Lines over {PIECE} characters were cut in pieces: {long:,}.")
    return Part(name, "plain text", pairs, langs, notes)
