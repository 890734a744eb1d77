"""The step that is read is the step that runs."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from support import ROOT, optional
from support.gpu_models import gradient
from support.runs import PAIRS, RECURRENT, train
from tinyattn import nn, noise, optim
from tinyattn.models import PAD, Luong, pad
from tinyattn.train.data.batches import as_examples, make_batches
from tinyattn.train.systems.catalog import MODELS
from tinyattn.train.trainer import checks
from tinyattn.train.trainer.recipe import Recipe
from tinyattn.train.trainer.sharding import Stepper

BATCH = [([4, 5], [6]), ([7], [8, 9, 10, 11])]


@pytest.mark.parametrize(
    ("decay", "decay_on"), [(0.0, "matrices"), (0.5, "matrices"), (0.5, "all")]
)
def test_a_step_clips_and_then_is_pytorchs_adamw(decay, decay_on):
    torch = optional("torch")
    model = checks.tiny(MODELS["transformer"], {"dropout": 0.0})
    recipe = Recipe(lr=1.0, clip=0.1, weight_decay=decay, decay_on=decay_on)
    weights = [torch.tensor(p.numpy(), requires_grad=True) for p in model.parameters()]
    groups = [
        {"params": [w], "weight_decay": decay * (w.ndim == 2 or decay_on == "all")}
        for w in weights
    ]
    theirs = torch.optim.AdamW(groups, 1, (0.9, 0.98))
    ours = Stepper(model, recipe)
    for step, rate in enumerate([0.01, 0.03, 0.02], 1):
        for w, g in zip(weights, gradient(ours, BATCH, step)[1:], strict=True):
            w.grad = torch.tensor(g)
        assert torch.nn.utils.clip_grad_norm_(weights, recipe.clip) > recipe.clip
        for group in theirs.param_groups:
            group["lr"] = rate
        theirs.step()
        ours.step(BATCH, step, rate)
    for p, w in zip(model.parameters(), weights, strict=True):
        np.testing.assert_allclose(p.numpy(), w.detach(), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("dropout", [0.0, 0.2])
def test_fit_and_a_loop_by_hand_give_the_same_bits(tmp_path, dropout):
    settings = {"dropout": dropout, "clip": 0.3}
    run = train(tmp_path / "run", settings=settings, steps=12, seed=3, plain=True)

    examples = as_examples(run.corpus.train, run.tokenizer)
    epochs = [np.random.default_rng([3, epoch, 0, 1]) for epoch in range(3)]
    batches = [batch for e in epochs for batch in make_batches(examples, 64, e)]
    with noise.seeded(3):
        model = Luong(len(run.tokenizer), dropout=dropout, **RECURRENT)
    optimizer = optim.Adam(model.parameters(), betas=(0.9, 0.98))
    norms = []
    for step, batch in enumerate(batches[:12], 1):
        source, target = pad([s for s, _ in batch]), pad([t for _, t in batch])
        with noise.seeded(3, step, 0):
            loss = model.loss(source, target, 0.1) / (target != PAD).sum()
        optimizer.zero_grad()
        loss.backward()
        norms.append(optim.clip_grad_norm(model.parameters(), 0.3))
        optimizer.lr = 0.02 * optim.trapezoid(step, 2, progress=(step - 1) / 12)
        optimizer.step()

    assert max(norms) > 0.3
    np.testing.assert_equal(run.model.state_dict(), model.state_dict())
    assert all(p.grad is None for p in run.model.parameters())


SCRIPT = """
import json, pathlib
from support.runs import PAIRS, train
run = train(pathlib.Path("run"), steps=6, settings={"clip": 0.1})
print(json.dumps([run.score(*PAIRS[0]), run.nbest([PAIRS[0][0]])[0][0][1]]))
"""
EDITS = {
    "clipping": (
        "tinyattn/optim/clipping.py",
        "if limit < norm < math.inf:",
        "if False:",
    ),
    "Adam": ("tinyattn/optim/optimizers.py", "w - lr * m_corrected /", "w - lr * m /"),
    "Optimizer": (
        "tinyattn/optim/base.py",
        "if p.grad is not None:",
        "if p.ndim == 2:",
    ),
    "loss": ("tinyattn/nn/loss.py", "log_softmax(logits)", "log_softmax(2 * logits)"),
    "step": ("train/trainer/step.py", "p.grad = gradient", "p.grad = -gradient"),
    "beam": (
        "models/search.py",
        "(len(prefix.ids) - 1) **",
        "(len(prefix.ids) + 5) **",
    ),
}


def result_with(folder, file=None, old=None, new=None):
    """The score of a pair and of the beam's best, from an edited copy of the source."""
    for name in ("tinyattn", "models", "train"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "setup.cfg", folder)
    if file:
        source = (folder / file).read_text("utf-8")
        assert source.count(old) == 1
        (folder / file).write_text(source.replace(old, new), "utf-8")
    env = os.environ | {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT / 'tests'}"}
    line = [sys.executable, "-c", SCRIPT]
    return json.loads(subprocess.check_output(line, cwd=folder, env=env))


@pytest.fixture(scope="module")
def unedited(tmp_path_factory):
    return result_with(tmp_path_factory.mktemp("source"))


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_to_the_textbook_changes_the_result(tmp_path, unedited, name):
    score, best = result_with(tmp_path, *EDITS[name])
    assert (score == pytest.approx(unedited[0], rel=1e-3)) == (name == "beam")
    assert name != "beam" or best != pytest.approx(unedited[1], rel=1e-3)


class Negated(nn.Linear):
    def forward(self, x):
        return -super().forward(x)


class TwoLayers(nn.Module):
    def __init__(self, width, vocab_size):
        self.first, self.second = nn.Linear(width, 5), nn.Linear(5, vocab_size)

    def forward(self, x):
        return self.second(self.first(x) ** 2)


@pytest.mark.parametrize("head", [Negated, nn.Linear, TwoLayers])
def test_training_and_search_go_through_the_same_output_layer(tmp_path, capsys, head):
    class Mine(Luong):
        def __init__(self, vocab_size, **settings):
            super().__init__(vocab_size, **settings)
            self.output = head(self.width, vocab_size)

    assert checks.check_gradients(checks.tiny(Mine, {}), twins=True)
    run = train(tmp_path / "run", Mine, steps=20)
    assert "fused twins on" in capsys.readouterr().err
    by_search = np.exp(-run.score(*PAIRS[0]) / 6)  # five tokens and EOS
    assert run.system.perplexity(PAIRS[:1]) == pytest.approx(by_search, rel=1e-4)
    assert by_search < len(run.tokenizer) / 2


def test_each_parameter_keeps_its_dtype_and_what_a_callback_sets(tmp_path):
    class Mixed(Luong):
        def __init__(self, vocab_size, **settings):
            super().__init__(vocab_size, **settings)
            self.extra = nn.Parameter(np.zeros(3))

    def fill(progress):
        if progress.step == 1:
            progress.model.extra.data = np.full(3, 7.0)

    state = train(tmp_path / "run", Mixed, steps=3, callback=fill).model.state_dict()
    np.testing.assert_array_equal(state.pop("extra"), np.full(3, 7.0), strict=True)
    assert {w.dtype.name for w in state.values()} == {"float32"}
