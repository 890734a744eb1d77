"""Stage 6: a first translator (Sutskever, Vinyals and Le 2014).

One LSTM, the encoder, reads the source sentence. Its last state starts a second LSTM,
the decoder, which predicts each target word from the words before it.

A batch of sentences is an array of ids. Each row has a sentence's words, then EOS (end
of sentence), then PAD. The source is (B, S) and the target is (B, T). Every translator
that you build is called in the same way:

    logits, attention = model(source, previous)

`previous` (B, T) is BOS (beginning of sentence) and then the target words so far. The
logits (B, T, V) score the word that comes after each. This model's attention is None.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tinyattn.train.data import practice
from tinyattn.train.data.practice import BOS, EOS, PAD, WORDS

from .layers import Adam, Embedding, Linear, cross_entropy, parameters
from .recurrent import LSTM, scan
from .tensor import Tensor, stack


class EncoderDecoder:
    def __init__(self, words: int, width: int) -> None:
        self.embedding = Embedding(words, width)  # for both languages
        self.encoder, self.decoder = LSTM(width, width), LSTM(width, width)
        self.output = Linear(width, words)

    def __call__(self, source: np.ndarray, previous: np.ndarray) -> tuple[Tensor, None]:
        """Scan the embedded source with the encoder; the mask is `source != PAD`.

        From the encoder's last state, step the decoder over each embedded word of
        `previous`. The logits are `output` of the decoder's h after each step.
        """
        _, state = scan(self.encoder, self.embedding(source), source != PAD)
        outputs = []
        for ids in previous.T:
            state = self.decoder(self.embedding(ids), state)
            outputs.append(state[0])
        return self.output(stack(outputs)), None


def translation_loss(model: Any, source: np.ndarray, target: np.ndarray) -> Tensor:
    """The cross-entropy of all the target's ids that are not PAD. EOS counts.

    The model is given the true words so far, which is called teacher forcing: for the
    target `le chat EOS`, `previous` is `BOS le chat`.
    """
    previous = np.insert(target[:, :-1], 0, BOS, axis=1)
    logits, _ = model(source, previous)
    return cross_entropy(logits[target != PAD], target[target != PAD])


def train(model: Any, batches: Iterable[Any], rates: Iterable[float]) -> list[float]:
    """Take one step of one `Adam` for each batch (source, target), at its own rate.

    Returns the loss of each batch, from before its step, as plain numbers.
    """
    adam, losses = Adam(parameters(model)), []
    for (source, target), rate in zip(batches, rates, strict=True):
        loss = translation_loss(model, source, target)
        loss.backward()
        adam.step(rate)
        losses.append(loss.data.item())
    return losses


def greedy(
    model: Any, source: np.ndarray, limit: int = 40, bos: int = BOS, eos: int = EOS
) -> np.ndarray:
    """Translate a batch, by always taking the word with the highest logit.

    Begin each row with `bos`. Call the model on the rows so far, and add a word to each
    row. Stop when every row has had an `eos`, in this step or an earlier one, or after
    `limit` words. Returns the ids without `bos`. After its first `eos`, a row may hold
    anything.
    """
    ids = np.full((len(source), 1), bos)
    while ids.shape[1] <= limit and not (ids[:, 1:] == eos).any(axis=1).all():
        logits, _ = model(source, ids)
        ids = np.column_stack([ids, logits.data[:, -1].argmax(axis=-1)])
    return ids[:, 1:]


def schedule(steps: int, peak: float = 0.01) -> np.ndarray:
    # A rate for each step. It rises for a tenth of the steps, and then falls to zero.
    return np.interp(np.arange(steps), [-1, steps / 10, steps], [0, peak, 0])


def train_and_report(model: Any, steps: int = 600) -> None:
    print(f"Training for {steps} steps, on a synthetic English and French...")
    losses = train(model, practice.batches(steps), schedule(steps))
    print(f"The loss went from {losses[0]:.2f} to {np.mean(losses[-20:]):.3f}.")
    practice.report(lambda source: greedy(model, source))


def demo() -> None:
    """It learns short sentences. Long ones do not fit into one state.

    A clause is a subject with its verb, so more clauses make a longer sentence. BLEU
    measures how close the translations are to the right ones, from 0 to 100.
    """
    train_and_report(EncoderDecoder(len(WORDS), 64))


if __name__ == "__main__":
    demo()
