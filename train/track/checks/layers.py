from types import SimpleNamespace

import numpy as np

from tinyattn import Tensor
from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing, Made

MISTAKES = {
    "The 1e-8 belongs outside the root.": ("(np.sqrt(v) + 1e-8)", "np.sqrt(v + 1e-8)"),
    "A tiny p rounds to 0, whose log is -inf. Do not take the log of the softmax.": (
        "return x - x.exp().sum(axis=-1).log()",
        "return (x.exp() / x.exp().sum(axis=-1)).log()",
    ),
    "The bias is left out.": (" + self.bias", ""),
    "The softmax is along the wrong axis. It is the last one.": ("axis=-1", "axis=0"),
    "exp overflows. First subtract each row's largest number.": (
        "x.data.max(axis=-1, keepdims=True)",
        "0",
    ),
    "The largest number of the whole array is subtracted. Each row needs its own.": (
        "max(axis=-1, keepdims=True)",
        "max()",
    ),
    "The losses are summed. Take their mean.": ("picked.mean", "picked.sum"),
    "The sign is wrong: the loss is minus the logarithm.": ("-picked", "picked"),
    "m and v are not corrected for their start at 0.": ("**self.t", "**np.inf"),
    "The gradients are not set back to 0.": ("            w.grad = 0.0\n", ""),
    "The step goes uphill.": ("w.data - rate", "w.data + rate"),
    "The new m and v are not kept for the next step.": (
        "            w.grad = 0.0",
        "            w.grad = self.m[i] = self.v[i] = 0.0",
    ),
}
agrees = Comparing("layers", MISTAKES)


def listed(package, thing):
    a, b, c, d = (package.tensor.Tensor(x) for x in (1.0, 2.0, 3.0, 4.0))
    b.edges = ((a, None),) if thing == "b" else ()
    found = package.layers.parameters(eval(thing, {"Layer": SimpleNamespace}, locals()))
    return {
        "the values of the tensors found": tuple(sorted(x.data.item() for x in found))
    }


@marks(1)
def parameters(work, random):
    """parameters finds the tensors in lists and in objects, at any depth."""
    for thing in (
        "b",
        "[a, b]",
        "Layer(w=a, size=3, name='x')",
        "Layer(w=a, parts=[Layer(w=b, inner=Layer(w=c)), [d]])",
    ):
        agrees.trial(work, "parameters", listed, thing=thing)


@marks(1)
def linear_and_embedding(work, random, B=2, S=3, D=2):
    """Linear and Embedding give the right values and gradients."""
    for x in (random.tensor(B, D), random.tensor(B, S, D)):
        agrees(work, "Linear.__call__", self=Made("layers.Linear", D, S), x=x)
    ids = random.integers(3, size=(B, S))
    agrees(work, "Embedding.__call__", self=Made("layers.Embedding", 3, D), ids=ids)


@marks(2)
def softmax(work, random, B=3, V=3):
    """log_softmax and softmax work along the last axis."""
    for name in ("log_softmax", "softmax"):
        agrees(work, name, x=random.tensor(V + 1, V + 1))
        agrees(work, name, x=random.tensor(2, B, V + 1))


@marks(1)
def large(work, random, V=3):
    """They do not overflow."""
    for name in ("log_softmax", "softmax"):
        x = random.array(2, V + 1) + [[1000], [-1000]]
        x[0, 0] -= 900
        agrees(work, name, x=Tensor(x))


@marks(2)
def cross_entropy(work, random, B=3, V=4):
    """cross_entropy is the mean of -log p(target)."""
    targets = random.integers(V + 1, size=B)
    agrees(work, "cross_entropy", logits=random.tensor(B, V + 1), targets=targets)
    agrees(
        work,
        "cross_entropy",
        logits=Tensor(np.array([[0.0, -1000]])),
        targets=np.array([1]),
    )


def steps(package, weights, gradients, rate):
    weights = [package.tensor.Tensor(w) for w in weights]
    adam, outcome = package.layers.Adam(weights), {}
    for t, of_each in enumerate(gradients, 1):
        for w, g in zip(weights, of_each, strict=True):
            w.grad = w.grad + g
        adam.step(rate)
        outcome[f"the weights after step {t}"] = np.array([w.data for w in weights])
    return outcome | {
        "each grad at the end": np.array([np.sum(w.grad) for w in weights])
    }


@marks(3)
def adam(work, random, T=4, W=2, D=2):
    """Adam takes the right steps, and clears the gradients."""
    for size, rate in [(1, 0.5), (1e-8, 0.2)]:
        given = {
            "weights": random.array(W, D),
            "gradients": size * random.array(T, W, D),
        }
        agrees.trial(work, "Adam", steps, **given, rate=rate)
