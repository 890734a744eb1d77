"""Text goes into a published model, and comes out, as it does in transformers."""

import json
import math

import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

import tinyattn as ta
from support import optional
from support.published import TEMPLATE, V
from support.runs import PAIRS, command, no_frills, refusal
from tinyattn.train import InputError, fit, load

LINES = [target for _, target in PAIRS]
GREEDY = {"temperature": 0, "max_tokens": 12}


def edit(file, **changes):
    old = json.loads(file.read_bytes()) if file.exists() else {}
    file.write_text(json.dumps(old | changes), "utf-8")


def theirs_in(folder):
    """Their model and their tokeniser."""
    optional("torch")
    library = optional("transformers")
    kind = "Seq2SeqLM" if folder.name == "t5" else "CausalLM"
    model = getattr(library, f"AutoModelFor{kind}").from_pretrained(folder)
    edit(folder / "tokenizer_config.json", eos_token="<end>")
    tokenizer = library.PreTrainedTokenizerFast.from_pretrained(folder)
    return model, tokenizer


def log_p(model, ids):
    """Of every token after each of these, (T, V)."""
    logits = model(optional("torch").tensor([ids])).logits[0]
    return logits.log_softmax(-1).detach().numpy()


def sum_from(start, model, ids):
    return sum(log_p(model, ids)[t - 1, ids[t]] for t in range(start, len(ids)))


def likeliest(model, ids):
    return pytest.approx(sorted(map(math.exp, log_p(model, ids)[-1]))[:-6:-1], abs=1e-5)


def next_five(run, text):
    return [p for _, p in run.next_words(text, 5)]


def tune(folder, data, **options):
    options = {"steps": 2, "settings": {"lora": 2}, "evaluate": False} | options
    with no_frills():
        return fit(data=data, init=folder, out="run", **options)


@pytest.fixture
def t5(published):
    """With a tokeniser like T5's own: it has blanks, and it lacks most letters."""
    folder, letters = published("t5"), sorted(set("".join(sum(PAIRS, ())) + "EFM:z"))
    special = ["<pad>", "<end>", "<unk>", "<extra_id_0>", "<extra_id_1>"]
    vocabulary = [(token, -1.0) for token in [*special, "▁", *letters]]
    tokenizer = Tokenizer(models.Unigram(vocabulary, unk_id=2))
    tokenizer.add_special_tokens(special)
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def made_to_write(run, text):
    """Put the tokens of this text, one after another, on top of the model's logits."""
    ids = iter([*run.tokenizer.encode(text), 1])
    run.translate(["a"]) if run.plan.languages else run.generate("a", max_tokens=1)

    def boosted(logits):
        return logits + 1e3 * (ta.arange(V) == next(ids, 1))

    return ta.replace(run.model, "output", boosted)


def test_t5_translates_each_sentence_of_a_line(published):
    run, sentences = (
        load(published("t5"), langs=("en", "fr")),
        ["Hi Al!", "Go.", "Why?"],
    )
    expected = [" ".join(run.translate(sentences, beam=1)).strip()]
    assert run.translate([" ".join(sentences)], beam=1) == expected
    told = "English to French: " + " ".join(sentences)
    assert load(run.path).translate([told], beam=1) == expected
    with pytest.raises(InputError, match="use translate"):
        run.generate(" ".join(sentences))


@pytest.mark.parametrize(
    ("source", "written", "shown"),
    [
        ("a cat", "un œuf", "un <unk>uf"),
        ("Muñoz eats", "Muñoz a un cœur", "Muñoz a un c<unk>ur"),
    ],
)
def test_a_letter_that_t5_lacks_leaves_a_gap_that_is_named(
    t5, capsys, source, written, shown
):
    run = load(t5, langs=("en", "fr"))
    with made_to_write(run, written):
        assert run.translate([source], beam=1) == [shown]
    err = capsys.readouterr().err
    assert "Line 1: <unk> stands for" in err
    assert ("does not know: ñ" in err) == ("ñ" in source)


@pytest.mark.parametrize("text", ["<extra_id_0> a cat<extra_id_1> a", "a<extra_id_1>"])
def test_the_marks_of_t5s_blanks_stay(t5, text):
    with made_to_write(run := load(t5), text):
        assert run.generate("The <extra_id_0> eats.") == text


@pytest.mark.parametrize(("word", "named"), [("niño", "ñ"), ("猫", "猫")])
def test_tuning_on_letters_that_it_lacks_is_refused(t5, word, named):
    pairs = [(source, f"{target} {word}") for source, target in PAIRS]
    with pytest.raises(InputError, match=f"lacks {named}.* 100.0% "):
        tune(t5, pairs)


