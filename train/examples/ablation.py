"""An ablation: take one thing away, and see whether the change is more than luck.

Luong's model learns the short sentences of the synthetic toy corpus, with and without
its right-to-left encoder, from three seeds each.

    python -m tinyattn.train.examples.ablation [STEPS]
"""

import subprocess
import sys

from tinyattn.train import fit, load_corpus

SMALL = {"width": 32, "hidden": 64, "dropout": 0, "lr": 0.02, "warmup": 20}


def main(steps: int = 150) -> None:
    pairs = [(en, fr) for en, fr in load_corpus("toy").train if len(en.split()) <= 8]
    folders = []
    for both_ways in (True, False):
        settings = SMALL | {"bidirectional": both_ways, "validations": 1}
        for seed in range(3):
            run = fit("luong", pairs, steps=steps, seed=seed, settings=settings)
            print(f"bidirectional={both_ways}: {run.path}, {run.summary['bleu']:.1f}")
            folders.append(run.path)

    # Runs that differ only in their seed share a row of this table.
    subprocess.run([sys.executable, "-m", "tinyattn", "compare", *folders], check=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
