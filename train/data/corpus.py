"""A corpus: pairs of sentences in three splits that depend on the data alone."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from . import named
from .conversations import first_question, spoken
from .formats.columns import Langs, Pair, Part
from .formats.marks import describe_marks
from .given import Data, Given, as_data
from .lines import CONVERSATIONS, RUNNING, last_tenth, read_text
from .sources import read_parts

MAX_TOKENS = 500  # in one sentence
HELD_OUT = 1000  # pairs in a made val or test split, or a tenth of a smaller corpus
FEW_CONVERSATIONS = 100  # fewer are all trained on, since each is a fact to be learned


@dataclass(frozen=True)
class Corpus:
    name: str
    langs: tuple[str, str]
    train: list[Pair]
    val: list[Pair]
    test: list[Pair]
    tokenized: bool = False  # already cut into tokens, with spaces between them
    notes: list[str] = field(default_factory=list)  # what the user must be told
    form: str = ""  # for a language model, it may be RUNNING or CONVERSATIONS

    @property
    def is_conversations(self) -> bool:
        return self.form == CONVERSATIONS

    def texts(self) -> list[Pair]:
        """The training pairs, with all that is said in a conversation as plain text."""
        return [(spoken(s) if self.form else s, t) for s, t in self.train]

    def sizes(self) -> list[int]:
        """Of each split; running text is counted in characters."""
        splits = self.train, self.val, self.test
        return [len(x[0][1] if self.form == RUNNING else x) for x in splits]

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


def load_text(
    sources: Data,
    encoding: str | None = None,
    exact: bool = False,
    running: bool = False,
) -> Corpus:
    """Lines, one running text, or conversations, for a language model.

    If `exact`, the lines are not normalised, so they keep their indents.
    """
    return from_parts(sources, read_text(sources, encoding, exact, running))


def load_pairs(
    sources: Data, langs: Langs = None, encoding: str | None = None, split: str = "test"
) -> tuple[list[Pair], list[str]]:
    """Pairs to score, and notes: one split of a corpus, but all of a plain file."""
    return to_score(sources, read_parts(sources, langs, encoding), split)


def load_lines(
    sources: Data,
    encoding: str | None = None,
    split: str = "test",
    exact: bool = False,
    running: bool = False,
) -> tuple[list[Pair], list[str]]:
    """As `load_pairs`, for the language model."""
    return to_score(sources, read_text(sources, encoding, exact, running), split)


def to_score(
    sources: Data, parts: dict[str, Part], split: str
) -> tuple[list[Pair], list[str]]:
    if len(parts) == 1 and (isinstance(sources, dict) or "all" in parts):
        split = split if is_named(sources) else next(iter(parts))
    if split in parts:
        return parts[split].pairs, reading_notes(sources, parts, split)
    corpus = from_parts(sources, parts)
    return getattr(corpus, split), corpus.notes


def from_parts(sources: Data, parts: dict[str, Part]) -> Corpus:
    name = corpus_name(sources)
    main = parts.get("all") or parts.get("train")
    if main is None:
        raise InputError(f"{name} has no file or split named train. Add one.")
    notes = reading_notes(sources, parts)
    form = main.form if main.form in (RUNNING, CONVERSATIONS) else ""
    questions = {first_question(source) for source, _ in main.pairs} if form else {}
    if form and len(questions) < FEW_CONVERSATIONS:  # running text has none
        splits = with_one_held_out(name, main, parts)
        return Corpus(name, main.langs, *splits, False, notes, form)
    given = {split: part.pairs for split, part in parts.items()} | {"train": main.pairs}
    absent = [split for split in ("val", "test") if split not in parts]
    if absent and "all" not in parts:
        notes.append(f"{name}: took {' and '.join(absent)} out of train.")
    tokenized = all(looks_tokenized(x) for x in zip(*main.pairs, strict=True) if x[0])
    if tokenized and name not in named.NAMES:
        notes.append(f"{name} looks tokenised, so it is split and scored on spaces.")
    train, val, test = complete_splits(name, given)
    if seen := count_seen(test, train):
        notes.append(
            f"{name}: {seen:,} of {len(test):,} test sources are also in train, so "
            "their scores do not show how the model does on new sentences."
        )
    return Corpus(name, main.langs, train, val, test, tokenized, notes, form)


def with_one_held_out(
    name: str, main: Part, parts: dict[str, Part]
) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """Unless both are given, val and test are the same, and they may be empty."""
    if held := parts.get("val") or parts.get("test"):
        return main.pairs, held.pairs, parts.get("test", held).pairs
    if main.form == CONVERSATIONS:
        return main.pairs, [], []
    train, end = last_tenth(main.pairs[0][1])
    if len(end) < 20:
        raise InputError(f"{name} is too short to hold out a tenth. Give more text.")
    return [("", train)], [("", end)], [("", end)]


def reading_notes(sources: Data, parts: dict[str, Part], only: str = "") -> list[str]:
    """What reading told of, and the marks in all the pairs or in one split's."""
    notes = [note for part in parts.values() for note in part.notes]
    pairs = [p for split in parts if only in ("", split) for p in parts[split].pairs]
    is_ours = sources == ["toy"]
    return notes if is_ours else notes + describe_marks(corpus_name(sources), pairs)


def count_seen(test: list[Pair], train: list[Pair]) -> int:
    """How many test pairs have a source from train."""
    seen = set(map(fingerprint, train))
    return sum(fingerprint(pair) in seen for pair in test)


def fingerprint(pair: Pair) -> str:
    """Its source, whatever the case and spacing; for a language model, its line."""
    return "".join((pair[0] or pair[1]).casefold().split())


def complete_splits(
    name: str, given: dict[str, list[Pair]]
) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """Take val and test out of train, unless they are given.

    All the translations of a sentence stay together, so that no test sentence is also
    in train. Sorting by a hash shuffles them without any seed.
    """
    if "val" in given and "test" in given:
        return given["train"], given["val"], given["test"]
    groups = defaultdict(list)
    for source, target in sorted(given["train"]):
        groups[digest((first_question(source) or target).casefold())].append(
            (source, target)
        )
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
