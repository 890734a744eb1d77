"""With twins and without, any input gives the same result, or is refused by both.

A generator gives a twin's plain function and its usual inputs. `Draw` then changes some
of their shapes and dtypes, so that a twin must cover them or step aside.
"""

import numpy as np
import pytest

import tinyattn as ta
from support import functions_of
from support.twins import output_loss
from tinyattn import Tensor, fused, nn, noise, optim
from tinyattn.autograd import reverse_topological_order
from tinyattn.nest import leaves
from tinyattn.nn import attention, cells, gated, layers, local, recurrent, scores
from tinyattn.nn.extras import norms

DTYPES = ["float32", "float64", "float16", "int64"]
SEEDS = 120


class Draw:
    """Random inputs. Each is unusual in some way with the probability `oddness`."""

    def __init__(self, seed, oddness):
        self.random, self.oddness = np.random.default_rng(seed), oddness
        self.dtype = self.pick(*DTYPES) if self.odd() else self.pick(*DTYPES[:2])

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def odd(self):
        return self.random.random() < self.oddness

    def size(self):
        return 0 if self.odd() and self.odd() else self.pick(1, 2, 3, 4)

    def batch(self):
        return [self.size() for _ in range(self.pick(0, 1, 2))]

    def shape(self, *sizes):
        if not self.odd():
            return sizes
        i = self.random.integers(len(sizes) or 1)
        resized = (*sizes[:i], self.pick(1, 1, 1, 0, 5), *sizes[i + 1 :])
        return self.pick(sizes[1:], (1, *sizes), (2, *sizes), resized, resized, ())

    def tensor(self, *sizes):
        dtype = self.pick(*DTYPES) if self.odd() and self.odd() else self.dtype
        values = np.array(self.random.normal(size=self.shape(*sizes)), dtype)
        learns = dtype != "int64" and not self.odd()
        raw = values.size and self.random.random() < self.oddness / 10
        return values if raw else Tensor(values, learns)

    def mask(self, *sizes):
        shape = self.shape(*(self.pick(1, n, n) for n in sizes))
        mask = np.array(self.random.random(shape) < 0.6)
        return self.pick(None, mask, 1 * mask if self.odd() else Tensor(mask))

    def number(self, *usual, odd=()):
        if not self.odd():
            return self.pick(*usual)
        return self.pick(float, np.float32, np.float64)(self.pick(*usual, *odd))


# B, T and the batch axes differ between two calls; D, S and the shared weights do not.


def linear(d):
    D, S = d.size(), d.size()
    weights = d.tensor(S, D), d.pick(None, d.tensor(S))
    return layers.linear, lambda: [d.tensor(*d.batch(), D), *weights]


def layer_norm(d):
    D = d.size()
    rest = d.tensor(D), d.tensor(D), d.number(0.1)
    return layers.layer_norm, lambda: [d.tensor(*d.batch(), D), *rest]


def rms_norm(d):
    D = d.size()
    rest = d.tensor(D), d.number(0.1)
    return norms.rms_norm, lambda: [d.tensor(*d.batch(), D), *rest]


def rotate(d):
    def arguments():
        T = d.size()
        positions = d.random.integers(-3, 9, d.shape(T)) * (0.5 if d.odd() else 1)
        x = d.tensor(*d.batch(), T, 2 * (pairs := d.size()))
        speeds = d.random.random(pairs) if d.random.random() < 0.5 else 1
        return [x, positions, d.number(10, 500.0), speeds]

    return nn.rotate, arguments


def swish(d):
    return gated.swish, lambda: [d.tensor(*d.batch(), d.size())]


def gelu(d):
    kind, scale = d.pick("none", "tanh", "fast" if d.odd() else "none"), d.pick(1, 4)
    return lambda x: ta.gelu(x * scale, kind), lambda: [d.tensor(*d.batch(), d.size())]


def power(d):
    b = d.number(2, 3, odd=(0, 1, 4))
    return ta.ops.power, lambda: [d.tensor(*d.batch(), d.size()), b]


def with_some_hidden(d, x):
    if isinstance(x, Tensor) and x.dtype.kind == "f" and d.odd():
        x.data[d.random.random(x.shape) < 0.3] = -np.inf
    return x


def softmax(d):
    def arguments():
        shape = (*d.batch(), d.size())
        x, axis = d.tensor(*shape), d.pick(-1, 0, len(shape) - 1 + 2 * d.odd())
        return [with_some_hidden(d, x), axis, d.mask(*shape) if d.odd() else None]

    return ta.softmax, arguments


