"""What a layer costs as the sentence grows (Vaswani et al. 2017, table 1, measured).

Each layer turns n tokens into n outputs. A recurrent one takes n steps, each waiting
for the last. Attention takes all n at once, but scores n² pairs, unless it is local.
"""

import argparse
import math
import os
import time
import tracemalloc
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, fused, nn, noise
from tinyattn.autograd import Node, reverse_topological_order
from tinyattn.nn.scores import Additive
from tinyattn.train.experiments.kit.harness import Cell, Experiment, Result, Table
from tinyattn.train.pictures.plots import Figure, new_figure
from tinyattn.train.trainer.machine import working

Curves: TypeAlias = dict[str, dict[int, float]]  # for each layer, a figure by length

BATCH, WIDTH, HEADS, WINDOW, REPEATS = 4, 128, 4, 3, 5
LENGTHS = (8, 16, 32, 64, 128, 256, 512, 1024)
LONGEST_ADDITIVE = 256  # its hidden layer has B × n × n × D numbers: 134 MB by then
COLOURS = {
    "recurrent": "#d55e00",
    "additive": "#cc79a7",
    "dot-product": "#0072b2",
    "local": "#009e73",
}
# Other programs do not add to CPU time, but Windows counts it too coarsely.
clock: Callable[[], float] = time.perf_counter if os.name == "nt" else time.process_time


class Local(nn.MultiHeadAttention):
    """Luong's local-m for all queries at once: each gathers the keys around it."""

    def forward(
        self, query: Tensor, key: Tensor, value: Tensor, mask: object = None
    ) -> tuple[Tensor, Tensor]:
        n = query.shape[1]
        near = np.arange(n)[:, None] + np.arange(-WINDOW, WINDOW + 1)  # (S, W)
        inside = (near >= 0) & (near < n)
        k, v = (x[:, :, near * inside] for x in self.keys_values(key, value))
        q = self.split_heads(self.query(query))[:, :, :, None]  # (B, H, S, 1, D / H)
        scores = self.score(q, k)  # (B, H, S, 1, W)
        context, weights = nn.attend(scores, v, inside[None, None, :, None])
        return self.output(context.swapaxes(1, 2).reshape(query.shape)), weights


class Stepwise(nn.LSTMCell):
    """The twin for a whole loop steps aside for a subclass, so each step is counted."""


def make_layers() -> dict[str, nn.Module]:
    with noise.seeded(0):
        additive, size = nn.MultiHeadAttention(WIDTH, HEADS), WIDTH // HEADS
        additive.score = Additive(size, size, size)
        recurrent = nn.LSTM(WIDTH, WIDTH)
        recurrent.cells = [Stepwise(WIDTH, WIDTH)]
        return {
            "recurrent": recurrent,
            "additive": additive,
            "dot-product": nn.MultiHeadAttention(WIDTH, HEADS),
            "local": Local(WIDTH, HEADS),
        }


def forward_and_back(layer: nn.Module, x: Tensor) -> Tensor:
    y: Tensor = (layer(x) if isinstance(layer, nn.LSTM) else layer(x, x, x))[0]
    ta.grad(y.sum(), [x, *layer.parameters()])
    return y


def milliseconds(layer: nn.Module, x: Tensor) -> float:
    started = clock()
    forward_and_back(layer, x)
    return (clock() - started) * 1000


def megabytes(layer: nn.Module, x: Tensor) -> float:
    """The most that is held at once. NumPy reports its arrays to tracemalloc."""
    tracemalloc.start()
    try:
        forward_and_back(layer, x)
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def longest_chain(y: Tensor) -> int:
    """The most ops in y's graph that must each wait for the one before."""
    depth: dict[Node, int] = {}
    for node in reversed(reverse_topological_order(y)):
        before = [depth[x.node] for x in node.inputs if x.node]
        depth[node] = 1 + max(before, default=0)
    return max(depth.values())


