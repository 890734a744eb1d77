"""A program written for commit bcc2765, which uses every name of its docs/api.md.

It must run unchanged in every later release, and print what printed.txt holds.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, models, nn, optim
from tinyattn.train import (
    InputError,
    Run,
    draw_graph,
    fit,
    load,
    load_corpus,
    train_tokenizer,
)

HERE = Path(__file__).parent
random = np.random.default_rng(0)


def show(name, *values):
    print(json.dumps([name, *values], default=lambda x: numbers(x).tolist()))


def numbers(x):
    return x.numpy() if isinstance(x, Tensor) else np.asarray(x)


def tensor(*shape):
    return Tensor(random.normal(size=shape), requires_grad=True, dtype=np.float32)


def refuses(error, f, *arguments, **options):
    try:
        f(*arguments, **options)
    except error:
        return True
    return False


def functions():
    x, y = tensor(2, 3), tensor(3)
    for f in [ta.exp, ta.sin, ta.cos, ta.tanh, ta.sigmoid, ta.relu]:
        show(f.__name__, f(x), ta.grad(f(x).sum(), [x]))
    show("log, sqrt", ta.log(abs(x)), ta.sqrt(abs(x)))
    show("choose", ta.maximum(x, y), ta.minimum(x, 0), ta.where(x > 0, x, y))
    mask = np.array([[True, True, False]])
    show("softmax", ta.softmax(x, -1, mask), ta.log_softmax(x, axis=0, mask=None))
    show("join", ta.concatenate([x, x], axis=1), ta.stack([y, y], axis=1))
    show("cut", ta.split(x, 3, axis=1), ta.split(y, [1]), ta.unstack(x, axis=1))
    (slope,) = ta.grad(y[[0, 0, 2]] ** 3, [y], [1, 2, 3], create_graph=True)
    show("second derivative", slope, ta.grad(slope.sum(), [y]))
    with ta.no_grad():
        show("no_grad", (x * 2).requires_grad)

    def cube(x):
        return ta.record(x.data**3, (x, lambda dy, y: dy * 3 * x * x))

    def both(x):
        values = [2 * x.data, -x.data]
        return ta.record_many(values, [x], lambda d, _: [2 * d[0] - d[1]], op="both")

    options = {"step": 1e-6, "tolerance": 1e-6, "directions": 8, "seed": 0}
    report = ta.gradcheck(lambda x: both(cube(x)), x, **options)
    show("gradcheck", bool(report), "passed" in str(report))
    with ta.detect_nan():
        show("detect_nan", refuses(FloatingPointError, ta.log, -abs(x)))
    w = Tensor(2.0, True)
    show("trace_backward", ta.trace_backward(w * w + w, w=w).splitlines())
    draw_graph(w * w, w=w).save("graph.png")
    show("DeviceError", refuses(ta.DeviceError, x.to, "abacus"))


def tensors():
    x = tensor(2, 3)
    show("what it is", x.shape, x.ndim, x.size, str(x.dtype), x.device, x.xp is np)
    show("arithmetic", (1 - x / 2 + abs(x) ** 1.5 * 2) @ x.T, len(x), list(x), x.data)
    show("logic", ~(x > 0) | (x < -1) & (x != 0), x[1, ::2], x[None, [1, 0]])
    h = (x * 3).retain_grad()
    total = (h * h).sum()
    total.backward(None, retain_graph=True, create_graph=False)
    total.backward()
    show("backward", x.grad, h.grad, total.item(), x.detach().requires_grad)
    x.grad, x.requires_grad = None, False
    show("reductions", x.sum(0, True), x.mean(), x.max(1), x.min(), x.argmax(axis=1))
    show("shapes", x.reshape(3, 2), x.transpose(1, 0), x.swapaxes(0, 1), x.mT)
    show(
        "convert", x.broadcast_to((1, 2, 3)), str(x.astype(np.float64).to("cpu").dtype)
    )


class Cosine(nn.Score):
    def __init__(self):
        self.sharpness = nn.Parameter(5.0, requires_grad=True)

    def keys(self, memory):
        return memory / ta.sqrt((memory * memory).sum(-1, True) + 1e-3)

    def forward(self, query, keys):
        return self.sharpness * (query @ keys.mT)


def layers():
    ta.seed(0)
    x, query = tensor(2, 5, 4), tensor(2, 4)
    mask = np.arange(5) < np.array([[5], [3]])
    show("Linear", nn.Linear(4, 2, bias=True)(query), nn.LayerNorm(4, eps=1e-5)(query))
    show("Embedding", nn.Embedding(5, 2, std=0.5)([1, 4]), nn.Dropout(p=0.3)(query))
    for cell in nn.RNNCell(4, 2), nn.LSTMCell(4, 2), nn.GRUCell(4, 2, False):
        show(type(cell).__name__, cell(query, cell(query, None)))
    for layer in nn.RNN(4, 2), nn.LSTM(4, 2, 2, 0), nn.GRU(4, 2, reset_after=False):
        outputs, state = layer(x, None, mask)
        show(type(layer).__name__, outputs, layer.step(query, state))
    show("Bidirectional", nn.Bidirectional(nn.GRU(4, 1), nn.GRU(4, 1))(x, mask))
    show("attend", nn.attend(x[:, :2] @ x.mT, x, mask[:, None]))
    show("scaled", nn.scaled_dot_product_attention(x[:, :1], x, x, mask[:, None]))
    show("MultiHead", nn.MultiHeadAttention(4, 2)(x[:, :1], x, x, mask[:, None]))
    for layer in nn.Attention(Cosine()), nn.AdditiveAttention(4, 4, 3):
        show(type(layer).__name__, layer(query, x, mask, layer.score.keys(x)))
    for options in [
        ("location", "global"),
        ("dot", "local-m", 1),
        ("general", "local-p", 1, "bias"),
        ("concat", "local-p", 2, "product"),
    ]:
        layer = nn.LuongAttention(4, *options)
        for twins in (False, True):
            with ta.fused.enabled(twins):
                context, weights = layer(query, x, mask, None, step=3)
            show(str(options), context, weights, ta.grad(context.sum(), [x]))
    for reduction in ("mean", "sum", "none"):
        show(reduction, nn.cross_entropy(query, [1, -100], -100, 0.1, reduction))


class Net(nn.Module):
    def __init__(self):
        self.layers = [nn.Linear(3, 2), nn.Dropout(0.5)]

    def forward(self, x):
        return (self.layers[1](self.layers[0](x)) ** 2).sum()


def optimisers():
    x = tensor(4, 3)
    for make in [
        lambda p: optim.SGD(p, 0.1, 0.9),
        lambda p: optim.Adam(p, 0.1, (0.9, 0.99), 1e-8),
        lambda p: optim.Adadelta(p, 1.0, 0.9, 1e-6),
    ]:
        ta.seed(1)
        net = Net().to("cpu").train(True)
        optimizer = make(net.parameters())
        for _ in range(3):
            optimizer.zero_grad()
            net(x).backward()
            norm = optim.clip_grad_norm(net.parameters(), 1.0)
            optimizer.step()
            optimizer.lr /= 2
        other = make(net.parameters())
        other.load_state_dict(optimizer.state_dict())
        show("optimiser", isinstance(other, optim.Optimizer), norm, other.state_dict())
    net.zero_grad()
    net.load_state_dict(net.state_dict())
    with net.evaluating():
        show("Module", net(x), net.training, len(net.modules()), net.named_parameters())
    show("eval", net.training, net.eval().training)
    show("schedules", optim.inverse_sqrt(9, 4), optim.trapezoid(9, 4, 0.5, 0.8))
    show("halving", optim.halving(0.75, 0.5, 5))


class Bag(models.Translator):
    def __init__(self, vocab_size, width=8, mix=0.5):
        super().__init__(vocab_size, width, 0.0, True)
        self.mix = mix

    def encode(self, source, mask):
        return (self.embed(source) * mask[:, :, None]).sum(axis=1, keepdims=True)

    def decode(self, state, ids):
        return ta.tanh(self.embed(ids) + self.mix * state), state, {}


def translators():
    sources = [[4, 5, 6], [7]]
    source, target = models.pad(sources), models.pad([[8], [9, 4]])
    show("pad", source, models.PAD)
    for cls, *settings in [
        (models.Sutskever, 4, 4, 1, True, 0.1, True),
        (models.Cho, 4, 4, "paper", 0.1, True),
        (models.Bahdanau, 4, 4, "pytorch", 0.1, False),
        (models.Luong, 4, 4, 1, "dot", "local-p", 1, "bias", True, True, False, 4, 0.1),
        (models.Luong, 4, 4, 1, "general", "hard"),
        (models.Transformer, 4, 2, 1, 4, "post", "learned", 0.1, True),
        (models.LanguageModel, 4, 2, 1, 4, "pre", "none", 0.1, True),
        (Bag,),
    ]:
        ta.seed(2)
        model = cls(10, *settings)
        loss = model.loss(source, target, label_smoothing=0.1)
        loss.backward()
        features, maps = model.eval().forward(source, target)
        show(cls.__name__, list(model.state_dict()), sorted(maps), loss)
        show("gradient", model.embedding.weight.grad[4], model.output(features)[0, 0])
        show("greedy", models.greedy(model, sources))
        show("beam", models.beam_search(model, sources, beam=2, length_penalty=0.5))


def runs():
    data = HERE / "pairs.tsv"
    corpus = load_corpus(data, langs=["en", "fr"], encoding="utf-8")
    tokenizer = train_tokenizer(corpus, kind="word", size=100)
    sentence, translation = corpus.train[0]
    show("corpus", len(corpus.train), corpus.val, corpus.test, len(tokenizer))
    show("tokenizer", tokenizer.encode(sentence), tokenizer.decode([6, 7]))

    small = {"width": 8, "tokenizer": "word", "warmup": 2, "lr": "0.02"}
    options = {"langs": ("en", "fr"), "encoding": None, "batch_tokens": 64, "seed": 1}
    options |= {"workers": 1, "device": "cpu", "plain": False, "evaluate": True}
    settings = small | {"hidden": 8}
    fit("luong", data, out="a", steps=4, settings=settings, **options)
    run = fit(out="a", epochs=2, resume=True)
    keys = "model", "run", "parameters", "steps", "target_tokens", "bleu", "perplexity"
    show("summary", isinstance(run, Run), run.path.name, [run.summary[k] for k in keys])
    run = load("a", device="cpu", model=None)
    show("translate", type(run.model).__name__, run.translate([sentence], 2, 1.0))
    show("nbest", run.nbest([sentence], 2, 0.0), run.score(sentence, translation))
    options = {"length_penalty": 1.0, "langs": ["en", "fr"], "encoding": "utf-8"}
    scores = run.evaluate(data, "test", 1, **options)
    show("evaluate", [scores[k] for k in ("bleu", "chrf", "perplexity", "sentences")])
    picture = run.attention(sentence, translation, None)
    picture.save("a.html", show="alignment")
    show("attention", picture.source, picture.target, picture.weights, [*picture.views])
    show(
        "InputError", refuses(InputError, run.generate), refuses(InputError, load, "z")
    )
    tuned = fit(init="a", minutes=0.001, out="b", evaluate=False)
    show("init", tuned.summary["steps"] > 0)

    fit(Bag, data, out="c", steps=2, settings=small | {"mix": 1}, evaluate=False)
    show("own", load("c", model=Bag).score(sentence, translation))
    show("explain", fit("rules", data, out="d").explain(sentence, None))
    settings = small | {"heads": 2, "layers": 1, "ffn": 8}
    run = fit("lm", HERE / "text.txt", out="e", steps=2, settings=settings, workers=1)
    show("generate", run.generate("The", temperature=0.5, top_k=3, seed=1)[:40])
    show("next_words", run.next_words("The", count=2))


TASK = '''"""Build: twice x."""

def twice(x):
    return x + x
'''
CHECK = '''
from tinyattn.models import Bahdanau
from tinyattn.train.exercises import (
    expect, expect_gradients, marks, small_translator, train_briefly
)

@marks(2)
def values(work, random, N=3):
    """It doubles."""
    x = random.tensor(N)
    expect(work.twice(x), 2 * x, "the result", {"It is not doubled.": x}, "Add.")
    expect_gradients(work.twice, x, hint="Use tensor ops.")

@marks(1, last=True)
def trains(work, random):
    """A translator learns."""
    return train_briefly(small_translator(Bahdanau, gru="pytorch"))
'''


def exercise():
    Path("mine/twice").mkdir(parents=True)
    Path("mine/twice/task.py").write_text(TASK, "utf-8")
    Path("mine/twice/check.py").write_text(CHECK, "utf-8")
    for words in (["start", "twice"], ["check", "twice.py", "--seed", "1"]):
        line = [sys.executable, "-m", "tinyattn", "exercise", *words]
        done = subprocess.run([*line, "--exercises", "mine"], capture_output=True)
    show("exercise", done.returncode, b"3 of 3" in done.stdout)


for part in [functions, tensors, layers, optimisers, translators, runs, exercise]:
    part()
