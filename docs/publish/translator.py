"""Trains the translator of the front page, and writes its weights for translator.js.

    python docs/publish/translator.py

It is chapter 10's model, trained for longer and on up to three clauses.
"""

import json
from pathlib import Path

from tinyattn.train.data import practice
from tinyattn.train.track.reference.bahdanau import Bahdanau
from tinyattn.train.track.reference.layers import seed
from tinyattn.train.track.reference.seq2seq import greedy, schedule, train
from tinyattn.train.track.reference.tensor import Tensor

FILE = Path(__file__).parent / "static/translator.json"
WIDTH, STEPS, CLAUSES = 32, 1500, 3


def tensors(layer, prefix=""):
    """Each weight with its full name, such as "decoder.candidate.bias"."""
    for name, part in vars(layer).items():
        if isinstance(part, Tensor):
            yield prefix + name, part
        elif hasattr(part, "__dict__"):
            yield from tensors(part, f"{prefix}{name}.")


if __name__ == "__main__":
    seed(0)
    model = Bahdanau(len(practice.WORDS), WIDTH)
    train(model, practice.batches(STEPS, 16, CLAUSES), schedule(STEPS, 0.02))
    for _, tensor in tensors(model):
        tensor.data = tensor.data.round(2)  # which keeps the file small
    for clauses in range(1, CLAUSES + 1):
        right = practice.share_right(lambda source: greedy(model, source), clauses, 200)
        print(f"clauses={clauses}: {right:.1%} of 200 exactly right")
    weights = {name: tensor.data.tolist() for name, tensor in tensors(model)}
    saved = {"words": practice.WORDS, "english": practice.ENGLISH, "weights": weights}
    FILE.write_text(json.dumps(saved, separators=(",", ":")) + "\n", "utf-8")