def surprisal(d):
    V, smoothing = d.size(), d.number(0.0, 0.1, 1.0, odd=(-0.1, 2))

    def arguments():
        batch = d.batch()
        ids = np.array(d.random.integers(V or 1, size=d.shape(*batch)))
        logits, ignored = d.tensor(*batch, V), d.pick(-100, 0)
        logits = logits if smoothing else with_some_hidden(d, logits)
        return [logits, ids, ignored, smoothing, d.pick("mean", "sum", "none")]

    return nn.cross_entropy, arguments


def getitem(d):
    N, D = d.size(), d.size()
    table = d.tensor(N, D)

    def arguments():
        ids = d.random.integers(-N, (N or 1) + d.odd(), d.batch())
        rows = d.pick(ids, ids.tolist(), Tensor(ids), d.random.random(N) < 0.5)
        return [table, d.pick(rows, (rows, 0), (..., None), slice(1), (0, -1))]

    return lambda x, index: ta.ops.floats(x)[0][index], arguments


def where(d):
    def arguments():
        shape = (*d.batch(), d.size())
        choices = [d.tensor(*shape), d.pick(0, 0, -1.5, d.tensor(*shape))]
        return [d.random.random(d.shape(*shape)) < 0.5, *choices[:: d.pick(1, -1)]]

    return ta.where, arguments


def dropout(d):
    p = d.number(0.0, 0.1, 0.5, odd=(-0.5, 1.5))
    return layers.dropout, lambda: [d.tensor(*d.batch(), d.size()), p]


def queries_and_keys(d, D):
    batch = d.batch()
    keys = d.tensor(*batch[d.pick(0, 0, 1) :], d.size(), D)
    return lambda: [d.tensor(*batch, d.size(), D), keys]


def dot(d):
    return scores.dot, queries_and_keys(d, d.size())


def scaled_dot(d):
    return scores.scaled_dot, queries_and_keys(d, d.size())


def additive(d):
    D = d.size()
    v, others = d.tensor(D), queries_and_keys(d, D)
    return scores.additive, lambda: [*others(), v]


def attend(d):
    batch, S = d.batch(), d.size()
    values = d.tensor(*[d.pick(1, n, n) for n in batch[d.pick(0, 0, 1) :]], S, d.size())

    def arguments():
        shape = (*batch, d.size(), S)
        e = d.tensor(*shape)
        if isinstance(e, Tensor) and e.dtype.kind == "f" and d.pick(True, False):
            e.data[d.random.random(e.shape) < 0.3] = -np.inf
        return [e, values, d.mask(*shape)]

    return attention.attend, arguments


def lstm_step(d):
    D = d.size()
    weights = d.tensor(4 * D, D), d.tensor(4 * D)

    def arguments():
        B = d.size()
        return [d.tensor(B, 4 * D), d.tensor(B, D), d.tensor(B, D), *weights]

    return cells.lstm_step, arguments


def gru_step(d):
    D = d.size()
    weights = d.tensor(3 * D, D), d.tensor(3 * D)

    def arguments():
        B = d.size()
        return [d.tensor(B, 3 * D), d.tensor(B, D), *weights, d.pick(True, False)]

    return cells.gru_step, arguments


def scan(d):
    D, H = d.pick(1, 2, 3), d.pick(1, 2, 3)
    cell = d.pick(nn.LSTMCell(D, H), nn.GRUCell(D, H), nn.GRUCell(D, H, False))
    cell = nn.RNNCell(D, H) if d.odd() and d.odd() else cell
    for p in cell.parameters():
        dtype = "float64" if d.odd() and d.odd() else d.dtype
        p.data = d.random.normal(size=p.shape).astype(dtype)

    def arguments():
        B, S = d.size(), d.size()
        is_pair = isinstance(cell, nn.LSTMCell) != d.odd()
        state = (d.tensor(B, H), d.tensor(B, H)) if is_pair else d.tensor(B, H)
        mask = np.array(d.random.random(d.shape(B, S)) < d.pick(0.6, 1))
        return [cell, d.tensor(B, S, D), d.pick(None, state), mask]

    return recurrent.scan, arguments


class ByPlace(nn.Score):
    def forward(self, query, keys):
        return query @ keys.mT - np.arange(keys.shape[-2], dtype=query.dtype)


