"""Fine-tune with a frozen encoder: what it learned of English serves a new task.

The first model translates the synthetic toy corpus. The second starts from its weights,
and learns to write the French backwards without any change to its encoder.

    python -m tinyattn.train.examples.frozen_encoder [STEPS]
"""

import sys

import numpy as np

from tinyattn.train import fit, load_corpus


def backwards(sentence: str) -> str:
    words = sentence.rstrip(" .?!").lower().split()
    return " ".join(reversed(words)).capitalize()


def main(steps: int = 300) -> None:
    pairs = [(en, fr) for en, fr in load_corpus("toy").train if len(en.split()) <= 10]
    recipe = {"lr": 0.02, "warmup": 30, "validations": 2}
    shape = {"width": 64, "hidden": 96, "dropout": 0, "tokenizer": "word"}
    first = fit("bahdanau", pairs, steps=steps, settings=recipe | shape)

    other = [(en, backwards(fr)) for en, fr in pairs]
    frozen = recipe | {"freeze": "encoder"}
    second = fit(data=other, init=first.path, steps=steps, settings=frozen)

    before = first.model.state_dict()
    changed = {
        name.split(".")[0]
        for name, p in second.model.named_parameters()
        if not np.array_equal(before[name], p.numpy())
    }
    print("What learned:", *sorted(changed))
    for run in first, second:
        [output] = run.translate(["The black cat sleeps in the garden."])
        print(f"BLEU {run.summary['bleu']:.1f}: {output}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
