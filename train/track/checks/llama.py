import tracemalloc

import numpy as np

from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing, is_tensor

MISTAKES = {
    "The positions begin at 0, but they must go on after the earlier tokens.": (
        "arange(start, start + T)",
        "arange(T)",
    ),
    "The exponent is 2i/d, and not i/d.": ("np.arange(0, d, 2)", "np.arange(d // 2)"),
    "The points are turned the wrong way round.": ("np.sin(angles)", "-np.sin(angles)"),
    "A point is the columns i and i + d/2, and not two neighbours.": (
        "x[..., : d // 2], x[..., d // 2 :]",
        "x[..., ::2], x[..., 1::2]",
    ),
    "The second half is computed from the new first half. Leave x as it is.": (
        "a * sin + b * cos]",
        "(a * cos - b * sin) * sin + b * cos]",
    ),
    "The groups take turns here, but neighbouring heads must share one.": (
        "// (heads // x.shape[1])",
        "% x.shape[1]",
    ),
    "The gate is g sigmoid(g), and not sigmoid(g) alone.": (
        "g * sigmoid(g)",
        "sigmoid(g)",
    ),
    "gate_proj and up_proj have changed places.": (
        "g * sigmoid(g) * up",
        "up * sigmoid(up) * g",
    ),
    "The keys must be rotated too.": ("rotate(k, keys.shape[2])", "k"),
    "The values must not be rotated.": (
        "[values, v.data]",
        "[values, rotate(v, values.shape[2]).data]",
    ),
    "The cache must hold the G groups, from before they are shared.": (
        ", (keys, values)\n",
        ", (k.data, v.data)\n",
    ),
    "Each new token sees the later ones.": ("k, v, mask)", "k, v, True)"),
    "The mask must be the last T rows, and not the first.": (
        "T, S, bool)",
        "T, 0, bool)",
    ),
    "The final norm is left out.": ('self.norm("model.norm", x[:, -1:])', "x[:, -1:]"),
    "The logits must be those after the last token.": (", x[:, -1:])", ", x[:, :1])"),
    "This returns the old cache.": ("0], new_cache", "0], cache"),
}
agrees = Comparing("llama", MISTAKES)
V, LAYER = 7, "model.layers"


class Small:
    """Stands for a Llama with the published names, and heads of width 4."""

    def __init__(self, groups, sharing, layers, hidden=5, words=V):
        self.sizes, self.width = (
            (groups * sharing, groups, layers),
            4 * groups * sharing,
        )
        D, K = self.width, 4 * groups
        shapes = {"model.embed_tokens": (words, D), "model.norm": (D,)}
        block = {"input_layernorm": (D,), "post_attention_layernorm": (D,)}
        block |= {"self_attn.q_proj": (D, D), "self_attn.o_proj": (D, D)}
        block |= {"self_attn.k_proj": (K, D), "self_attn.v_proj": (K, D)}
        block |= {"mlp.gate_proj": (hidden, D), "mlp.up_proj": (hidden, D)}
        block |= {"mlp.down_proj": (D, hidden)}
        for n in range(layers):
            shapes |= {f"{LAYER}.{n}.{name}": shape for name, shape in block.items()}
        random = np.random.default_rng(0)
        self.weights = {
            f"{name}.weight": random.normal(len(shape) == 1, shape[-1] ** -0.5, shape)
            for name, shape in shapes.items()
        }

    def __repr__(self):
        return "Llama(heads={}, groups={}, layers={}), with random weights".format(
            *self.sizes
        )

    def on(self, package):
        return package.llama.Llama(dict(self.weights), *self.sizes)


# Nothing is trained in this stage, so only values are compared, and no gradients.


def data(y):
    assert is_tensor(y), f"The result must be a Tensor, and not {type(y).__name__}."
    return y.data


def arrays(past):
    is_pair = isinstance(past, tuple | list) and len(past) == 2
    assert is_pair and all(isinstance(x, np.ndarray) for x in past), (
        "A layer's keys and values must be a pair of arrays. Take a tensor's `data`."
    )
    return tuple(past)


def rotated(package, x, start):
    return {"the result": data(package.llama.rotate(package.tensor.Tensor(x), start))}


@marks(2)
def rotate(work, random, H=2, T=3, pairs=3):
    """rotate turns each pair of columns by its position's angle."""
    for start in (0, 5, 1000):
        x = random.array(1, H, T, 2 * pairs)
        agrees.trial(work, "rotate", rotated, x=x, start=start)


def shared(package, x, heads):
    return {"the result": data(package.llama.share(package.tensor.Tensor(x), heads))}


@marks(1)
def share(work, random, G=2, sharing=3, S=3):
    """share gives neighbouring heads the same group."""
    agrees.trial(work, "share", shared, x=random.array(1, G, S, 2), heads=G * sharing)


def fed(package, self, name, x):
    y = self.on(package).feed_forward(name, package.tensor.Tensor(x))
    return {"the result": data(y)}


@marks(1)
def feed_forward(work, random, T=2, layers=2):
    """feed_forward has a gate."""
    given = {"name": f"{LAYER}.{layers - 1}.mlp", "x": random.array(1, T, 4)}
    agrees.trial(work, "Llama.feed_forward", fed, self=Small(1, 1, layers), **given)


def attended(package, self, name, x, past, mask):
    y, longer = self.on(package).attention(name, package.tensor.Tensor(x), past, mask)
    keys, values = arrays(longer)
    return {"the keys": keys, "the values": values, "the result": data(y)}


def random_past(random, G, S):
    return random.array(1, G, S, 4), random.array(1, G, S, 4)


@marks(3)
def attention(work, random, G=2, sharing=3, T=3):
    """attention reads the earlier keys and values, and adds the new ones."""
    model = Small(G, sharing, 2)
    for n, S in enumerate([0, 5]):
        given = {"name": f"{LAYER}.{n}.self_attn", "x": random.array(1, T, model.width)}
        given |= {"past": random_past(random, G, S), "mask": np.tri(T, S + T, S, bool)}
        agrees.trial(work, "Llama.attention", attended, self=model, **given)


def read(package, self, ids, cache):
    logits, new_cache = self.on(package)(ids, cache)
    assert isinstance(logits, np.ndarray), "The logits must be an array."
    return {
        "the logits": logits,
        "the new cache": tuple(map(arrays, new_cache)),
        "the old cache, after the call,": tuple(map(arrays, cache)),
    }


@marks(2)
def model(work, random, G=2, T=3, layers=2):
    """The whole Llama gives the right logits and cache, with and without a past."""
    for S in (0, 5):
        given = {"ids": random.permutation(V)[:T].tolist()}
        given["cache"] = [random_past(random, G, S) for _ in range(layers)]
        agrees.trial(work, "Llama.__call__", read, self=Small(G, 2, layers), **given)


@marks(1, last=True)
def memory(work, random):
    """No matrix is copied, so SmolLM2 will fit into memory."""
    small = Small(64, 1, 1, hidden=256, words=256)  # every matrix is (256, 256)
    weights = {name: w.astype(np.float32) for name, w in small.weights.items()}
    llama, cache = work.Llama(weights, *small.sizes), [random_past(random, 64, 0)]
    tracemalloc.start()  # NumPy reports its arrays to it
    try:
        llama([0], cache)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 256 * 256 * 8, (
        f"One token took {peak:,} bytes, which is more than a float64 copy of a "
        "matrix. Use `self.linear` for every product, and `self.weight` for the "
        "embeddings."
    )
