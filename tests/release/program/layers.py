"""The names of `tinyattn.nn`."""

import numpy as np
from checks import array, numbers, refuses, same, sigmoid, softmax

import tinyattn as ta
from tinyattn import Tensor, nn

ta.seed(0)
words, query = array(2, 5, 4), array(2, 4)  # (B, S, D) and (B, D)
real = np.arange(5) < np.array([[5], [3]])
x, q = Tensor(words), Tensor(query)


def linear(layer, x):
    weights = layer.state_dict()
    return x @ weights["weight"].T + weights.get("bias", 0)


class Net(nn.Module):
    def __init__(self):
        self.layers = [nn.Linear(4, 2), nn.Dropout(0.5)]
        self.scale = nn.Parameter(2.0, requires_grad=True)
        self.same_scale = self.scale
        self.mean = nn.Buffer(np.ones(4, np.float32))

    def forward(self, x):
        return self.scale * self.layers[1](self.layers[0](x - self.mean))

    def extra_repr(self):
        return "my own words"


def modules():
    net = Net().to("cpu")
    names = {"layers.0.weight", "layers.0.bias", "scale"}
    assert dict(net.named_parameters()).keys() == names and len(net.parameters()) == 3
    assert len(net.named_parameters(remove_duplicate=False)) == 4
    assert net.state_dict().keys() == names | {"same_scale", "mean"}
    assert dict(net.named_modules())["layers.1"] is net.layers[1]
    assert [child for _, child in net.named_children()] == net.layers
    visited = []
    net.apply(visited.append)
    assert visited == [*net.layers, net] and set(net.modules()) == set(visited)
    assert "my own words" in str(net)
    with net.evaluating():
        assert not net(q).requires_grad
        same(net(q), 2 * linear(net.layers[0], query - 1))
    assert net.training and not net.eval().training and net.train(True).training
    net(q).sum().backward()
    assert net.scale.grad is not None
    net.zero_grad()
    assert net.scale.grad is None
    other = Net()
    other.load_state_dict(net.state_dict())
    same(other.eval()(q), net.eval()(q))
    found = other.load_state_dict({"scale": np.float32(3), "z": query}, strict=False)
    assert "mean" in found.missing_keys and list(found.unexpected_keys) == ["z"]
    assert other.scale.item() == 3
    net.requires_grad_(False)
    assert not net(q).requires_grad


def simple_layers():
    layer = nn.Linear(in_features=4, out_features=3, bias=True)
    same(layer(q), query @ layer.weight.numpy().T + layer.bias.numpy())
    adapted = nn.LoRA(layer, rank=2, alpha=16.0)
    same(adapted(q), linear(layer, query))
    assert sum(p.size for p in adapted.parameters() if p.requires_grad) == 2 * (4 + 3)
    table = nn.Embedding(5, 2, std=0.5, padding_idx=0)
    same(table([0, 4]), [[0, 0], table.weight.numpy()[4]])
    table([0, 4, 4]).sum().backward()
    same(table.weight.grad[:, 0], [0, 0, 0, 0, 2])
    refuses(Exception, table, [5])
    dropped = nn.Dropout(p=0.75)(ta.ones(10_000)).numpy()
    assert set(dropped) == {0, 4} and abs(dropped.mean() - 1) < 0.1

    stack = nn.Sequential({"first": layer, "last": nn.ReLU()})
    same(stack(q), np.maximum(linear(layer, query), 0))
    assert "first.weight" in stack.state_dict() and isinstance(stack, nn.ModuleList)
    listed = nn.ModuleList([nn.Tanh()])
    listed.append(layer)
    listed.extend([nn.Sigmoid()])
    listed.insert(0, nn.Identity())
    assert len(listed) == 4 and listed[1:][1] is layer
    assert "2.weight" in listed.state_dict()
    for activation, expected in [
        (nn.Identity(), words),
        (nn.Flatten(start_dim=1, end_dim=-1), words.reshape(2, 20)),
        (nn.ReLU(inplace=True), np.maximum(words, 0)),
        (nn.LeakyReLU(negative_slope=0.1), np.maximum(words, 0.1 * words)),
        (nn.Tanh(), np.tanh(words)),
        (nn.Sigmoid(), sigmoid(words)),
        (nn.GELU(approximate="tanh"), ta.gelu(x, "tanh")),
        (nn.SiLU(), words * sigmoid(words)),
        (nn.Softmax(dim=-1), softmax(words)),
    ]:
        same(activation(x), expected)

    gated = nn.GatedFeedForward(4, 6, activation=ta.relu)
    for p in gated.parameters():
        nn.init.constant_(p, 0.5 if p.ndim == 2 else 0)
    hidden = 0.5 * query.sum(1, keepdims=True)
    same(gated(q), np.tile(3 * np.maximum(hidden, 0) * hidden, 4))


