"""Whole training steps beside PyTorch's, on the same real batches.

    python benchmarks/speed.py [transformer luong bahdanau] [--device cuda]

Each contestant has its own process and the same initial weights, and must give the same
loss. Then they take turns, because a shared machine's speed drifts. PyTorch runs twice,
with and without glibc's allocator tuned, and the faster of the two is the peer.
"""

import argparse
import multiprocessing
import os
import time
import warnings
from statistics import median

import numpy as np
import workloads
from threadpoolctl import threadpool_info

import tinyattn as ta
from tinyattn.train.data.batches import arrays, make_batches, target_tokens
from tinyattn.train.trainer import machine

TUNED = {"MALLOC_MMAP_THRESHOLD_": "1000000000", "MALLOC_TRIM_THRESHOLD_": "2000000000"}
CONTESTANTS = {"tinyattn": {}, "PyTorch": {}, "PyTorch, tuned malloc": TUNED}


def serve(pipe, step):
    """Time each list of batches that arrives. The last answer is the peak memory."""
    while batches := pipe.recv():
        started = time.perf_counter()
        for batch in batches:
            step(batch)
        pipe.send(sum(map(target_tokens, batches)) / (time.perf_counter() - started))
    pipe.send(workloads.peak_megabytes())


def ours(pipe, name, device, first):
    model, numbers = workloads.new_model(name), iter(range(1, 10**9))
    with workloads.stepping(model.eval(), device) as stepper:
        with ta.fused.enabled():
            pipe.send(model.loss(*arrays(first), 0.1).item() / target_tokens(first))
        model.train()
        serve(pipe, lambda batch: stepper.step(batch, next(numbers), 1))


def theirs(pipe, name, device, first):
    import torch
    from peers import PEERS

    warnings.filterwarnings("ignore", "enable_nested_tensor")
    torch.set_num_threads(machine.cores())
    torch.backends.cudnn.allow_tf32 = False  # or its RNNs would round more than ours
    model = PEERS[name](workloads.new_model(name)).to(device)
    adam = torch.optim.Adam(model.parameters(), workloads.RATE, (0.9, 0.98), fused=True)

    def loss_of(batch):
        return model.loss(*(torch.from_numpy(a).to(device) for a in arrays(batch)), 0.1)

    def step(batch):
        adam.zero_grad()
        loss = loss_of(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        adam.step()
        loss.item()

    model.eval()
    pipe.send(loss_of(first).item())
    model.train()
    serve(pipe, step)


def flops_per_token(name, batch):
    """The matrix products of a step: three times a forward pass's, counted op by op."""
    from tinyattn.mode import mode

    counts = []

    def count(op, inputs, outputs):
        if op == "matmul":
            counts.append(2 * outputs[0].size * inputs[0].shape[-1])

    model = workloads.new_model(name)
    with model.evaluating(), mode.set(watcher=count):
        model.loss(*arrays(batch))
    return 3 * sum(counts) / target_tokens(batch)


def race(name, batches, args):
    pipes, losses, processes = {}, {}, {}
    for who, environment in CONTESTANTS.items():
        pipes[who], far_end = multiprocessing.Pipe()
        os.environ.update(environment)
        processes[who] = multiprocessing.get_context("spawn").Process(
            target=ours if who == "tinyattn" else theirs,
            args=(far_end, name, args.device, batches[0]),
            daemon=True,
        )
        processes[who].start()
        far_end.close()
        for variable in environment:
            del os.environ[variable]
        losses[who] = pipes[who].recv()
    if np.ptp(list(losses.values())) > 1e-4:
        raise SystemExit(f"The work is not the same: the losses are {losses}.")

    speeds = {who: [] for who in pipes}
    for turn in range(args.rounds + 1):  # the first is a warm-up
        places = range(turn * args.steps, (turn + 1) * args.steps)
        for who, pipe in pipes.items():
            time.sleep(0.3)  # until the last one's threads have stopped spinning
            pipe.send([batches[i % len(batches)] for i in places])
            speeds[who].append(pipe.recv())
    speeds = {who: values[1:] for who, values in speeds.items()}

    memory = {}
    print(f"\n{name}")
    for who, pipe in pipes.items():
        pipe.send(None)
        memory[who], s = pipe.recv(), speeds[who]
        processes[who].join()  # or its last moments would lower the peak, below
        print(
            f"  {who:22} loss {losses[who]:.5f}  {median(s):6,.0f} tokens/s "
            f"({min(s):,.0f} to {max(s):,.0f})  host memory {memory[who]:,.0f} MB"
        )
    peer = max(list(pipes)[1:], key=lambda who: median(speeds[who]))
    ratios = np.divide(speeds["tinyattn"], speeds[peer])
    print(
        f"  speed over {peer}: {median(ratios):.2f} ({ratios.min():.2f} to "
        f"{ratios.max():.2f}); memory: {memory['tinyattn'] / memory[peer]:.2f}"
    )
    if args.device == "cpu":
        used = median(speeds["tinyattn"]) * flops_per_token(name, batches[0]) / 1e9
        peak = workloads.matmul_peak()
        print(f"  {used:.0f} GFLOP/s: {used / peak:.0%} of the matmul peak, {peak:.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", default=list(workloads.SHAPES))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--steps", type=int, default=8, help="in each round")
    parser.add_argument("--synthetic", action="store_true", help="random ids, offline")
    args = parser.parse_args()

    blas = next((i for i in threadpool_info() if i["user_api"] == "blas"), {})
    kernel = " ".join(
        blas.get(k, "?") for k in ("internal_api", "version", "architecture")
    )
    print(f"{machine.cores()} cores, NumPy {np.__version__}, {kernel}")
    random = np.random.default_rng(0)
    examples = workloads.synthetic_examples if args.synthetic else workloads.examples
    batches = make_batches(examples(), workloads.BATCH_TOKENS, random)
    for name in args.models:
        race(name, batches, args)


if __name__ == "__main__":
    main()
