import numpy as np

from tinyattn import Tensor
from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing, Made

MISTAKES = {
    "The order is [x; h], with x first.": ("[x, h]", "[h, x]"),
    "The old memory is not used.": ("f * c + ", ""),
    "The forget gate is upside down: at 1 it keeps everything.": (
        "f * c",
        "(1 - f) * c",
    ),
    "The candidate needs a tanh.": (
        "self.candidate(both).tanh()",
        "self.candidate(both)",
    ),
    "The new h needs the tanh of c.": ("o * c.tanh()", "o * c"),
    "The new h must show the new memory, and not the old one.": (
        "o * c.tanh()",
        "o * state[1].tanh()",
    ),
    "The state is [h, c], in this order.": ("[o * c.tanh(), c]", "[c, o * c.tanh()]"),
    "The mask is not used, so the padding changes the state.": (
        "new * real + old * ~real",
        "new",
    ),
    "At padding the state becomes 0, but it must stay as it was.": (
        " + old * ~real",
        "",
    ),
    "exp overflows for very negative x. Use the form with tanh.": (
        "0.5 + 0.5 * (0.5 * x).tanh()",
        "(1 + (-x).exp()) ** -1",
    ),
}
agrees = Comparing("recurrent", MISTAKES)


@marks(1)
def sigmoid(work, random, N=3):
    """sigmoid is right, also for very large and very small numbers."""
    agrees(work, "sigmoid", x=random.tensor(N))
    agrees(work, "sigmoid", x=Tensor(np.array([-1000.0, 1000])))


@marks(2)
def rnn(work, random, B=2, D=3, H=2):
    """The RNN takes one step."""
    cell = Made("recurrent.RNN", D, H)
    agrees(
        work,
        "RNN.__call__",
        self=cell,
        x=random.tensor(B, D),
        state=[random.tensor(B, H)],
    )


@marks(3)
def lstm(work, random, B=2, D=3, H=2):
    """The LSTM takes one step."""
    cell, state = (
        Made("recurrent.LSTM", D, H),
        [random.tensor(B, H), random.tensor(B, H)],
    )
    agrees(work, "LSTM.__call__", self=cell, x=random.tensor(B, D), state=state)


@marks(2)
def scan(work, random, B=2, S=3, D=2):
    """scan runs a cell along a sentence."""
    cell, mask = Made("recurrent.RNN", D, 3), np.ones((B, S), bool)
    agrees(work, "scan", cell=cell, x=random.tensor(B, S, D), mask=mask)


@marks(2)
def padding(work, random, B=3, S=3, D=2):
    """Wherever the mask is False, the whole state stays as it was."""
    cell, mask = Made("recurrent.LSTM", D, D), random.mask(B, S + 1)
    for turned in (mask, mask[:, ::-1]):
        agrees(work, "scan", cell=cell, x=random.tensor(B, S + 1, D), mask=turned)
