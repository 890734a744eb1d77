"""What grows, and what does not: memory with steps, cost with corpus and with length.

python benchmarks/growth.py [steps corpus length]
"""

import itertools
import multiprocessing
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import workloads

import tinyattn as ta
from tinyattn.train import fit
from tinyattn.train.data import load_corpus
from tinyattn.train.data.batches import make_batches


def steps():
    """Peak memory after 100 and after 1,000 training steps."""
    random = np.random.default_rng(0)
    batches = make_batches(workloads.examples(), workloads.BATCH_TOKENS, random)
    with workloads.stepping(workloads.new_model("transformer")) as stepper:
        for step, batch in zip(range(1, 1001), itertools.cycle(batches)):
            stepper.step(batch, step, 1)
            if step in (100, 250, 500, 1000):
                print(
                    f"step {step:5,}: {workloads.peak_megabytes():.0f} MB", flush=True
                )


def one_epoch(pairs):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "pairs.tsv")
        file.write_text("".join(f"{s}\t{t}\n" for s, t in pairs), "utf-8")
        started = time.perf_counter()
        run = fit(data=file, epochs=1, out=Path(folder, "run"), evaluate=False)
    print(
        f"{len(pairs):6,} pairs: {time.perf_counter() - started:.1f} s in all, "
        f"{run.summary['train_seconds']:.1f} s of steps, "
        f"{workloads.peak_megabytes():.0f} MB"
    )


def corpus():
    """From the file to the end of one epoch, for a tenth of Multi30k and for all."""
    pairs = load_corpus(["multi30k-tok"]).train
    for part in (pairs[::10], pairs):
        alone(one_epoch, part)


def length():
    """A recurrent encoder, forwards and backwards, on sources of 40 and of 400."""
    for name, size in itertools.product(["bahdanau", "luong"], [40, 400]):
        encoder = workloads.new_model(name).encoder
        x = ta.Tensor(np.ones((16, size, 128), np.float32), requires_grad=True)
        seconds = []
        for last in [False] * 5 + [True]:
            if last:  # tracing is slow, so that pass is never the quickest
                tracemalloc.start()
            started = time.perf_counter()
            with ta.fused.enabled():
                ta.grad(encoder(x)[0].sum(), [x, *encoder.parameters()])
            seconds.append(time.perf_counter() - started)
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        print(f"{name}, length {size:3}: {min(seconds) * 1000:.0f} ms, {peak:.1f} MB")


def alone(f, *args):
    """In a new process, so that its peak memory is its own."""
    process = multiprocessing.get_context("spawn").Process(target=f, args=args)
    process.start()
    process.join()


if __name__ == "__main__":
    for name in sys.argv[1:] or ["steps", "corpus", "length"]:
        alone({"steps": steps, "corpus": corpus, "length": length}[name])