def attend_near(d):
    B, S, D = d.size(), d.pick(1, 3, 8), d.size()
    score = d.pick(scores.Dot(), scores.Additive(D or 1, D or 1, 2))
    if d.odd():
        score = d.pick(ByPlace(), scores.Location(D or 1))
    for p in score.parameters():
        p.data = p.data.astype("float64" if d.odd() else d.dtype)
    keys, memory = d.tensor(B, S, 2 if hasattr(score, "v") else D), d.tensor(B, S, D)

    def arguments():
        lengths, p = d.random.integers(0, S + 2, d.shape(B)), d.tensor(B)
        window = d.pick(1, 2, 3) * (10**12 if d.odd() else 1)
        gaussian = d.pick(None, "bias", "product")
        return [score, d.tensor(B, D), keys, memory, lengths, p, window, gaussian]

    def near(score, query, keys, memory, lengths, p, *rest):
        return local.attend_near(score, query, keys, memory, lengths, 3 * p + 3, *rest)

    return near, arguments


def loss(d):
    V, D = d.size(), d.size()
    weight, smoothing = d.tensor(V, D), d.number(0.0, 0.1, 1.0, odd=(-0.1, 2))

    def arguments():
        N = d.size()
        ids = np.array(d.random.integers(V or 1, size=d.shape(N)))
        if d.odd():
            ids = d.pick(ids.tolist(), ids + 1, ids * 1.0, np.where(ids, ids, -100))
        return [d.tensor(N, D), weight, ids, smoothing]

    return output_loss, arguments


def adam(d):
    shape = d.batch()

    def update(*tensors):
        w, g, m, v = (np.array(Tensor(x).data) for x in tensors)
        v = np.array(v * v)
        new = optim.optimizers.adam(w, g, m, v, 3, 0.1, 0.9, 0.98, 0.1)
        return [Tensor(x) for x in (new, m, v)]

    return update, lambda: [d.tensor(*shape) for _ in range(4)]


GENERATORS = {
    name: loss if name == "output_loss" else globals().get(name)
    for name in sorted(functions_of(fused) - {"enabled", "twin", "random_like"})
}


def outcome(f, calls, seed, twins):
    """The outputs, then the gradients of a loss that uses only some of them."""
    with fused.enabled(twins), noise.seeded(0), np.errstate(all="ignore"):
        try:
            ys = leaves([f(*call) for call in calls])
        except (ValueError, TypeError, IndexError, AttributeError, ZeroDivisionError):
            return None
        ys = [y if isinstance(y, Tensor) else Tensor(y) for y in ys]
        random = np.random.default_rng(seed)
        used = [y for y in ys if y.requires_grad and random.random() < 0.7]
        if not used:
            return ys
        total = sum(
            (y * random.normal(size=y.shape).astype(y.dtype)).sum() for y in used
        )
        given = leaves(calls)
        given += [p for x in given if isinstance(x, nn.Module) for p in x.parameters()]
        xs = [x for x in given if isinstance(x, Tensor) and x.requires_grad]
        ta.grad(total, xs)  # a backward pass must leave what the twin saved as it was
        return ys + ta.grad(total, xs)


def rounding_of(values):
    """What the narrowest dtype that takes part may lose. Integers turn to float32."""
    dtypes = [x.dtype for x in values if isinstance(x, Tensor) and x.dtype != bool]
    eps = max(np.finfo(d if d.kind == "f" else np.float32).eps for d in dtypes)
    return 5 * float(eps) ** 0.75


def test_every_twin_has_a_generator():
    assert [name for name, generator in GENERATORS.items() if not generator] == []


@pytest.mark.parametrize("name", GENERATORS)
def test_twin_and_plain_code_agree_or_both_refuse(name):
    answered = 0
    for seed in range(SEEDS):
        draw = Draw(seed, oddness=[0, 0.15, 0.3][seed % 3])
        f, arguments = GENERATORS[name](draw)
        calls = [arguments() for _ in range(draw.pick(1, 1, 2, 3))]
        plain, fast = (outcome(f, calls, seed, twins) for twins in (False, True))
        assert (plain is None) == (fast is None), f"seed {seed}"
        if plain is None:
            continue
        answered += 1
        limit = rounding_of(leaves([calls, plain]))
        for a, b in zip(plain, fast, strict=True):
            assert a.requires_grad == b.requires_grad, f"seed {seed}"
            np.testing.assert_allclose(
                b.numpy(), a.numpy(), limit, limit, err_msg=f"seed {seed}", strict=True
            )
    assert answered > SEEDS / 3


@pytest.mark.parametrize(
    "name", sorted(GENERATORS.keys() - {"adam", "dropout", "where"})
)
def test_a_twin_does_not_step_aside_for_usual_inputs(name):
    for seed in range(20):
        f, arguments = GENERATORS[name](Draw(seed, oddness=0))
        with fused.enabled():
            y = leaves(f(*arguments()))[0]
        op = "attend" if name == "attend_near" else name
        found = {node.op for node in reverse_topological_order(y)}
        assert found & {f"fused.{op}", f"exact_{op}"}
