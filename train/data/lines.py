"""Text for a language model. Each line becomes a pair with an empty source."""

import os
import re
from pathlib import Path

from ..console import listing
from ..errors import InputError
from . import named
from .formats.columns import Part
from .formats.files import File, find_files, plain_name
from .formats.names import by_split
from .formats.readers import one_language
from .formats.tables import join_tables
from .formats.text import SURROGATE, normalize
from .given import Data

PIECE = 400  # characters in a line
# A long line is cut at a space, if it has one.
PIECES = re.compile(rf"\S.{{0,{PIECE - 1}}}(?= |$)|\S{{{PIECE}}}")
EXACT_PIECES = re.compile(rf"(?s).{{1,{PIECE}}}(?= |\Z)|.{{{PIECE}}}")


def read_text(sources: Data, encoding: str | None, exact: bool) -> dict[str, Part]:
    """As `read_parts`: a part for each given split, or else one called "all"."""
    if isinstance(sources, dict):
        if any(source for pairs in sources.values() for source, _ in pairs):
            raise InputError('A language model reads lines. Give {"train": lines}.')
        return {s: as_part(s, [line for _, line in sources[s]], exact) for s in sources}
    if sources == ["toy"]:
        toy = named.read_named("toy", None)
        return {s: as_part("toy", [x for x, _ in toy[s].pairs], exact) for s in toy}
    files: list[File] = []
    for source in sources:
        if source in named.NAMES and source != "sonnets":
            raise InputError(f"{source} is pairs. Give a text file, sonnets or toy.")
        is_named = source == "sonnets"
        files += named.sonnets() if is_named else find_files(source, encoding)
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
    parts = {}
    for split, group in groups.items():
        name = listing([file.name for file in group])
        table = join_tables(name, ((file.inner, one_language(file)) for file in group))
        parts[split] = as_part(name, [line for _, (line,) in table.rows], exact)
        parts[split].notes += table.notes
    if ignored := listing([file.name for file in others]):
        parts["train"].notes.append(f"Ignored {ignored}, not named train, val or test.")
    return parts


def as_part(name: str, lines: list[str], exact: bool) -> Part:
    lines = [SURROGATE.sub("\ufffd", x) if exact else normalize(x) for x in lines]
    pieces = EXACT_PIECES if exact else PIECES
    pairs = [("", x) for line in lines for x in pieces.findall(line) if x.strip()]
    if not pairs:
        raise InputError(f"{name} has no text. Give one example on each line.")
    langs, notes = ("source", "en" if name == "toy" else "target"), []
    if long := sum(len(line) > PIECE for line in lines):
        notes.append(f"Lines over {PIECE} characters were cut in pieces: {long:,}.")
    return Part(name, "plain text", pairs, langs, notes)
