"""What a run remembers of its training text, to notice text that is unlike it.

It holds counts and hashes, and no sentence.
"""

import hashlib
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .corpus import MAX_TOKENS, Corpus, fingerprint, looks_tokenized
from .formats.columns import Pair
from .lines import RUNNING
from .sentences import split_sentences

BUCKETS = 4096  # for the trigrams of characters
SAMPLE = 2000  # sentences are enough to tell languages apart
MARGIN = 0.5  # of log p for each trigram, by which the other side must fit better


@dataclass(frozen=True)
class Memory:
    hashes: np.ndarray  # of every training source
    log_p: np.ndarray  # (2, BUCKETS): of each trigram, in the sources and the targets
    capitals: np.ndarray  # the share of sources with a capital
    sentences: np.ndarray  # how many it has learned to translate at a time

    @staticmethod
    def of(corpus: Corpus) -> "Memory":
        sides = [sample(side) for side in zip(*corpus.train, strict=True)]
        counts = [
            np.bincount(trigrams(side), minlength=BUCKETS) + 0.1 for side in sides
        ]
        log_p = np.log([n / n.sum() for n in counts]).astype(np.float32)
        texts = sample([source or target for source, target in corpus.train])
        capitals = np.array(np.mean([text != text.lower() for text in texts]))
        sentences = np.array(sentences_at_a_time(sides, corpus.langs))
        seen = passages(corpus.train) if corpus.form == RUNNING else corpus.train
        return Memory(np.unique(hashes(seen)), log_p, capitals, sentences)

    @staticmethod
    def from_arrays(arrays: dict[str, np.ndarray]) -> "Memory | None":
        """A run of format 1 has none."""
        if "habits" in arrays:  # format 2 kept the share of lines of several sentences
            capitals, several = arrays.pop("habits")
            most = 1 if several < 0.1 else MAX_TOKENS
            arrays |= {"capitals": np.array(capitals), "sentences": np.array(most)}
        memory = Memory(**arrays) if arrays else None
        if memory and (memory.log_p.shape != (2, BUCKETS) or memory.sentences < 1):
            raise ValueError("what it remembers of its text is damaged")
        return memory

    def count_seen(self, pairs: list[Pair]) -> int:
        return int(np.isin(hashes(pairs), self.hashes).sum())

    def is_like_targets(self, sources: list[str]) -> bool:
        """Whether they are spelled much more like the targets than like the sources."""
        found = trigrams(sample(sources))
        as_source, as_target = self.log_p[:, found].sum(axis=1)
        return bool(as_target - as_source > MARGIN * len(found) + 10)

    def differences(
        self, texts: list[str], tokenized: bool
    ) -> Iterator[tuple[str, str]]:
        """How the training text was written, and how these are, where that differs."""
        capitals = sum(text != text.lower() for text in texts)
        if self.capitals < 0.01 and capitals:
            yield "in lower case", "has capitals"
        if self.capitals > 0.9 and not capitals and len(texts) >= 5:
            yield "with capitals", "is in lower case"
        stops = [text for text in texts if text.endswith((".", "。"))]
        if stops and looks_tokenized(stops) != tokenized:
            spaced = "tokenised, with spaces around punctuation"
            yield (spaced, "is not") if tokenized else ("not tokenised", f"is {spaced}")


def sentences_at_a_time(sides: list[Sequence[str]], langs: Sequence[str]) -> int:
    """As many as a tenth of the sources have."""
    sources, targets = (
        np.array([len(split_sentences(text, language)) for text in side])
        for side, language in zip(sides, langs, strict=True)
    )
    # Dates and summaries are not made sentence by sentence, so they stay whole.
    is_by_sentence = np.mean(sources > targets) < 0.02
    return int(np.quantile(sources, 0.9 if is_by_sentence else 0.99))


def passages(pairs: list[Pair]) -> list[Pair]:
    """Those lines and sentences of running text that seldom come twice by chance."""
    parts = (part for _, text in pairs for part in re.split("[\n.。]", text))
    return [("", part) for part in parts if len(part.strip().encode()) > 15]


def sample(texts: Sequence[str]) -> Sequence[str]:
    return texts[:: 1 + len(texts) // SAMPLE]


def trigrams(texts: Sequence[str]) -> np.ndarray:
    text = f" {' '.join(text[:200] for text in texts)} ".casefold()
    found = (zlib.crc32(text[i : i + 3].encode()) for i in range(len(text) - 2))
    return np.fromiter(found, np.int64) % BUCKETS


def hashes(pairs: list[Pair]) -> np.ndarray:
    texts = map(fingerprint, pairs)
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<i8")
