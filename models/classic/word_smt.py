"""Word-based statistical translation (Brown et al. 1990 and 1993).

What failed before: rules must be written by hand, for each pair of languages and each
exception, and real text always has more exceptions.

The idea: learn from translated text. Treat the source f as a garbled form of some
target sentence e, and recover argmax_e P(f | e) P(e). An IBM model, P(f | e), keeps
the meaning; an n-gram model, P(e), picks the forms and the order that sound right.

Departures: the search writes one word or none for each source word, so it can never
add a word. Model 2's a(i | j) needs the length of the finished translation, so during
search a cost per jump and a bonus per word, both chosen on val, stand in for it.
"""

import math
from collections import Counter, defaultdict

from .ibm import NULL, Pair
from .ngram import Phrase
from .smt import SMT
from .table import Entry, Features, Table


class WordSMT(SMT):
    """IBM Model 2, an n-gram language model and noisy-channel decoding."""

    STARTING_WEIGHTS = {"words": 2.0, "distortion": 1.0}

    def learn_table(self, pairs: list[Pair]) -> Table:
        """log t(f | e), for NULL and the words e that f was most often linked to."""
        ibm = self.aligner(pairs)
        linked: dict[str, Counter[str]] = defaultdict(Counter)
        for (source, target), alignment in zip(pairs, ibm.alignments(), strict=True):
            for f, i in zip(source, alignment, strict=True):
                if i > 0:
                    linked[f][target[i - 1]] += 1

        entries: list[Entry] = []
        for f in ibm.f_ids:
            for e in [NULL, *dict(linked[f].most_common(self.choices))]:
                if t := ibm.probability(f, e):
                    written = () if e == NULL else (e,)
                    entries.append(((f,), written, (math.log(t),)))
        return Table.from_entries(entries)

    def weigh(self, target: Phrase, features: Features) -> float:
        return features[0] + self.weights["words"] * len(target)
