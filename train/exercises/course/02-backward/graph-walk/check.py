import tinyattn as ta
from tinyattn import autograd
from tinyattn.models import Transformer
from tinyattn.train.exercises import marks, small_translator, train_briefly

FORBIDDEN = [ta]


class Node:
    def __init__(self, name):
        self.name, self.sources, self.visits, self.graph = name, [], 0, []

    @property
    def inputs(self):
        self.visits += 1
        assert self.visits < 10_000, (
            "One node was visited 10,000 times. The walk follows every path, instead "
            "of remembering where it has been."
        )
        return list(self.sources)

    def __repr__(self):
        return self.name

    def __str__(self):
        """The last node tells its whole graph."""
        steps = [f"{x.name} = f({', '.join(names(x.sources))})" for x in self.graph[:8]]
        more = f"; and so on, {len(self.graph)} nodes" if len(self.graph) > 8 else ""
        return f"{self.name}, where {'; '.join(steps)}{more}" if steps else self.name


def names(nodes):
    return [node.name for node in nodes]


def check_walk(work, random, count, edges, name=""):
    """Each edge (i, j) makes node j an input of node i. Node 0 is the last."""
    nodes = [Node(name or f"n{number}") for number in random.permutation(count)]
    for i, j in random.permutation(edges):
        nodes[i].sources.append(nodes[j])
    nodes[0].graph = nodes
    order = list(work.backward_order(nodes[0]))
    missing = set(nodes) - set(order)
    assert not missing, "Some nodes are missing. Leaves and `last` itself count too."
    assert len(order) == len(nodes), (
        "A node is listed twice, so its rule would run twice."
    )
    assert order[-1] is not nodes[0], "This is the order of the forward pass."
    place = {node: i for i, node in enumerate(order)}
    assert all(place[y] < place[x] for y in nodes for x in y.sources), (
        "A node stands before one that uses it, so its rule would run on an unfinished "
        "gradient. The order in which nodes are first found is not enough."
    )


def tree(random, count):
    return [(random.integers(j), j) for j in range(1, count)]


@marks(2)
def trees(work, random, N=7):
    """It orders a graph in which each node is used once."""
    check_walk(work, random, N + 1, tree(random, N + 1))


@marks(1)
def same_input_twice(work, random, N=3):
    """A node that is both inputs of one op, as in x * x, is listed once."""
    check_walk(work, random, N + 1, tree(random, N + 1) * 2)


@marks(3)
def shared_nodes(work, random, N=7):
    """A node that several others use comes after all of them."""
    shortcuts = [(i, j) for j in range(N + 1) for i in range(j - 1)]
    edges = [(i, i + 1) for i in range(N)]
    edges += [edge for edge in shortcuts if random.random() < 0.6]
    check_walk(work, random, N + 1, edges)
    check_walk(work, random, N + 1, edges, name="mul")  # names need not differ


@marks(1)
def many_paths(work, random):
    """It does not follow each of the billions of paths through 60 nodes."""
    edges = [(i, j) for i in range(60) for j in (i + 1, i + 2) if j < 60]
    check_walk(work, random, 60, edges)


@marks(1)
def deep(work, random):
    """It walks a chain of 3,000 nodes."""
    check_walk(work, random, 3000, [(i, i + 1) for i in range(2999)])


@marks(2, last=True)
def trains(work, random):
    """A Transformer learns with its rules run in this order."""
    model = small_translator(Transformer)

    def backward(loss):
        nodes = {op: Node(op.op) for op in autograd.reverse_topological_order(loss)}
        ops = {node: op for op, node in nodes.items()}
        for op, node in nodes.items():
            node.sources = [nodes[x.node] for x in op.inputs if x.node]
        d = {loss: autograd.first_gradient(loss, None)}
        with ta.no_grad():
            for op in map(ops.get, work.backward_order(nodes[loss.node])):
                ys = op.outputs()
                dxs = op.backward([autograd.gradient_of(y, d) for y in ys], ys)
                for x, dx in zip(op.inputs, dxs, strict=True):
                    if dx is not None:
                        dx = autograd.unbroadcast(dx, x)
                        d[x] = d[x] + dx if x in d else dx
            for p in model.parameters():
                p.grad = autograd.gradient_of(p, d)

    return train_briefly(model, backward)
