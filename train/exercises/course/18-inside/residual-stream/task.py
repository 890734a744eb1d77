"""Build: the logit lens and patching, on the library's language model.

The model is a pre-norm `LanguageModel` with L blocks, and its dropout is off. It reads
ids of shape (B, T) like this:

    features, _, _ = model.decode(None, ids)    # (B, T, D), after `model.decoder.norm`
    logits = model.output(features)             # (B, T, V)

The blocks are in the list `model.decoder.blocks`. The stream after block n, counted
from 0, has the name f"decoder.blocks.{n}.residual_stream", and the shape (B, T, D):

    with ta.watch(model, name, another_name) as seen:
        ...                                     # run the model
    x = seen[name][0].output

    with ta.replace(model, name, lambda x: 2 * x):
        ...                                     # run the model

A tensor's elements cannot be assigned, so use `ta.where(mask, a, b)` to mix two.
"""

import numpy as np

import tinyattn as ta
from tinyattn.models import LanguageModel


def logit_lens(model: LanguageModel, ids: np.ndarray) -> ta.Tensor:
    """The logits, if the model left out all the blocks after block n: (L, B, T, V)."""
    raise NotImplementedError


def patched(
    model: LanguageModel, true: np.ndarray, other: np.ndarray, n: int, position: int
) -> ta.Tensor:
    """The logits (B, T, V) for the ids `other`, with one change.

    After block n, the stream at that one position is what it was for the ids `true`.
    """
    raise NotImplementedError
