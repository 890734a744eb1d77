"""DPO (Rafailov et al. 2023): a model learns to prefer kind answers, all synthetic."""

import sys
from itertools import product
from typing import Any

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, optim
from tinyattn.train import Run, fit

BETA = 0.1  # a larger one keeps the model closer to where it began
THINGS = ["poem", "song", "story", "cake", "plan", "garden", "drawing", "talk"]
KIND, UNKIND = ["lovely", "smart", "fine", "good"], ["dull", "poor", "weak", "bad"]


def log_p(run: Any, question: str, answer: str) -> Tensor:
    """As `run.score`, but with a gradient, and with the token that ends the answer."""
    given = run.ids([{"role": "user", "content": question}])
    ids = [*given, *run.tokenizer.encode(answer), run.model.special.eos]
    following = np.array([ids[1:]])
    following[:, : len(given) - 1] = run.model.special.pad  # the question is only read
    loss: Tensor = run.model.text_loss(np.array([ids[:-1]]), following)
    return -loss


def lead(run: Run, question: str, chosen: str, rejected: str) -> Tensor:
    return log_p(run, question, chosen) - log_p(run, question, rejected)


def main(steps: int = 200) -> None:
    rows = product(THINGS, KIND, UNKIND)
    examples = [(f"How is my {x}?", f"A {a} {x}.", f"A {b} {x}.") for x, a, b in rows]
    answers = sorted({(q, answer) for q, *both in examples for answer in both})
    run = fit("lm", answers, steps=steps, settings={"layers": 2, "warmup": 20})
    train, held_out = examples[:80], examples[80:]  # those are about other things

    run.model.eval()  # no dropout, as when the reference was measured
    reference = [lead(run, *example).item() for example in train]
    print(f"Before: {np.mean([lead(run, *x).item() > 0 for x in held_out]):.0%}")
    learning = [p for p in run.model.parameters() if p.requires_grad]
    optimizer = optim.Adam(learning, lr=3e-5)
    for i in np.random.default_rng(0).integers(len(train), size=steps):
        margin = BETA * (lead(run, *train[i]) - reference[i])
        optimizer.zero_grad()
        (-ta.log(ta.sigmoid(margin))).backward()  # the paper's equation 7
        optimizer.step()
    share = np.mean([lead(run, *x).item() > 0 for x in held_out])
    print(f"After: {share:.0%} of the held-out pairs are ranked rightly.")
    run.save(f"{run.path}-dpo")  # a new run, for `tinyattn chat` or `compare`


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
