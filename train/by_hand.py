"""A translator trained by hand: data, model, loop and translations, with no trainer.

Copy this file and change it. As it stands: python -m tinyattn.train.by_hand [STEPS]
"""

import sys
from typing import Any

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, nn, optim
from tinyattn.models import PAD, Translator, greedy, pad
from tinyattn.train import load_corpus, train_tokenizer


class Tiny(Translator):
    """The smallest translator with attention.

    `Translator` adds the embeddings and the output layer.
    """

    def __init__(self, vocab_size: int, width: int = 96) -> None:
        super().__init__(vocab_size, width, dropout=0.0, tied=True)
        self.encoder = nn.Bidirectional(
            nn.GRU(width, width // 2), nn.GRU(width, width // 2)
        )
        self.decoder = nn.GRUCell(2 * width, width)
        self.attention = nn.AdditiveAttention(width, width, width)
        self.readout = nn.Linear(2 * width, width)

    def encode(self, source: np.ndarray, mask: np.ndarray) -> Any:
        """From ids (B, S) to the decoder's first state."""
        memory, [state] = self.encoder(self.embed(source), mask)  # (B, S, D), (B, D)
        return state, (memory, mask, self.attention.score.keys(memory))

    def decode(self, state: Any, ids: np.ndarray) -> tuple[Tensor, Any, Any]:
        """From ids (B, T) to features (B, T, D), the next state, and the attention."""
        s, source = state
        features, weights = [], []
        for word in ta.unstack(self.embed(ids), axis=1):
            context, a = self.attention(s, *source)  # attend: (B, D), (B, S)
            s = self.decoder(ta.concatenate([word, context], axis=1), s)  # then step
            features.append(ta.concatenate([s, context], axis=1))
            weights.append(a)
        maps = {"alignment": ta.stack(weights, axis=1)}  # (B, T, S)
        return self.readout(ta.stack(features, axis=1)), (s, source), maps


def main(steps: int = 600) -> None:
    corpus = load_corpus("toy")  # synthetic English and French; or your own file
    tokenizer = train_tokenizer(corpus)
    pairs = [(tokenizer.encode(s), tokenizer.encode(t)) for s, t in corpus.train]
    pairs.sort(key=lambda pair: len(pair[1]))  # neighbours need little padding

    ta.seed(0)
    random = np.random.default_rng(0)
    model = Tiny(len(tokenizer))
    optimizer = optim.Adam(model.parameters())

    for step in range(1, steps + 1):
        start = random.integers(len(pairs))
        batch = pairs[start : start + 32]
        source, target = pad([s for s, _ in batch]), pad([t for _, t in batch])

        loss = model.loss(source, target) / (target != PAD).sum()
        optimizer.zero_grad()
        loss.backward()
        optim.clip_grad_norm(model.parameters(), 1.0)
        optimizer.lr = 0.01 * optim.trapezoid(step, 30, progress=(step - 1) / steps)
        optimizer.step()
        if step % 50 == 0:
            print(f"step {step}: loss {loss.item():.2f}")

    for english, french in corpus.val[:5]:
        [ids] = greedy(model, [tokenizer.encode(english)])
        print(f"\n{english}\n  model:     {tokenizer.decode(ids)}")
        print(f"  reference: {french}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
