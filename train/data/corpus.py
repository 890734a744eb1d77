"""A corpus: pairs of sentences in three splits that depend on the data alone."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from . import named
from .formats.columns import Pair, Part
from .formats.files import find_files
from .formats.text import normalize, split_lines
from .given import Data, Given, Langs, as_data
from .sources import read_parts

MAX_TOKENS = 500  # in one sentence
HELD_OUT = 1000  # pairs in a made val or test split, or a tenth of a smaller corpus
PIECE = 400  # characters in a line of the language model's text
# A long line is cut at a space, if it has one.
PIECES = re.compile(rf"\S.{{0,{PIECE - 1}}}(?= |$)|\S{{{PIECE}}}")


@dataclass(frozen=True)
class Corpus:
    name: str
    langs: tuple[str, str]
    train: list[Pair]
    val: list[Pair]
    test: list[Pair]
    tokenized: bool = False  # already cut into tokens, with spaces between them
    notes: list[str] = field(default_factory=list)  # what the user must be told

    @property
    def title(self) -> str:
        return "toy (synthetic)" if self.name == "toy" else self.name

    def hashes(self) -> dict[str, str]:
        """A fingerprint of each split: runs compare if theirs are equal."""
        splits = {"train": self.train, "val": self.val, "test": self.test}
        return {
            split: digest("\n".join(map("\t".join, pairs)))
            for split, pairs in splits.items()
        }


def load_corpus(
    data: Given, langs: Langs = None, encoding: str | None = None
) -> Corpus:
    """Read a named corpus, a file, two aligned files, a folder or given pairs."""
    sources = as_data(data)
    return from_parts(sources, read_parts(sources, langs, encoding))


def load_pairs(
    sources: Data, langs: Langs = None, encoding: str | None = None, split: str = "test"
) -> tuple[list[Pair], list[str]]:
    """Pairs to score, and notes: one split of a corpus, but all of a plain file."""
    parts = read_parts(sources, langs, encoding)
    if "all" in parts and not is_named(sources):
        return parts["all"].pairs, parts["all"].notes
    if isinstance(sources, dict) and len(parts) == 1:
        [split] = parts
    if split in parts:
        return parts[split].pairs, [n for part in parts.values() for n in part.notes]
    corpus = from_parts(sources, parts)
    return getattr(corpus, split), corpus.notes


def load_text(sources: Data, encoding: str | None = None) -> Corpus:
    """Plain text for the language model, as pairs with an empty source."""
    if sources == ["toy"]:
        toy = load_corpus(sources)
        train, val, test = (
            [("", english) for english, _ in pairs]
            for pairs in (toy.train, toy.val, toy.test)
        )
        return Corpus("toy", ("source", "en"), train, val, test)
    texts = lines_by_split(sources, encoding)
    lines = [line for split in texts.values() for line in split]
    notes = []
    if long := sum(len(line) > PIECE for line in lines):
        notes.append(f"Lines over {PIECE} characters were cut into pieces: {long:,}.")
    given = {
        split: [("", piece) for line in texts[split] for piece in PIECES.findall(line)]
        for split in texts
    }
    name = corpus_name(sources)
    splits = complete_splits(name, {"train": []} | given)
    tokenized = looks_tokenized([line for part in given.values() for _, line in part])
    return Corpus(name, ("source", "target"), *splits, tokenized, notes)


def lines_by_split(sources: Data, encoding: str | None) -> dict[str, list[str]]:
    if isinstance(sources, dict):
        if any(source for pairs in sources.values() for source, _ in pairs):
            raise InputError('A language model reads lines. Give {"train": lines}.')
        return {split: [line for _, line in sources[split]] for split in sources}
    lines: list[str] = []
    for source in sources:
        if source in named.NAMES and source != "sonnets":
            raise InputError(f"{source} is pairs. Give a text file, sonnets or toy.")
        for file in named.sonnets() if source == "sonnets" else find_files(source):
            lines += map(normalize, split_lines(file.text(encoding)[0]))
    return {"train": lines}


def from_parts(sources: Data, parts: dict[str, Part]) -> Corpus:
    name = corpus_name(sources)
    main = parts.get("all") or parts.get("train")
    if main is None:
        raise InputError(f"{name} has no file or split named train. Add one.")
    notes = [note for part in parts.values() for note in part.notes]
    given = {split: part.pairs for split, part in parts.items()} | {"train": main.pairs}
    absent = [split for split in ("val", "test") if split not in parts]
    if absent and "all" not in parts:
        notes.append(f"{name}: took {' and '.join(absent)} pairs out of train.")
    tokenized = all(map(looks_tokenized, zip(*main.pairs, strict=True)))
    if tokenized and name not in named.NAMES:
        notes.append(f"{name} looks tokenised, so it is split and scored on spaces.")
    splits = complete_splits(name, given)
    return Corpus(name, main.langs, *splits, tokenized, notes)


def complete_splits(
    name: str, given: dict[str, list[Pair]]
) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """Take val and test out of train, unless they are given.

    All the translations of a sentence stay together, or the test would ask what
    training has answered. Sorting by a hash shuffles them without any seed.
    """
    if "val" in given and "test" in given:
        return given["train"], given["val"], given["test"]
    groups = defaultdict(list)
    for source, target in sorted(given["train"]):
        groups[digest((source or target).casefold())].append((source, target))
    size = min(HELD_OUT, max(1, len(given["train"]) // 10))
    # Sentences with very many translations come first, and so stay in train.
    queue = sorted(groups, key=lambda key: (len(groups[key]) <= size, key))
    held = {split: list(given.get(split, [])) for split in ("val", "test")}
    for split in "val", "test":
        while split not in given and len(held[split]) < size and len(queue) > 1:
            held[split] += groups[queue.pop()]
    if not (held["val"] and held["test"]):
        raise InputError(
            f"{name} has too few different sentences ({len(groups)}) to hold some out "
            "for validation and testing. Give 20 or more."
        )
    return [pair for key in queue for pair in groups[key]], held["val"], held["test"]


def looks_tokenized(sentences: Sequence[str]) -> bool:
    """Tokenised text has a space before its full stops, as no language does."""
    stops = [sentence for sentence in sentences if sentence.endswith((".", "。"))]
    spaced = sum(sentence[-2:-1] == " " for sentence in stops)
    return spaced > max(0.9 * len(stops), 0.2 * len(sentences))


def is_named(sources: Data) -> bool:
    return isinstance(sources, list) and sources[0] in named.NAMES


def corpus_name(sources: Data) -> str:
    if isinstance(sources, dict):
        return "pairs"
    return " ".join(Path(source).name or str(source) for source in sources)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
