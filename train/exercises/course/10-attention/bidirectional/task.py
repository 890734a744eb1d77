"""Build: an encoder that reads a padded batch in both directions.

You are given two recurrent layers. Each is a function from (B, S, D) to (B, S, H) that
reads its input from left to right, and knows nothing of padding. Make of them an
encoder whose output at word s is two vectors side by side:

    first, what `rightwards` says after reading the words 0, 1, ..., s
    then, what `leftwards` says after reading the words n - 1, n - 2, ..., s

Here n is that sentence's own length. The positions from n on are padding. They may hold
anything, they must change nothing, and the output there is 0.

    x (B, S, D)     lengths (B,), whole numbers from 1 to S     output (B, S, 2H)

Use tensor ops, so that gradients flow. A tensor takes any index that NumPy does.
`nn.Bidirectional` and the models' `reversal` are not allowed.
"""

from collections.abc import Callable

import numpy as np

import tinyattn as ta

Layer = Callable[[ta.Tensor], ta.Tensor]


def bidirectional(
    rightwards: Layer, leftwards: Layer, x: ta.Tensor, lengths: np.ndarray
) -> ta.Tensor:
    raise NotImplementedError
