"""A corpus: pairs of sentences in three splits that depend on the data alone."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..console import listing, say
from ..errors import InputError
from . import named
from .formats import legacy
from .formats.columns import Pair, Part
from .formats.files import File, check_total, find_files
from .formats.marks import describe_marks
from .formats.names import SPLITS, split_of
from .formats.readers import plain_lines
from .formats.text import normalize
from .given import Data, Given, Langs, Splits, as_data
from .sources import read_parts

MAX_TOKENS = 500  # in one sentence
HELD_OUT = 1000  # pairs in a made val or test split, or a tenth of a smaller corpus
PIECE = 400  # characters in a line of the language model's text
# A long line is cut at a space, if it has one.
PIECES = re.compile(rf"\S.{{0,{PIECE - 1}}}(?= |$)|\S{{{PIECE}}}")
EXACT_PIECES = re.compile(rf"(?s).{{1,{PIECE}}}(?= |\Z)|.{{{PIECE}}}")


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
    if len(parts) == 1 and (isinstance(sources, dict) or "all" in parts):
        split = split if is_named(sources) else next(iter(parts))
    if split in parts:
        pairs = parts[split].pairs
        notes = [note for part in parts.values() for note in part.notes]
        return pairs, notes + describe_marks(corpus_name(sources), pairs)
    corpus = from_parts(sources, parts)
    return getattr(corpus, split), corpus.notes


def reread(read: Callable[[], Corpus], hashes: dict[str, str]) -> Corpus:
    """The corpus of a saved run, also if its files were read differently then."""
    failure = None
    try:
        corpus = read()
        if corpus.hashes() == hashes:
            return corpus
    except InputError as error:
        failure = error
    with legacy.reading(), suppress(InputError):
        old = read()
        if old.hashes() == hashes:
            say(
                f"An older tinyattn read {old.name} differently, and this run goes on "
                "with what it read. That may include markup, ids or error cells. "
                "`tinyattn data` shows what a new run would be trained on."
            )
            return old
    if failure:
        raise failure
    return corpus


def load_text(
    sources: Data, encoding: str | None = None, exact: bool = False
) -> Corpus:
    """Plain text for the language model, as pairs with an empty source.

    If `exact`, the lines are not normalised, so they keep their indents.
    """
    given, notes = read_text(sources, encoding, exact)
    name = corpus_name(sources)
    splits = complete_splits(name, {"train": []} | given)
    tokenized = looks_tokenized([line for part in given.values() for _, line in part])
    langs = "source", "en" if sources == ["toy"] else "target"
    return Corpus(name, langs, *splits, tokenized, notes)


def load_lines(
    sources: Data, encoding: str | None = None, split: str = "test", exact: bool = False
) -> tuple[list[Pair], list[str]]:
    """As `load_pairs`, for the language model."""
    given, notes = read_text(sources, encoding, exact)
    if len(given) == 1 and not is_named(sources):
        split = next(iter(given))
    lines = given.get(split)
    if lines is None:
        lines = getattr(load_text(sources, encoding, exact), split)
    if not lines:
        raise InputError(f"{corpus_name(sources)} has no text to score.")
    return lines, notes


def read_text(
    sources: Data, encoding: str | None, exact: bool
) -> tuple[Splits, list[str]]:
    """The lines of each split that is given, and notes."""
    notes: list[str] = []
    texts = lines_by_split(sources, encoding, notes)
    pieces = EXACT_PIECES
    if not exact or legacy.is_on():
        pieces, texts = PIECES, {k: list(map(normalize, texts[k])) for k in texts}
    lines = [line for split in texts.values() for line in split]
    notes += describe_marks(corpus_name(sources), [("", line) for line in lines])
    if long := sum(len(line) > PIECE for line in lines):
        notes.append(f"Lines over {PIECE} characters were cut into pieces: {long:,}.")
    given = {
        split: [
            ("", x) for line in texts[split] for x in pieces.findall(line) if x.strip()
        ]
        for split in texts
    }
    return given, notes


def lines_by_split(
    sources: Data, encoding: str | None, notes: list[str]
) -> dict[str, list[str]]:
    if isinstance(sources, dict):
        if any(source for pairs in sources.values() for source, _ in pairs):
            raise InputError('A language model reads lines. Give {"train": lines}.')
        return {split: [line for _, line in sources[split]] for split in sources}
    if sources == ["toy"]:
        parts = read_parts(sources, None, None)
        return {split: [en for en, _ in parts[split].pairs] for split in parts}
    files: list[File] = []
    for source in sources:
        if source in named.NAMES and source != "sonnets":
            raise InputError(f"{source} is pairs. Give a text file, sonnets or toy.")
        files += named.sonnets() if source == "sonnets" else find_files(source)
    groups = {split: [f for f in files if split_of(f) == split] for split in SPLITS}
    others = [file for file in files if split_of(file) is None]
    if len(files) == 1 or not (groups["val"] or groups["test"]):
        groups = {"train": files}
    elif not groups["train"]:
        groups["train"] = others
    elif others:
        ignored = listing([file.name for file in others])
        notes.append(f"Ignored {ignored}, not named train, val or test.")
    if len(files) > 1:
        check_total(files, corpus_name(sources))
    return {
        split: [line for file in group for line in plain_lines(file, encoding, notes)]
        for split, group in groups.items()
        if group
    }


def from_parts(sources: Data, parts: dict[str, Part]) -> Corpus:
    name = corpus_name(sources)
    main = parts.get("all") or parts.get("train")
    if main is None:
        raise InputError(f"{name} has no file or split named train. Add one.")
    notes = reading_notes(sources, parts)
    given = {split: part.pairs for split, part in parts.items()} | {"train": main.pairs}
    absent = [split for split in ("val", "test") if split not in parts]
    if absent and "all" not in parts:
        notes.append(f"{name}: took {' and '.join(absent)} pairs out of train.")
    tokenized = all(map(looks_tokenized, zip(*main.pairs, strict=True)))
    if tokenized and name not in named.NAMES:
        notes.append(f"{name} looks tokenised, so it is split and scored on spaces.")
    train, val, test = complete_splits(name, given)
    if seen := count_seen(test, train):
        notes.append(
            f"{name}: {seen:,} of {len(test):,} test sources are also in train, so "
            "their scores do not show how well new sentences are translated."
        )
    return Corpus(name, main.langs, train, val, test, tokenized, notes)


def reading_notes(sources: Data, parts: dict[str, Part]) -> list[str]:
    notes = [note for part in parts.values() for note in part.notes]
    pairs = [pair for part in parts.values() for pair in part.pairs]
    is_ours = sources == ["toy"]
    return notes if is_ours else notes + describe_marks(corpus_name(sources), pairs)


def count_seen(test: list[Pair], train: list[Pair]) -> int:
    """How many test pairs have a source from train, ignoring case and spacing."""
    seen = {source.casefold().replace(" ", "") for source, _ in train}
    return sum(source.casefold().replace(" ", "") in seen for source, _ in test)


def complete_splits(
    name: str, given: dict[str, list[Pair]]
) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """Take val and test out of train, unless they are given.

    All the translations of a sentence stay together, so that no test sentence is also
    in train. Sorting by a hash shuffles them without any seed.
    """
    if empty := [split for split in given if not given[split]]:
        raise InputError(f"{name} has no text for {empty[0]}. Give a file with some.")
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
    """Tokenised text has a space before its full stops, and ordinary text does not."""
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
