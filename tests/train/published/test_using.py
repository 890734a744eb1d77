"""A published model is a run like any other."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import tinyattn as ta
from support.published import CONFIGS
from support.runs import PAIRS, command, refusal, train, write_pairs
from tinyattn.models import beam_search, greedy, search
from tinyattn.train import InputError, load
from tinyattn.train.trainer import machine

EN_FR = "--langs", "en", "fr"


def test_langs_put_the_models_own_prefix_before_the_source(published, capsys):
    folder = published("t5")
    [told] = load(folder).translate(["English to French: The cat."])
    assert "knows --langs en fr" in refusal(capsys, "translate", folder, "The cat.")
    assert load(folder, langs=("English", "fra")).translate(["The cat."]) == [told]
    out, _ = command(capsys, "translate", folder, *EN_FR, "The cat.", "--json")
    assert json.loads(out) == [told]


def test_every_search_goes_by_the_models_own_special_ids(published):
    model, sources = load(published("flan")).model, [[3, 0, 2], [7]]
    assert [h[0].ids for h in beam_search(model, sources, 1)] == greedy(model, sources)
    for source, found in zip(sources, beam_search(model, sources, 3), strict=True):
        plain = search.beam_search_one(model, source, 3)
        assert [h.ids for h in found] == [h.ids for h in plain]
        log_p, _ = search.force(model, source, found[0].ids)
        assert found[0].score == pytest.approx(log_p.mean(), abs=1e-4)


def test_a_question_goes_into_the_chat_template(published):
    run = load(published("llama"))
    chat = "<start>user\nWhy {{ 1 }}?<end><start>assistant\n"
    assert run.system.prompt("Why {{ 1 }}?", chat=True).ids == run.tokenizer.encode(
        chat
    )
    assert run.system.prompt("Why", chat=False).ids == [2, *run.tokenizer.encode("Why")]
    assert run.generate("Why?", max_tokens=5) == run.generate("Why?", max_tokens=5)
    assert run.generate("Why?", max_tokens=5, chat=False).startswith("Why?")


def test_a_template_cannot_reach_python(published):
    folder = published("llama")
    (folder / "chat_template.jinja").write_text(
        "{{ ''.__class__.__mro__[1] }}", "utf-8"
    )
    with pytest.raises(InputError, match="template fails.*unsafe.*--no-chat"):
        load(folder).generate("Why?")


@pytest.mark.parametrize("name", CONFIGS)
def test_the_streamed_parts_make_the_text(published, name, capsys):
    folder, parts = published(name), []
    options = {"seed": 1, "top_p": 0.9, "max_tokens": 20}
    text = load(folder).generate("Le chat", stream=parts.append, **options)
    assert len(parts) > 3 and "".join(parts) == text
    flags = "--seed", 1, "--top-p", 0.9, "--max-tokens", 20
    out, _ = command(capsys, "generate", folder, "Le chat", *flags, "--json")
    assert json.loads(out) == [text]
    assert "\x1b" not in command(capsys, "generate", folder, "a\x1b[2J", *flags)[0]


def test_gpt2_never_reads_past_its_positions(published, capsys):
    run = load(published("gpt2"))
    run.generate("~" * 60, temperature=0)
    assert "cut at 5 tokens; it can read no more" in capsys.readouterr().err
    with pytest.raises(InputError, match="65 tokens.*at most 64"):
        run.generate("~" * 65)
    with pytest.raises(InputError, match="63 at most"):
        run.attention("~" * 64)


@pytest.mark.parametrize("name", ["t5", "gpt2", "llama"])
def test_one_can_look_inside(published, name, capsys):
    folder, rest = published(name), ["Le chat"] * (name == "t5")
    run = load(folder)
    picture, steps = (
        run.attention("The cat", *rest),
        run.attention_steps("The cat", *rest),
    )
    one = picture.part("decoder", layer=2, head=1).weights
    np.testing.assert_allclose(
        one, steps["decoder.blocks.1.self_attention"].weights[0], atol=1e-6
    )
    assert all(v.computations for k, v in picture.views.items() if k != "alignment")
    assert run.gradients("The cat", *rest).weights.sum(axis=1) == pytest.approx(1)
    words = run.next_words("The cat", 320)
    assert sum(p for _, p in words) == pytest.approx(1, abs=1e-4)
    with ta.replace(
        run.model, "decoder.blocks.1.self_attention.value", lambda v: 0 * v
    ):
        assert run.next_words("The cat", 320) != words
    flags = "--show", "decoder", "--out", "a.html", "--layer", 2, "--head"
    command(capsys, "attention", folder, "The cat", *flags, 1)
    assert "layers 1 to 2" in refusal(capsys, "attention", folder, "The cat", *flags, 9)


def test_it_is_scored_and_compared_beside_a_run(published, capsys, tmp_path):
    folder, ours = published("t5"), train(tmp_path / "run", steps=2)
    test = write_pairs(tmp_path / "test.tsv", ours.corpus.test)
    out, _ = command(capsys, "evaluate", folder, "--data", test, *EN_FR, "--json")
    for more in [ours.path], ["--data", test, *EN_FR]:
        compared = json.loads(command(capsys, "compare", folder, *more, "--json")[0])
        assert compared["rows"][0]["runs"][0]["chrf"] == json.loads(out)["chrf"] > 0
        assert "pretrained on other data" in compared["warnings"][0]
    assert "Give --data" in refusal(capsys, "evaluate", folder)
    assert "Give --data" in refusal(capsys, "compare", folder, folder)


def test_a_tokenised_corpus_is_given_to_it_as_ordinary_text(published, monkeypatch):
    run, asked = load(published("t5"), langs=("en", "fr")), []
    answer = [[("Le chat noir dort, ici.", 0.0)]]
    monkeypatch.setattr(
        run.system, "search", lambda texts, *_: asked.extend(texts) or answer
    )
    pair = "the cat sleeps , here .", "le chat noir dort , ici ."
    assert run.evaluate([pair])["bleu"] == pytest.approx(100)
    assert asked == ["The cat sleeps, here."]


def test_gradcheck_takes_its_miniature(published, capsys):
    out, _ = command(
        capsys, "gradcheck", "--model", published("llama"), "--set", "layers=1"
    )
    assert "feed_forward.gate.weight" in out and "All 12 gradients hold" in out


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("gpt2", {"model_type": "bert"}, "model_type='bert' is not implemented"),
        ("gpt2", {"architectures": ["GPT2DoubleHeadsModel"]}, "GPT2DoubleHeadsModel"),
        ("gpt2", {"activation_function": "relu"}, "activation_function='relu'"),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}, "inverse_layer_idx"),
        ("gpt2", {"auto_map": {"AutoModel": "mine.Model"}}, "auto_map"),
        ("gpt2", {"n_layer": 3}, "nothing for decoder.blocks.2"),
        ("gpt2", {"n_layer": 1}, "no place for h.1"),
        ("gpt2", {"n_layer": 10**9}, "larger than the limit"),
        ("gpt2", {"n_inner": 11}, "mlp.c_fc"),
        ("gpt2", {"n_head": "many"}, "heads=many"),
        ("gpt2", {"vocab_size": -1}, "Cannot run"),
        ("gpt2", {"eos_token_id": None}, "start and end tokens"),
        ("llama", {"rope_scaling": {"rope_type": "llama3"}}, "lacks 'factor'"),
        ("qwen2", {"use_sliding_window": True}, "use_sliding_window"),
        ("qwen3", {"layer_types": ["sliding_attention"] * 2}, "layer_types"),
        ("llama", {"rope_parameters": {"rope_type": "yarn"}}, "rope_type='yarn'"),
        ("llama", {"attention_bias": True}, "attention_bias"),
        ("llama", {"quantization_config": {"bits": 4}}, "quantization_config"),
        ("t5", {"feed_forward_proj": "gated-silu"}, "gated-silu"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(
    published, capsys, name, changes, message
):
    assert message in refusal(capsys, "generate", published(name, **changes), "a")


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_file_that_is_cut_short_is_named(published, capsys, file):
    path = published("gpt2") / file
    path.write_bytes(path.read_bytes()[:100])
    assert file in refusal(capsys, "generate", path.parent, "a")


def test_other_mistakes_get_a_short_message(published, capsys, monkeypatch):
    t5, gpt2 = published("t5"), published("gpt2")
    assert "knows are: en fr" in refusal(
        capsys, "translate", t5, "--langs", "fr", "en", "a"
    )
    assert "language model" in refusal(capsys, "translate", gpt2, PAIRS[0][0])
    assert "--init hf:" in refusal(capsys, "train", "--model", "gpt2")
    weights = load_file(gpt2 / "model.safetensors")
    save_file(
        {k: w.astype(np.int8) for k, w in weights.items()}, gpt2 / "model.safetensors"
    )
    assert "quantised" in refusal(capsys, "generate", gpt2)
    (gpt2 / "model.safetensors").rename(gpt2 / "pytorch_model.bin")
    assert "pickle" in refusal(capsys, "generate", gpt2)
    monkeypatch.setattr(machine, "free_memory", lambda: 1000)
    assert "GB of memory" in refusal(capsys, "generate", t5, "a")
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert '".[hub]"' in refusal(capsys, "generate", t5, "a")


def test_text_that_a_published_model_takes_badly_gets_a_warning(published, capsys):
    run = load(published("gpt2"))
    for text, warned in [("The cat", False), ("The cat ", True)]:
        run.next_words(text)
        assert ("ends in a space" in capsys.readouterr().err) == warned


def test_a_file_of_a_published_model_points_to_its_folder(published):
    with pytest.raises(InputError, match="Name its folder"):
        load(published("t5") / "model.safetensors")


def test_saving_never_replaces_published_weights(published):
    before = (file := published("gpt2") / "model.safetensors").read_bytes()
    with pytest.raises(InputError, match="fit"):
        load(file.parent).save(file.parent)
    assert file.read_bytes() == before
