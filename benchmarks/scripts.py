"""Three training scripts as students write them, beside eager PyTorch.

    python benchmarks/scripts.py [mlp gpt translator] [--against ../released]

Each script runs as written, and with the one line `with ta.fused.enabled():`. Every
contestant has a fresh process, the default threads and no tuned allocator. All start
from the same weights, and must give the same losses on the same random ids. Then they
take turns, because a shared machine's speed drifts.
"""

import argparse
import contextlib
import itertools
import math
import multiprocessing
import sys
import time
from pathlib import Path
from statistics import median, quantiles

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
WRITTEN, LINE, PYTORCH, OTHER = "as written", "with the line", "PyTorch", "the other"


def mlp(ta, nn, cross_entropy):
    """The next of 27 characters, from the 8 before it."""

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.embedding = nn.Embedding(27, 24)
            self.first, self.second = nn.Linear(8 * 24, 256), nn.Linear(256, 256)
            self.output = nn.Linear(256, 27)

        def forward(self, ids):
            x = self.embedding(ids[:, :-1]).reshape(len(ids), -1)
            h = ta.tanh(self.second(ta.tanh(self.first(x))))
            return cross_entropy(self.output(h), ids[:, -1])

    return Model(), 27, (64, 9)


def gpt(ta, nn, cross_entropy):
    """A model of 65 characters, with its attention written out."""
    B, T, D, H, V = 12, 64, 128, 4, 65
    causal, positions = ta.tril(ta.ones(T, T)) == 1, ta.arange(T)

    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.norm1, self.norm2 = nn.LayerNorm(D), nn.LayerNorm(D)
            self.query, self.key = nn.Linear(D, D), nn.Linear(D, D)
            self.value, self.project = nn.Linear(D, D), nn.Linear(D, D)
            self.mlp = nn.Sequential(nn.Linear(D, 512), nn.GELU(), nn.Linear(512, D))

        def forward(self, x):
            h = self.norm1(x)
            q, k, v = (
                layer(h).reshape(B, T, H, D // H).swapaxes(1, 2)
                for layer in (self.query, self.key, self.value)
            )
            scores = q @ k.swapaxes(-1, -2) / math.sqrt(D // H)
            weights = ta.softmax(ta.where(causal, scores, -math.inf), -1)
            x = x + self.project((weights @ v).swapaxes(1, 2).reshape(B, T, D))
            return x + self.mlp(self.norm2(x))

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.tokens, self.places = nn.Embedding(V, D), nn.Embedding(T, D)
            self.blocks = nn.Sequential(*[Block() for _ in range(4)])
            self.norm, self.output = nn.LayerNorm(D), nn.Linear(D, V)

        def forward(self, ids):
            x = self.blocks(self.tokens(ids[:, :-1]) + self.places(positions))
            logits = self.output(self.norm(x))
            return cross_entropy(logits.reshape(B * T, V), ids[:, 1:].reshape(B * T))

    return Model(), V, (B, T + 1)


def translator(ta, nn, cross_entropy):
    """Two GRUs that go a word at a time, with additive attention written out."""
    B, T, D, V = 32, 10, 128, 3000

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.source, self.target = nn.Embedding(V, D), nn.Embedding(V, D)
            self.encoder, self.decoder = nn.GRUCell(D, D), nn.GRUCell(2 * D, D)
            self.W, self.U, self.v = nn.Linear(D, D), nn.Linear(D, D), nn.Linear(D, 1)
            self.output = nn.Linear(D, V)

        def forward(self, ids):
            source, target = ids[:, :T], ids[:, T:]
            h, states, loss = ta.zeros(B, D), [], 0
            for t in range(T):
                h = self.encoder(self.source(source[:, t]), h)
                states.append(h)
            memory = ta.stack(states, 1)  # (B, T, D)
            keys = self.U(memory)
            for t in range(T):
                scores = self.v(ta.tanh(self.W(h)[:, None] + keys))  # (B, T, 1)
                context = (ta.softmax(scores, 1) * memory).sum(1)
                word = self.target(target[:, t])
                h = self.decoder(ta.concatenate([word, context], 1), h)
                loss = loss + cross_entropy(self.output(h), target[:, t + 1])
            return loss / T

    return Model(), V, (B, 2 * T + 1)


SCRIPTS = {"mlp": mlp, "gpt": gpt, "translator": translator}


def prepare(name, who, root=ROOT):
    """The script's training step, as a function, and the block that it runs in."""
    if who == PYTORCH:
        import torch as ta

        loss_of, as_tensor = ta.nn.functional.cross_entropy, ta.from_numpy
    else:
        sys.path.insert(0, str(root))
        import tinyattn as ta

        assert Path(ta.__file__).is_relative_to(root)
        loss_of, as_tensor = ta.nn.cross_entropy, ta.Tensor
    model, vocabulary, shape = SCRIPTS[name](ta, ta.nn, loss_of)
    random, weights = np.random.default_rng(0), {}
    for key, w in sorted(model.state_dict().items()):
        values = random.normal("norm" in key and "weight" in key, 0.05, tuple(w.shape))
        weights[key] = as_tensor(values.astype(np.float32))
    model.load_state_dict(weights)
    optimizer = ta.optim.AdamW(model.parameters(), lr=1e-3)

    def step():
        loss = model(as_tensor(random.integers(vocabulary, size=shape)))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.item()

    return step, ta.fused.enabled() if who == LINE else contextlib.nullcontext()


def contestant(pipe, name, who, root):
    """Send the first losses. Then take steps for as many seconds as are asked for."""
    step, block = prepare(name, who, root)
    with block:
        pipe.send([step() for _ in range(5)])
        while seconds := pipe.recv():
            started = time.perf_counter()
            for count in itertools.count(1):
                step()
                if (spent := time.perf_counter() - started) > seconds:
                    pipe.send(spent / count)
                    break


def race(name, args):
    roots = dict.fromkeys([WRITTEN, LINE, PYTORCH], ROOT)
    roots |= {OTHER: args.against.resolve()} if args.against else {}
    spawn, pipes, losses = multiprocessing.get_context("spawn"), {}, {}
    for who, root in roots.items():
        pipes[who], far = spawn.Pipe()
        spawn.Process(
            None, contestant, args=(far, name, who, root), daemon=True
        ).start()
        far.close()
        losses[who] = pipes[who].recv()
    if np.ptp(list(losses.values()), axis=0).max() > 1e-4:
        raise RuntimeError(f"The work is not the same: the losses are {losses}.")

    times = {who: [] for who in pipes}
    for who in list(pipes) * (args.rounds + 1):
        time.sleep(0.2)  # until the last one's threads have stopped spinning
        pipes[who].send(args.seconds)
        times[who].append(pipes[who].recv())
    times = {who: np.array(values[1:]) for who, values in times.items()}  # no warm-up

    print(name)
    for who, pipe in pipes.items():
        pipe.send(None)
        loss, milliseconds = losses[who][-1], 1000 * median(times[who])
        line = f"  {who:14} loss {loss:.5f} {milliseconds:7.2f} ms"
        for peer in list(pipes)[2:] if who in (WRITTEN, LINE) else []:
            low, middle, high = quantiles(times[peer] / times[who])
            line += f"; {middle:.2f} of {peer}'s speed ({low:.2f} to {high:.2f})"
        print(line, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scripts", nargs="*", default=list(SCRIPTS))
    parser.add_argument("--against", type=Path, help="the root of another checkout")
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--seconds", type=float, default=0.8, help="of each turn")
    args = parser.parse_args()
    print("The time of a step. In brackets are the quartiles of the rounds.")
    for name in args.scripts:
        race(name, args)
