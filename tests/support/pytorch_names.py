"""Expressions in PyTorch's spelling, to evaluate under either library."""

import numpy as np

random = np.random.default_rng(0)
ARRAYS = {
    "x": random.normal(size=(2, 3, 4)).astype("f"),
    "a": random.normal(size=(3, 4)).astype("f"),
    "b": random.uniform(0.1, 0.9, (3, 4)).astype("f"),
    "v": random.normal(size=4).astype("f"),
    "ids": np.array([[3, 0], [1, 2], [2, 0]]),
    "y": np.array([2, 0, 3]),
    "mask": np.tri(3, 4, dtype=bool),
}

UNARY = """exp log sqrt sin cos tanh sigmoid relu abs square sign log1p log2 log10 neg
    rsqrt reciprocal erf floor ceil round isnan isinf isfinite logical_not sum mean
    prod max min argmax argmin norm t clone detach flatten squeeze tril triu
    diag sort argsort unbind nonzero"""
BINARY = """add sub mul div pow remainder maximum minimum logaddexp eq ne lt le
    gt ge logical_and logical_or equal allclose"""
ALONG = """sum mean prod max min amax amin argmax argmin var std norm logsumexp"""

CASES = [f"torch.{name}(b * 3), (b * 3).{name}()" for name in UNARY.split()]
CASES += [f"torch.{name}(b, a), b.{name}(v)" for name in BINARY.split()]
CASES += [
    f"torch.{name}(x, dim=1), x.{name}(dim=-1, keepdim=True)" for name in ALONG.split()
]
CASES += """\
torch.max(x, 1), torch.min(x, axis=0), x.max(1, keepdim=True), torch.max(a.data, 1)[1]
torch.max(a, b), torch.min(a, v), torch.var(x), torch.std(x)
torch.var(x, 1), torch.std(x, False), x.var(0, unbiased=False), x.std(correction=2)
x.sum(dim=[0, 2]), mask.sum(dim=1), mask.sum(dtype=torch.float), x.std(dim=(0, 1))
mask.any(dim=1), torch.all(mask, 0), x.cumsum(dim=1), ids.max(dim=0), mask.max(dim=1)
x.norm(1), torch.norm(a, p="fro"), x.norm(p=3, dim=(0, 1)), torch.linalg.norm(a, dim=1)
x.softmax(1), torch.log_softmax(x, dim=0), F.softmax(x, -1, dtype=torch.float64)
a.sort(0, descending=True), mask.long().sort(stable=True), x.topk(2, dim=1)
x.size(), x.size(-1), x.numel(), x.dim(), x.is_leaf
x.view(-1, 4), x.permute(2, 0, 1), torch.permute(x, (1, 0, 2)), x.view(x.size()[::-1])
x.transpose(dim0=0, dim1=2), torch.transpose(a, 0, 1), x.flatten(start_dim=1)
x.unsqueeze(-1), x.squeeze(dim=0), torch.squeeze(x[:1], 0)
v.expand(2, 3, -1), a[:, :1].expand_as(x), a.contiguous().view_as(b.t())
torch.cat([a, b], dim=1), torch.cat((torch.tensor([], device=device), a))
torch.stack([a, b], dim=-1), torch.hstack([v, v]), torch.vstack([v, a])
a.clamp_min(0), a.lerp(b, 0.2), a.reshape_as(b.t())
x.split(3, dim=2), torch.split(a, [1, 2]), x.chunk(2, 1), v.chunk(3), x.unbind(dim=1)
a.repeat(2, 1, 2), a.repeat_interleave(2, dim=0), a.repeat_interleave(y, 0)
a.gather(1, ids), torch.gather(a, 1, ids[:1]), a.t().gather(dim=0, index=ids.t())
a.scatter(1, ids, b[:, :2]), a.scatter(1, ids[:2], 7)
a.scatter(-1, ids, value=0.5), a.detach().scatter(1, ids, b.detach())
x.index_select(-1, y), x.narrow(1, 1, 2), x.masked_select(mask)
x.index_fill(0, y[1:2], 5), a.diagonal(), torch.diagonal(x, 1, dim1=-2, dim2=-1)
a.erf(), (a * 0).erf(), (a * 99).erf(), a.double().erf(), ids.erf()
a.flip(dims=[1]), a.roll(shifts=1, dims=0), a.triu(diagonal=1), mask.tril(-1)
x.masked_fill(mask, -1e4), ids.masked_fill(ids > 1, 0.0), a.masked_fill(mask, v[0])
torch.where(mask, a, 0.0), a.where(mask, b), torch.where(mask), torch.where(mask, 1, 0)
torch.bmm(x, x.mT), x.matmul(v), a.mm(b.t()), a.mv(v), v.dot(v), torch.outer(v, v)
torch.einsum("bij,kj->bik", x, a), a.clamp(-0.5, 0.5), ids.clamp(max=1)
a % 0.7, 2 % b.detach(), -ids % 3, -ids // 2, 7 // (y + 1), b.detach() // 0.2
ids.pow(2), torch.pow(2.0, a), ids.div(2), torch.div(-ids, 2, rounding_mode="floor")
a.add(b, alpha=2), a.sub(b, alpha=3), a.addcdiv(v, b, value=2)
a.long(), ids.float(), a.double(), ids.bool(), ids.int(), ids.type_as(a), ids.to(a)
a.to(torch.float64), ids.to(device, torch.double), a.to(dtype=torch.long, device=device)
a.cpu().type(torch.LongTensor), a.to(torch.device(device), non_blocking=True)
torch.tensor([1, 2]), torch.tensor(1.5), torch.tensor([True])
torch.tensor([y[0], y[1]]), ids.relu(), torch.relu(-ids), ids.square()
a.device.type == device, a.device == torch.device(device), str(a.device) == device
isinstance(a.device, torch.device), torch.ones(1, device=a.device.type)
torch.set_float32_matmul_precision("highest") is torch.cuda.empty_cache() is None
setattr(torch.backends.cuda.matmul, "allow_tf32", False) is None
nn.Transformer.generate_square_subsequent_mask(3, device=device)
torch.from_numpy(np.ones(2)), torch.as_tensor([1], dtype=torch.float)
torch.tensor(np.int32(1))
torch.Tensor([1, 2]), torch.Tensor(2, 3).shape, torch.LongTensor([[1]]), torch.Tensor()
isinstance(ids, torch.Tensor), isinstance(a, torch.LongTensor), torch.is_tensor([1])
torch.zeros(2, 3), torch.ones(size=(2,), dtype=torch.bool), torch.full((2,), 3)
torch.arange(3), torch.arange(1, 2, 0.25), torch.arange(y[0]), torch.arange(end=2.0)
torch.eye(2, 3), torch.linspace(0, 1, steps=3), torch.zeros(()), torch.full((1,), True)
torch.zeros_like(ids), torch.full_like(a, 2), torch.ones_like(ids, dtype=torch.float)
a.new_zeros(2, 1), ids.new_ones((2,)), ids.new_full((2,), 5), a.new_tensor([1, 2])
torch.randn_like(a) * 0, torch.randint(5, 6, (2,)), torch.randint(1, size=(2,))
torch.randperm(4).sort()[0], torch.normal(2.0, 0.0, (2,)), torch.rand(2, 3) < 1
torch.multinomial(mask[1].float(), 2).sort()[0], torch.bernoulli(mask.float())
torch.multinomial(F.one_hot(y).float(), 3, replacement=True)
(a * 2).masked_fill_(mask, 0).mul_(b).add_(1) * a, a.clone().clamp_(min=0)
torch.zeros_like(a).copy_(v), torch.zeros_like(a).scatter_(1, ids, b[:, 2:])
y.clone().fill_(2), (b * 2).zero_(), torch.zeros_like(a).addcmul_(a, b, value=2)
y.clone().unsqueeze_(0), (a * 2).detach_(), torch.ones_like(a).normal_(3, 0).triu_(1)
torch.autograd.grad((a * a).sum(), a), torch.autograd.grad(a * b, [a, b], b.detach())
F.relu(a), F.gelu(a), F.silu(a), F.leaky_relu(a, 0.2), F.softplus(a), F.logsigmoid(a)
F.dropout(a, 0.5, training=False), F.dropout(a, 1.0), F.linear(x, a, b[:, 0])
F.layer_norm(x, (4,), v), F.layer_norm(x, [3, 4], a, b, 0.1), F.layer_norm(x, (4,))
F.normalize(x), F.normalize(a, 1, dim=0), F.cosine_similarity(x, v, dim=-1)
F.one_hot(y, 5), F.embedding(ids, a.t()), F.pad(x, (1, 2))
F.pad(a, (0, -1, 2, 0), value=3)
F.cross_entropy(a, y), F.cross_entropy(a, y, b[0].detach(), ignore_index=0)
F.cross_entropy(x, ids[1:].repeat(1, 2), reduction="none", label_smoothing=0.1)
F.cross_entropy(a, b), F.nll_loss(a, y, reduction="sum")
F.mse_loss(a, b), F.l1_loss(a, b)
F.cross_entropy(input=a.detach(), target=y * 0, ignore_index=0, reduction="sum")
F.kl_div(a, b, reduction="batchmean"), F.binary_cross_entropy(b, mask.float())
F.binary_cross_entropy_with_logits(a, mask.float(), pos_weight=b[0].detach())
F.scaled_dot_product_attention(x, x, x, is_causal=True, scale=0.3)
F.scaled_dot_product_attention(x[:, :2], x, x, is_causal=True)
F.scaled_dot_product_attention(x, x, x, mask[:, :3])
F.scaled_dot_product_attention(x, x, x, a[:, :3])
rnn.pad_sequence([a, b[:1]], True, -1), rnn.pad_sequence([y[:1], y])
rnn.pack_padded_sequence(x, [1, 3], True, False)[0]
rnn.pad_packed_sequence(rnn.pack_padded_sequence(x, [2, 2, 1]), True, 9, 4)
""".splitlines()

