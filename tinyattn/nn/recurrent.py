"""Cells run along a sentence, stacked in layers, in one direction or both."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .. import fused
from ..nest import Nest, map_nest
from ..ops import concatenate, stack, unstack, where
from ..tensor import Operand, Tensor
from .cells import Cell, GRUCell, LSTMCell, RNNCell
from .extras.checks import token_mask
from .layers import Dropout
from .module import Module


@fused.twin(partial(fused.scan, (LSTMCell, GRUCell)))
def scan(cell: Cell, x: Tensor, state: Nest, mask: np.ndarray) -> tuple[Tensor, Nest]:
    """Run a cell over x (B, S, D). At padding, the state is carried on unchanged."""
    state = cell.start(x.detach()[:, 0]) if state is None else state
    outputs = []
    for wx, real in zip(unstack(cell.project(x), axis=1), mask.T, strict=True):
        new = cell.step(wx, state)
        if not real.all():
            new = map_nest(partial(where, real[:, None]), new, state)
        state = new
        outputs.append(cell.output(state))
    y = stack(outputs, axis=1)
    return y if mask.all() else where(mask[:, :, None], y, 0), state


class Recurrent(Module):
    """A stack of cells, with dropout between them. Its state lists each cell's."""

    make_cell: Callable[[int, int], Cell]

    def __init__(
        self, input_size: int, hidden_size: int, num_layers: int = 1, dropout: float = 0
    ) -> None:
        if num_layers < 1:
            raise ValueError(f"num_layers is {num_layers}; it must be 1 or more.")
        sizes = [input_size] + [hidden_size] * (num_layers - 1)
        self.cells = [self.make_cell(size, hidden_size) for size in sizes]
        self.dropout = Dropout(dropout)

    def forward(
        self, x: Tensor, state: Nest = None, mask: Operand = None
    ) -> tuple[Tensor, list[Nest]]:
        """The top layer's outputs (B, S, D), zero at padding, and the last state."""
        mask = token_mask(mask, x)
        state = self.checked(state)
        for i, cell in enumerate(self.cells):
            x, state[i] = scan(cell, self.dropout(x) if i else x, state[i], mask)
        return x, state

    def step(self, x: Tensor, state: Nest = None) -> tuple[Tensor, list[Nest]]:
        """One time step, x (B, D), for a decoder whose next input is not known yet."""
        state = self.checked(state)
        for i, cell in enumerate(self.cells):
            state[i] = cell(self.dropout(x) if i else x, state[i])
            x = cell.output(state[i])
        return x, state

    def checked(self, state: Nest) -> list[Nest]:
        if state is None:
            return [None] * len(self.cells)
        if not isinstance(state, list) or len(state) != len(self.cells):
            raise ValueError(
                f"The state must be a list with an entry for each of {len(self.cells)} "
                "layers. A mask goes by name: layer(x, mask=mask)."
            )
        return list(state)


class RNN(Recurrent):
    """A stack of plain recurrent cells that reads whole sentences."""

    make_cell = RNNCell


class LSTM(Recurrent):
    """A stack of LSTM cells that reads whole sentences."""

    make_cell = LSTMCell


class GRU(Recurrent):
    """A stack of GRU cells that reads whole sentences."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        dropout: float = 0,
        reset_after: bool = True,
    ) -> None:
        self.make_cell = partial(GRUCell, reset_after=reset_after)
        super().__init__(input_size, hidden_size, num_layers, dropout)


class Bidirectional(Module):
    """One layer reads left to right and another right to left (Schuster, Paliwal 1997).

    Outputs and last states are joined as [rightwards; leftwards]. The leftward layer
    meets the padding first, and carries its zero state through to the last word.
    """

    def __init__(self, rightwards: Recurrent, leftwards: Recurrent) -> None:
        self.rightwards, self.leftwards = rightwards, leftwards

    def forward(self, x: Tensor, mask: Operand = None) -> tuple[Tensor, list[Nest]]:
        mask = token_mask(mask, x)
        right, right_state = self.rightwards(x, mask=mask)
        left, left_state = self.leftwards(x[:, ::-1], mask=mask[:, ::-1])
        return join(right, left[:, ::-1]), map_nest(join, right_state, left_state)


def join(a: Tensor, b: Tensor) -> Tensor:
    return concatenate([a, b], axis=-1)
