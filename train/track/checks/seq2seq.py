import numpy as np

from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing, Made, Scripted, padded

MISTAKES = {
    "A row that has had its `eos` earlier has ended too.": (
        "ids[:, 1:] == eos",
        "ids[:, 1:][:, -1:] == eos",
    ),
    "It stops one word before `limit`.": ("<= limit", "< limit"),
    "The given `bos` is not used.": ("1), bos)", "1), BOS)"),
    "The encoder reads the padding too.": ("source != PAD)\n", "source >= 0)\n"),
    "The decoder does not start from the encoder's state.": (
        "        outputs = []\n",
        "        state, outputs = self.decoder.start(len(source)), []\n",
    ),
    "The logits come from c. They must come from h.": ("state[0]", "state[1]"),
    "The model is given the very words that it must predict. Shift them.": (
        "model(source, previous)\n    return",
        "model(source, target)\n    return",
    ),
    "The padding counts in the loss.": ("[target != PAD]", "[target >= 0]"),
    "EOS is left out of the loss, so the model would never learn to stop.": (
        "[target != PAD]",
        "[target > EOS]",
    ),
    "There is a new Adam for each batch, so m and v are lost.": (
        "adam.step",
        "Adam(adam.weights).step",
    ),
    "It stops when the first row has ended, and not the last.": (
        ".any(axis=1).all()",
        ".any()",
    ),
    "The result must not begin with `bos`.": ("return ids[:, 1:]", "return ids"),
    "The next word comes from the logits of the last position.": (
        "data[:, -1]",
        "data[:, 0]",
    ),
}
agrees = Comparing("seq2seq", MISTAKES)


@marks(3)
def model(work, random, B=2, S=3, T=3, D=2):
    """EncoderDecoder gives the right logits and gradients, also with padding."""
    model, previous = (
        Made("seq2seq.EncoderDecoder", 7, D),
        random.integers(2, 7, (B, T)),
    )
    agrees(
        work,
        "EncoderDecoder.__call__",
        self=model,
        source=padded(random, B, S + 1),
        previous=previous,
    )


@marks(2)
def loss(work, random, B=3, T=3):
    """translation_loss shifts the target, and leaves out its padding."""
    model, source = Made("seq2seq.EncoderDecoder", 7, 2), padded(random, B, 1)
    agrees(
        work,
        "translation_loss",
        model=model,
        source=source,
        target=padded(random, B, T + 1),
    )


def trained(package, model, batches, rates):
    model, weights = model.build(package)
    losses = package.seq2seq.train(model, iter(batches), iter(rates))
    return {"the result": losses} | {f"model{k}": w.data for k, w in weights.items()}


@marks(2)
def train(work, random, steps=3):
    """train takes a step for each batch, and returns the losses."""
    batches = [(padded(random, 1, 1), padded(random, 1, 2)) for _ in range(steps)]
    model, rates = Made("seq2seq.EncoderDecoder", 7, 2), [0.1, 0.3, 0.2][:steps]
    agrees.trial(work, "train", trained, model=model, batches=batches, rates=rates)


def translated(package, model, source, **options):
    ids = np.asarray(package.seq2seq.greedy(model.on(package), source, **options))
    ended = np.cumsum(ids == options.get("eos", 3), axis=1)
    is_after = np.pad(ended, [(0, 0), (1, 0)])[:, :-1] > 0
    return {"the result, with -1 after each eos,": np.where(is_after, -1, ids)}


@marks(3)
def greedy(work, random, B=3, limit=6):
    """greedy takes the best word each time, and stops at the right moment."""
    given = {"model": Scripted(random, 4), "source": padded(random, B, 2)}
    for options in [
        {"limit": limit},
        {},
        {"limit": limit, "bos": 0, "eos": 1},
        {"limit": limit, "bos": 1, "eos": 1},
    ]:
        agrees.trial(work, "greedy", translated, **given, **options)