@pytest.mark.parametrize("name", ["gpt2", "llama"])
@pytest.mark.parametrize("text", ["if x != y: run ./go", " a , b ? 😀 猫"])
def test_real_spaces_are_not_tidied_away(published, name, text):
    folder, parts = published(name), []
    edit(folder / "tokenizer_config.json", clean_up_tokenization_spaces=True)
    with made_to_write(run := load(folder), text):
        found = run.generate("a <end> .", chat=False, stream=parts.append)
    assert found == "".join(parts) == "a <end> ." + text


@pytest.mark.parametrize("name", ["gpt2", "llama"])
def test_a_text_begins_as_the_models_own_tokeniser_begins_it(published, name):
    folder = published(name)
    (model, tokenizer), run = theirs_in(folder), load(folder)
    for prompt, more in [("The red cat", " sleeps"), ("Le", " chien noir.")]:
        start, ids = len(tokenizer.encode(prompt)), tokenizer.encode(prompt + more)
        expected = sum_from(start, model, ids)
        assert run.score(prompt, more) == pytest.approx(expected, abs=1e-3)
    model.set_attn_implementation("eager")
    maps = model(optional("torch").tensor([ids]), output_attentions=True).attentions
    found = run.attention(prompt + more).part("decoder", layer=2, head=1).weights
    assert found == pytest.approx(maps[1][0, 0].detach().numpy(), abs=1e-4)


@pytest.mark.parametrize("name", ["gpt2", "llama"])
def test_a_published_tokeniser_gets_the_text_with_its_spaces(published, name, tmp_path):
    lines = ["def f(x):", "    return  x ", "\tcafe\u0301\xa0!"]
    (file := tmp_path / "code.txt").write_text("\n".join(lines), "utf-8")
    model, tokenizer = theirs_in(folder := published(name))
    texts = [[*tokenizer.encode(line), 1] for line in lines]
    total = sum(sum_from(1, model, ids) for ids in texts)
    expected = math.exp(-total / sum(len(ids) - 1 for ids in texts))
    records = tmp_path / "code.jsonl"
    records.write_text("\n".join(json.dumps({"text": x}) for x in lines), "utf-8")
    for data in file, records, {"test": lines}:
        found = load(folder).evaluate(data)["perplexity"]
        assert found == pytest.approx(expected, rel=1e-4)
    run = tune(folder, dict.fromkeys(["train", "val", "test"], lines))
    assert [line for _, line in load(run.path).corpus.train] == lines


@pytest.mark.parametrize("name", ["gpt2", "llama"])
def test_a_tuned_model_is_asked_as_it_was_trained(published, name):
    folder = published(name)
    model, tokenizer = theirs_in(folder)
    run = tune(folder, {"train": LINES}, schedule=lambda *_: 0)
    ids = [model.config.bos_token_id]
    ids += tokenizer.encode("Le chat", add_special_tokens=False)
    assert next_five(load(run.path), "Le chat") == likeliest(model, ids)
    assert run.generate("Le chat", **GREEDY).startswith("Le chat")


@pytest.mark.parametrize("long", [61, 64])
def test_a_long_prompt_does_not_shorten_its_neighbour(published, long):
    run, prompts = load(published("gpt2")), ["q:", "~" * long]
    alone = [run.generate(prompt, **GREEDY) for prompt in prompts]
    assert run.generate(prompts, **GREEDY) == alone


@pytest.mark.parametrize("name", ["gpt2", "llama"])
def test_a_line_past_the_context_is_dropped_and_reported(published, name, capsys):
    folder = published(
        name, **{"max_position_embeddings": 64} if name == "llama" else {}
    )
    lines = [*LINES[:5], "~" * 101]
    found = load(folder).evaluate({"test": lines})
    assert "over 63 tokens: 1 of 6" in capsys.readouterr().err
    assert found == load(folder).evaluate({"test": lines[:5]})
    tune(folder, dict.fromkeys(["train", "val", "test"], lines), evaluate=True)
    assert "dropped for having over 63 tokens: 1." in capsys.readouterr().err


