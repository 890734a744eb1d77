"""The residual stream, the heads and the feed-forward layer: one name in every model.

The published models are tiny, with random weights. The oracle is transformers.
"""

from contextlib import ExitStack
from xml.etree import ElementTree

import numpy as np
import pytest

import tinyattn as ta
from support import optional
from support.runs import train
from tinyattn.models import LanguageModel, Transformer
from tinyattn.train import InputError, load
from tinyattn.train.examples.patch_heads import patched
from tinyattn.train.trainer.weights import add_adapters

PARTS = "residual_stream", "self_attention.head_outputs", "feed_forward"
T5 = "{}.block.{}", "layer.0.SelfAttention.o", "layer.{}.DenseReluDense"
THEIRS = {  # the block; the layer that reads the joined heads; the feed-forward layer
    "gpt2": ("transformer.h.{1}", "attn.c_proj", "mlp"),
    "llama": ("model.layers.{1}", "self_attn.o_proj", "mlp"),
    "t5": T5,
    "flan": T5,
}
IDS = np.array([[5, 9, 7, 30, 4], [8, 8, 31, 6, 12]])
SOURCE = np.array([[7, 6, 1], [9, 4, 1]])


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=2e-4)


def both(published, name):
    torch, transformers = optional("torch"), optional("transformers")
    kind = "Seq2SeqLM" if THEIRS[name] is T5 else "CausalLM"
    opener = getattr(transformers, f"AutoModelFor{kind}").from_pretrained
    folder = published(name)
    return torch, load(folder), opener(folder).requires_grad_(False)


def hook(theirs, name, stack, layer, part, f):
    """In a `with` block, f is applied to that part. They have the heads joined."""
    block, heads, feed_forward = THEIRS[name]
    block = theirs.get_submodule(block.format(stack, layer))
    if part == "self_attention.head_outputs":
        return block.get_submodule(heads).register_forward_pre_hook(lambda _, x: f(*x))
    if part == "feed_forward":
        block = block.get_submodule(feed_forward.format(1 + (stack == "decoder")))
    return block.register_forward_hook(
        lambda _, x, y: (f(y[0]), *y[1:]) if isinstance(y, tuple) else f(y)
    )


def logits_of(model, ids=IDS):
    return model.output(model.decode(model.encode(SOURCE, SOURCE > 0), ids)[0]).numpy()


def second_head_reversed(y):
    return ta.where(np.arange(y.shape[1])[:, None, None] == 1, -y, y)


