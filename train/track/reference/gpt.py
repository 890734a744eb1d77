"""Stage 15: a language model, which is a decoder alone (GPT, Radford et al. 2018).

A *language model* predicts each token of a text from the tokens before it. So it needs
no translations, and any text can train it. The text is one long row of ids, with no
sentences and no padding, and we cut *windows* out of it at random places.

Without an encoder there is no cross-attention. What remains of a decoder block is the
`EncoderBlock` of stage 11, with a causal mask. The positions are learned, like words.

To write, the model picks a next token, adds it to the text, and predicts again. Picking
at random, with the predicted probabilities, is called *sampling*.
"""

import sys
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from tinyattn.train.data import practice

from .bpe import trained
from .heads import causal_mask
from .layers import Adam, Embedding, Linear, cross_entropy, parameters, random, softmax
from .tensor import Tensor
from .transformer import EncoderBlock, LayerNorm


class GPT:
    def __init__(
        self, words: int, width: int, heads: int, layers: int, context: int
    ) -> None:
        self.context = context  # the most tokens that it can read at once
        self.embedding = Embedding(words, width)
        self.position = Embedding(context, width)
        self.blocks = [EncoderBlock(width, heads) for _ in range(layers)]
        self.norm, self.output = LayerNorm(width), Linear(width, words)

    def __call__(self, ids: np.ndarray) -> Tensor:
        """From ids (B, T) to the logits (B, T, V) of the token that follows each.

        Add the embeddings of the ids and of their positions 0, 1, ..., T - 1. Then come
        the blocks with a causal mask, the norm, and `output`.
        """
        T = ids.shape[1]
        x = self.embedding(ids) + self.position(np.arange(T))
        for block in self.blocks:
            x = block(x, causal_mask(T))
        return self.output(self.norm(x))

    def next_logits(self, ids: list[int]) -> np.ndarray:
        """The logits (V,) of the token after one text, as an array.

        Call the model on a batch of one row, (1, T). If the text is longer than the
        context, only its last `context` ids are read.
        """
        return self(np.array([ids[-self.context :]])).data[0, -1]


def text_loss(model: GPT, text: np.ndarray, starts: np.ndarray) -> Tensor:
    """The cross-entropy of a batch of windows. `text` is the long row of ids.

    A window is the `model.context` ids from one of the `starts` (B,) on. The target of
    each id is the id that follows it in the text. The text is long enough for that.
    `cross_entropy` takes one row for each target, so reshape the logits to (B T, V).
    """
    places = starts[:, None] + np.arange(model.context)  # (B, T)
    logits = model(text[places])
    return cross_entropy(logits.reshape(places.size, -1), text[places + 1].ravel())


def probabilities(logits: np.ndarray, temperature: float, top: int) -> np.ndarray:
    """softmax(logits / temperature), of only the `top` highest logits.

    Every other token gets 0, so the result sums to 1. `top` may be more than V. A low
    temperature favours the likeliest tokens, and a temperature of 0 gives all of the
    probability to the likeliest one, as greedy search does. If logits are equal, you
    may take them in any order.

    The logits and the result are arrays (V,), but `softmax` takes and returns a tensor.
    `np.argsort` gives the places of an array's numbers, from the smallest number up.
    """
    best, p = np.argsort(-logits)[:top], np.zeros(len(logits))
    if temperature == 0:
        p[best[0]] = 1
    else:
        p[best] = softmax(Tensor(logits[best]) / temperature).data
    return p


def generate(
    next_logits: Callable[[list[int]], np.ndarray],
    prompt: list[int],
    temperature: float,
    top: int = 50,
) -> Iterator[int]:
    """Continue the prompt: `yield` one new id after another, for as long as is asked.

    `next_logits` takes all the ids so far, and `probabilities` turns its result into p.
    `random.choice(len(p), p=p)` draws the next id. Leave the list `prompt` as it is.

    A function with `yield` is a *generator*. It pauses at each `yield` until its caller
    wants the next value, so its loop needs no end.
    """
    ids = list(prompt)
    while True:
        p = probabilities(next_logits(ids), temperature, top)
        ids.append(int(random.choice(len(p), p=p)))
        yield ids[-1]


def demo(steps: int = 600) -> None:
    """Learn a synthetic English, or a text file that you name after the command."""
    text = "".join(f"{english}. " for english, _ in practice.sentences(3000))
    if sys.argv[1:]:
        text = Path(sys.argv[1]).read_text("utf-8", "replace")
    tokenizer = trained(text[:20_000], 100)
    ids = np.array(tokenizer.encode(text))
    model = GPT(len(tokenizer.vocabulary), 48, heads=4, layers=2, context=24)
    if len(ids) <= model.context:
        sys.exit(f"The text has only {len(ids)} tokens. Choose a longer one.")
    adam = Adam(parameters(model))
    for step, rate in enumerate(np.linspace(0.01, 0, steps)):
        loss = text_loss(model, ids, random.integers(len(ids) - model.context, size=16))
        loss.backward()
        adam.step(rate)
        if step % 100 == 0:
            print(f"step {step}: loss {loss.data.item():.2f}")
    for temperature in (0, 0.8, 2):
        written = islice(generate(model.next_logits, [*ids[:2]], temperature), 40)
        print(f"Temperature {temperature}:", tokenizer.decode([*ids[:2], *written]))


if __name__ == "__main__":
    demo()
