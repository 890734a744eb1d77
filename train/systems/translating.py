"""Lines in, lines out, and their scores: for any system that has `search`."""

import heapq
import html
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count, product
from typing import Any, TypeAlias

from ..console import listing, say
from ..data import MAX_TOKENS, Pair, join_words, normalize, scores, split_words
from ..data.corpus import looks_tokenized
from ..data.formats.columns import MAX_CHARACTERS
from ..data.sentences import join_sentences
from ..data.tokenizers import capitalize
from ..errors import InputError
from .system import GAP, System

TOO_LONG = (
    f"is over the limit of {MAX_TOKENS} tokens or {MAX_CHARACTERS:,} characters in one "
    "sentence, so it is left blank."
)
CUT = "the model did not end its translation, so it was cut at the length limit."

Options: TypeAlias = list[tuple[str, float]]  # translations and scores, the best first


class Cut(str):
    """A translation that the search had to end before the model did."""


@dataclass(frozen=True)
class Search:
    """How to search. None leaves it to the system."""

    beam: int | None = None
    penalty: float | None = None  # of the length

    def __post_init__(self) -> None:
        if self.beam is not None and not 1 <= self.beam <= 100:
            raise InputError(f"The beam is {self.beam}; it must be from 1 to 100.")
        if self.penalty is not None and not 0 <= self.penalty <= 10:
            raise InputError("The length penalty must be from 0 to 10.")


def nbest(
    system: System, lines: Sequence[str], how: Search, first_line: int = 1
) -> list[Options]:
    """`find`, with a warning for each thing that may spoil a translation."""
    texts = [normalize(line) for line in lines]
    found = find(system, texts, how)
    system.warn_if_unlike([text for text in texts if text])
    system.name_unknown_words(list(chain(*map(system.parts, texts))))
    warnings: dict[str, list[str]] = {CUT: [], GAP: []}
    for number, text, options in zip(count(first_line), texts, found):
        if text and not options:
            say(f"Line {number} {TOO_LONG}")
        if isinstance(best(options), Cut):
            warnings[CUT].append(str(number))
        if best(options).count("<unk>") > text.count("<unk>"):
            warnings[GAP].append(str(number))
    for warning, numbers in warnings.items():
        if numbers:
            say(f"Line {listing(numbers)}: {warning}")
    return [[(str(text), score) for text, score in options] for options in found]


def best(options: Options) -> str:
    return options[0][0] if options else ""


def find(system: Any, texts: list[str], how: Search) -> list[Options]:
    """Search on the parts of each line, and join their translations again."""
    lines = [system.parts(text) for text in texts]
    found = iter(system.search(list(chain(*lines)), how))
    tokenized = system.plan.tokenized
    return [joined([next(found) for _ in parts], tokenized) for parts in lines]


def joined(parts: list[Options], tokenized: bool) -> Options:
    """The best ways to choose one translation of each part."""
    kept = parts[0] if parts else []
    for options in parts[1:]:
        ways = [(a, b, x + y) for (a, x), (b, y) in product(kept, options)]
        most, kept = max(len(kept), len(options)), []
        for a, b, score in heapq.nlargest(most, ways, key=lambda way: way[2]):
            text = join_sentences([a, b], tokenized)
            kept.append((Cut(text) if Cut in (type(a), type(b)) else text, score))
    return kept


def is_tokenized(system: System, pairs: list[Pair]) -> bool:
    """Whether these are scored as tokenised text, which is split only at spaces."""
    references = [target for _, target in pairs]
    return looks_tokenized(references) if system.name else system.plan.tokenized


def outputs(system: System, pairs: list[Pair], how: Search) -> list[str]:
    """The translations to be scored. A published model has only read ordinary text. So
    a tokenised corpus is turned into that, and the translations are turned back."""
    sources = [source for source, _ in pairs]
    if not (system.name and is_tokenized(system, pairs)):
        return list(map(best, find(system, sources, how)))
    say(f"The pairs are tokenised, so the output of {system.name} is made to match.")
    typed = [capitalize(join_words(html.unescape(text).split())) for text in sources]
    found = map(best, find(system, typed, how))
    lower = all(target == target.lower() for _, target in pairs)
    return [" ".join(split_words(text.lower() if lower else text)) for text in found]


def measure(system: System, pairs: list[Pair], how: Search) -> dict[str, Any]:
    found, references = outputs(system, pairs, how), [t for _, t in pairs]
    if long := sum(not system.parts(source) for source, _ in pairs):
        say(f"Sources that are too long, and so count as wrong: {long:,}.")
    if cut := sum(isinstance(output, Cut) for output in found):
        say(f"For {cut:,} of the {len(pairs):,} sentences, {CUT}")
    if scores.main_measure(references) != "bleu":
        say(scores.SHORT)
    result = scores.score(found, references, is_tokenized(system, pairs))
    return result | {"sentences": len(pairs)}


def greedy_scores(system: System, pairs: list[Pair]) -> dict[str, float]:
    """What a validation measures besides the perplexity."""
    found, references = outputs(system, pairs, Search(1)), [t for _, t in pairs]
    return {
        "bleu": scores.bleu(found, references, system.plan.tokenized),
        "exact_match": scores.exact_match(found, references),
    }
