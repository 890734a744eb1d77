import tinyattn as ta
from tinyattn import fused, nn
from tinyattn.models import Transformer
from tinyattn.train.exercises import (
    expect,
    expect_gradients,
    marks,
    small_translator,
    train_briefly,
)

FORBIDDEN = [nn.attention, fused.attention]


def inputs(random, T, S, d):
    return random.tensor(1, T, d), random.tensor(1, S, d), random.tensor(1, S, d)


def compare(work, q, k, v):
    """Each query must get what it would if the later words had not been written."""
    output, weights = work.causal_attention(q, k, v)
    cached = k.shape[1] - q.shape[1]
    for t in range(q.shape[1]):
        own = cached + t
        seen = weights.numpy()[0, t] > 1e-12
        assert not seen[own + 2 :].any(), "A word sees words far ahead of it."
        assert not seen[own + 1 :].any(), (
            "A word sees the word after it, which is the very one that it must predict."
        )
        assert seen[:own].all() or not cached, (
            "The queries are taken for the first T words, but they are the last."
        )
        assert seen[own], "A word does not see itself."
        so_far = q[:, t : t + 1], k[:, : own + 1], v[:, : own + 1]
        want, shares = (x[0, 0] for x in nn.scaled_dot_product_attention(*so_far))
        hint = "The right words are seen, but with the wrong weights."
        expect(
            weights[0, t, : own + 1], shares, f"the attention of query {t}", {}, hint
        )
        expect(output[0, t], want, f"the output of query {t}")
    twice = [ta.stack([0 * x, x]) for x in (q, k, v)]  # with one more axis in front
    expect(work.causal_attention(*twice)[0][1], output, "the second half of the output")
    expect(work.causal_attention(q[0], k[0], v[0])[0], output[0], "the output")


@marks(1)
def one_word(work, random, d=3):
    """A first word, alone, still attends to itself."""
    compare(work, *inputs(random, 1, 1, d))


@marks(4)
def training(work, random, T=4, d=2):
    """No word's output depends on the words after it."""
    q, k, v = inputs(random, T + 1, T + 1, d)
    compare(work, q, k, v)
    output, _ = work.causal_attention(1e5 * q, k, v)  # however high their scores are
    expect(output[0, 0], v[0, 0], "the first word's output")


@marks(2)
def cache(work, random, T=3, cached=3, d=2):
    """With a cache, words get the same as they would in training."""
    compare(work, *inputs(random, T, cached + T, d))


@marks(1)
def gradients(work, random, T=3, d=2):
    """Its gradients agree with finite differences."""
    expect_gradients(work.causal_attention, *inputs(random, T, T + 1, d))


@marks(2, last=True)
def trains(work, random):
    """A Transformer learns with it, and can then translate word by word."""
    model = small_translator(Transformer)
    layer = model.decoder.blocks[0].self_attention

    def read(x, keys, values, mask):
        q = layer.split_heads(layer.query(x))
        output, weights = work.causal_attention(q, keys, values)
        return layer.output(output.swapaxes(1, 2).reshape(x.shape)), weights

    layer.read = read
    return train_briefly(model)
