from tinyattn.train.exercises import marks
from tinyattn.train.exercises.submission import Call, note
from tinyattn.train.track.comparing import Comparing

MISTAKES = {
    "A value that is used twice gets the gradient of only one use.": (
        "x.grad +=",
        "x.grad =",
    ),
    "An edge's slope is passed on, but not multiplied by y's gradient.": (
        "y.grad * slope",
        "slope",
    ),
    "The loss's own gradient must be 1.": ("self.grad = 1.0", "self.grad = 0.0"),
    "In a product, each input's slope is the other input.": (
        "(self, other.data), (other, self.data)",
        "(self, self.data), (other, other.data)",
    ),
    "The slope of tanh is 1 - y², with y and not x.": ("1 - y * y", "1 - self.data**2"),
}
agrees = Comparing("scalar", MISTAKES)


class Node:
    def __init__(self, name):
        self.name, self.inputs, self.visits = name, [], 0

    @property
    def edges(self):
        self.visits += 1
        assert self.visits < 10_000, (
            "One node was visited 10,000 times. Remember where you have been."
        )
        return tuple((x, 1.0) for x in self.inputs)


def walk(work, count, edges):
    """Each edge (i, j) makes node j an input of node i. Node 0 is the last."""
    nodes = [Node(f"n{i}") for i in range(count)]
    for i, j in edges:
        nodes[i].inputs.append(nodes[j])
    steps = [f"{y.name} = f({', '.join(x.name for x in y.inputs)})" for y in nodes[:8]]
    package = note(
        work, Call("backward_order", {"last": f"n0, where {'; '.join(steps)}"})
    )
    order = package.scalar.backward_order(nodes[0])
    assert isinstance(order, list), "Return a list."
    assert set(order) == set(nodes), (
        "Some nodes are missing. `last` and the nodes without inputs count too."
    )
    assert len(order) == count, "A node is listed twice."
    place = {node: i for i, node in enumerate(order)}
    assert all(place[y] < place[x] for y in nodes for x in y.inputs), (
        "A node comes before one that uses it. Each must come after all its users."
    )


@marks(2)
def order(work, random, N=6):
    """backward_order lists each node once, before its inputs."""
    chain = [(i, i + 1) for i in range(N)]
    more = [(i, j) for j in range(N + 1) for i in range(j) if random.random() < 0.5]
    walk(work, N + 1, random.permutation(chain + more))


@marks(1)
def deep(work, random):
    """It also works for 3,000 nodes, with very many paths through them."""
    walk(work, 3000, [(i, j) for i in range(3000) for j in (i + 1, i + 2) if j < 3000])


def one_op(package, y, a, b):
    a, b = package.scalar.Value(a), package.scalar.Value(b)
    result = eval(y)
    slopes = [sum(slope for x, slope in result.edges if x is given) for given in (a, b)]
    return {
        "y.data": result.data,
        "the slope for a": slopes[0],
        "the slope for b": slopes[1],
    }


@marks(3)
def ops(work, random, tries=1):
    """Each op gives its value, and an edge with the slope for each input."""
    for y in ("a + b", "a * b", "a.tanh()"):
        a, b = random.array(2).tolist()
        agrees.trial(work, "Value", one_op, y=y, a=a, b=b)


def gradients(package, loss, a, b):
    a, b = package.scalar.Value(a), package.scalar.Value(b)
    result = eval(loss)
    result.backward()
    return {"loss.grad": result.grad, "a.grad": a.grad, "b.grad": b.grad}


@marks(2)
def chain_rule(work, random, tries=1):
    """backward multiplies the slopes along the way."""
    a, b = random.array(2).tolist()
    agrees.trial(work, "backward", gradients, loss="(a * b).tanh()", a=a, b=b)


@marks(2)
def used_twice(work, random, tries=1):
    """A value that is used several times gets the sum of their terms."""
    for loss in ("a * a", "a * b + a", "(h := a * b) * h.tanh() + h"):
        a, b = random.array(2).tolist()
        agrees.trial(work, "backward", gradients, loss=loss, a=a, b=b)
