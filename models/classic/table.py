"""A table of translations that holds millions of phrases in little memory.

A Python tuple or dict takes about a hundred bytes, and a table would need several for
each entry. So the phrases lie end to end in arrays of word numbers. Sorting does the
work of a dict: it brings equal phrases together, and binary search finds one.
"""

import json
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice, pairwise, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .ngram import Phrase

Features = tuple[float, ...]
Entry = tuple[Phrase, Phrase, Features]  # a source, a target and their features
Arrays = dict[str, NDArray[Any]]


class Phrases:
    """A list of phrases that takes 4 bytes for each word and 8 for each phrase."""

    def __init__(self, phrases: Iterable[Sequence[str]] = ()) -> None:
        self.words: list[str] = []
        self.word_ids: dict[str, int] = {}
        self.ids = array("i")
        self.starts = array("q", [0])  # phrase n is ids[starts[n] : starts[n + 1]]
        for phrase in phrases:
            self.append(phrase)

    def append(self, phrase: Sequence[str]) -> None:
        for word in phrase:
            if word not in self.word_ids:
                self.word_ids[word] = len(self.words)
                self.words.append(word)
            self.ids.append(self.word_ids[word])
        self.starts.append(len(self.ids))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, n: int) -> Phrase:
        return tuple([self.words[i] for i in self.ids_of(n)])

    def __iter__(self) -> Iterator[Phrase]:
        words = (self.words[i] for i in self.ids)
        return (tuple(islice(words, b - a)) for a, b in pairwise(self.starts))

    def ids_of(self, n: int) -> list[int]:
        return self.ids[self.starts[n] : self.starts[n + 1]].tolist()

    def argsort(self) -> NDArray[np.intp]:
        """The phrases' places, sorted by `ids_of`. Equal phrases keep their order."""
        lengths = np.diff(self.starts)
        rows = np.full((len(self), lengths.max(initial=1)), -1, np.int32)  # padded
        rows[np.arange(rows.shape[1]) < lengths[:, None]] = self.ids
        return np.lexsort(rows.T[::-1])  # it sorts by the last key first

    def groups(self) -> Iterator[list[int]]:
        """For each different phrase, all the places where it stands."""
        for _, places in groupby(map(int, self.argsort()), self.ids_of):
            yield list(places)

    def pack(self, name: str) -> Arrays:
        """The words in UTF-8 JSON, their ids and the phrases' lengths."""
        return {
            f"{name}.words": np.frombuffer(json.dumps(self.words).encode(), np.uint8),
            f"{name}.ids": np.asarray(self.ids),
            f"{name}.lengths": np.diff(self.starts).astype(np.int32),
        }

    @classmethod
    def unpack(cls, name: str, state: Arrays) -> "Phrases":
        phrases = cls([json.loads(state[f"{name}.words"].tobytes())])
        ids, lengths = state[f"{name}.ids"], state[f"{name}.lengths"]
        if lengths.sum() != len(ids) or np.any((ids < 0) | (ids >= len(phrases.words))):
            raise ValueError(f"The saved {name} are damaged. Train again.")
        phrases.ids = array("i", ids.astype(np.int32).tobytes())
        phrases.starts = array("q", np.append(0, lengths).cumsum().tobytes())
        return phrases


class Table(Mapping[Phrase, dict[Phrase, Features]]):
    """It is read like a dict of dicts: `table[source][target]` is the features."""

    def __init__(
        self, sources: Phrases, targets: Phrases, features: NDArray[np.float64]
    ) -> None:
        if not len(sources) == len(targets) == len(features):
            raise ValueError("The table's columns differ in length. Train again.")
        self.sources, self.targets, self.features = sources, targets, features
        self.order = sources.argsort()  # the rows, sorted by their source

    @classmethod
    def from_entries(cls, entries: Iterable[Entry]) -> "Table":
        sources, targets, values = Phrases(), Phrases(), array("d")
        for source, target, features in entries:
            sources.append(source)
            targets.append(target)
            values.extend(features)
        width = len(values) // max(len(sources), 1)
        return cls(sources, targets, np.reshape(values, (len(sources), width)))

    def __getitem__(self, source: Phrase) -> dict[Phrase, Features]:
        ids = [self.sources.word_ids[word] for word in source]
        start = bisect_left(self.order, ids, key=self.sources.ids_of)
        rows = takewhile(lambda n: self.sources.ids_of(n) == ids, self.order[start:])
        found = {self.targets[n]: tuple(self.features[n].tolist()) for n in rows}
        if not found:
            raise KeyError(source)
        return found

    def __iter__(self) -> Iterator[Phrase]:
        return (self.sources[places[0]] for places in self.sources.groups())

    def __len__(self) -> int:
        return sum(1 for _ in self)
