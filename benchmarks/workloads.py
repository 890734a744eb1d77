"""What the benchmarks share: the models' shapes, real batches, and a few gauges."""

import contextlib
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np

import tinyattn as ta
from tinyattn.fused.process import keep_freed_memory
from tinyattn.train.data import load_corpus, train_tokenizer
from tinyattn.train.systems.catalog import MODELS
from tinyattn.train.trainer import machine
from tinyattn.train.trainer.recipe import Recipe
from tinyattn.train.trainer.sharding import Stepper

VOCABULARY, BATCH_TOKENS, RATE = 10_000, 2048, 0.001
SHAPES = {
    "transformer": {"width": 128, "ffn": 256, "layers": 4, "heads": 4},
    "luong": {"width": 128, "hidden": 256},
    "bahdanau": {"width": 128, "hidden": 256, "gru": "pytorch"},  # the peer's GRU
}


def examples():
    """Multi30k's English-German training pairs, as ids."""
    corpus = load_corpus(["multi30k-tok"])
    encode = train_tokenizer(corpus, "subword", VOCABULARY).encode
    return [(encode(source), encode(target)) for source, target in corpus.train]


def synthetic_examples(count=5000):
    """Random ids, in sentences about as long as Multi30k's. They need no download."""
    random = np.random.default_rng(0)
    sizes = random.gamma(12, 1.15, count)[:, None] + random.normal(0, 1.2, (count, 2))
    lengths = sizes.clip(3).astype(int)
    return [
        tuple(random.integers(4, VOCABULARY, n).tolist() for n in pair)
        for pair in lengths
    ]


def new_model(name):
    ta.seed(0)
    return MODELS[name](VOCABULARY, dropout=0.1, **SHAPES[name])


@contextlib.contextmanager
def stepping(model, device="cpu"):
    """The trainer's own step, with its default workers."""
    keep_freed_memory()
    count = machine.default_workers(model, BATCH_TOKENS, machine.cores())
    yield Stepper(model.to(device), Recipe(lr=RATE), count if device == "cpu" else 1)


def race(title, ours, theirs, rounds, pause=0.0):
    """Call the two in turn, print their speeds, and return their last results."""
    seconds, results = {ours: [], theirs: []}, {}
    for f in [ours, theirs] * (rounds + 1):
        time.sleep(pause)  # until the other's idle threads have stopped spinning
        started = time.perf_counter()
        results[f] = f()
        seconds[f].append(time.perf_counter() - started)
    mine, other = (values[1:] for values in seconds.values())  # less the warm-up
    ratios = [b / a for a, b in zip(mine, other, strict=True)]
    print(
        f"{title}: {median(mine):.2f} s against {median(other):.2f} s, "
        f"{median(ratios):.2f} times as fast ({min(ratios):.2f} to {max(ratios):.2f})",
        flush=True,
    )
    return results[ours], results[theirs]


def peak_megabytes():
    """This process's largest resident size so far. It needs Linux or macOS."""
    if sys.platform == "linux":  # ru_maxrss would count the parent's size too
        status = Path("/proc/self/status").read_text("ascii")
        return int(status.split("VmHWM:")[1].split()[0]) / 1024
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def matmul_peak():
    """GFLOP/s of a large float32 product on all the cores: the best of many."""
    a, best = np.ones((2000, 2000), np.float32), np.inf
    for _ in range(25):
        started = time.perf_counter()
        a @ a
        best = min(best, time.perf_counter() - started)
    return 2 * len(a) ** 3 / best / 1e9
