"""Activation patching: which heads carry a language model's answer?

python -m tinyattn.train.examples.patch_heads [RUN]

The model reads a prompt that has lost its clue. At the last token, one head gets back
the output that it gave for the true prompt. How much of the answer returns?
"""

import sys
from functools import partial
from typing import Any

import numpy as np

import tinyattn as ta
from tinyattn.train import load

TRUE = "When Mary and John went to the store, John gave a drink to"
OTHER = "When Tom and Paul went to the store, Anna gave a drink to"
HEADS = "decoder.blocks.{}.self_attention.head_outputs"


def patched(model: Any, true: Any, other: Any, right: Any, wrong: Any) -> Any:
    """The lead in both kinds of prompt (B, T), and what each head adds to it (L, H)."""
    direction = model.output.weight[right] - model.output.weight[wrong]  # (B, D)

    def lead(ids: np.ndarray, cache: Any = None) -> float:
        """The right token's logit minus the wrong one's, after the last token."""
        features, _, _ = model.decode(cache, ids)
        return float((features[:, -1] * direction).sum(axis=1).mean().item())

    names = [HEADS.format(layer) for layer in range(len(model.decoder.blocks))]
    with ta.watch(model, *names) as seen:
        best = lead(true)
    saved = [seen[name][0].output[:, :, -1:] for name in names]  # (B, H, 1, D / H)
    _, cache, _ = model.decode(None, other[:, :-1])  # no patch changes these tokens
    base, added = lead(other[:, -1:], cache), np.zeros((len(names), saved[0].shape[1]))
    for layer, head in np.ndindex(added.shape):
        chosen = np.arange(added.shape[1])[:, None, None] == head  # (H, 1, 1)
        with ta.replace(model, names[layer], partial(ta.where, chosen, saved[layer])):
            added[layer, head] = lead(other[:, -1:], cache) - base
    return best, base, added


def main(name: str = "hf:openai-community/gpt2") -> None:
    run = load(name)
    true, other = (np.array([run.ids(text)]) for text in (TRUE, OTHER))
    right, wrong = ([run.ids(TRUE + x)[true.shape[1]]] for x in (" Mary", " John"))
    with run.model.evaluating():
        best, base, added = patched(run.model, true, other, right, wrong)
    print(f"Mary leads John by {best:.2f}, and without the clue by {base:.2f}.")
    strongest = sorted(np.ndindex(added.shape), key=lambda head: -abs(added[head]))
    for layer, head in strongest[:5]:
        print(f"Head {layer}.{head} changes that by {added[layer, head]:+.2f}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
