"""Stage 9: beam search.

Greedy search takes the likeliest word at each step, and cannot take it back. But the
likeliest first word does not always begin the likeliest sentence. Beam search keeps
several unfinished translations, called *prefixes*, and lets them compete.

The probability of a prefix is the product of its words' probabilities. We add their
logarithms instead, because a product of many small numbers would round to 0.
"""

from typing import Any

import numpy as np

from tinyattn.train.data import practice
from tinyattn.train.data.practice import BOS, EOS, WORDS

from .layers import log_softmax
from .luong import Luong
from .seq2seq import train


def next_log_p(model: Any, source: np.ndarray, prefixes: list[list[int]]) -> np.ndarray:
    """log p of every word that may follow each of K prefixes, as an array (K, V).

    `source` (S,) is one sentence. The prefixes begin with BOS and are equally long, so
    they can be one batch, in which every row has the same source. Search needs no
    gradients, so return the `data` of the tensor.
    """
    logits, _ = model(np.array([source] * len(prefixes)), np.array(prefixes))
    return log_softmax(logits[:, -1]).data


def beam_search(
    model: Any, source: np.ndarray, width: int, limit: int = 40
) -> list[tuple[float, list[int]]]:
    """Translations of one source (S,), as pairs (score, ids), with the best first.

    Begin with the one prefix [BOS], and repeat this at most `limit` times:

    1. Every prefix with every id after it, even PAD or BOS, is a candidate. Its total
       is the prefix's total plus that id's log p.
    2. Keep the candidates with the highest totals: `width` of them, less the number of
       translations that are finished already.
    3. A kept candidate that ends in EOS is finished. The others are the new prefixes.
       If there are none, stop.

    Return the finished translations, and any prefixes that are left. Their ids have no
    BOS, but keep their EOS. The score is the total divided by the number of these ids,
    because the total alone would always favour short translations.
    """
    live = [(0.0, [BOS])]
    finished: list[tuple[float, list[int]]] = []
    for _ in range(limit):
        log_p = next_log_p(model, source, [ids for _, ids in live])
        candidates = [
            (total + log_p[k, word], [*ids, word])
            for k, (total, ids) in enumerate(live)
            for word in range(log_p.shape[1])
        ]
        kept = sorted(candidates, reverse=True)[: width - len(finished)]
        finished += [(total, ids) for total, ids in kept if ids[-1] == EOS]
        live = [(total, ids) for total, ids in kept if ids[-1] != EOS]
        if not live:
            break
    scored = [(total / len(ids[1:]), ids[1:]) for total, ids in finished + live]
    return sorted(scored, reverse=True)


def demo() -> None:
    """A half-trained model is unsure, so its beam holds different translations."""
    model = Luong(len(WORDS), 32)
    train(model, practice.batches(60, clauses=1), [0.01] * 60)
    for english, french in practice.held_out(3, clauses=1):
        print(f"{english} (reference: {french})")
        for score, ids in beam_search(model, practice.encode([english])[0], width=3):
            print(f"  {score:6.2f}  {practice.decode(ids)}")


if __name__ == "__main__":
    demo()
