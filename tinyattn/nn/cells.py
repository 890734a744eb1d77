"""One step of a recurrent network: the RNN, the LSTM and the GRU.

Each step takes `wx`, which is W x + b for all of its gates side by side. That part
does not depend on the state, so a layer computes it for a whole sentence at once.
"""

import operator

from .. import fused
from ..nest import Nest
from ..ops import sigmoid, split, tanh
from ..tensor import Tensor
from .layers import linear
from .module import Module
from .parameter import uniform


class Cell(Module):
    """The weights, in PyTorch's layout. `cell(x, state)` gives the next state."""

    gates: int

    def __init__(self, input_size: int, hidden_size: int) -> None:
        rows = self.gates * operator.index(hidden_size)
        self.weight_ih = uniform(rows, input_size, fan_in=hidden_size)  # W
        self.weight_hh = uniform(rows, hidden_size, fan_in=hidden_size)  # U
        self.bias_ih = uniform(rows, fan_in=hidden_size)
        self.bias_hh = uniform(rows, fan_in=hidden_size)

    def forward(self, x: Tensor, state: Nest = None) -> Nest:
        return self.step(self.project(x), self.start(x) if state is None else state)

    def project(self, x: Tensor) -> Tensor:
        return linear(x, self.weight_ih, self.bias_ih)

    def start(self, x: Tensor) -> Nest:
        """The zero state for one input like x, which is (B, D) or only (D,)."""
        shape = (*x.shape[:-1], self.weight_hh.shape[1])
        return Tensor.wrap(x.xp.zeros(shape, self.weight_hh.dtype))

    def step(self, wx: Tensor, state: Nest) -> Nest:
        raise NotImplementedError

    def output(self, state: Nest) -> Tensor:
        """The part of the state that the next layer sees."""
        return state


class RNNCell(Cell):
    """h' = tanh(W x + U h) (Elman 1990)."""

    gates = 1

    def step(self, wx: Tensor, state: Tensor) -> Tensor:
        return tanh(wx + linear(state, self.weight_hh, self.bias_hh))


@fused.twin(fused.lstm_step)
def lstm_step(
    wx: Tensor, h: Tensor, c: Tensor, U: Tensor, bias: Tensor
) -> tuple[Tensor, Tensor]:
    """c' = f c + i g;  h' = o tanh c' (Hochreiter and Schmidhuber 1997).

    The gates say how much to write (i), to keep (f) and to show (o); g is what there is
    to write. The memory c is only scaled and added to, so its gradient can travel far.
    """
    i, f, g, o = split(wx + linear(h, U, bias), 4, axis=-1)
    i, f, g, o = sigmoid(i), sigmoid(f), tanh(g), sigmoid(o)
    c = f * c + i * g
    return o * tanh(c), c


class LSTMCell(Cell):
    """Its state is the pair (h, c)."""

    gates = 4

    def start(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return super().start(x), super().start(x)

    def step(self, wx: Tensor, state: Nest) -> tuple[Tensor, Tensor]:
        if isinstance(state, Tensor):  # a batch of two would unpack with no error
            raise ValueError("An LSTM's state is the pair (h, c), not one tensor.")
        h, c = state
        return lstm_step(wx, h, c, self.weight_hh, self.bias_hh)

    def output(self, state: tuple[Tensor, Tensor]) -> Tensor:
        return state[0]


@fused.twin(fused.gru_step)
def gru_step(
    wx: Tensor, h: Tensor, U: Tensor, bias: Tensor, reset_after: bool
) -> Tensor:
    """n = tanh(W x + U (r h));  h' = z h + (1 - z) n (Cho et al. 2014).

    With `reset_after`, n = tanh(W x + r (U h)), as in PyTorch. The two are not equal.
    """
    x_r, x_z, x_n = split(wx, 3, axis=-1)
    h_r, h_z, h_n = split(linear(h, U, bias), 3, axis=-1)
    r, z = sigmoid(x_r + h_r), sigmoid(x_z + h_z)
    rows = slice(2 * U.shape[1], None)  # those of U that belong to n
    past = r * h_n if reset_after else linear(r * h, U[rows], bias[rows])
    n = tanh(x_n + past)
    return z * h + (1 - z) * n


class GRUCell(Cell):
    """PyTorch's GRU; with `reset_after=False`, that of Cho's and Bahdanau's papers."""

    gates = 3

    def __init__(
        self, input_size: int, hidden_size: int, reset_after: bool = True
    ) -> None:
        super().__init__(input_size, hidden_size)
        self.reset_after = reset_after

    def step(self, wx: Tensor, state: Tensor) -> Tensor:
        return gru_step(wx, state, self.weight_hh, self.bias_hh, self.reset_after)
