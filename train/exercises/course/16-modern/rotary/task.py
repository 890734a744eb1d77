"""Go further: rotary positions.

The Transformer adds a position to each word, and hopes that attention works out
distances. Su et al. (2021) build the distance into the score. Take a query's or a key's
numbers in neighbouring pairs, (x_0, x_1), (x_2, x_3) and so on, and see each pair as a
point in a plane. At position m, turn pair i anticlockwise by the angle

    m θ_i,    where θ_i = 10000^(-2i / d) and i = 0, 1, ..., d/2 - 1

A dot product of two points depends on the angle between them. So the score of a query
at m and a key at n now depends on m - n, and not on where in the sentence they are.

    x (..., T, d), with d even     positions (T,), whole numbers     output as x

The positions need not begin at 0: a decoder with a cache goes on where it stopped. Use
tensor ops on x, so that gradients flow, but not the library's `nn.rotate`.
"""

import numpy as np

import tinyattn as ta


def rotate(x: ta.Tensor, positions: np.ndarray) -> ta.Tensor:
    raise NotImplementedError