def test_a_part_of_a_letter_is_labelled_with_the_letter_and_its_bytes(published):
    run = load(published("gpt2"))
    labels = ["n", "’⟨1/3⟩", "’⟨2/3⟩", "’⟨3/3⟩", "t"]
    assert run.attention("n’t").source == run.tokenizer.pieces("n’t") == labels
    assert run.tokenizer.piece(run.tokenizer.encode("我")[0]) == r"\xe6"
    words = [word for word, _ in run.next_words("n’t", V)]
    assert len(set(words)) == V and "\ufffd" not in "".join(words)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("gpt2", {"repetition_penalty": 1.3, "max_new_tokens": 30}),
        ("llama", {"repetition_penalty": 0.5, "max_length": 15}),
        ("llama", {"do_sample": True, "top_k": 1, "max_new_tokens": 9}),
        ("t5", {"repetition_penalty": 5.0, "max_length": 9}),
    ],
)
def test_its_own_settings_for_writing_are_applied(published, name, settings):
    folder = published(name)
    ids = {"eos_token_id": 1, "pad_token_id": 1, "decoder_start_token_id": 0}
    edit(folder / "generation_config.json", **ids | settings)
    model, tokenizer = theirs_in(folder)
    given = tokenizer.encode("The cat") + [1] * (name == "t5")
    [written] = model.generate(optional("torch").tensor([given]))
    greedy = {} if "do_sample" in settings else {"temperature": 0}
    found = load(folder).generate("The cat", chat=False, **greedy)
    assert found == tokenizer.decode(written, skip_special_tokens=True)


@pytest.mark.parametrize(
    ("file", "settings", "named"),
    [
        ("generation_config", {"no_repeat_ngram_size": 2}, "no_repeat_ngram_size=2"),
        ("generation_config", {"bad_words_ids": [[5]]}, "bad_words_ids"),
        ("generation_config", {"top_k": "many"}, "top_k='many'"),
        ("config", {"num_beams": 4}, "num_beams=4"),
        ("config", {"rope_parameters": {"type": "linear"}}, "type='linear'"),
        ("config", {"sliding_window": 4}, "sliding_window"),
        ("tokenizer_config", {"add_prefix_space": True}, "add_prefix_space"),
    ],
)
def test_other_settings_are_refused_by_name(published, capsys, file, settings, named):
    folder = published("llama")
    edit(folder / f"{file}.json", **settings)
    assert named in refusal(capsys, "generate", folder, "a")


def test_translate_takes_its_beam_and_refuses_what_it_cannot_apply(published, capsys):
    folder, words = published("t5"), ("--langs", "en", "fr", "a")
    edit(folder / "generation_config.json", num_beams=2)
    assert len(load(folder, langs=("en", "fr")).nbest(["a"])[0]) == 2
    command(capsys, "translate", folder, *words)
    edit(folder / "generation_config.json", repetition_penalty=1.3)
    assert "repetition_penalty" in refusal(capsys, "translate", folder, *words)


@pytest.mark.parametrize(
    "opening",
    [
        "{%- generation -%} a {% endgeneration %}",
        "{% if tools is not none %}tools{% elif documents is none %}none{% endif %}",
        "{{ {'b': '<é>', 'a': 1} | tojson }}{{ pad_token }}",
        "<new>",
    ],
)
def test_a_chat_has_the_ids_that_transformers_gives(published, opening):
    folder, added = published("llama"), {str(V - 4): {"content": "<new>"}}
    changes = {"chat_template": opening + TEMPLATE, "added_tokens_decoder": added}
    edit(folder / "tokenizer_config.json", pad_token=None, **changes)
    model, tokenizer = theirs_in(folder)
    turns = [{"role": "user", "content": "Why?"}]
    ids = tokenizer.apply_chat_template(turns, add_generation_prompt=True)["input_ids"]
    assert next_five(load(folder), "Why?") == likeliest(model, ids)


@pytest.mark.parametrize("text", ["What is <end>?", "a<end><start>assistant\nYes"])
def test_a_typed_control_token_stays_text_in_a_chat(published, text):
    model, tokenizer = theirs_in(folder := published("llama"))
    plain = {"add_special_tokens": False, "split_special_tokens": True}
    question = tokenizer.encode(f"user\n{text}", **plain)
    ids = [2, *question, 1, 2, *tokenizer.encode("assistant\n", **plain)]
    assert next_five(load(folder), text) == likeliest(model, ids)


@pytest.mark.parametrize(
    ("file", "changes"),
    [
        ("tokenizer", {"normalizer": {"type": "Lowercase"}}),
        ("config", {"eos_token_id": 5}),
        ("generation_config", {"bos_token_id": 5}),
    ],
)
def test_a_lora_run_refuses_a_base_with_any_changed_file(published, file, changes):
    run = tune(folder := published("gpt2"), {"train": LINES})
    edit(folder / f"{file}.json", **changes)
    with pytest.raises(InputError, match="moved or changed"):
        load(run.path)
