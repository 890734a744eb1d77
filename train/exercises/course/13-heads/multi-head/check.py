import numpy as np

from tinyattn import Tensor, fused, nn
from tinyattn.models import Transformer
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
    small_translator,
    train_briefly,
)

FORBIDDEN = [nn.attention, nn.scores, fused.attention]


def inputs(random, B, T, S, D):
    weights = [random.tensor(D, D) / 2 for _ in range(4)]
    return random.tensor(B, T, D), random.tensor(B, S, D), *weights


def projections(layer):
    return layer.query, layer.key, layer.value, layer.output


def library(x, memory, Wq, Wk, Wv, Wo, heads, mask=None):
    layer = nn.MultiHeadAttention(len(Wq), heads)
    for linear, W in zip(projections(layer), [Wq, Wk, Wv, Wo], strict=True):
        vars(linear).update(weight=W, bias=None)
    return layer(x, memory, memory, mask)[0]


def unmasked(work, x, memory, *rest):
    everything = np.ones((*x.shape[:2], memory.shape[1]), bool)
    return work.multi_head(x, memory, *rest, everything)


@marks(2)
def one_head(work, random, T=2, S=3, D=3):
    """With one head and nothing hidden, it is scaled dot-product attention."""
    x, memory, Wq, Wk, Wv, Wo = given = inputs(random, 1, T, S, D)
    changed = {
        "The scores are not scaled down.": [Wq * D**0.5, Wk, Wv, Wo],
        "The scores are divided by d, not by its root.": [Wq / D**0.5, Wk, Wv, Wo],
        "The last projection is left out.": [Wq, Wk, Wv, Tensor(np.eye(D))],
        "The weights are (out, in), and are used untransposed.": [
            Wq.T,
            Wk.T,
            Wv.T,
            Wo.T,
        ],
    }
    mistakes = {hint: library(x, memory, *Ws, 1) for hint, Ws in changed.items()}
    expect(unmasked(work, *given, 1), library(*given, 1), "the output", mistakes)


@marks(3)
def several_heads(work, random, T=2, S=3, H=2, d=2):
    """Each head attends with its own columns."""
    H += 1
    x, memory, Wq, Wk, Wv, Wo = given = inputs(random, 1, T, S, H * d)
    got, want = unmasked(work, *given, H), library(*given, H)
    dealt = np.arange(H * d).reshape(d, H).T.ravel()
    mistakes = {
        "The scores are scaled by the whole width D, not by a head's.": (
            library(x, memory, Wq / H**0.5, Wk, Wv, Wo, H)
        ),
        "The columns are dealt out in turn. A head's columns are neighbours.": (
            library(x, memory, Wq[dealt], Wk[dealt], Wv[dealt], Wo[:, dealt], H)
        ),
        "There is only one head.": library(*given, 1),
    }
    hint = ""
    if not np.allclose(unmasked(work, x[:, :1], *given[1:], H)[0, 0], got[0, 0]):
        hint = (
            "One query's output depends on the other queries. `reshape` never moves a "
            "number, so it cannot take the heads' axis past the positions'."
        )
    expect(got, want, "the output", mistakes, hint)


@marks(2)
def masked(work, random, B=2, T=3, S=3, H=2):
    """A key that the mask hides from a query has no say in its output."""
    given = inputs(random, B, T, S + 1, 2 * H)
    mask = random.permuted(random.mask(B * T, S + 1), axis=1).reshape(B, T, S + 1)
    got = work.multi_head(*given, H, mask)
    mistakes = {
        "The mask is not used.": library(*given, H),
        "The mask is upside down: True means may attend.": library(*given, H, ~mask),
    }
    hint = ""
    if np.allclose(unmasked(work, *given, H), library(*given, H)):
        hint = (
            "It is right until a key is hidden. Is that key's weight 0, and do the "
            "others sum to 1? Does the mask's batch axis meet that of the scores?"
        )
    expect(got, library(*given, H, mask), "the output", mistakes, hint)
    loud = 1000 * given[0], *given[1:]  # however high a hidden key's score is
    expect(work.multi_head(*loud, H, mask), library(*loud, H, mask), "the output")


@marks(1)
def gradients(work, random):
    """Gradients reach every input, and agree with finite differences."""
    mask = np.tri(2, 3, 1, bool)[None]
    expect_gradients(work.multi_head, *inputs(random, 1, 2, 3, 4), 2, mask)


@marks(2, last=True)
def trains(work, random):
    """A Transformer learns with it in the place of all its attention."""

    def replace(layer):
        def read(x, memory, _, mask):
            mask = np.broadcast_to(mask, (*x.shape[:2], mask.shape[-1]))
            weights = [linear.weight for linear in projections(layer)]
            output = work.multi_head(x, memory[:, 0], *weights, layer.heads, mask)
            return output, Tensor(mask[:, None])  # nobody draws the weights here

        layer.keys_values = lambda key, value: (key[:, None], value[:, None])
        layer.read = read

    model = small_translator(Transformer)
    for layer in model.modules():
        if isinstance(layer, nn.MultiHeadAttention):
            replace(layer)
    return train_briefly(model)
