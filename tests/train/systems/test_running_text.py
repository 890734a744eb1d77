"""A language model that learns one stream of text, and the numbers that it gives."""

import json
import math

import numpy as np
import pytest

from support import real_data, runs
from support.published import publish
from tinyattn.models import LanguageModel
from tinyattn.train import fit, load
from tinyattn.train.data import load_text
from tinyattn.train.errors import InputError

N = 12
TEXT = "".join(f"{en}\n\t{fr}  ▁\n\n" for en, fr in runs.PAIRS)
CUT = len(TEXT) * 9 // 10


def train(folder, settings=None, data=None, **options):
    (folder / "text.txt").write_text(TEXT, "utf-8", newline="\r\n")
    settings = {"block_size": N, "tokenizer": "char"} | (settings or {})
    options = {"steps": 20, "data": data or folder / "text.txt"} | options
    return runs.train(folder / "run", "lm", settings, **options)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("running"), evaluate=True)


def log_softmax(logits):
    return logits - np.log(np.exp(logits).sum(-1, keepdims=True))


def by_hand(run, ids):
    """log p after each of the ids, from the model alone."""
    with run.model.evaluating():
        features, _, _ = run.model.decode(None, np.array([ids]))
        return log_softmax(run.model.output(features[0]).numpy())


def test_the_text_keeps_its_spaces_and_its_last_tenth_is_held_out(run):
    assert run.corpus.train == [("", TEXT[:CUT])]
    assert run.corpus.val == run.corpus.test == [("", TEXT[CUT:])]


def test_val_loss_covers_every_held_out_token_but_the_first(run):
    ids, total = run.tokenizer.encode(TEXT[CUT:]), 0
    for i in range(0, len(ids) - 1, N):
        *read, _ = window = ids[i : i + N + 1]
        total -= by_hand(run, read)[range(len(read)), window[1:]].sum()
    assert run.summary["val_loss"] == pytest.approx(total / (len(ids) - 1), rel=1e-5)
    bits = total / math.log(2) / len(TEXT[CUT + 1 :].encode())
    assert run.summary["bits_per_byte"] == pytest.approx(bits, rel=1e-5)
    assert load(run.path).evaluate()["loss"] == pytest.approx(run.summary["val_loss"])


def test_an_unknown_word_costs_its_bytes(run, tmp_path):
    (tmp_path / "new.txt").write_text("The 猫 sleeps.", "utf-8")
    found = run.evaluate(tmp_path / "new.txt")
    bits = found["loss"] * found["tokens"] / math.log(2) + 3 * 8
    assert found["bits_per_byte"] == pytest.approx(bits / 14)


@pytest.mark.parametrize("kind", ["char", "word", "subword"])
def test_each_tokeniser_gives_running_text_back_exactly(tmp_path, kind):
    tokenizer = load(train(tmp_path, {"tokenizer": kind}, steps=1).path).tokenizer
    for text in TEXT[:CUT], " cat \n", "\n\n\tThe dog":
        ids = tokenizer.encode(text)
        assert tokenizer.decode(ids) == text and 1 not in ids


def test_words_are_unknown_only_if_they_are_and_are_kept_as_typed(tmp_path, capsys):
    run = train(tmp_path, {"tokenizer": "word"}, steps=1)
    capsys.readouterr()
    assert run.generate("The red gnu", max_tokens=1).startswith("The red gnu")
    assert capsys.readouterr().err == "This model does not know: gnu\n"
    assert run.tokenizer.encode("cat") == run.tokenizer.encode(" cat")
    found = run.evaluate({"test": ["The red gnu"]})
    bits = found["loss"] * 2 / math.log(2) + 8 * len(" gnu")
    assert found["bits_per_byte"] == pytest.approx(bits / len(" red gnu"))
    assert "no tokens for 50%" in capsys.readouterr().err


def test_scoring_the_training_text_warns_and_held_out_text_does_not(run, capsys):
    assert runs.command(capsys, "evaluate", run.path)[1] == ""
    _, err = runs.command(capsys, "evaluate", run.path, "--data", *run.plan.data)
    assert "of this text is also in train" in err
    assert "from 1 to" in runs.refusal(capsys, "evaluate", run.path, "--block-size", 0)


def test_a_window_begins_with_the_start_token_that_a_tokeniser_adds(tmp_path):
    run, text = load(publish(tmp_path, "llama")), "The red cat"
    found = run.evaluate({"test": [text]}, block_size=N)
    log_p = [x for _, x in run.log_probs(text)[1:]]
    assert found["loss"] == pytest.approx(-np.mean(log_p), rel=1e-5)


def test_a_folder_of_code_and_notes_is_running_text(tmp_path, capsys):
    texts = {"a.py": "def f():\n\treturn 1\n" * 9, "b.md": "# Notes\n" * 9}
    for name, text in (texts | {"a.pyc": "\0" * 9}).items():
        (tmp_path / name).write_text(text, "utf-8")
    out, _ = runs.command(capsys, "data", tmp_path, "--running", "--json")
    report, whole = json.loads(out), "\n".join(texts.values())
    assert report["examples"] == [["", whole]]
    assert report["splits"]["train"] == len(whole) * 9 // 10


