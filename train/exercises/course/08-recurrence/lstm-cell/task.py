"""Build: one step of an LSTM.

An LSTM carries two vectors: its output h, and a memory c that is only ever scaled and
added to. One linear map of the input and of the last output, z = W x + U h + b, gives
four vectors of H numbers. They lie side by side in z, in this order:

    i = σ(z_1)       the input gate: how much of the news to write
    f = σ(z_2)       the forget gate: how much of the memory to keep
    g = tanh(z_3)    the news
    o = σ(z_4)       the output gate: how much of the memory to show

The new memory is what is kept plus what is written. The new output is what is shown of
tanh of the new memory. A gate acts by multiplying, element by element.

    x (B, D)     h and c (B, H)     W (4H, D)     U (4H, H)     b (4H,)

Use tensor ops, such as `@`, `ta.split`, `ta.sigmoid` and `ta.tanh`, and autograd will
do the backward pass. The library's own cells are not allowed.
"""

import tinyattn as ta


def lstm_cell(
    x: ta.Tensor, h: ta.Tensor, c: ta.Tensor, W: ta.Tensor, U: ta.Tensor, b: ta.Tensor
) -> tuple[ta.Tensor, ta.Tensor]:
    """Returns the new (h, c)."""
    raise NotImplementedError