def normalisation():
    def standard(values, axis):
        variance = values.var(axis, keepdims=True)
        return (values - values.mean(axis, keepdims=True)) / np.sqrt(variance + 1e-5)

    same(nn.LayerNorm(4, eps=1e-5)(x), standard(words, -1))
    root = np.sqrt((words**2).mean(-1, keepdims=True) + 0.1)
    same(nn.RMSNorm(4, eps=0.1)(x), words / root)
    norm, rows = nn.BatchNorm1d(4, momentum=0.5), words[0]
    same(norm(Tensor(rows)), standard(rows, 0))
    variance = 0.5 + 0.5 * rows.var(0, ddof=1)
    same(norm.eval()(q), (query - 0.5 * rows.mean(0)) / np.sqrt(variance + 1e-5))


def step(cell, x, h, c):
    """PyTorch's equations, with its names for the weights."""
    w = cell.state_dict()
    new, old = x @ w["weight_ih"].T + w["bias_ih"], h @ w["weight_hh"].T + w["bias_hh"]
    if isinstance(cell, nn.LSTMCell):
        i, f, g, o = np.split(new + old, 4, axis=-1)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        return sigmoid(o) * np.tanh(c), c
    if isinstance(cell, nn.GRUCell):
        r, z, _ = np.split(sigmoid(new + old), 3, axis=-1)
        return z * h + (1 - z) * np.tanh(new[:, 6:] + r * old[:, 6:]), c
    return np.tanh(new + old), c


def recurrent_layers():
    for cell, layer in [
        (nn.RNNCell(4, 3), nn.RNN(4, 3, num_layers=1, dropout=0)),
        (nn.LSTMCell(4, 3), nn.LSTM(4, 3)),
        (nn.GRUCell(4, 3, reset_after=True), nn.GRU(4, 3, reset_after=True)),
    ]:
        layer.load_state_dict({f"cells.0.{k}": w for k, w in cell.state_dict().items()})
        h, c, state, expected = np.zeros((2, 3)), np.zeros((2, 3)), None, []
        for t in range(5):
            h, c = step(cell, words[:, t], h, c)
            state = cell(x[:, t], state)
            same(state[0] if isinstance(cell, nn.LSTMCell) else state, h)
            expected.append(h)
        outputs, states = layer(x, state=None, mask=real)
        same(outputs, np.stack(expected, axis=1) * real[:, :, None])
        assert len(states) == 1
        same(layer.step(x[:, 2], layer(x[:, :2])[1])[0], expected[2])

    rightwards, leftwards = nn.GRU(4, 3, 2), nn.GRU(4, 3, 2, reset_after=False)
    outputs, _ = nn.Bidirectional(rightwards, leftwards)(x, mask=real)
    same(outputs[1:, :3, :3], rightwards(x[1:, :3])[0])
    same(outputs[1:, :3, 3:], leftwards(x[1:, 2::-1])[0][:, ::-1])


class Doubled(nn.Score):
    def keys(self, memory):
        return 2 * memory

    def forward(self, query, keys):
        return query @ keys.mT


def attention():
    def check(found, weights):
        same(found[1], weights)
        same(found[0], np.einsum("b...s,bsd->b...d", weights, words))

    scores, mask = words @ words.swapaxes(1, 2), real[:, None]
    check(nn.attend(Tensor(scores), x, mask), softmax(scores, mask))
    check(nn.scaled_dot_product_attention(x, x, x, mask), softmax(scores / 2, mask))
    dots = np.einsum("bd,bsd->bs", query, words)
    layer = nn.Attention(Doubled())
    check(layer(q, x, mask=real, keys=layer.score.keys(x)), softmax(2 * dots, real))
    check(nn.LuongAttention(4, score="dot")(q, x, real), softmax(dots, real))
    local = nn.LuongAttention(4, "dot", span="local-m", window=1)
    near = abs(np.arange(5) - 2) <= 1
    check(local(q, x, real, step=2), softmax(dots, real & near))

    additive = nn.AdditiveAttention(query_size=4, memory_size=4, hidden_size=3)
    for name, p in additive.named_parameters():
        nn.init.constant_(p, 0 if name.endswith("bias") else 0.5)
    hidden = np.tanh(0.5 * (query[:, None] + words).sum(-1))
    check(additive(q, x, real), softmax(1.5 * hidden, real))
    for layer in [
        nn.LuongAttention(4, "general", "local-p", 1, gaussian="bias"),
        nn.LuongAttention(4, "concat", "local-p", 2, gaussian="product"),
        nn.LuongAttention(4, "location", "global"),
    ]:
        found = layer(q, x, real)
        weights = numbers(found[1])
        check(found, weights * real)
        assert (weights >= 0).all() and weights.any(axis=1).all()
        assert (weights.sum(1) < 1.0001).all() and ta.gradcheck(layer, q, x, real)
        with ta.fused.enabled():
            check(layer(q, x, real, layer.score.keys(x)), weights)


