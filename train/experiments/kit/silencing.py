"""Switching heads of attention off, for the length of a `with` block."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TypeAlias

import numpy as np

import tinyattn as ta

Head: TypeAlias = tuple[str, int, int]  # its kind, its layer, and its number there

KINDS = {
    "encoder": "encoder.blocks.{}.self_attention",
    "decoder": "decoder.blocks.{}.self_attention",
    "cross": "decoder.blocks.{}.cross_attention",
}


@contextmanager
def silenced(model: ta.nn.Module, heads: Sequence[Head]) -> Iterator[None]:
    """These heads give zeros."""

    def silence(number: int, outputs: ta.Tensor) -> ta.Tensor:
        head = np.arange(outputs.shape[1])[:, None, None] == number  # (H, 1, 1)
        return ta.where(head, 0, outputs)

    with ExitStack() as blocks:
        for kind, layer, number in heads:
            name = f"{KINDS[kind].format(layer)}.head_outputs"
            blocks.enter_context(ta.replace(model, name, partial(silence, number)))
        yield
