"""Runs and commands: what is made on one device means the same on the other."""

import json
import subprocess
import sys

import numpy as np
import pytest

from support import ROOT
from support.published import publish
from support.runs import no_frills
from tinyattn import DeviceError, backend
from tinyattn.train import fit, load
from tinyattn.train.cli import main
from tinyattn.train.trainer.sharding import Stepper

PAIRS = [
    (f"{colour} {animal}", f"{bete} {couleur}")
    for colour, couleur in [("red", "rouge"), ("blue", "bleu"), ("dark", "sombre")]
    for animal, bete in [("cat", "chat"), ("dog", "chien"), ("big fox", "gros renard")]
]
RECIPE = {"width": 8, "dropout": 0.3, "schedule": "constant", "lr": 0.02}
SIZES = {"bahdanau": {"hidden": 12}, "lm": {"heads": 2, "layers": 1, "ffn": 12}}


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    pairs, text = folder / "pairs.tsv", folder / "text.txt"
    pairs.write_text("".join(f"{a}\t{b}\n" for a, b in PAIRS), "utf-8")
    text.write_text("".join(f"{a}\n" for a, _ in PAIRS), "utf-8")

    def train(name, device, steps, model="bahdanau", **options):
        options |= {"settings": RECIPE | SIZES[model], "batch_tokens": 12, "workers": 1}
        data, out = text if model == "lm" else pairs, folder / name
        return fit(model, str(data), out=out, steps=steps, device=device, **options)

    return train


@pytest.fixture(scope="module")
def on_cpu(train):
    return train("cpu", "cpu", 4, evaluate=False)


@pytest.fixture(scope="module")
def on_gpu(train):
    return train("gpu", "cuda", 4)


def assert_same_model(run, expected):
    """By what it computes: Adam makes rounding large in a weight that has no effect."""
    found, wanted = ([r.score(*pair) for pair in PAIRS[:3]] for r in (run, expected))
    np.testing.assert_allclose(found, wanted, rtol=1e-4)


@pytest.mark.parametrize("lora", [0, 2])
def test_a_published_model_is_tuned_and_translates_as_on_the_cpu(tmp_path, lora):
    base = publish(tmp_path / "t5", "t5")
    splits = {"train": PAIRS, "val": PAIRS[:1], "test": PAIRS[:1]}
    options = {"steps": 2, "workers": 1, "evaluate": False, "settings": {"lora": lora}}
    with no_frills():
        on_cpu, on_gpu = (
            fit(data=splits, init=base, out=tmp_path / device, device=device, **options)
            for device in ("cpu", "cuda")
        )
    assert_same_model(load(on_gpu.path, "cuda"), on_cpu)
    texts = [load(base, d).generate("a", max_tokens=3) for d in ("cpu", "cuda")]
    assert texts[0] == texts[1]


def printed(capsys, *words):
    capsys.readouterr()
    assert main([*map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_fit_trains_on_the_device_what_it_trains_on_the_cpu(on_gpu, on_cpu):
    assert {p.device for p in on_gpu.model.parameters()} == {"cuda"}
    assert_same_model(on_gpu, on_cpu)


def test_a_run_resumes_on_either_device_with_the_same_dropout(train, on_cpu):
    train("moved", "cuda", 1, evaluate=False)
    train("moved", "cuda", 2, evaluate=False, resume=True)
    train("moved", "cpu", 3, evaluate=False, resume=True)
    assert_same_model(train("moved", "cuda", 4, evaluate=False, resume=True), on_cpu)


def test_a_gpu_run_opens_without_cupy(on_gpu):
    program = (
        "import sys; sys.modules['cupy'] = None; from tinyattn.train import load; "
        f"print(load({str(on_gpu.path)!r}).score(*{PAIRS[0]}))"
    )
    score = float(subprocess.check_output([sys.executable, "-c", program], cwd=ROOT))
    assert score == pytest.approx(on_gpu.score(*PAIRS[0]), rel=1e-5)


def test_a_cpu_run_opens_on_the_device(on_cpu):
    run = load(on_cpu.path, device="cuda")
    assert {p.device for p in run.model.parameters()} == {"cuda"}
    found, expected = (r.attention(*PAIRS[2]).weights for r in (run, on_cpu))
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_translate_and_evaluate_print_the_same(on_gpu, capsys):
    def on(device, command, *words):
        return printed(capsys, command, on_gpu.path, *words, "--device", device)

    assert on("cuda", "translate", "red cat") == on("cpu", "translate", "red cat")
    found, expected = on("cuda", "evaluate"), on("cpu", "evaluate")
    perplexity = pytest.approx(expected["perplexity"], rel=1e-4)
    assert found == expected | {"perplexity": perplexity}


def test_attention_draws_a_picture(on_gpu, capsys, tmp_path):
    out = tmp_path / "map.png"
    words = ["red cat", "--beam", 1, "--out", out, "--device", "cuda"]
    printed(capsys, "attention", on_gpu.path, *words)
    assert out.read_bytes().startswith(b"\x89PNG")


def test_generate_writes_the_same(train, capsys):
    words = ["generate", train("lm", "cuda", 2, "lm").path, "red", "--seed", 1]
    assert printed(capsys, *words, "--device", "cuda") == printed(capsys, *words)


def test_the_self_check_passes(capsys):
    words = ["--model", "sutskever", "--set", "layers=1", "--fused", "--device", "cuda"]
    assert printed(capsys, "gradcheck", *words)["passed"]


def test_a_step_that_runs_out_of_memory_names_the_fix(train, monkeypatch):
    cupy = backend.module_for("cuda")
    pool = cupy.get_default_memory_pool()
    monkeypatch.setattr(Stepper, "step", lambda *arguments: cupy.empty(2**27))
    pool.set_limit(2**26)
    try:
        with pytest.raises(DeviceError, match="--batch-tokens"):
            train("large", "cuda", 1)
    finally:
        pool.set_limit(0)
