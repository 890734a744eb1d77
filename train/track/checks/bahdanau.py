from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing, Made, padded

MISTAKES = {
    "The padding gets weight, as if there were no mask.": (
        "np.where(mask, 0, -1e9)",
        "0",
    ),
    "The mask is upside down: True means that a word may be attended to.": (
        "mask, 0, -1e9",
        "mask, -1e9, 0",
    ),
    "The weights are masked after the softmax, so they sum to less than 1.": (
        "softmax(scores + np.where(mask, 0, -1e9))",
        "softmax(scores) * mask",
    ),
    "A score of 0 is an ordinary score, and still gets some weight.": (
        "scores + np.where(mask, 0, -1e9)",
        "scores * mask",
    ),
    "The leftward result is not turned round again.": ("left[:, ::-1]]", "left]"),
    "The mask must be turned round too.": ("mask[:, ::-1]", "mask"),
    "One LSTM reads both ways, but each way has its own.": (
        "scan(self.leftwards",
        "scan(self.rightwards",
    ),
    "The tanh is missing.": ("self.U(memory)).tanh()", "self.U(memory))"),
    "The decoder's input is [y; context], with y first.": (
        "[y, context]",
        "[context, y]",
    ),
    "The output layer gets [h; context], with h first.": (
        "[state[0], context]",
        "[context, state[0]]",
    ),
}
agrees = Comparing("bahdanau", MISTAKES)


@marks(3)
def attend(work, random, B=2, T=2, S=3, D=2):
    """attend averages the values, and gives no weight where the mask is False."""
    mask = random.mask(B, S + 1)[:, None]
    scores, values = random.tensor(B, T, S + 1), random.tensor(B, S + 1, D)
    agrees(work, "attend", scores=scores, values=values, mask=mask)
    agrees(work, "attend", scores=scores + 5000.0 * ~mask, values=values, mask=mask)
    agrees(work, "attend", scores=scores[None], values=values[None], mask=mask[0, 0])


@marks(2)
def bidirectional(work, random, B=2, S=3, D=2):
    """Bidirectional reads both ways, and padding does not change what it reads."""
    layer, x = Made("bahdanau.Bidirectional", D, 4), random.tensor(B, S + 1, D)
    agrees(work, "Bidirectional.__call__", self=layer, x=x, mask=random.mask(B, S + 1))


@marks(2)
def score(work, random, B=2, S=4, D=3):
    """AdditiveScore scores each word against its own sentence's query."""
    given = {"query": random.tensor(B, D), "memory": random.tensor(B, S, D)}
    agrees(
        work, "AdditiveScore.__call__", self=Made("bahdanau.AdditiveScore", D), **given
    )


@marks(3)
def model(work, random, B=2, S=2, T=3):
    """The translator attends and then steps."""
    given = {
        "source": padded(random, B, S + 1),
        "previous": random.integers(2, 7, (B, T)),
    }
    agrees(work, "Bahdanau.__call__", self=Made("bahdanau.Bahdanau", 7, 4), **given)
