"""What a caller may give as `data`: the names of files, or the pairs themselves."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..errors import InputError
from .conversations import NOT_PAIRS, SEPARATOR, is_conversation, pairs_in
from .formats import languages
from .formats.columns import MAX_CHARACTERS, Langs, Pair, Part
from .formats.text import SURROGATE, normalize

Given: TypeAlias = Any  # a name or a path, several, pairs, a dict of splits, a Corpus
Splits: TypeAlias = dict[str, list[Pair]]
Data: TypeAlias = list[str] | Splits

SPLIT_NAMES = {name: name for name in ("train", "val", "test")}
SPLIT_NAMES |= dict.fromkeys(["valid", "validation", "dev"], "val")


def as_data(data: Given) -> Data:
    """A list of corpus names and paths, or a dict of pairs. It iterates only once."""
    if hasattr(data, "hashes"):  # what `load_corpus` returns
        data = {"train": data.train, "val": data.val, "test": data.test}
    if isinstance(data, Mapping):
        if not data or len({SPLIT_NAMES.get(k) for k in data} - {None}) < len(data):
            raise InputError(
                "A dict of data has the keys train, val and test. For a dict from "
                "sources to targets, pass its .items()."
            )
        return {SPLIT_NAMES[key]: as_pairs(data[key], key) for key in data}
    items = [data] if isinstance(data, str | os.PathLike) else list(data)
    if not items:
        raise InputError("The list of data is empty. Name a corpus or a file.")
    if all(isinstance(item, str | os.PathLike) for item in items):
        if any("\n" in str(item) for item in items):
            raise InputError('A string names a file. Give text as {"train": [text]}.')
        return [os.fspath(item) for item in items]
    return {"train": as_pairs(items, "the data")}


def as_pairs(items: Iterable[Any], name: str) -> list[Pair]:
    """A string alone is a line for a language model, which has an empty source.

    Spaces are kept here, since a language model may read them.
    """
    if isinstance(items, str | os.PathLike):
        raise InputError(f"{name} must hold pairs. To read files, name their folder.")
    pairs = []
    for number, item in enumerate(items):
        if is_conversation(item):
            pairs += pairs_in(item, f"Item {number} of {name}")
            continue
        pair = ("", item) if isinstance(item, str) else item
        has_two = isinstance(pair, Sequence | np.ndarray) and len(pair) == 2
        if not (has_two and all(isinstance(text, str) for text in pair)):
            raise InputError(
                f"Item {number} of {name} is {item!r:.80}. Each must be two strings: "
                "(source, target)."
            )
        source, target = (SURROGATE.sub("\ufffd", str(text)) for text in pair)
        pairs.append((source if normalize(source) else "", target))
    return pairs


def as_part(split: str, pairs: list[Pair], langs: Langs) -> Part:
    """The order of each pair is kept: `langs` only names its two languages."""
    name = f"The {split} split"
    if any(SEPARATOR + "[{" in source for source, _ in pairs):
        raise InputError(NOT_PAIRS)
    pairs = [(normalize(source), normalize(target)) for source, target in pairs]
    usable = [p for p in pairs if all(p) and max(map(len, p)) <= MAX_CHARACTERS]
    if not usable:
        raise InputError(f"{name} has no pair with both a source and a target.")
    notes = []
    if dropped := len(pairs) - len(usable):
        why = f"an empty side or over {MAX_CHARACTERS:,} characters"
        notes.append(f"{name}: pairs dropped for having {why}: {dropped:,}.")
    source, target = langs or map(languages.guess, zip(*usable, strict=True))
    names = source or "source", target or "target"
    return Part("pairs", "Python", usable, names, notes)
