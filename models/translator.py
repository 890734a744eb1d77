"""What every neural model shares: one interface for training, search and pictures."""

import math
from typing import TypeAlias

import numpy as np

from tinyattn import Tensor, nn
from tinyattn.nest import Nest
from tinyattn.nn.loss import output_loss

from .symbols import OURS, Special

Ids: TypeAlias = np.ndarray  # (B, length), on the host: tokens, EOS, then padding
Maps: TypeAlias = dict[str, Tensor]  # attention weights by name
Decoded: TypeAlias = tuple[Tensor, Nest, Maps]  # features, the next state, attention


class Translator(nn.Module):
    """A subclass defines `encode` and `decode`, and inherits the rest.

    Both languages share one vocabulary. If `tied`, one table embeds both and also
    scores the next word, which on a small corpus saves most of the parameters.
    """

    special: Special = OURS
    spare_tokens = 10  # how far a translation may exceed twice its source's length

    def __init__(self, vocab_size: int, width: int, dropout: float, tied: bool) -> None:
        self.embedding = nn.Embedding(vocab_size, width, std=width**-0.5)
        self.output = nn.Linear(width, vocab_size, bias=False)
        if tied:
            self.output.weight = self.embedding.weight
        self.dropout = nn.Dropout(dropout)
        self.width = width

    def encode(self, source: Ids, mask: np.ndarray) -> Nest:
        """Read the source (B, S) into a state.

        A state is a nest: batch-first tensors or arrays, in any lists, tuples or dicts.
        Search reorders it along that first axis without knowing what it holds.
        """
        raise NotImplementedError

    def decode(self, state: Nest, ids: Ids) -> Decoded:
        """Read any number of target tokens (B, T), going on from `state`.

        Returns features (B, T, width), from which `self.output` scores the token after
        each; the new state; and the attention, where "alignment" is (B, T, S). Layer
        n's heads are "encoder n" (B, H, S, S), "self n" (B, H, T, T) and "cross n"
        (B, H, T, S). Local attention's centre is "position" (B, T).
        """
        raise NotImplementedError

    def embed(self, ids: Ids) -> Tensor:
        """The table's numbers are small, to suit the output layer, so scale by √D."""
        return self.embedding(ids) * math.sqrt(self.width)  # (B, T, D)

    def forward(self, source: Ids, target: Ids) -> tuple[Tensor, Maps]:
        """Teacher forcing: the features that predict each target token from the true
        tokens before it, and the attention."""
        first = np.full((len(target), 1), self.special.bos)
        previous = np.concatenate([first, target[:, :-1]], axis=1)
        state = self.encode(source, source != self.special.pad)
        features, _, maps = self.decode(state, previous)
        return features, maps

    def loss(self, source: Ids, target: Ids, label_smoothing: float = 0.0) -> Tensor:
        """-log p(target | source), summed over the batch's real tokens."""
        features, _ = self(source, target)
        real = np.nonzero(target != self.special.pad)
        return output_loss(self.output, features[real], target[real], label_smoothing)


def pad(sentences: list[list[int]], *, special: Special = OURS) -> Ids:
    """End each sentence with EOS, and fill the short ones up with PAD."""
    batch = np.full((len(sentences), max(map(len, sentences)) + 1), special.pad)
    for row, ids in zip(batch, sentences, strict=True):
        row[: len(ids) + 1] = [*ids, special.eos]
    return batch


def reversal(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The index that turns `a b c EOS PAD` into `c b a EOS PAD`, and back again."""
    words = mask.sum(axis=1, keepdims=True) - 1
    rows, columns = np.arange(len(mask))[:, None], np.arange(mask.shape[1])
    return rows, np.where(columns < words, words - 1 - columns, columns)


def half(hidden: int) -> int:
    """The size of each direction of a bidirectional encoder."""
    if hidden % 2:
        raise ValueError(f"hidden is {hidden}; two directions need an even number.")
    return hidden // 2