def measure(args: argparse.Namespace) -> Result:
    lengths, repeats = (LENGTHS[:3], 1) if args.quick else (LENGTHS, REPEATS)
    layers, random = make_layers(), np.random.default_rng(0)
    times: Curves = {name: {} for name in layers}
    memory: Curves = {name: {} for name in layers}
    chains: Curves = {name: {} for name in layers}
    cases = []
    for n in lengths:
        tokens = random.normal(size=(BATCH, n, WIDTH)).astype(np.float32)
        names = [x for x in layers if x != "additive" or n <= LONGEST_ADDITIVE]
        cases += [(name, n, Tensor(tokens, requires_grad=True)) for name in names]
    with working(1), fused.enabled(True):
        for name, n, x in cases:
            chains[name][n] = longest_chain(forward_and_back(layers[name], x))
            memory[name][n] = megabytes(layers[name], x)
        for name, n, x in cases * repeats:  # interleaved, so a delay spoils one repeat
            least = times[name].get(n, math.inf)
            times[name][n] = min(least, milliseconds(layers[name], x))

    found = {
        "Time (ms)": times,
        "Peak memory (MB)": memory,
        "Sequential steps (ops in the longest chain)": chains,
    }
    notes = [
        f"Forwards and backwards on {BATCH} sentences of n tokens, at width {WIDTH}, "
        f"with the fused twins, on one core; the least of {repeats} times. Growth is "
        "the k of n^k over the last doubling of n; for time, it also feels the "
        "arrays outgrow the processor's caches.",
        "recurrent is an LSTM, whose time includes Python's for each step. The others "
        f"are self-attention with {HEADS} heads; local sees {2 * WINDOW + 1} tokens, "
        f"and additive is left out beyond {LONGEST_ADDITIVE} for its memory. In "
        "Bahdanau's and Luong's decoders, attention is inside the recurrent loop, and "
        "takes n steps too.",
        *(overtaking(name, times, memory) for name in ("additive", "dot-product")),
    ]
    return Result([table(*both) for both in found.items()], draw(found), notes)


def overtaking(name: str, times: Curves, memory: Curves) -> str:
    """From which length on that layer costs more than the recurrent one."""
    parts = []
    for what, curves in [("time", times), ("memory", memory)]:
        mine, longest = curves[name], max(curves[name])
        cheaper = max((n for n in mine if mine[n] <= curves["recurrent"][n]), default=0)
        if cheaper == longest:
            parts.append(f"no more {what} at n = {longest:,}")
        else:
            parts.append(
                f"more {what} from n = {min(n for n in mine if n > cheaper):,}"
            )
    return f"Beside recurrent, {name} takes {', and '.join(parts)}."


def growth(curve: dict[int, float]) -> float:
    longest = max(curve)
    return math.log2(curve[longest] / curve[longest // 2])


def table(title: str, curves: Curves) -> Table:
    rows: list[list[Cell]] = [
        [n, *(curve.get(n) for curve in curves.values())] for n in curves["recurrent"]
    ]
    rows.append(["growth", *map(growth, curves.values())])
    return Table(title, ["n", *curves], rows)


def draw(found: dict[str, Curves]) -> Figure:
    figure = new_figure(10, 3.6)
    panels = figure.subplots(1, 3)
    for axes, (title, curves) in zip(panels, found.items(), strict=True):
        for (name, curve), marker in zip(curves.items(), "os.x", strict=True):
            style = {"color": COLOURS[name], "marker": marker, "fillstyle": "none"}
            axes.loglog(list(curve), list(curve.values()), label=name, **style)
        lengths = list(curves["recurrent"])
        axes.set_xticks(lengths, map(str, lengths))
        axes.yaxis.set_major_formatter("{x:,g}")
        axes.minorticks_off()
        axes.set(xlabel="length, n", title=title.partition(" (ops")[0])
        axes.grid(axis="y", color="0.92")
        axes.spines[["top", "right"]].set_visible(False)
    keys = panels[0].get_legend_handles_labels()
    figure.legend(*keys, loc="outside lower center", ncols=4, frameon=False)
    return figure


QUESTION = (
    "How do time, memory and sequential steps grow with length for recurrent, "
    "additive, dot-product and local layers? Where does n² bite?"
)
EXPERIMENT = Experiment("cost", QUESTION, measure)

if __name__ == "__main__":
    raise SystemExit(EXPERIMENT.main())
