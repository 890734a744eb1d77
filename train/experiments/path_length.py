"""How much gradient reaches a token N steps back through an RNN, an LSTM and
attention?

A recurrent layer's gradient passes through N steps, and is multiplied at each. An LSTM
multiplies it mostly by its forget gate. Attention reaches every token in one step.
Nothing is trained here: this is the gradient that learning has to start from.
"""

from collections.abc import Callable

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, nn, noise
from tinyattn.train.experiments.kit import Args, Report, charts, main

WIDTH, BATCH, FARTHEST, DRAWS = 64, 8, 100, 10
DISTANCES = [0, 1, 2, 5, 10, 20, 50, FARTHEST]


def rnn(gain: float) -> nn.Module:
    layer = nn.RNN(WIDTH, WIDTH)
    layer.cells[0].weight_hh.data *= gain
    return layer


def lstm(forget_bias: float) -> nn.Module:
    layer = nn.LSTM(WIDTH, WIDTH)
    layer.cells[0].bias_hh.data[WIDTH : 2 * WIDTH] += forget_bias  # gates: i, f, g, o
    return layer


LAYERS: dict[str, tuple[Callable[[], nn.Module], str, str]] = {
    "RNN": (lambda: rnn(1), "#d55e00", "-"),
    "RNN, U × 6": (lambda: rnn(6), "#d55e00", "--"),
    "LSTM": (lambda: lstm(0), "#0072b2", "-"),
    "LSTM, forget bias 3": (lambda: lstm(3), "#0072b2", "--"),
    "attention": (lambda: nn.MultiHeadAttention(WIDTH, 1), "#009e73", "-"),
}


def last_output(layer: nn.Module, x: Tensor) -> Tensor:
    """(B, S, D) -> (B, D)."""
    attends = isinstance(layer, nn.MultiHeadAttention)
    y: Tensor = (layer(x[:, -1:], x, x) if attends else layer(x))[0]
    return y[:, -1]


def reach(layer: nn.Module, tokens: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """‖∂(direction · last output) / ∂token‖ as (B, S), the nearest token first."""
    x = Tensor(tokens, requires_grad=True)
    (dx,) = ta.grad(last_output(layer, x), [x], direction)
    return np.array(np.linalg.norm(dx.numpy(), axis=-1)[:, ::-1])


def sample(make: Callable[[], nn.Module], seed: int) -> np.ndarray:
    """For new weights and tokens. In float64, or the smallest would round to 0."""
    with noise.seeded(seed, 1):
        layer = make()
    for p in layer.parameters():
        p.data = p.data.astype(np.float64)
    random = np.random.default_rng(seed)
    tokens = random.normal(size=(BATCH, FARTHEST + 1, WIDTH))
    direction = random.normal(size=(BATCH, WIDTH))
    return reach(layer, tokens, direction / np.linalg.norm(direction, axis=1)[:, None])


def measure(args: Args, report: Report) -> None:
    draws = 1 if args.quick else DRAWS
    [axes] = report.panels(1, (7, 4.2))
    steps, medians = range(FARTHEST + 1), {}
    for name, (make, colour, line) in LAYERS.items():
        norms = np.concatenate([sample(make, seed) for seed in range(draws)]).T
        medians[name] = np.median(norms[DISTANCES], axis=1)
        charts.median(axes, steps, norms, 10, color=colour, ls=line, label=name)
    axes.set(yscale="log", xlim=(0, FARTHEST), xlabel="steps back, N")
    axes.set_ylabel("size of the gradient (median, 10% to 90%)")
    axes.set_title("The gradient that reaches a token, before any training")
    axes.legend(frameon=False, loc="lower left")

    title = "Size of the gradient at the token N steps before the output (median)"
    report.table(title, {"N": DISTANCES, **medians}, ".1e")
    change = {name: abs(np.log10(x[-1] / x[1])) for name, x in medians.items()}
    report.rank(f"change from 1 to {FARTHEST} steps, in powers of 10,", change, min)
    report.note(
        f"Untrained layers of width {WIDTH} read {FARTHEST + 1} random tokens. Sets "
        f"of weights: {draws}, with {BATCH} sequences each. A gradient of length 1 "
        "enters at the last output.",
        "U × 6 multiplies the recurrent weights by 6. Forget bias 3 holds the forget "
        "gate near 0.95, where it otherwise starts near 0.5. Attention has one head, "
        "which shares its weight among all the tokens; the last is also the query.",
    )


if __name__ == "__main__":
    main()
