"""The same files, opened here and by the transformers library."""

import shutil

import numpy as np
import pytest

import tinyattn as ta
from support import optional
from support.published import CONFIGS
from tinyattn import nn
from tinyattn.models import pad
from tinyattn.train import load

SOURCES = [[5, 0, 7, 3], [9], list(range(4, 44))]
TARGETS = [[0, 2, 8], [6, 6, 7, 30, 31, 2], list(range(50, 90))]
PROMPTS = ["The red cat", "L", "two\n\nlines, and  spaces ", "猫 😀"]


def theirs_in(folder, dtype="float64"):
    torch, transformers = optional("torch"), optional("transformers")
    kind = "Seq2SeqLM" if folder.name in ("t5", "flan") else "CausalLM"
    opener = getattr(transformers, f"AutoModelFor{kind}").from_pretrained
    return torch, opener(folder, dtype=getattr(torch, dtype))


def their_logits(torch, theirs, special, source, target):
    previous = torch.tensor([[special.bos, *target]])
    if not theirs.config.is_encoder_decoder:
        return theirs(previous).logits[0]
    source = torch.tensor([[*source, special.eos]])
    return theirs(source, decoder_input_ids=previous).logits[0]


@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize("name", CONFIGS)
def test_the_loss_and_every_gradient_of_a_padded_batch_agree(published, name, twins):
    folder = published(name)
    (torch, theirs), model = theirs_in(folder), load(folder).model
    for p in model.parameters():
        p.data = p.data.astype(np.float64)
    with ta.fused.enabled(twins):
        loss = model.loss(*(pad(x, special=model.special) for x in (SOURCES, TARGETS)))
    loss.backward()
    expected = sum(
        torch.nn.functional.cross_entropy(
            their_logits(torch, theirs, model.special, source, target),
            torch.tensor([*target, model.special.eos]),
            reduction="sum",
        )
        for source, target in zip(SOURCES, TARGETS, strict=True)
    )
    expected.backward()
    # That library does its norms and softmaxes in float32, whatever the dtype.
    assert loss.item() == pytest.approx(expected.item(), rel=1e-6)
    ours = dict(model.named_parameters())
    for their_name, p in theirs.named_parameters():
        for our_name, dw in model.converted(their_name, p.grad.numpy()).items():
            found = ours.pop(our_name).grad.numpy()
            np.testing.assert_allclose(found, dw, atol=1e-5 + 1e-4 * abs(dw).max())
    assert not ours


@pytest.mark.parametrize("name", CONFIGS)
def test_greedy_texts_agree_alone_and_batched(published, name):
    folder = published(name)
    (torch, theirs), run, expected = theirs_in(folder), load(folder), []
    for text in PROMPTS:
        source, ids, *_ = run.system.prompt(text, chat=False)
        given = torch.tensor([[*source, 1] if source else ids])
        options = {"attention_mask": torch.ones_like(given), "pad_token_id": 1}
        written = theirs.generate(given, max_new_tokens=8, do_sample=False, **options)
        expected.append(run.tokenizer.decode(written[0].tolist()))
    options = {"temperature": 0, "max_tokens": 8, "chat": False}
    assert [run.generate(text, **options) for text in PROMPTS] == expected
    assert run.generate(PROMPTS, **options) == expected


@pytest.mark.parametrize("name", CONFIGS)
def test_its_own_sharded_bfloat16_files_are_read(published, name, tmp_path):
    folder, saved = published(name), tmp_path / "saved"
    torch, theirs = theirs_in(folder, "bfloat16")
    theirs.save_pretrained(saved, max_shard_size=9000)
    shutil.copy(folder / "tokenizer.json", saved)
    assert len(list(saved.glob("*.safetensors"))) > 1
    model = load(saved).model
    features, _ = model(
        *(pad(x[:1], special=model.special) for x in (SOURCES, TARGETS))
    )
    expected = their_logits(
        torch, theirs.float(), model.special, SOURCES[0], TARGETS[0]
    )
    found = model.output(features[0]).numpy()
    np.testing.assert_allclose(found, expected.detach().numpy(), atol=1e-4)


@pytest.mark.parametrize("causal", [False, True])
def test_every_distance_has_t5s_bucket(causal):
    torch = optional("torch")
    t5 = optional("transformers.models.t5.modeling_t5")
    offsets = np.arange(-600, 600)
    expected = t5.T5Attention._relative_position_bucket(
        torch.tensor(offsets), not causal
    )
    assert nn.RelativeBias(1, causal).bucket(offsets).tolist() == expected.tolist()
