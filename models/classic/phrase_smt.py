"""Phrase-based statistical translation (Koehn, Och and Marcu 2003).

What failed before: words do not translate one for one. "is playing" is "spielt", and
a word's translation depends on its neighbours, which t(f | e) cannot see.

The idea: remember whole runs of words. Every pair of phrases that agrees with the word
links goes into the table, and brings its context and its inner order with it.

Departures: the links come from Model 2, not Model 4. As in the later Moses system, a
phrase pair is scored in both directions and the scores are mixed by weights chosen on
val, here by a plain search and not by minimum error rate training.
"""

import heapq
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from .ibm import NULL, Pair, Words
from .links import Link, as_links, flip, symmetrise
from .ngram import Phrase
from .smt import SMT
from .table import Entry, Features, Phrases, Table

FEATURES = ("p(f|e)", "p(e|f)", "lex(f|e)", "lex(e|f)")  # the table holds their logs


@dataclass(kw_only=True, eq=False)
class PhraseSMT(SMT):
    """A phrase table, an n-gram language model and a stack decoder.

    Settings:
        max_phrase: most words on either side of a phrase pair
    """

    STARTING_WEIGHTS = {"words": 1.0, "distortion": 0.6, **dict.fromkeys(FEATURES, 0.5)}

    choices: int = 10
    max_phrase: int = 4

    def learn_table(self, pairs: list[Pair]) -> Table:
        """Link the words in both directions, then collect and score phrase pairs."""
        forward = self.aligner(pairs).alignments()
        backward = self.aligner([(e, f) for f, e in pairs]).alignments()
        links = [  # lists take less memory than sets
            sorted(symmetrise(as_links(a), flip(as_links(b))))
            for a, b in zip(forward, backward, strict=True)
        ]
        entries = phrase_entries(pairs, links, self.max_phrase, self.choices)
        return Table.from_entries(entries)

    def weigh(self, target: Phrase, features: Features) -> float:
        named = zip(FEATURES, features, strict=True)
        score = sum(self.weights[name] * value for name, value in named)
        return score + self.weights["words"] * len(target)


def phrase_entries(
    pairs: list[Pair], links: list[list[Link]], max_phrase: int, choices: int
) -> Iterator[Entry]:
    """The FEATURES of each source phrase's most frequent translations.

    p(f|e) = count(f, e) / count(e) is 1 for any phrase e that was seen only once. The
    lexical weight lex(f|e) is a second estimate, from the words inside the phrases.
    """
    # Write down every phrase pair of the corpus, as often as it occurs.
    sources, targets, f_lex, e_lex = Phrases(), Phrases(), array("d"), array("d")
    f_logs = word_log_probs(pairs, links)
    flipped = [sorted(flip(a)) for a in links]
    e_logs = word_log_probs([(e, f) for f, e in pairs], flipped)
    for (f, e), a, f_log, e_log in zip(pairs, links, f_logs, e_logs, strict=True):
        for f_span, e_span in extract(a, len(f), len(e), max_phrase):
            sources.append(f[f_span])
            targets.append(e[e_span])
            f_lex.append(sum(f_log[f_span]))
            e_lex.append(sum(e_log[e_span]))

    e_counts = np.empty(len(targets), np.int32)  # count(e) for each place in the list
    for places in targets.groups():
        e_counts[places] = len(places)

    # Count the translations of one source phrase at a time.
    for places in sources.groups():
        translations = defaultdict(list)
        for n in places:
            translations[targets[n]].append(n)
        for found in heapq.nlargest(choices, translations.values(), key=len):
            # The links inside a pair can vary. Take the best, or in a tie the last.
            n = max(found, key=lambda n: (f_lex[n] + e_lex[n], n))
            count, f_count, e_count = len(found), len(places), int(e_counts[n])
            relative = math.log(count / e_count), math.log(count / f_count)
            yield sources[n], targets[n], (*relative, f_lex[n], e_lex[n])


def extract(
    links: Collection[Link], source_length: int, target_length: int, max_phrase: int
) -> Iterator[tuple[slice, slice]]:
    """Every pair of spans with a link inside it and no link that leaves it."""
    linked = {i for _, i in links}
    for start in range(source_length):
        for end in range(start + 1, min(start + max_phrase, source_length) + 1):
            inside = [i for j, i in links if start <= j < end]
            if not inside:
                continue
            low, high = min(inside), max(inside) + 1
            if sum(low <= i < high for _, i in links) > len(inside):
                continue
            # Target words with no link may join the phrase at either edge.
            for first in range(max(0, high - max_phrase), low + 1):
                for stop in range(high, min(first + max_phrase, target_length) + 1):
                    if linked.isdisjoint([*range(first, low), *range(high, stop)]):
                        yield slice(start, end), slice(first, stop)


def word_log_probs(pairs: list[Pair], links: list[list[Link]]) -> Iterator[list[float]]:
    """For each word f of each source, log of the mean w(f | e) over its links.

    w(f | e) is the share of e's links that go to f; an unlinked f is linked to NULL.
    """

    def partners(n: int) -> Iterator[tuple[str, Words]]:
        source, target = pairs[n]
        for j, f in enumerate(source):
            yield f, [target[i] for k, i in links[n] if k == j] or [NULL]

    counts: Counter[tuple[str, str]] = Counter()
    totals: Counter[str] = Counter()
    for n in range(len(pairs)):
        for f, es in partners(n):
            for e in es:
                counts[f, e] += 1
                totals[e] += 1

    def log_mean(f: str, es: Words) -> float:
        return math.log(sum(counts[f, e] / totals[e] for e in es) / len(es))

    return ([log_mean(f, es) for f, es in partners(n)] for n in range(len(pairs)))
