"""PyTorch's recurrent layers: time first, with one stacked state for all the layers."""

from operator import itemgetter
from typing import Any

import numpy as np

from ... import nn, ops
from ...nest import Nest, leaves, map_nest
from ...nn.extras.checks import expect, one_of, token_mask
from ...nn.recurrent import scan
from . import functional as F
from .module import Module
from .utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

WEIGHTS = "weight_ih", "weight_hh", "bias_ih", "bias_hh"


class Cell(Module):
    def __init__(self, input_size: int, hidden_size: int, bias: bool = True) -> None:
        one_of("bias", bias, [True])
        super().__init__(input_size, hidden_size)  # type: ignore[call-arg]
        self.input_size, self.hidden_size = input_size, hidden_size


class RNNCell(Cell, nn.RNNCell):
    """h' = tanh(W x + U h)."""


class LSTMCell(Cell, nn.LSTMCell):
    """Its state is the pair (h, c)."""


class GRUCell(Cell, nn.GRUCell):
    """The reset gate comes after U h."""


class Recurrent(Module):
    """The weights are attributes, such as `weight_ih_l0`. The cells borrow them."""

    make_cell: Any

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        *,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        nonlinearity: str = "tanh",
    ) -> None:
        one_of("bias", bias, [True])
        one_of("nonlinearity", nonlinearity, ["tanh"])
        self.input_size, self.hidden_size = input_size, hidden_size
        self.num_layers, self.bidirectional = num_layers, bidirectional
        self.batch_first, self.dropout = batch_first, dropout
        self._cells, ways = {}, ["", "_reverse"] if bidirectional else [""]
        for layer in range(num_layers):
            for suffix in (f"_l{layer}{way}" for way in ways):
                width = hidden_size * len(ways) if layer else input_size
                self._cells[suffix] = cell = self.make_cell(width, hidden_size)
                vars(self).update({name + suffix: vars(cell)[name] for name in WEIGHTS})

    def flatten_parameters(self) -> None:
        """In PyTorch this only arranges memory."""

    def forward(self, input: Any, hx: Nest = None) -> tuple[Any, Nest]:
        if isinstance(input, PackedSequence):
            x, lengths = pad_packed_sequence(input, batch_first=True)
            y, state = self.run(x, hx, np.arange(x.shape[1]) < lengths.numpy()[:, None])
            data = pack_padded_sequence(y, lengths, True, enforce_sorted=False).data
            return input._replace(data=data), state
        if input.ndim == 2:  # one sentence, with no batch
            y, state = self.run(input[None], map_nest(lambda h: h[:, None], hx))
            return y[0], map_nest(lambda h: h[:, 0], state)
        y, state = self.run(input if self.batch_first else input.swapaxes(0, 1), hx)
        return y if self.batch_first else y.swapaxes(0, 1), state

    def run(self, x: Any, hx: Nest, mask: Any = None) -> tuple[Any, Nest]:
        """x is (B, S, D). Each layer reads both directions of the layer below it."""
        mask, states, y = token_mask(mask, x), [], x
        for h in leaves(hx):
            expect("a state", h, len(self._cells), len(x), self.hidden_size)
        for i, (suffix, cell) in enumerate(self._cells.items()):
            vars(cell).update({name: vars(self)[name + suffix] for name in WEIGHTS})
            state = map_nest(itemgetter(i), hx)
            if suffix.endswith("reverse"):
                left, state = scan(cell, x[:, ::-1], state, mask[:, ::-1])
                y = ops.concatenate([y, left[:, ::-1]], axis=-1)
            else:
                x = F.dropout(y, self.dropout, self.training) if i else x
                y, state = scan(cell, x, state, mask)
            states.append(state)
        return y, map_nest(lambda *layers: ops.stack(layers), *states)


class RNN(Recurrent):
    make_cell = nn.RNNCell


class LSTM(Recurrent):
    make_cell = nn.LSTMCell


class GRU(Recurrent):
    make_cell = nn.GRUCell
