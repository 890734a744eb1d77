"""Training speed beside another checkout's, such as a release's, on the same batches.

    git worktree add ../released bcc2765
    python benchmarks/against.py ../released [transformer luong bahdanau]

Each runs in its own process. They take turns, because a shared machine's speed drifts.
"""

import argparse
import multiprocessing
import sys
import time
from pathlib import Path
from statistics import median, quantiles

ROOT = Path(__file__).resolve().parents[1]


def contestant(pipe, root, name):
    """Time as many steps as are asked for, with the code of that checkout."""
    sys.path[:0] = [str(root), str(root / "benchmarks")]
    import numpy as np
    import workloads

    from tinyattn.train.data.batches import make_batches, target_tokens

    assert Path(sys.modules["tinyattn"].__file__).is_relative_to(root)
    random = np.random.default_rng(0)
    batches = make_batches(workloads.examples(), workloads.BATCH_TOKENS, random)
    with workloads.stepping(workloads.new_model(name)) as stepper:
        # The first release's step takes the rate itself, and later ones a share of it.
        rate = 1 if hasattr(stepper, "peak") else workloads.RATE
        while numbers := pipe.recv():
            mine = [batches[number % len(batches)] for number in numbers]
            started = time.perf_counter()
            for number, batch in zip(numbers, mine, strict=True):
                stepper.step(batch, number, rate)
            pipe.send(sum(map(target_tokens, mine)) / (time.perf_counter() - started))
    pipe.send(workloads.peak_megabytes())


def race(name, other, rounds, steps):
    pipes, speeds = [], [[], []]
    for root in (ROOT, other):
        near, far = multiprocessing.Pipe()
        spawn = multiprocessing.get_context("spawn")
        spawn.Process(target=contestant, args=(far, root, name), daemon=True).start()
        far.close()
        pipes.append(near)
    for turn in range(rounds + 1):
        for who in (0, 1) if turn % 2 else (1, 0):
            pipes[who].send(range(turn * steps + 1, (turn + 1) * steps + 1))
            speeds[who].append(pipes[who].recv())
    ours, theirs = (values[1:] for values in speeds)  # the first round is a warm-up
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    low, middle, high = quantiles(ratios)
    memory = [pipe.send(None) or pipe.recv() for pipe in pipes]
    print(
        f"{name:12}{median(ours):6,.0f} against {median(theirs):6,.0f} tokens/s: "
        f"{middle:.3f} (quartiles {low:.2f} and {high:.2f}); "
        f"{memory[0]:.0f} against {memory[1]:.0f} MB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=Path, help="the root of the other checkout")
    parser.add_argument("models", nargs="*")
    parser.add_argument("--rounds", type=int, default=150)
    parser.add_argument("--steps", type=int, default=1, help="in each round")
    args = parser.parse_args()
    for name in args.models or ["transformer", "luong", "bahdanau"]:
        race(name, args.other.resolve(), args.rounds, args.steps)
