import numpy as np

from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing, Made, padded

MISTAKES = {
    "T5's norm adds 1e-6, and not 1e-5.": ("+ 1e-6) **", "+ 1e-5) **"),
    "The decoder's buckets are causal, and the encoder's are not.": (
        'stack == "decoder")]',
        "False)]",
    ),
    "The published matrices are (outputs, inputs), so they must be transposed.": (
        "x @ self.weight(name).swapaxes(0, 1)",
        "x @ self.weight(name)",
    ),
    "T5's norm does not subtract the mean.": (
        "        return self.weight(name) * x",
        "        x = x - x.mean(axis=-1)\n        return self.weight(name) * x",
    ),
    "Queries and keys have changed places in the bias.": (
        '== "decoder")]',
        '== "decoder").T]',
    ),
    "T5 does not divide its scores by √d.": (
        "(2, 3) + bias",
        "(2, 3) / q.shape[-1] ** 0.5 + bias",
    ),
    "The bias is not added to the scores.": (" + bias, v", ", v"),
    "The decoder uses the encoder's table of biases.": (
        'position_bias("decoder", T)',
        'position_bias("encoder", T)',
    ),
    "The decoder's self-attention sees the later words.": ("causal_mask(T)", "True"),
    "The result is not divided by √D before the last layer.": (
        "x / x.shape[-1] ** 0.5",
        "x",
    ),
    "The source's padding is attended to.": ("(source != PAD)", "(source >= 0)"),
}
agrees = Comparing("t5", MISTAKES)
D, HEADS, BLOCK = 6, 2, "encoder.block.0.layer"


def small(layers=1):
    """A T5 with the published names and a width of 6. `Made` fills the weights in."""
    shapes = {"shared": (7, D)}
    for stack, kinds in [("encoder", ["Self"]), ("decoder", ["Self", "EncDec"])]:
        shapes[f"{stack}.final_layer_norm"] = (D,)
        shapes[f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"] = (
            32,
            HEADS,
        )
        for layer in (f"{stack}.block.{n}.layer" for n in range(layers)):
            shapes |= {f"{layer}.{i}.layer_norm": (D,) for i in range(len(kinds) + 1)}
            for i, kind in enumerate(kinds):
                shapes |= {f"{layer}.{i}.{kind}Attention.{x}": (D, D) for x in "qkvo"}
            dense = f"{layer}.{len(kinds)}.DenseReluDense"
            shapes |= {f"{dense}.wi": (5, D), f"{dense}.wo": (D, 5)}
    weights = {f"{name}.weight": np.zeros(shape) for name, shape in shapes.items()}
    return Made("t5.T5", weights, HEADS, layers)


@marks(2)
def parts(work, random, T=2):
    """linear, norm and feed_forward use the published weights."""
    x = random.tensor(1, T, D)
    agrees(work, "T5.linear", self=small(), name=f"{BLOCK}.0.SelfAttention.q", x=x)
    for size in (1, 0.001):
        agrees(
            work, "T5.norm", self=small(), name="encoder.final_layer_norm", x=size * x
        )
    agrees(work, "T5.feed_forward", self=small(), name=f"{BLOCK}.1.DenseReluDense", x=x)


@marks(1)
def position_bias(work, random, length=4):
    """position_bias has a number for each head, query and key."""
    for stack in ("encoder", "decoder"):
        agrees(work, "T5.position_bias", self=small(), stack=stack, length=length)


@marks(2)
def attention(work, random, B=2, T=2, S=2):
    """attention adds the bias to scores that are not scaled."""
    given = {"x": random.tensor(B, T, D), "memory": random.tensor(B, S + 1, D)}
    given |= {
        "mask": random.mask(B, S + 1)[:, None, None],
        "bias": random.tensor(HEADS, T, S + 1),
    }
    agrees(work, "T5.attention", self=small(), name=f"{BLOCK}.0.SelfAttention", **given)


@marks(2)
def encode(work, random, B=2, S=2, layers=2):
    """encode gives the memory."""
    source = padded(random, B, S + 1)
    agrees(
        work,
        "T5.encode",
        self=small(layers),
        source=source,
        mask=(source != 0)[:, None, None],
    )


@marks(3)
def model(work, random, B=2, S=2, T=3, layers=2):
    """The whole T5 gives the right logits."""
    source = padded(random, B, S + 1)
    source[source == 3] = 1  # T5's EOS
    agrees(
        work,
        "T5.__call__",
        self=small(layers),
        source=source,
        previous=random.integers(7, size=(B, T)),
    )
