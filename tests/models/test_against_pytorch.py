"""Whole models against the benchmark's PyTorch peers, on copied weights."""

import runpy

import numpy as np
import pytest

import tinyattn as ta
from support import ROOT, optional
from tinyattn.models import pad
from tinyattn.train.systems.catalog import MODELS
from tinyattn.train.trainer import checks

torch = optional("torch")
PEERS = runpy.run_path(str(ROOT / "benchmarks/peers.py"))["PEERS"]


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("transformer", {"norm": "post"}),
        ("transformer", {"norm": "pre"}),
        ("luong", {}),
        ("bahdanau", {"gru": "pytorch"}),
    ],
)
def test_loss_and_every_gradient_are_pytorchs(name, settings, twins):
    ours = checks.tiny(MODELS[name], settings).eval()
    random = np.random.default_rng(0)
    for p in ours.parameters():
        p.data = random.normal(0, 0.5, p.shape)
    source, target = pad([[4, 5], [6, 7, 8, 9], [5]]), pad([[9], [4, 4], [6, 7, 8]])

    theirs = PEERS[name](ours).eval()
    expected = theirs.loss(torch.tensor(source), torch.tensor(target), 0.1)
    expected.backward()
    with ta.fused.enabled(twins):
        loss = ours.loss(source, target, 0.1) / 9
        loss.backward()
    assert loss.item() == pytest.approx(expected.item(), rel=1e-12)

    # A peer built from our gradients has them in PyTorch's layout.
    for p in ours.parameters():
        p.data = p.grad.data
    pairs = zip(PEERS[name](ours).parameters(), theirs.parameters(), strict=True)
    for mine, parameter in pairs:
        np.testing.assert_allclose(mine.detach(), parameter.grad, atol=1e-11)
