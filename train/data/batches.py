"""Sentences of similar length, batched so that little of a batch is padding."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tinyattn import Tensor
from tinyattn.models.symbols import OURS, Special
from tinyattn.models.translator import Ids, pad

from .formats.columns import Pair
from .tokenizers import Tokenizer

Example: TypeAlias = tuple[list[int], list[int]]  # source and target ids, without EOS
Batch: TypeAlias = list[Example]


class Passage(NamedTuple):
    """Running text, or an answer. Unlike a line, it gets neither BOS nor EOS."""

    given: list[int]
    predicted: list[int]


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
    for example in sorted(examples, key=lengths):
        target, source = lengths(example)
        size = max(target, source // 2) + 1  # long sources cost memory too
        longest = max(longest, size)
        if not batches or longest * (len(batches[-1]) + 1) > tokens:
            batches.append([])
            longest = size
        batches[-1].append(example)
    return [batches[i] for i in random.permutation(len(batches))] if random else batches


def lengths(example: Example) -> tuple[int, int]:
    """Of what the decoder reads after its first token, and of what an encoder reads."""
    source, target = map(len, example)
    return (
        (source + target - 2, 0) if isinstance(example, Passage) else (target, source)
    )


def arrays(batch: Batch, special: Special = OURS) -> tuple[Ids, Ids]:
    """The sources and the targets. Of passages, the tokens and those that follow."""
    if isinstance(batch[0], Passage):
        ids = np.full((len(batch), max(len(a + b) for a, b in batch) - 1), special.pad)
        following = ids.copy()
        for i, (given, predicted) in enumerate(batch):
            *read, _ = given + predicted
            ids[i, : len(read)] = read
            following[i, len(given) - 1 : len(read)] = predicted
        return ids, following
    source, target = (
        pad(list(side), special=special) for side in zip(*batch, strict=True)
    )
    return source, target


def target_tokens(batch: Batch) -> int:
    """What the loss counts: every word and EOS, and no padding."""
    return sum(len(x[1]) + (not isinstance(x, Passage)) for x in batch)


def loss_for(model: Any, batch: Batch) -> Callable[..., Tensor]:
    loss: Callable[..., Tensor] = model.loss
    return model.text_loss if isinstance(batch[0], Passage) else loss
