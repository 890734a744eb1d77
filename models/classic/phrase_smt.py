"""Phrase-based statistical translation (Koehn, Och and Marcu 2003).

What failed before: words do not translate one for one. "is playing" is "spielt", and
a word's translation depends on its neighbours, which t(f | e) cannot see.

The idea: remember whole runs of words. Every pair of phrases that agrees with the word
links goes into the table, and brings its context and its inner order with it.

Departures: the links come from Model 2, not Model 4. As in the later Moses system, a
phrase pair is scored in both directions and the scores are mixed by weights chosen on
val, here by a plain search and not by minimum error rate training.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from .ibm import IBM, NULL, Pair
from .links import Links, flip, symmetrise
from .ngram import Phrase
from .smt import LONGEST_PHRASE, SMT, Features, Table, require_at_least

FEATURES = ("p(f|e)", "p(e|f)", "lex(f|e)", "lex(e|f)")  # the table holds their logs


class PhraseSMT(SMT):
    """A phrase table, an n-gram language model and a stack decoder.

    Settings:
        model1_rounds: rounds of EM with IBM Model 1, in each direction
        model2_rounds: rounds of EM with IBM Model 2, after those
        max_phrase: most words on either side of a phrase pair
        choices: translations kept for each source phrase
        order: words in an n-gram of the language model
        beam: hypotheses kept in each stack
        max_jump: how far past an untranslated word the search may go; 0 keeps the order
        tune_on: val pairs used to choose the weights; 0 keeps the starting weights
    """

    def __init__(
        self,
        *,
        model1_rounds: int = 5,
        model2_rounds: int = 5,
        max_phrase: int = 4,
        choices: int = 10,
        order: int = 4,
        beam: int = 20,
        max_jump: int = 4,
        tune_on: int = 400,
    ) -> None:
        super().__init__(order, beam, max_jump, tune_on)
        require_at_least(1, model1_rounds=model1_rounds, choices=choices)
        require_at_least(0, model2_rounds=model2_rounds)
        if not 1 <= max_phrase <= LONGEST_PHRASE:
            raise ValueError(f"max_phrase is {max_phrase}; use 1 to {LONGEST_PHRASE}.")
        self.rounds, self.choices = (model1_rounds, model2_rounds), choices
        self.max_phrase = max_phrase
        self.weights = {"words": 1.0, "distortion": 0.6, **dict.fromkeys(FEATURES, 0.5)}

    def learn_table(self, pairs: list[Pair]) -> Table:
        """Link the words in both directions, then collect and score phrase pairs."""
        forward = IBM(pairs).fit(*self.rounds).links()
        backward = IBM([(e, f) for f, e in pairs]).fit(*self.rounds).links()
        links = [symmetrise(a, flip(b)) for a, b in zip(forward, backward, strict=True)]
        return phrase_table(pairs, links, self.max_phrase, self.choices)

    def weigh(self, target: Phrase, features: Features) -> float:
        named = zip(FEATURES, features, strict=True)
        score = sum(self.weights[name] * value for name, value in named)
        return score + self.weights["words"] * len(target)


def phrase_table(
    pairs: list[Pair], links: list[Links], max_phrase: int, choices: int
) -> Table:
    """The FEATURES of each source phrase's most frequent translations.

    p(f|e) = count(f, e) / count(e) calls a pair that was seen once certain. The
    lexical weight lex(f|e) is a second opinion, from the words inside the phrases.
    """
    f_logs = word_log_probs(pairs, links)
    e_logs = word_log_probs([(e, f) for f, e in pairs], [flip(a) for a in links])
    counts: dict[Phrase, Counter[Phrase]] = defaultdict(Counter)
    e_counts: Counter[Phrase] = Counter()
    lexical: dict[tuple[Phrase, Phrase], tuple[float, float]] = {}
    for n, (source, target) in enumerate(pairs):
        for f_span, e_span in extract(links[n], len(source), len(target), max_phrase):
            f, e = tuple(source[f_span]), tuple(target[e_span])
            counts[f][e] += 1
            e_counts[e] += 1
            lex = sum(f_logs[n][f_span]), sum(e_logs[n][e_span])
            lexical[f, e] = max(lex, lexical.get((f, e), lex), key=sum)

    table: Table = {f: {} for f in counts}
    for f, translations in counts.items():
        f_count = translations.total()
        for e, count in translations.most_common(choices):
            relative = math.log(count / e_counts[e]), math.log(count / f_count)
            table[f][e] = relative + lexical[f, e]
    return table


def extract(
    links: Links, source_length: int, target_length: int, max_phrase: int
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


def word_log_probs(pairs: list[Pair], links: list[Links]) -> list[list[float]]:
    """For each word f of each source, log of the mean w(f | e) over its links.

    w(f | e) is the share of e's links that go to f; an unlinked f is linked to NULL.
    """
    partners = [
        [(f, [e[i] for k, i in sorted(a) if k == j] or [NULL]) for j, f in enumerate(s)]
        for (s, e), a in zip(pairs, links, strict=True)
    ]
    counts = Counter((f, e) for words in partners for f, es in words for e in es)
    totals = Counter(e for words in partners for _, es in words for e in es)

    def log_mean(f: str, es: list[str]) -> float:
        return math.log(sum(counts[f, e] / totals[e] for e in es) / len(es))

    return [[log_mean(f, es) for f, es in words] for words in partners]
