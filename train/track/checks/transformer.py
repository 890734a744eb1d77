from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing, Made, padded

MISTAKES = {
    "The 1e-5 is left out.": ("variance + 1e-5", "variance"),
    "The keys and values must come from norm(x) too.": (
        "self_attention(h, h,",
        "self_attention(h, x,",
    ),
    "The sines and cosines must take turns, column by column.": (
        "np.stack([np.sin",
        "np.concatenate([np.sin",
    ),
    "The exponent is 2i/D, and not i/D.": (
        "np.arange(0, width, 2)",
        "np.arange(width / 2)",
    ),
    "The 1e-5 belongs inside the root.": (
        "(variance + 1e-5) ** 0.5",
        "(variance**0.5 + 1e-5)",
    ),
    "This divides by σ², and not by its root.": ("1e-5) ** 0.5", "1e-5)"),
    "The relu is missing.": (".relu()", ""),
    "The sum must add to x itself, and not to norm(x).": (
        "x + self.self_attention",
        "h + self.self_attention",
    ),
    "One norm serves every sublayer, but each has its own.": ("norms[1]", "norms[0]"),
    "The decoder's self-attention sees the later words.": (
        "causal_mask(x.shape[1])",
        "True",
    ),
    "The positions are not added.": (" + sinusoids(x.shape[1], x.shape[2])", ""),
    "The encoder's last norm is left out.": ("self.encoder_norm(memory)", "memory"),
    "The decoder's last norm is left out.": ("self.decoder_norm(x)", "x"),
    "The source's padding is attended to.": ("(source != PAD)", "(source >= 0)"),
}
agrees = Comparing("transformer", MISTAKES)


@marks(1)
def sinusoids(work, random, length=4, pairs=3):
    """sinusoids has a sine and a cosine for each speed."""
    agrees(work, "sinusoids", length=length, width=2 * pairs)
    agrees(work, "sinusoids", length=1000, width=4)


@marks(2)
def layer_norm(work, random, B=2, T=2, D=3):
    """LayerNorm works on each vector alone."""
    for size in (1, 0.003):
        x = size * random.tensor(B, T, D + 1)
        agrees(
            work, "LayerNorm.__call__", self=Made("transformer.LayerNorm", D + 1), x=x
        )


@marks(2)
def encoder_block(work, random, B=2, S=2):
    """FeedForward and EncoderBlock are right."""
    x, mask = random.tensor(B, S + 1, 4), random.mask(B, S + 1)[:, None, None]
    agrees(work, "FeedForward.__call__", self=Made("transformer.FeedForward", 4), x=x)
    block = Made("transformer.EncoderBlock", 4, 2)
    agrees(work, "EncoderBlock.__call__", self=block, x=x, mask=mask)


@marks(2)
def decoder_block(work, random, B=2, T=3, S=3):
    """DecoderBlock sees only earlier words, and reads the memory."""
    given = {"x": random.tensor(B, T, 4), "memory": random.tensor(B, S + 1, 4)}
    block, mask = Made("transformer.DecoderBlock", 4, 2), random.mask(B, S + 1)
    agrees(work, "DecoderBlock.__call__", self=block, **given, mask=mask[:, None, None])


@marks(3)
def model(work, random, B=2, S=2, T=3, layers=2):
    """The whole Transformer gives the right logits, weights and gradients."""
    model, source = (
        Made("transformer.Transformer", 7, 6, 2, layers),
        padded(random, B, S + 1),
    )
    agrees(work, "Transformer.embed", self=model, ids=source)
    previous = random.integers(2, 7, (B, T))
    agrees(work, "Transformer.__call__", self=model, source=source, previous=previous)