@pytest.mark.parametrize("name", THEIRS)
def test_each_part_is_watched_and_replaced_as_by_a_hook_in_transformers(
    published, name
):
    torch, run, theirs = both(published, name)
    model, given = run.model, {"input_ids": torch.tensor(IDS)}
    if THEIRS[name] is T5:
        given = {
            "input_ids": torch.tensor(SOURCE),
            "decoder_input_ids": given["input_ids"],
        }
    width = model.decoder.blocks[0].self_attention.head_width
    places = [("decoder", 0), ("encoder" if THEIRS[name] is T5 else "decoder", 1)]
    for (stack, layer), part in ((a, b) for a in places for b in PARTS):
        is_heads, kept = part == PARTS[1], []

        def change(y, is_heads=is_heads, kept=kept):
            kept.append(y.numpy())
            signs = torch.where(torch.arange(y.shape[-1]) // width == 1, -1, 1)
            return y * signs if is_heads else y * y

        with hook(theirs, name, stack, layer, part, change):
            expected = theirs(**given).logits.numpy()
        ours = f"{stack}.blocks.{layer}.{part}"
        for twins in (False, True):
            with model.evaluating(), ta.fused.enabled(twins):
                with ta.watch(model, ours) as seen:
                    plain = logits_of(model)
                f = second_head_reversed if is_heads else lambda y: y * y
                with ta.replace(model, ours, f):
                    close(logits_of(model), expected)
            [call] = seen[ours]
            y = call.output.swapaxes(1, 2) if is_heads else call.output
            close(y.numpy().reshape(kept[0].shape), kept[0])
            assert abs(plain - expected).max() > 0.01


SMALL = {"width": 8, "heads": 2, "layers": 2, "ffn": 6}
MODERN = {"kv_heads": 1, "positions": "rotary", "feed_forward": "swiglu"}
OURS = {
    "lm": lambda: LanguageModel(40, **SMALL),
    "post-norm": lambda: LanguageModel(40, **SMALL, norm="post"),
    "modern": lambda: LanguageModel(40, **SMALL, **MODERN, normalizer="rms"),
    "transformer": lambda: Transformer(40, **SMALL),
}


@pytest.mark.parametrize("lora", [False, True])
@pytest.mark.parametrize("name", [*OURS, "gpt2", "llama"])
def test_a_token_at_a_time_with_twins_gives_what_the_plain_whole_does(
    published, name, lora
):
    ta.seed(0)
    model = OURS[name]() if name in OURS else load(published(name)).model
    if lora:
        add_adapters(model, 2)
        for key, p in model.named_parameters():
            p.data = p.data + 0.05 * ("lora_B" in key)
    names = [f"decoder.blocks.{n}.{part}" for n in range(2) for part in PARTS]
    with model.evaluating(), ExitStack() as blocks:
        untouched = logits_of(model)
        blocks.enter_context(ta.replace(model, names[1], second_head_reversed))
        with ta.watch(model, *names) as whole:
            expected = logits_of(model)
        with ta.fused.enabled(), ta.watch(model, *names) as steps:
            state = model.encode(SOURCE, SOURCE > 0)
            for t in range(IDS.shape[1]):
                features, state, _ = model.decode(state, IDS[:, t : t + 1])
        close(model.output(features[:, 0]).numpy(), expected[:, -1])
    assert abs(untouched - expected).max() > 0.01
    for key in names:
        joined = ta.concatenate([call.output for call in steps[key]], axis=-2)
        close(joined.numpy(), whole[key][0].output.numpy())


def test_a_change_to_the_stream_steers_what_a_run_writes(published):
    run = load(published("gpt2"))
    token = run.ids("cat")[0]
    push = 100 * run.model.output.weight[token] / run.model.decoder.norm.weight
    with ta.replace(run.model, "decoder.blocks.1.residual_stream", lambda x: x + push):
        [(likeliest, _)] = run.next_words("The red", 1)
        text = run.generate("The red", temperature=0, max_tokens=3)
    [first] = [i for i in range(300) if run.tokenizer.piece(i) == likeliest]
    assert text == "The red" + run.tokenizer.decode([first] * 3)
    assert text != run.generate("The red", temperature=0, max_tokens=3)


def test_a_name_that_is_nearly_right_is_suggested():
    for wrong in ("decoder.blocks.1.residual", "blocks.1.residual_stream"):
        with pytest.raises(ValueError, match=r"are: decoder.blocks.1.residual_stream"):
            ta.watch(OURS["lm"](), wrong).__enter__()


@pytest.mark.parametrize("name", ["gpt2", "llama"])
def test_patching_gives_what_hooks_give_with_no_cache(published, name):
    torch, run, theirs = both(published, name)
    other, right, wrong = IDS[::-1] + 1, [4, 5], [6, 9]
    with run.model.evaluating():
        best, base, added = patched(run.model, IDS, other, right, wrong)

    def lead(ids):
        logits = theirs(torch.tensor(ids)).logits[:, -1].numpy()
        return (logits[[0, 1], right] - logits[[0, 1], wrong]).mean()

    close([best, base], [lead(IDS), lead(other)])
    for layer, head in np.ndindex(added.shape):
        kept = []
        with hook(theirs, name, "decoder", layer, PARTS[1], kept.append):
            lead(IDS)

        def patch(y, head=head, kept=kept):
            shape = *IDS.shape, added.shape[1], -1
            y.view(shape)[:, -1, head] = kept[0].view(shape)[:, -1, head]

        with hook(theirs, name, "decoder", layer, PARTS[1], patch):
            close(added[layer, head], lead(other) - base)


@pytest.mark.parametrize("name", ["gpt2", "llama"])
def test_the_lens_reads_the_hidden_states_of_transformers(published, name):
    torch, run, theirs = both(published, name)
    text = "The red <b>cat</b> & 猫\n"
    lens, ids = run.logit_lens(text), run.ids(text)
    *early, last = theirs(torch.tensor([ids]), output_hidden_states=True).hidden_states
    norm = theirs.transformer.ln_f if name == "gpt2" else theirs.model.norm
    p = theirs.lm_head(torch.cat([*map(norm, early), last])).softmax(-1).numpy()
    close(lens.probabilities, p.max(axis=-1))
    assert lens.guesses == [[*map(run.tokenizer.piece, x)] for x in p.argmax(axis=-1)]
    assert lens.tokens == run.tokenizer.labels(ids)
    svg = ElementTree.fromstring(lens.svg())
    cells = [x.get("fill-opacity") for x in svg if x.get("fill-opacity")]
    np.testing.assert_allclose(np.float32(cells), p.max(axis=-1).T.flat, atol=1e-3)
    assert set(lens.tokens) <= {x.text for x in svg}


@pytest.mark.parametrize("norm", ["pre", "post"])
def test_the_top_of_the_lens_is_what_the_run_predicts(tmp_path, norm):
    run = train(tmp_path / "run", "lm", {"norm": norm}, steps=20)
    lens = run.logit_lens("The zebra cat")
    [(token, p)] = run.next_words("The zebra cat", 1)
    assert (lens.guesses[-1][-1], lens.probabilities[-1, -1]) == (
        token,
        pytest.approx(p, rel=1e-4),
    )
    assert len(lens.tokens) == lens.probabilities.shape[1]
    lens.save(tmp_path / "lens.png")


def test_the_lens_reads_a_conversation_in_its_template(published):
    run, turns = load(published("llama")), [{"role": "user", "content": "The cat?"}]
    best = run.logits(turns).argmax(axis=1)
    assert run.logit_lens(turns).guesses[-1] == [*map(run.tokenizer.piece, best)]


def test_the_lens_refuses_a_translator_and_a_text_that_does_not_fit(published):
    with pytest.raises(InputError, match="language model"):
        load(published("t5")).logit_lens("The cat")
    with pytest.raises(InputError, match="at most 64"):
        load(published("gpt2")).logit_lens("cat " * 99)