def several_heads():
    def heads(name):  # (B, heads, S, 2)
        projected = linear(dict(layer.named_children())[name], words)
        return projected.reshape(2, 5, -1, 2).swapaxes(1, 2)

    for layer in [
        nn.MultiHeadAttention(4, heads=2, head_width=0, bias=True),
        nn.GroupedQueryAttention(4, heads=3, kv_heads=1, head_width=2, bias=False),
    ]:
        scores = heads("query") @ heads("key").swapaxes(2, 3) / 2**0.5
        weights = softmax(scores, real[:, None, None])
        context = (weights @ heads("value")).swapaxes(1, 2).reshape(2, 5, -1)
        found = layer(x, x, x, mask=real[:, None])
        same(found[0], linear(layer.output, context))
        same(found[1], weights)

    turned = nn.rotate(Tensor([[1.0, 0.0], [1.0, 0.0]]), np.array([0, 2]), base=10_000)
    same(turned, [[1, 0], [np.cos(2), np.sin(2)]])
    repeated = Tensor(np.tile(query[:, None, :1], (1, 5, 4)))  # one word, five times
    for score in [nn.Rotary(base=100), nn.RelativeBias(2, causal=False, buckets=8)]:
        layer = nn.MultiHeadAttention(4, 2)
        layer.score = score
        for p in score.parameters():
            nn.init.normal_(p)
        log_weights = np.log(layer(repeated, repeated, repeated)[1].numpy())
        steps = np.diff(log_weights)  # they depend on the distance, and on it alone
        same(steps[..., 1:, 1:], steps[..., :-1, :-1])
        assert abs(steps).max() > 1e-4


def losses():
    log_p, targets = np.log(softmax(query)), np.array([1, 3])
    each = -log_p[[0, 1], targets]
    same(nn.cross_entropy(q, targets), each.mean())
    same(nn.cross_entropy(q, [1, -100], reduction="none"), [each[0], 0])
    smoothed = 0.9 * each[0] - 0.1 * log_p[0].mean()
    same(nn.cross_entropy(q, targets, 3, 0.1, "sum"), smoothed)
    weight = np.array([1, 2, 3, 4], np.float32)
    weighted = (2 * each[0] + 4 * each[1]) / 6
    same(nn.CrossEntropyLoss(Tensor(weight))(q, Tensor(targets)), weighted)
    same(nn.CrossEntropyLoss(reduction="none")(q.T[None], Tensor([[1, 3]])), [each])
    same(nn.NLLLoss(reduction="sum")(Tensor(log_p), Tensor(targets)), each.sum())
    wanted = softmax(array(2, 4))
    t, p = Tensor(wanted), sigmoid(query)
    same(nn.CrossEntropyLoss()(q, t), -(wanted * log_p).sum() / 2)
    same(nn.MSELoss()(q, t), ((query - wanted) ** 2).mean())
    same(nn.mse_loss(q, t, reduction="none"), (query - wanted) ** 2)
    same(nn.L1Loss(reduction="sum")(q, t), abs(query - wanted).sum())
    yes, no = -wanted * np.log(p), -(1 - wanted) * np.log(1 - p)
    same(nn.BCELoss()(Tensor(p), t), (yes + no).mean())
    loss = nn.BCEWithLogitsLoss(pos_weight=Tensor(weight))
    same(loss(q, t), (weight * yes + no).mean())
    divergence = (wanted * (np.log(wanted) - log_p)).sum() / 2
    same(nn.KLDivLoss(reduction="batchmean")(Tensor(log_p), t), divergence)


def initialisers():
    w, init = nn.Parameter(np.zeros((100, 300), np.float32)), nn.init
    for fill, options, mean, variance in [
        (init.ones_, {}, 1, 0),
        (init.zeros_, {}, 0, 0),
        (init.constant_, {"val": 3}, 3, 0),
        (init.normal_, {"mean": 1.0, "std": 0.5}, 1, 0.25),
        (init.uniform_, {"a": 1.0, "b": 2.0}, 1.5, 1 / 12),
        (init.xavier_uniform_, {"gain": 2.0}, 0, 8 / 400),
        (init.xavier_normal_, {}, 0, 2 / 400),
        (init.kaiming_normal_, {"mode": "fan_out", "nonlinearity": "relu"}, 0, 2 / 100),
        (init.kaiming_uniform_, {"a": 1}, 0, 1 / 300),
    ]:
        assert fill(w, **options) is w
        assert abs(w.numpy().mean() - mean) < 0.02
        assert abs(w.numpy().var() - variance) <= 0.05 * variance
    raw = init.orthogonal_(np.zeros((3, 5), np.float32), gain=2)
    same(raw @ raw.T, 4 * np.eye(3))
    same(
        [init.calculate_gain("tanh"), init.calculate_gain("leaky_relu", 1)], [5 / 3, 1]
    )


modules()
simple_layers()
normalisation()
recurrent_layers()
attention()
several_heads()
losses()
initialisers()
