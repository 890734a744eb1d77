"""The names of `tinyattn.models`."""

import numpy as np
from checks import same, softmax

import tinyattn as ta
from tinyattn import models, optim

SOURCES, TARGETS = [[4, 5, 6], [7]], [[8], [9, 4]]
source, target = models.pad(SOURCES), models.pad(TARGETS)
assert source.tolist() == [[4, 5, 6, 3], [7, 3, 0, 0]] and models.PAD == 0


class Bag(models.Translator):
    def __init__(self, vocab_size, width=8):
        super().__init__(vocab_size, width, dropout=0.0, tied=False)

    def encode(self, source, mask):
        return (self.embed(source) * mask[:, :, None]).sum(axis=1, keepdims=True)

    def decode(self, state, ids):
        return ta.tanh(self.embed(ids) + 0.5 * state), state, {}


def log_p_of(model, source, target):
    """Of each real target token, from the logits."""
    features, _ = model.forward(source, target)
    log_p = np.log(softmax(model.output(features).numpy()))
    return np.take_along_axis(log_p, target[..., None], -1)[target != models.PAD]


def check_loss(model, sources=SOURCES):
    source = models.pad(sources)
    assert (model.special.pad, model.special.eos) == (0, 3)
    assert models.pad(sources, special=model.special).tolist() == source.tolist()
    assert model.embed(target).shape == (2, 3, 8)
    total = model.loss(source, target, label_smoothing=0.0)
    same(total, -log_p_of(model, source, target).sum())
    pairs = zip(sources, TARGETS, strict=True)
    same(total, sum(model.loss(models.pad([s]), models.pad([t])) for s, t in pairs))

    state = model.encode(source, source != models.PAD)
    features, _, _ = model.decode(state, np.full((2, 1), model.special.bos))
    same(features, model.forward(source, target)[0][:, :1])


def check_search(model):
    optimizer = optim.Adam(model.parameters(), lr=0.05)
    for _ in range(40):
        optimizer.zero_grad()
        model.loss(source, target).backward()
        optimizer.step()
    assert [list(ids) for ids in models.greedy(model, SOURCES)] == TARGETS
    steps = []
    [beam] = models.beam_search(
        model, SOURCES[:1], beam=2, length_penalty=0.0, watch=lambda *x: steps.append(x)
    )
    assert list(beam[0][0]) == TARGETS[0] and beam[0][1] > beam[1][1] and steps
    same(beam[0][1], log_p_of(model, source[:1], target[:1]).sum(), 1e-4)


RECURRENT = {"width": 8, "hidden": 8, "dropout": 0.0}
BLOCKS = {"width": 8, "heads": 2, "layers": 1, "ffn": 8, "dropout": 0.0}
for cls, settings in [
    (models.Sutskever, RECURRENT),
    (models.Cho, RECURRENT | {"gru": "paper"}),
    (models.Bahdanau, RECURRENT | {"gru": "pytorch"}),
    (models.Luong, RECURRENT | {"score": "dot", "attention": "local-p"}),
    (models.Transformer, BLOCKS | {"norm": "post", "positions": "rotary"}),
    (Bag, {}),
]:
    ta.seed(0)
    model = cls(10, **settings).eval()
    check_loss(model)
    if cls in (models.Transformer, Bag):
        check_search(model)
    if cls in (models.Bahdanau, models.Transformer):
        weights = model.forward(source, target)[1]["alignment"].numpy()
        same((weights * (source != models.PAD)[:, None]).sum(-1), np.ones((2, 3)))

check_loss(models.LanguageModel(10, **BLOCKS).eval(), sources=[[], []])
