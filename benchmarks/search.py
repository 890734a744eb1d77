"""Beam-5 translation of test2016, beside the time of one training epoch.

python benchmarks/search.py RUN...    # neural runs trained on multi30k-tok
"""

import sys
import time

import numpy as np
import workloads

from tinyattn.train import load
from tinyattn.train.data import load_corpus
from tinyattn.train.data.batches import as_examples, make_batches

STEPS = 20

if __name__ == "__main__":
    corpus = load_corpus(["multi30k-tok"])
    for path in sys.argv[1:]:
        run = load(path)
        started = time.perf_counter()
        run.translate([source for source, _ in corpus.test], beam=5)
        searching = time.perf_counter() - started

        # The machine's speed drifts, so the epoch is timed now, from a few steps.
        examples, random = (
            as_examples(corpus.train, run.tokenizer),
            np.random.default_rng(0),
        )
        batches = make_batches(examples, workloads.BATCH_TOKENS, random)
        with workloads.stepping(run.model.train()) as stepper:
            started = time.perf_counter()
            for step, batch in enumerate(batches[:STEPS], 1):
                stepper.step(batch, step, 1)
        epoch = (time.perf_counter() - started) * len(batches) / STEPS
        print(
            f"{run.plan.model}: {searching:.1f} s, {searching / epoch:.2f} of an epoch "
            f"of {epoch:.0f} s"
        )
