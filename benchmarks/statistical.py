"""CPU time and peak memory of the statistical systems, as the corpus grows.

    python benchmarks/statistical.py phrase-smt --copies 10

It runs `tinyattn train`, and then `tinyattn translate` on one sentence to measure
loading. It needs Linux or macOS.

Plain copies of a corpus would add nothing to the tables. So each copy after the first
renames a random share of the words of each language ("dog" becomes "dog_3"). This is
synthetic text, in which every copy brings new words, n-grams and phrases.
The val and test pairs stay as they are.
"""

import argparse
import multiprocessing
import random
import sys
import tempfile
import time
from pathlib import Path

import workloads
from safetensors import safe_open

from tinyattn.train import cli
from tinyattn.train.data import load_corpus


def renamed(sentences, copy, share, rng):
    words = sorted({word for sentence in sentences for word in sentence.split()})
    chosen = rng.sample(words, round(share * len(words)))
    names = {word: f"{word}_{copy}" for word in chosen if word.isalpha()}
    return [" ".join(names.get(word, word) for word in s.split()) for s in sentences]


def grown(pairs, copies, share):
    rng, sides = random.Random(0), list(zip(*pairs, strict=True))
    yield from pairs
    for copy in range(1, copies):
        yield from zip(*(renamed(s, copy, share, rng) for s in sides), strict=True)


def joined(pairs, count):
    """Longer pairs, each made of `count` neighbours."""
    for start in range(0, len(pairs), count):
        yield tuple(map(" ".join, zip(*pairs[start : start + count], strict=True)))


def write_corpus(folder, args):
    corpus = load_corpus([args.data])
    train = joined(list(grown(corpus.train, args.copies, args.share)), args.join)
    for name, pairs in {"train": train, "val": corpus.val, "test": corpus.test}.items():
        lines = "".join(f"{source}\t{target}\n" for source, target in pairs)
        Path(folder, f"{name}.tsv").write_text(lines, "utf-8")


def measure(words):
    status = cli.main(words)
    seconds, gigabytes = time.process_time(), workloads.peak_megabytes() * 2**20 / 1e9
    print(f"{words[0]}: {seconds:.0f} s of CPU time, {gigabytes:.2f} GB at the peak")
    sys.exit(status)


def alone(*words):
    """A tinyattn command in a new process, so that its time and memory are its own."""
    process = multiprocessing.get_context("spawn").Process(target=measure, args=[words])
    process.start()
    process.join()
    if process.exitcode:
        sys.exit(f"tinyattn {words[0]} failed.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add = parser.add_argument
    add("model", choices=["word-smt", "phrase-smt"])
    add("--data", default="multi30k-tok", help="the corpus to start from")
    add("--copies", type=int, default=1, help="how many times larger to make it")
    add("--share", type=float, default=0.5, help="of the words, renamed in each copy")
    add("--join", type=int, default=1, help="pairs joined into one longer pair")
    args, train_flags = parser.parse_known_args()  # such as --set tune_on=0
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as run:
        write_corpus(folder, args)
        words = ["--model", args.model, "--data", folder, "--out", run, *train_flags]
        alone("train", *words, "--json")
        alone("translate", run, "a man is playing the guitar .")
        file = Path(run, "model.safetensors")
        with safe_open(file, "numpy") as saved:
            entries = saved.get_slice("weights/features").get_shape()[0]
            ngrams = saved.get_slice("weights/log_probs").get_shape()[0]
        megabytes = file.stat().st_size / 1e6
        print(f"saved: {megabytes:.0f} MB, {entries:,} entries, {ngrams:,} n-grams")


if __name__ == "__main__":
    main()
