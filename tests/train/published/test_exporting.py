"""Tuned models go to transformers and peft, and peft's adapters come here."""

import json
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from support import optional
from support.published import TEMPLATE
from support.runs import PAIRS, command, no_frills, refusal, train
from tinyattn.models import pad
from tinyattn.train import InputError, export, fit, load

IDS = [5, 9, 7, 3, 40, 41, 8]
CONFIG = "adapter_config.json"


def tuned(init, lora, out="run", langs=("en", "fr"), **settings):
    """After one step, everything that learns is shaken, so that no mistake is small."""
    is_t5 = Path(init).name in ("t5", "flan")
    pairs = [(source * is_t5, target) for source, target in PAIRS[:4]]
    data = {"train": pairs, "val": pairs[:1], "test": pairs[:1]}
    options = {"steps": 1, "evaluate": False, "langs": langs if is_t5 else None}
    with no_frills():
        settings |= {"lora": lora}
        run = fit(data=data, init=init, out=out, settings=settings, **options)
    random = np.random.default_rng(0)
    for p in run.model.parameters():
        if p.requires_grad:
            p.data[...] = random.normal(0, 0.2, p.shape)
    return run


def ours(run):
    model = run.model
    with model.evaluating():
        features, _ = model(*[pad([IDS], special=model.special)] * 2)
        return model.output(features).numpy()[0]


def theirs(model):
    torch, config = optional("torch"), model.config
    if config.is_encoder_decoder:
        inputs = {"input_ids": [*IDS, 1], "decoder_input_ids": [0, *IDS]}
    else:
        inputs = {"input_ids": [config.bos_token_id, *IDS]}
    found = model.eval()(**{key: torch.tensor([ids]) for key, ids in inputs.items()})
    return found.logits[0].detach().numpy()


def kind_of(name):
    return "Seq2SeqLM" if name in ("t5", "flan") else "CausalLM"


def in_transformers(name, folder):
    opener = getattr(optional("transformers"), f"AutoModelFor{kind_of(name)}")
    model, report = opener.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values())
    return model


def in_peft(name, folder):
    return getattr(
        optional("peft"), f"AutoPeftModelFor{kind_of(name)}"
    ).from_pretrained(folder)


def assert_same(a, b):
    np.testing.assert_allclose(a, b, atol=1e-4)


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_bytes()) | changes), "utf-8")


def made_by_peft(name, folder="lora", **settings):
    peft, torch = optional("peft"), optional("torch")
    torch.manual_seed(0)
    settings = {"r": 2, "lora_alpha": 3, "init_lora_weights": False} | settings
    config = peft.LoraConfig(fan_in_fan_out=name == "gpt2", **settings)
    model = peft.get_peft_model(in_transformers(name, name), config)
    model.save_pretrained(folder)
    return model


@pytest.mark.parametrize("name", ["t5", "flan", "gpt2", "llama3", "qwen2", "qwen3"])
def test_both_exports_of_a_lora_run_give_its_logits_everywhere(published, name):
    base = published(name)
    run = tuned(base, lora=2)
    export(run, "whole")
    export(run, "lora", adapter=True)
    assert abs(ours(run) - ours(load(base))).max() > 0.1
    assert_same(theirs(in_transformers(name, "whole")), ours(run))
    assert_same(theirs(in_peft(name, "lora")), ours(run))
    assert_same(ours(load("whole")), ours(run))
    assert_same(ours(load("lora")), ours(run))


@pytest.mark.parametrize("name", ["t5", "gpt2", "qwen2", "qwen3"])
def test_a_run_without_lora_is_exported_without_its_base(published, name, capsys):
    tuned(base := published(name), lora=0, eps=0.1).save_model()
    shutil.rmtree(base)
    command(capsys, "export", "run", "--out", "whole")
    assert_same(theirs(in_transformers(name, "whole")), ours(load("run")))
    assert "--set lora" in refusal(capsys, "export", "run", "--out", "b", "--adapter")


@pytest.mark.parametrize("adapter", [False, True])
@pytest.mark.parametrize("name", ["gpt2", "llama"])
def test_an_export_begins_a_text_as_its_run_does(published, name, adapter):
    run = tuned(published(name), lora=1)
    export(run, "out", adapter=adapter)
    tokenizer = optional("transformers").AutoTokenizer.from_pretrained("out")
    assert tokenizer("The cat").input_ids == run.system.opening("The cat")
    assert load("out").system.opening("The cat") == run.system.opening("The cat")
    assert tokenizer.chat_template == (TEMPLATE if name == "llama" else None)