# A layer, and a call of it as `f`.
LAYERS = [
    ("nn.Linear(4, 2)", "f(x), f.in_features, f.out_features"),
    ("nn.Embedding(4, 2, 0)", "f(ids), f.embedding_dim"),
    ("nn.LayerNorm((3, 4), bias=False)", "f(x)"),
    ("nn.LayerNorm(4, 0.1, False)", "f(x)"),
    ("nn.Sequential(nn.BatchNorm1d(4), nn.LogSoftmax(0))", "f(a), f.eval()(b)"),
    ("nn.Linear(4, 2).double()", "f(a.double())"),
    ("nn.GRUCell(4, 2, True)", "f(a, b[:, :2])"),
    ("nn.LSTMCell(4, 4)", "f(a, (a, b))"),
    ("nn.RNNCell(4, 2)", "f(v)"),
    ("nn.RNN(4, 4, 2)", "f(x, x), f(a), f(a, b[:2])"),
    ("nn.GRU(4, 2, 2, batch_first=True, bidirectional=True)", "f(x)"),
    ("nn.LSTM(4, 4, bidirectional=True)", "f(x, (x, x * 2))"),
    (
        "nn.LSTM(4, 4, 2)",
        "f(rnn.pack_padded_sequence(x, [1, 2, 1], False, False), (x, x))[1]",
    ),
    (
        "nn.MultiheadAttention(4, 2)",
        "f(x, x[:1], x[1:]), f(a, b, b, attn_mask=a[:, :3])",
    ),
    (
        "nn.MultiheadAttention(4, 2, bias=False, batch_first=True)",
        "f(x, x, x, ~mask[1:, :3], True, ~mask[:, :3], average_attn_weights=False)",
    ),
    (
        "nn.MultiheadAttention(4, 2, 0.5, batch_first=True).eval()",
        "f(x, x, x, attn_mask=x[..., :3].repeat(2, 1, 1), need_weights=False)[0]",
    ),
    (
        "nn.TransformerEncoderLayer(4, 2, 6, 0.0, 'gelu', norm_first=True)",
        "f(x, src_mask=~mask[:2, :2]), f(a)",
    ),
    (
        "nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 6, batch_first=True), "
        "2, nn.LayerNorm(4)).eval()",
        "f(x, a[:, :3]), f(x, src_key_padding_mask=~mask[1:, :3])",
    ),
]