def test_rows_past_the_block_size_come_from_the_window_that_ends_there(run):
    text = TEXT[:40]
    ids, logits = run.tokenizer.encode(text), run.logits(text)
    assert logits.shape == (40, len(run.tokenizer))  # running text has no start token
    for t in 0, N - 1, N, 39:
        expected = by_hand(run, ids[max(0, t + 1 - N) : t + 1])[-1]
        np.testing.assert_allclose(log_softmax(logits[t]), expected, atol=1e-5)


def test_generation_slides_past_the_block_size_and_does_not_end(run):
    text = run.generate("The ", temperature=0, max_tokens=3 * N)
    likeliest = run.logits(text)[3:-1, 4:].argmax(-1) + 4
    assert text[4:] == run.tokenizer.decode(likeliest) and len(text) == 4 + 3 * N
    assert len(run.generate(temperature=50, seed=0, max_tokens=300)) == 300


@pytest.fixture(params=["running", "lines", "gpt2", "llama", "tuned", "tuned running"])
def any_run(request, tmp_path, run):
    """With the number of start tokens that it gets."""
    if request.param == "running":
        return run, 0
    if request.param == "lines":
        return runs.train(tmp_path / "run", "lm", steps=3), 1
    folder = publish(
        tmp_path / "model", request.param.replace("tuned", "gpt2")[:5].strip()
    )
    if "tuned" not in request.param:
        return load(folder), request.param == "llama"
    (tmp_path / "text.txt").write_text(TEXT, "utf-8")
    settings = {"block_size": N} if "running" in request.param else {}
    with runs.no_frills():
        options = {"out": tmp_path / "run", "steps": 1, "evaluate": False}
        fit(init=folder, data=tmp_path / "text.txt", settings=settings, **options)
    return load(tmp_path / "run"), not settings


def test_every_way_to_ask_gives_one_probability(any_run):
    (run, starts), prompt, more = any_run, "The red", " cat"
    before, after = (run.tokenizer.encode(x) for x in (prompt, prompt + more))
    log_p, tokens = log_softmax(run.logits(prompt + more)), run.log_probs(prompt + more)
    assert len(log_p) == len(after) + starts == len(tokens) + 1
    np.testing.assert_allclose(
        [x for _, x in tokens],
        log_p[range(len(tokens)), after[1 - starts :]],
        atol=1e-4,
    )
    rest = tokens[len(before) - len(after) :]
    assert run.score(prompt, more) == pytest.approx(sum(x for _, x in rest), abs=1e-4)
    words = run.next_words(prompt, len(run.tokenizer), chat=False)
    assert dict(words)[rest[0][0]] == pytest.approx(math.exp(rest[0][1]), rel=1e-3)
    assert run.attention(prompt).weights.shape[0] == len(before) + starts


def test_an_interrupted_run_resumes_exactly(tmp_path):
    def stop(progress):
        if progress.step == 45:
            raise KeyboardInterrupt

    for name in "ab":
        (tmp_path / name).mkdir()
    whole = train(tmp_path / "a", steps=70)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "b", steps=70, callback=stop)
    runs.assert_same_run(whole.path, runs.resume(tmp_path / "b" / "run").path)


def test_init_goes_on_with_running_text(run, tmp_path):
    with runs.no_frills():
        more = fit(init=run.path, out=tmp_path / "more", steps=1)
    assert more.corpus.val == run.corpus.val and more.plan.recipe.label_smoothing == 0
    assert (run.plan.recipe.optimizer, run.plan.recipe.lr) == ("muon", 0.02)  # lr alone


def test_a_published_model_is_scored_on_running_text_too(run, tmp_path, capsys):
    data = "--data", *run.plan.data, "--block-size", 20, "--json"
    folder = publish(tmp_path / "gpt2", "gpt2")
    found = json.loads(runs.command(capsys, "evaluate", folder, *data)[0])
    assert found["tokens"] == len(load(folder).tokenizer.encode(TEXT)) - 1


def test_what_cannot_be_running_text_is_refused(tmp_path):
    class Own(LanguageModel):
        def loss(self, *arguments):
            return 2 * super().loss(*arguments)

    lines = runs.train(tmp_path / "lines", "lm", steps=1).path
    gpt2, data = publish(tmp_path / "gpt2", "gpt2"), tmp_path / "lines.txt"
    for message, options in {
        "no token for a line break": {"init": lines},
        "from 1 to 64": {"init": gpt2},
        "block_size": {"model": "luong"},
        "text_loss": {"model": Own},
        "names a file": {"model": "lm", "data": TEXT},
        "too short": {"model": "lm", "data": {"train": ["Too little."]}},
    }.items():
        options = {"data": data, "out": tmp_path / "out"} | options
        with pytest.raises(InputError, match=message):
            fit(settings={"block_size": 100}, **options)


def test_shakespeare_is_cut_as_others_cut_it():
    real_data("shakespeare")
    corpus = load_text(["shakespeare"], running=True)
    assert [len(x[0][1]) for x in (corpus.train, corpus.val)] == [1_003_854, 111_540]
    assert load_text(["shakespeare"]).test[-1] == ("", "Whiles thou art waking.")
