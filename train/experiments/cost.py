"""How do time, memory and sequential steps grow with length for recurrent, additive,
dot-product and local layers? Where does n² bite?

This measures table 1 of Vaswani et al. (2017).
Each layer turns n tokens into n outputs. A recurrent one takes n steps, each waiting
for the last. Attention takes all n at once, but scores n² pairs, unless it is local.
"""

import os
import time
import tracemalloc
from collections.abc import Callable
from itertools import product
from timeit import timeit
from typing import Any, TypeAlias

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, nn, noise
from tinyattn.autograd import Node, reverse_topological_order
from tinyattn.mode import mode
from tinyattn.nn.scores import Additive
from tinyattn.train.experiments.kit import Args, Report, charts, main
from tinyattn.train.trainer.machine import tuned

Curves: TypeAlias = dict[str, dict[int, float]]  # for each layer, a figure by length

BATCH, WIDTH, HEADS, WINDOW, REPEATS = 4, 128, 4, 3, 5
LENGTHS = (8, 16, 32, 64, 128, 256, 512, 1024)
LONGEST_ADDITIVE = 256  # its hidden layer has B × n × n × D numbers: 134 MB by then
COLOURS = ["#d55e00", "#cc79a7", "#0072b2", "#009e73"]
# Other programs do not add to CPU time, but Windows counts it too coarsely.
clock: Callable[[], float] = time.perf_counter if os.name == "nt" else time.process_time


class Local(nn.MultiHeadAttention):
    """Luong's local-m for all queries at once: each gathers the keys around it."""

    def forward(self, query: Any, key: Any, value: Any, mask: Any = None) -> Any:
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
    return 1000 * timeit(lambda: forward_and_back(layer, x), timer=clock, number=1)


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


def measure(args: Args, report: Report) -> None:
    lengths, repeats = (LENGTHS[:3], 1) if args.quick else (LENGTHS, REPEATS)
    layers, random = make_layers(), np.random.default_rng(0)
    tokens = {n: random.normal(size=(BATCH, n, WIDTH)).astype("f") for n in lengths}

    def curves(f: Callable[[nn.Module, Tensor], float]) -> Curves:
        found: Curves = {name: {} for name in layers}
        for n, name in product(lengths, layers):
            if name != "additive" or n <= LONGEST_ADDITIVE:
                found[name][n] = f(layers[name], Tensor(tokens[n], requires_grad=True))
        return found

    with tuned(), mode.set(fused=True):
        chains = curves(lambda layer, x: longest_chain(forward_and_back(layer, x)))
        memory = curves(megabytes)
        tries = [curves(milliseconds) for _ in range(repeats)]  # one may be delayed
    times = {k: {n: min(t[k][n] for t in tries) for n in memory[k]} for k in layers}

    panels = report.panels(3, (10, 3.6))
    show(report, panels[0], "Time (ms)", times)
    show(report, panels[1], "Peak memory (MB)", memory)
    show(report, panels[2], "Sequential steps (ops in the longest chain)", chains)
    charts.legend_below(report.figure, panels[0].lines, layers, ncols=4)
    report.note(
        f"Forwards and backwards on {BATCH} sentences of n tokens, at width {WIDTH}, "
        f"with the fused twins, on one core; the least of {repeats} times. Growth is "
        "the k of n^k over the last doubling of n; for time, it also feels the "
        "arrays outgrow the processor's caches.",
        "recurrent is an LSTM, whose time includes Python's for each step. The others "
        f"are self-attention with {HEADS} heads; local sees {2 * WINDOW + 1} tokens, "
        f"and additive is left out beyond {LONGEST_ADDITIVE} for its memory. In "
        "Bahdanau's and Luong's decoders, attention is inside the recurrent loop, and "
        "takes n steps too.",
    )
    for name in ("additive", "dot-product"):
        both = overtaking(name, "time", times), overtaking(name, "memory", memory)
        report.note(f"Beside recurrent, {name} takes {', and '.join(both)}.")


def overtaking(name: str, what: str, curves: Curves) -> str:
    """From which length on that layer costs more than the recurrent one."""
    mine = curves[name]
    cheaper = max((n for n in mine if mine[n] <= curves["recurrent"][n]), default=0)
    if cheaper == max(mine):
        return f"no more {what} at n = {cheaper:,}"
    return f"more {what} from n = {min(n for n in mine if n > cheaper):,}"


def show(report: Report, axes: Any, title: str, curves: Curves) -> None:
    """One kind of cost, as a table and as a panel."""
    lengths = list(curves["recurrent"])
    columns: dict[str, Any] = {"n": [*lengths, "growth"]}
    for name, colour, marker in zip(curves, COLOURS, "os.x", strict=True):
        x, y = zip(*curves[name].items(), strict=True)
        columns[name] = [*map(curves[name].get, lengths), np.log2(y[-1] / y[-2])]
        axes.loglog(x, y, color=colour, marker=marker, fillstyle="none", label=name)
    report.table(title, columns)
    charts.log_x(axes, lengths, "length, n")
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.set_title(title.partition(" (ops")[0])
    axes.grid(axis="y", color="0.92")


if __name__ == "__main__":
    main()
