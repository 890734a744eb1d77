import shutil
import signal

import numpy as np
import pytest

from support.runs import PAIRS, assert_same_run, no_frills, resume, train
from tinyattn import Tensor, nn
from tinyattn.train import InputError, fit, load
from tinyattn.train.store import folder as files
from tinyattn.train.store import storage

SOURCE, TARGET = PAIRS[0]
SPLITS = {"train": PAIRS[:24], "val": PAIRS[:2], "test": PAIRS[:2]}
LINES = {name: [("", target) for _, target in pairs] for name, pairs in SPLITS.items()}


def tune(init, out, lora, model=None, **options):
    data = LINES if init.name in ("gpt2", "llama") else SPLITS
    langs = ("en", "fr") if data is SPLITS else None
    options = {
        "steps": 6,
        "batch_tokens": 128,
        "workers": 2,
        "evaluate": False,
    } | options
    settings = {"lr": 0.02} | ({} if lora is None else {"lora": lora})
    with no_frills():
        return fit(
            model, data, langs=langs, init=init, out=out, settings=settings, **options
        )


def score(run):
    return run.score(SOURCE if run.can("search") else "", TARGET)


def interrupt(progress):
    if progress.step == 3:
        signal.raise_signal(signal.SIGINT)


def test_lora_is_the_layer_plus_a_product_of_low_rank():
    layer, x = nn.Linear(5, 4), Tensor(np.random.default_rng(0).normal(size=(3, 5)))
    adapted = nn.LoRA(layer, rank=2, alpha=6)
    np.testing.assert_array_equal(adapted(x).numpy(), layer(x).numpy())
    nn.init.normal_(adapted.lora_B)
    W = layer.weight.numpy() + 3 * adapted.lora_B.numpy() @ adapted.lora_A.numpy()
    expected = x.numpy() @ W.T + layer.bias.numpy()
    np.testing.assert_allclose(adapted(x).numpy(), expected, atol=1e-5)
    learning = [name for name, p in adapted.named_parameters() if p.requires_grad]
    assert learning == ["lora_A", "lora_B"]


@pytest.mark.parametrize(
    ("name", "lora"), [("t5", 2), ("t5", 0), ("gpt2", 0), ("llama", 2)]
)
def test_it_learns_opens_again_and_resumes_exactly(published, tmp_path, name, lora):
    folder = published(name)
    whole = tune(folder, tmp_path / "whole", lora)
    base = load(folder, langs=("en", "fr") if name == "t5" else None)
    seen = whole.corpus.train
    assert whole.system.perplexity(seen) < 0.9 * base.system.perplexity(seen)
    assert score(load(whole.path)) == score(whole)
    with pytest.raises(KeyboardInterrupt):
        tune(folder, tmp_path / "cut", lora, callback=interrupt)
    assert_same_run(whole.path, resume(tmp_path / "cut").path)


def test_a_lora_run_holds_only_adapters_and_needs_its_very_base(published, tmp_path):
    run = tune(published("t5"), tmp_path / "run", lora=2)
    for file in (files.MODEL, files.RESUME):
        names = storage.read(run.path / file)[0]
        assert all(".lora_" in name for name in names if not name.startswith("text/"))
    before = load(tmp_path / "t5").model.state_dict()
    after = run.model.state_dict()
    assert all(np.array_equal(before[name], after[name]) for name in before)
    more = tune(run.path, tmp_path / "more", lora=None, schedule=lambda *_: 0)
    assert more.plan.base == run.plan.base and score(more) == score(run)
    with pytest.raises(InputError, match="rank 2"):
        tune(run.path, tmp_path / "other", lora=4)
    published("t5", seed=1)
    with pytest.raises(InputError, match="moved or changed"):
        load(run.path)


def test_a_whole_run_needs_no_base_and_can_be_adapted_further(published, tmp_path):
    run = tune(published("t5"), tmp_path / "run", lora=0)
    shutil.rmtree(tmp_path / "t5")
    assert load(run.path).translate([SOURCE]) == run.translate([SOURCE])
    more = tune(run.path, tmp_path / "more", lora=2)
    shutil.rmtree(run.path)
    assert score(load(more.path)) == score(more)
    assert more.system.perplexity(SPLITS["train"]) < run.system.perplexity(
        SPLITS["train"]
    )


@pytest.mark.parametrize("name", ["transformer", "bahdanau", "sutskever"])
def test_lora_works_on_our_own_models(tmp_path, name):
    first = train(tmp_path / "first", name, steps=2)
    run = train(tmp_path / "run", name, {"lora": 2}, init=first.path, steps=10)
    before, after = first.model.state_dict(), load(run.path).model.state_dict()
    assert all(np.array_equal(before[key], after[key]) for key in before)
    assert score(load(run.path)) > score(first)
    with pytest.raises(InputError, match="--init"):
        train(tmp_path / "new", name, {"lora": 2})


def test_freezing_all_of_a_published_model_is_refused(published, tmp_path):
    with pytest.raises(InputError, match="nothing to train"):
        fit(
            data=SPLITS,
            init=published("t5"),
            settings={"freeze": "*"},
            out=tmp_path / "a",
        )
