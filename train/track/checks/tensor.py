import numpy as np

from tinyattn import Tensor
from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing

MISTAKES = {
    "The copies' gradients are averaged. Each copy counts in full.": (
        "dx.sum(",
        "dx.mean(",
    ),
    "An axis of length 1 is lost. Look at keepdims.": (
        "axis=stretched, keepdims=True",
        "axis=stretched",
    ),
    "Only one of the axes in front is summed.": ("while dx.ndim", "if dx.ndim"),
    "Axes that were stretched from length 1 are not summed.": (
        "if stretched else",
        "if False else",
    ),
    "A tensor that is used twice gets the gradient of only one use.": (
        "x.grad + unbroadcast",
        "unbroadcast",
    ),
    "The rule's result is not summed to the shape of x.": (
        "unbroadcast(rule(y.grad), x.shape)",
        "rule(y.grad)",
    ),
    "In a product, each input's gradient has the other input in it.": (
        "dy * b.data), (b, lambda dy: dy * a.data",
        "dy * a.data), (b, lambda dy: dy * b.data",
    ),
    "The factor n is missing.": ("dy * n * self.data", "dy * self.data"),
    "The matrices are not transposed.": (".mT", ""),
    "`.T` turns all the axes round, also the batch's. Use `.mT`.": (".mT", ".T"),
    "The rule leaves out dy.": ("lambda dy: dy * ", "lambda dy: 1 * "),
    "The summed axis must stay, with length 1.": (
        "sum(axis, keepdims=True)",
        "sum(axis)",
    ),
    "A place that is picked twice gets only one of its gradients.": (
        "np.add.at(dx, index, dy)",
        "dx[index] += dy",
    ),
    "Every part has the last part's rule: the lambdas share the loop's variable.": (
        "rule_of(i))",
        "rule_of(-1))",
    ),
}
agrees = Comparing("tensor", MISTAKES)


@marks(2)
def unbroadcast(work, random, B=2, N=3, M=3):
    """unbroadcast undoes added axes and stretched axes."""
    for shape in [(M,), (N, 1), (B, N, M), (1, M), (B, 1, 1), (1, N, M), ()]:
        agrees(work, "unbroadcast", dx=random.array(B, N, M), shape=shape)
    for shape in [(M,), (N, 1), (B, 1, M), (2, B, N, 1), (1, 2, 1, N, 1)]:
        agrees(work, "unbroadcast", dx=random.array(3, 2, B, N, M), shape=shape)


def through_a_graph(package, loss, x, b):
    """Its edges are made by hand, so that it needs none of the learner's ops."""
    Tensor = package.tensor.Tensor
    x, b = Tensor(x), Tensor(b)
    h = Tensor(x.data + b.data, (x, lambda dy: dy), (b, lambda dy: dy))
    y = Tensor(3 * h.data + x.data, (h, lambda dy: 3 * dy), (x, lambda dy: dy))
    y.backward()
    return {"y.grad": y.grad, "h.grad": h.grad, "x.grad": x.grad, "b.grad": b.grad}


@marks(2)
def backward(work, random, N=2, M=3):
    """backward applies the rules, undoes broadcasting, and adds the terms."""
    given = {"loss": "y = 3 h + x, where h = x + b", "x": random.array(N, M)}
    agrees.trial(work, "backward", through_a_graph, **given, b=random.array(M))


@marks(1)
def arithmetic(work, random, N=2, M=3):
    """+, * and ** give the right values and gradients."""
    for op in ("Tensor.__add__", "Tensor.__mul__"):
        for b in (random.tensor(N, M), random.tensor(M), random.array(N, 1), 3):
            agrees(work, op, a=random.tensor(N, M), b=b)
    for n in (3, -1, 0.5):
        agrees(work, "Tensor.__pow__", x=abs(random.tensor(N, M)), n=n)


@marks(1)
def matmul(work, random, B=2, N=2, K=3, M=4):
    """@ is right for matrices and for batches of them."""
    for a, b in [
        ((K, K), (K, K)),
        ((N, K), (K, M)),
        ((K, K, K), (K, K, K)),
        ((B, N, K), (K, M)),
        ((2, B, N, K), (2, B, K, M)),
    ]:
        agrees(work, "Tensor.__matmul__", a=random.tensor(*a), b=random.tensor(*b))


@marks(1)
def functions(work, random, N=2, M=4):
    """exp, log, tanh and relu give the right values and gradients."""
    for name in ("exp", "tanh", "relu"):
        agrees(work, f"Tensor.{name}", x=random.tensor(N, M))
    agrees(work, "Tensor.relu", x=Tensor(np.zeros(M)))
    agrees(work, "Tensor.log", x=abs(random.tensor(N, M)))


@marks(1)
def shapes(work, random, B=2, N=3, M=4):
    """sum, reshape and swapaxes give the right values and gradients."""
    x = random.tensor(B, N, M)
    for axis in (0, 1, -1):
        agrees(work, "Tensor.sum", x=x, axis=axis)
    agrees(work, "Tensor.reshape", x=x, rows=M, columns=-1)
    for i, j in [(0, 2), (0, 1), (-1, -2)]:
        agrees(work, "Tensor.swapaxes", x=x, i=i, j=j)


@marks(1)
def indexing(work, random, N=3, M=3):
    """x[index] is right, also when it picks a place twice."""
    rows = random.integers(N, size=N + 1)
    everything = slice(None)
    for index in [
        0,
        (everything, None),
        (everything, slice(None, None, -1)),
        rows,
        (rows, 0 * rows),
        random.array(N, M) > 0,
    ]:
        agrees(work, "Tensor.__getitem__", x=random.tensor(N, M), index=index)


@marks(1)
def concatenate(work, random, N=2, M=3):
    """concatenate gives each part its own slice of the gradient."""
    agrees(work, "concatenate", parts=[random.tensor(M), random.tensor(M)], axis=0)
    agrees(work, "concatenate", parts=[random.tensor(N, n) for n in (M, 1, 2)], axis=-1)
    agrees(work, "concatenate", parts=[random.tensor(2, n, M) for n in (1, N)], axis=1)