@pytest.mark.parametrize("adapter", [False, True])
def test_an_export_is_asked_in_the_template_that_its_run_learned(published, adapter):
    with no_frills():
        options = {"steps": 1, "evaluate": False, "settings": {"lora": 1}}
        run = fit(data=[("Who?", "A cat.")], init=published("gpt2"), **options)
    export(run, "out", adapter=adapter)
    turns = [{"role": x, "content": "Hi"} for x in ("user", "assistant", "user")]
    tokenizer = optional("transformers").AutoTokenizer.from_pretrained("out")
    found = tokenizer.apply_chat_template(turns, add_generation_prompt=True)
    assert found["input_ids"] == run.ids(turns) == load("out").ids(turns)


@pytest.mark.parametrize("adapter", [False, True])
def test_t5_keeps_a_pair_of_languages_that_it_learned(published, adapter):
    run = tuned(published("t5"), lora=1, langs=("en", "es"))
    export(run, "out", adapter=adapter)
    expected = pytest.approx(run.score(*PAIRS[0]), abs=1e-3)
    assert load("out", langs=("en", "es")).score(*PAIRS[0]) == expected


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("t5", {"target_modules": ["q", "v", "wo"], "use_rslora": True}),
        ("gpt2", {"target_modules": ["c_attn", "c_proj"], "layers_to_transform": [1]}),
        (
            "qwen3",
            {"target_modules": "all-linear", "rank_pattern": {"k_proj": 3}}
            | {"alpha_pattern": {r"0\.self_attn\.q_proj": 7}},
        ),
    ],
)
def test_pefts_adapter_opens_and_can_be_tuned_further(published, name, settings):
    published(name)
    expected = theirs(made_by_peft(name, f"from/{name}", **settings))
    assert_same(ours(load(f"from/{name}")), expected)
    run = tuned(f"from/{name}", lora=1)
    run.save_model()
    export(load("run"), "both", adapter=True)
    assert_same(theirs(in_peft(name, "both")), ours(run))
    edit(Path("from", name, CONFIG), lora_alpha=4)
    with pytest.raises(InputError, match="moved or changed"):
        load("run")


def test_an_adapter_that_would_give_other_results_is_refused(published, capsys):
    export(tuned(published("llama"), lora=1), "good", adapter=True)
    published("gpt2")
    for changes, said in [
        ({"use_dora": True}, "use_dora"),
        ({"modules_to_save": ["lm_head"]}, "modules_to_save"),
        ({"peft_type": "IA3"}, "IA3"),
        ({"bias": "all"}, "bias"),
        ({"init_lora_weights": "pissa"}, "pissa"),
        ({"lora_alpha": float("nan")}, "lora_alpha=nan"),
        ({"base_model_name_or_path": "gpt2"}, "for another model"),
        ({"base_model_name_or_path": "bad"}, "is not here"),
        ({"base_model_name_or_path": None}, "is not here"),
    ]:
        edit(
            shutil.copytree("good", Path("bad"), dirs_exist_ok=True) / CONFIG, **changes
        )
        assert said in refusal(capsys, "generate", "bad")
    file = Path("good/adapter_model.safetensors")
    weights = load_file(file)
    save_file(weights | {"base_model.model.lm_head.weight": np.ones(1)}, file)
    assert "lm_head" in refusal(capsys, "generate", "good")
    save_file(dict(list(weights.items())[1:]), file)
    assert "lacks its other half" in refusal(capsys, "generate", "good")
    file.rename(file.with_suffix(".bin"))
    assert "pickle" in refusal(capsys, "generate", "good")


def test_what_cannot_be_exported_leaves_every_file_as_it_was(published, capsys):
    run = tuned(base := published("llama"), lora=1, base=7.0)
    before = {file: file.read_bytes() for file in base.iterdir()}
    for out in (base, base / "config.json", "run"):
        assert "not an empty folder" in refusal(capsys, "export", "run", "--out", out)
    assert before == {file: file.read_bytes() for file in base.iterdir()}
    assert "settings" in refusal(capsys, "export", "run", "--out", "new", "--adapter")
    own = train(Path("own"), "transformer", steps=1)
    assert "Only these" in refusal(capsys, "export", own.path, "--out", "new")
    full = mock.patch("safetensors.numpy.save_file", side_effect=OSError("No space"))
    with full, pytest.raises(InputError, match="No space"):
        export(run, "new")
    assert not list(Path("new").iterdir())
