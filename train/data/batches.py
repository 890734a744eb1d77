"""Sentences of similar length, batched so that little of a batch is padding."""

from typing import TypeAlias

import numpy as np

from tinyattn.models.symbols import OURS, Special
from tinyattn.models.translator import Ids, pad

from .formats.columns import Pair
from .tokenizers import Tokenizer

Example: TypeAlias = tuple[list[int], list[int]]  # source and target ids, without EOS
Batch: TypeAlias = list[Example]


def as_examples(pairs: list[Pair], tokenizer: Tokenizer) -> list[Example]:
    """The pairs as ids, without those that are too long."""
    encode = tokenizer.encode
    examples = [(encode(tokenizer.prefix + s), encode(t)) for s, t in pairs]
    return [x for x in examples if max(map(len, x)) <= tokenizer.most_tokens]


def make_batches(
    examples: list[Example], tokens: int, random: np.random.Generator | None = None
) -> list[Batch]:
    """Batches of up to `tokens` target tokens, shuffled if a generator is given.

    Every shuffle gives the same number of batches, so a step's number alone tells its
    epoch and its place there.
    """
    if random:
        examples = [examples[i] for i in random.permutation(len(examples))]
    batches: list[Batch] = []
    longest = 0
    for source, target in sorted(examples, key=lambda e: (len(e[1]), len(e[0]))):
        size = max(len(target), len(source) // 2) + 1  # long sources cost memory too
        longest = max(longest, size)
        if not batches or longest * (len(batches[-1]) + 1) > tokens:
            batches.append([])
            longest = size
        batches[-1].append((source, target))
    return [batches[i] for i in random.permutation(len(batches))] if random else batches


def arrays(batch: Batch, special: Special = OURS) -> tuple[Ids, Ids]:
    source, target = (
        pad(list(side), special=special) for side in zip(*batch, strict=True)
    )
    return source, target


def target_tokens(batch: Batch) -> int:
    """What the loss counts: every word and EOS, and no padding."""
    return sum(len(target) + 1 for _, target in batch)