def names(torch, device="cpu"):
    found = {"torch": torch, "nn": torch.nn, "F": torch.nn.functional, "np": np}
    for name, array in ARRAYS.items():
        learns = array.dtype.kind == "f"
        found[name] = torch.tensor(array, requires_grad=learns, device=device)
    return found | {"device": device, "rnn": torch.nn.utils.rnn}


def flat(result):
    if isinstance(result, tuple | list):
        return [part for inner in result for part in flat(inner)]
    return [result]


def evaluate(code, scope):
    """The results as arrays, and the gradients of a weighted sum of them."""
    torch, results = scope["torch"], flat(eval(code, scope))
    terms = []
    for y in results:
        if torch.is_tensor(y) and y.requires_grad:
            weights = np.cos(np.arange(y.numel())).reshape(y.shape)
            terms.append((y * y.new_tensor(weights)).sum().cpu())
    if terms:
        sum(terms).backward()
    learned = [scope[name] for name in "xabv"]
    learned += scope["f"].parameters() if "f" in scope else []
    results += [p.detach() * 0 if p.grad is None else p.grad for p in learned]
    return [
        np.array(y.detach().cpu().numpy() if torch.is_tensor(y) else y) for y in results
    ]


def assert_agree(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, 1e-4, 1e-5, strict=True)
