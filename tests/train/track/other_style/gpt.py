import numpy as np

from .heads import causal_mask
from .layers import Embedding, Linear, cross_entropy, random
from .transformer import EncoderBlock, LayerNorm


class GPT:
    def __init__(self, words, width, heads, layers, context):
        self.context = context
        self.embedding = Embedding(words, width)
        self.position = Embedding(context, width)
        self.blocks = [EncoderBlock(width, heads) for _ in range(layers)]
        self.norm, self.output = LayerNorm(width), Linear(width, words)

    def __call__(self, ids):
        x = self.position(np.indices(ids.shape)[1]) + self.embedding(ids)
        mask = causal_mask(x.shape[1])[None, None]
        for block in self.blocks:
            x = block(x, mask)
        return self.output(self.norm(x))

    def next_logits(self, ids):
        recent = np.array(ids)[max(0, len(ids) - self.context) :]
        return self(recent[None])[0][-1].data


def text_loss(model, text, starts):
    windows = np.stack([text[s : s + model.context + 1] for s in starts])
    logits = model(windows[:, :-1])
    losses = [cross_entropy(logits[b], row[1:]) for b, row in enumerate(windows)]
    return sum(losses) / len(losses)


def probabilities(logits, temperature, top):
    if not temperature:
        return (np.arange(len(logits)) == logits.argmax()).astype(float)
    lowest = sorted(logits, reverse=True)[:top][-1]
    e = np.exp((logits - logits.max()) / temperature) * (logits >= lowest)
    return e / e.sum()


def generate(next_logits, prompt, temperature, top=50):
    new = []
    while True:
        p = probabilities(next_logits(prompt + new), temperature, top)
        new.append(np.searchsorted(p.cumsum(), random.random(), side="right"))
        yield new[-1]
