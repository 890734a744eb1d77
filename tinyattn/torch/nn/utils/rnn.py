"""Sentences of different lengths in one batch: padded, or packed with no padding."""

from typing import Any, NamedTuple

import numpy as np

from .... import ops
from ....tensor import Tensor


class PackedSequence(NamedTuple):
    data: Tensor  # all the first words, longest sentence first; then all the second ...
    batch_sizes: Tensor  # how many sentences have a first word, a second word, ...
    sorted_indices: Tensor
    unsorted_indices: Tensor


def pad_sequence(
    sequences: Any, batch_first: bool = False, padding_value: float = 0
) -> Tensor:
    lengths = np.array([len(x) for x in sequences])
    real = np.arange(lengths.max()) < lengths[:, None]  # (B, S)
    y = spread(ops.concatenate(sequences), real, padding_value)
    return y if batch_first else y.swapaxes(0, 1)


def pack_padded_sequence(
    input: Tensor, lengths: Any, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    x, lengths = input.swapaxes(0, 1) if batch_first else input, np.array(lengths, int)
    S, B = x.shape[:2]
    if lengths.shape != (B,) or not 0 < lengths.min() <= lengths.max() <= S:
        raise ValueError(f"Give {B} lengths from 1 to {S}, not {lengths}.")
    order = np.argsort(-lengths, kind="stable")
    if enforce_sorted and (np.diff(lengths) > 0).any():
        raise ValueError("Put the longest first, or pass enforce_sorted=False.")
    real = np.arange(lengths.max())[:, None] < lengths[order]  # (S, B)
    time, rank = real.nonzero()
    indices = map(Tensor, (real.sum(1), order, order.argsort()))
    return PackedSequence(x[time, order[rank]], *indices)


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0,
    total_length: int | None = None,
) -> tuple[Tensor, Tensor]:
    counts, order = sequence.batch_sizes.numpy(), sequence.unsorted_indices.numpy()
    counts = np.pad(counts, (0, (total_length or len(counts)) - len(counts)))
    real = np.arange(counts[0]) < counts[:, None]  # (S, B)
    y = spread(sequence.data, real, padding_value)[:, order]
    return y.swapaxes(0, 1) if batch_first else y, Tensor(real.sum(0)[order])


def spread(rows: Tensor, real: np.ndarray, padding: float) -> Tensor:
    """The rows, one at each place where `real` is True, and padding elsewhere."""
    blank = ops.constant(np.full((1, *rows.shape[1:]), padding), rows)
    return ops.concatenate([blank, rows])[real.cumsum().reshape(real.shape) * real]
