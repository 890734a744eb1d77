import numpy as np

from tinyattn import Tensor
from tinyattn.models import LanguageModel
from tinyattn.train.exercises import expect, marks

V = 5


def model_of(random, layers):
    model = LanguageModel(V, width=4, heads=2, layers=layers, ffn=3).eval()
    for p in model.parameters():
        p.data = random.array(*p.shape) / 2
    return model


def through(blocks, x):
    """The stream after these blocks, computed with no hooks."""
    for block in blocks:
        x = block(x, np.tri(x.shape[1], dtype=bool)[None], None, None)[0]
    return x


def streams(model, ids):
    found = [model.decoder.positions(model.embed(ids))]
    for block in model.decoder.blocks:
        found.append(through([block], found[-1]))
    return found


def logits_from(model, n, x):
    """From the stream after block n to the end."""
    x = through(model.decoder.blocks[n + 1 :], Tensor(x))
    return model.output(model.decoder.norm(x)).numpy()


@marks(4)
def lens(work, random, L=2, B=2, T=2):
    """The lens gives each block's stream to the last norm and the output layer."""
    model, ids = model_of(random, L + 1), random.integers(V, size=(B, T))
    x = Tensor(np.stack([stream.numpy() for stream in streams(model, ids)]))
    logits = model.output(model.decoder.norm(x))
    mistakes = {
        "The stream does not go through the last norm.": model.output(x[1:]),
        "It has a row for the embeddings too.": logits,
    }
    expect(work.logit_lens(model, ids), logits[1:], "the logits", mistakes)


def compare(work, random, L, B, T, n, position):
    model, true = model_of(random, L), random.integers(V, size=(B, T))
    other = (true + random.integers(1, V, size=(B, T))) % V
    new, old = (streams(model, ids)[n + 1].numpy() for ids in (true, other))
    here = (np.arange(T) == position)[:, None]
    mistakes = {
        "Nothing is patched.": logits_from(model, n, old),
        "Every position is patched.": logits_from(model, n, new),
        "The true and the other stream have changed places.": logits_from(
            model, n, np.where(here, old, new)
        ),
    }
    want = logits_from(model, n, np.where(here, new, old))
    expect(work.patched(model, true, other, n, position), want, "the logits", mistakes)


@marks(2)
def last_block(work, random, L=2, T=2):
    """A patch after the last block changes the logits at that position only."""
    compare(work, random, L, 1, T + 1, L - 1, int(random.integers(T + 1)))


@marks(4)
def earlier_block(work, random, L=2, B=2, T=2):
    """An earlier patch is read by the later blocks, also from later positions."""
    n, position = int(random.integers(L)), int(random.integers(T))
    compare(work, random, L + 1, B, T + 1, n, position)
