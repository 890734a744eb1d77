"""path-length, scaling, cost, sonnets and history, against independent figures."""

import json
import math
import re
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from support import real_data
from support.runs import (
    PAIRS,
    as_flags,
    command,
    no_frills,
    refusal,
    write_pairs,
)
from tinyattn import Tensor, fused, nn, noise
from tinyattn.nn.scores import Dot
from tinyattn.train import comparison, fit, load
from tinyattn.train.experiments import cost, history, path_length, scaling, sonnets
from tinyattn.train.trainer import twins


@pytest.fixture
def result(capsys, tmp_path, monkeypatch):
    """An experiment's JSON. Its figure is not saved."""
    monkeypatch.setattr(twins, "compare", lambda *_: twins.Code.PLAIN)

    def run(*words):
        with no_frills():
            out, _ = command(capsys, "experiment", *words, "--out", tmp_path, "--json")
        return json.loads(out)

    return run


# path-length


def test_a_linear_rnn_passes_back_the_nth_power_of_its_weight():
    layer = nn.RNN(1, 1)
    weights = {"weight_ih": [[3]], "weight_hh": [[0.5]], "bias_ih": [0], "bias_hh": [0]}
    layer.cells[0].load_state_dict(weights)
    silence = np.zeros((1, 6, 1))  # where tanh has slope 1
    found = path_length.reach(layer, silence, np.ones((1, 1)))
    np.testing.assert_allclose(found[0], 3 * 0.5 ** np.arange(6))


@pytest.mark.parametrize("name", path_length.LAYERS)
def test_the_gradient_that_reaches_a_token_is_that_of_finite_differences(name):
    with noise.seeded(0):
        layer = path_length.LAYERS[name][0]()
    for p in layer.parameters():
        p.data = p.data.astype(np.float64)
    random, width = np.random.default_rng(0), path_length.WIDTH
    tokens, direction = random.normal(size=(1, 4, width)), random.normal(size=width)
    nudges = np.zeros((width, 4, width))
    nudges[:, 1] = 1e-6 * np.eye(width)  # two steps before the last
    up, down = (
        path_length.last_output(layer, Tensor(x)).numpy() @ direction
        for x in (tokens + nudges, tokens - nudges)
    )
    found = path_length.reach(layer, tokens, direction[None])[0, 2]
    assert found == pytest.approx(np.linalg.norm(up - down) / 2e-6, rel=1e-6)


def test_the_forget_bias_is_what_keeps_an_lstms_memory():
    cell, zeros = path_length.lstm(30).cells[0], Tensor(np.zeros((1, 64), "f"))
    forgotten, kept = (cell(zeros, (zeros, zeros + c))[1].numpy() for c in (0, 1))
    np.testing.assert_allclose(kept - forgotten, 1, rtol=1e-5)


# scaling


def test_the_gradient_through_two_keys_is_the_one_worked_by_hand():
    """Weights 3/4 and 1/4, so dw = (1, 0) gives (3/16, -3/16)."""
    q, k = np.array([[[1.0]]]), np.array([[[math.log(3)], [0]]])
    _, weights, gradient = scaling.observe(Dot(), q, k, np.array([[5.0, 0]]))
    np.testing.assert_allclose(weights, [[0.75, 0.25]])
    np.testing.assert_allclose(gradient, [3 / 16 * 2**0.5])


# cost


def tokens(n):
    values = np.random.default_rng(0).normal(size=(cost.BATCH, n, cost.WIDTH))
    return Tensor(values.astype(np.float32), requires_grad=True)


def test_local_attention_is_full_attention_under_a_band_mask():
    local, x = cost.make_layers()["local"], tokens(12)
    band = abs(np.arange(12)[:, None] - np.arange(12)) <= cost.WINDOW
    expected, _ = nn.MultiHeadAttention.forward(local, x, x, x, band[None])
    with fused.enabled(True):
        found = cost.forward_and_back(local, x)
    np.testing.assert_allclose(found.numpy(), expected.numpy(), atol=1e-6)


def test_the_longest_chain_leaves_out_ops_that_need_not_wait():
    x = Tensor(1.0, requires_grad=True)
    assert cost.longest_chain((x * x * x) * (x * x)) == 3  # of four products


def test_the_memory_found_is_a_few_copies_of_the_hidden_layer():
    hidden = cost.BATCH * 64 * 64 * cost.WIDTH * 4 / 1e6
    found = cost.megabytes(cost.make_layers()["additive"], tokens(64))
    assert hidden < found < 10 * hidden


# sonnets


def test_the_sonnets_give_the_known_heat_map(result):
    real_data("sonnets/sonnets-shakespeare.txt")
    found = result("sonnets")
    assert "17,608 tokens" in found["notes"][0]
    sharp, _, flat = found["tables"]
    words = sharp["columns"][1:]
    assert words == ["thy", "love", "is", "as", "fair"]
    weights = {row[0]: dict(zip(words, row[1:], strict=True)) for row in sharp["rows"]}
    known = {"thy love": 0.112, "love thy": 0.104, "is love": 0.105, "fair is": 0.082}
    for pair, weight in known.items():
        query, key = pair.split()
        assert round(weights[query][key], 3) == weight
    np.testing.assert_allclose([row[1:] for row in flat["rows"]], 0.2, atol=0.005)


def test_apostrophes_join_and_other_punctuation_parts():
    found = sonnets.tokenize("Feed’st self-love; ‘tis o'er—Été, हिंदी!")
    assert found == ["feedst", "self", "love", "tis", "oer", "été", "हिंदी"]


def test_other_words_keep_their_places_in_the_window():
    counts = sonnets.count_neighbours(list("axxbxxxaa"), ["a", "b"], 2)
    assert counts.tolist() == [[2, 1], [1, 0]]


def test_any_text_and_phrase_give_the_weights_worked_by_hand(
    result, tmp_path, monkeypatch
):
    """Over (a, b): a is (2, 2), b is (2, 0), and the rarer c is (2, 1)."""
    monkeypatch.setattr(sonnets, "COMMON", 2)
    (tmp_path / "text.txt").write_text("A b a c", "utf-8")
    text = "--text", tmp_path / "text.txt"
    found = result("sonnets", *text, "--phrase", "a zebra, b c")
    powers = np.exp(10 * np.array([1, 0.5**0.5, 3 / 10**0.5]))
    np.testing.assert_allclose(found["tables"][0]["rows"][0][1:], powers / powers.sum())
    assert found["notes"][-2].endswith(": c.") and "zebra" in found["notes"][-1]


def test_a_phrase_with_nothing_to_attend_to_is_refused(capsys, tmp_path):
    words = "experiment", "sonnets", "--quick", "--out", tmp_path, "--phrase"
    assert "has 0 words" in refusal(capsys, *words, "?")
    assert "No word of the phrase" in refusal(capsys, *words, "xyzzy")


# history

SMALL = {"width": 8, "hidden": 8, "tokenizer": "word"}


def runs_of(system, out):
    return sorted(x.parent for x in out.glob(f"history/*/{system}-*/run.json"))


@pytest.fixture
def flags(tmp_path, monkeypatch):
    """For three of the systems, one of each kind."""
    few = {name: history.SYSTEMS[name] for name in ("rules", "word-smt", "cho")}
    monkeypatch.setattr(history, "SYSTEMS", few)
    settings = SMALL | {"tune_on": 0}
    data = write_pairs(tmp_path / "pairs.tsv")
    small = "--batch-tokens", 64, "--published", "none", *as_flags(settings)
    return "history", "--data", data, *small


def test_history_scores_its_runs_and_repeats_no_work(result, flags, tmp_path):
    first = result(*flags, "--steps", 3, "--seeds", 2)
    rows = {row[0]: row for row in first["tables"][0]["rows"]}
    for name in rows:
        found = [load(run).evaluate() for run in runs_of(name, tmp_path)]
        assert rows[name][5:7] == [[x[key] for x in found] for key in ("bleu", "chrf")]
    sample = next(note for note in first["notes"] if "50th" in note)
    texts = dict(re.split(": +", line) for line in sample.splitlines()[1:])
    assert (texts["source"], texts["reference"]) in PAIRS
    [smt] = runs_of("word-smt", tmp_path)
    assert [texts["word-smt"]] == load(smt).translate([texts["source"]])

    with (
        mock.patch.object(history, "fit", side_effect=AssertionError),
        mock.patch.object(comparison, "outputs", side_effect=AssertionError),
    ):
        assert result(*flags, "--steps", 3, "--seeds", 2) == first


def test_history_resumes_a_run_and_leaves_other_runs_alone(
    result, flags, tmp_path, capsys
):
    def stop(progress):
        if progress.step == 2:
            progress.stop()

    def stopping(system, *args, **options):
        return fit(system, *args, **options, callback=stop if system == "cho" else None)

    with mock.patch.object(history, "fit", stopping):
        assert "is unfinished" in str(result(*flags, "--steps", 4)["notes"])
    [run] = runs_of("cho", tmp_path)
    assert "is unfinished" not in str(result(*flags, "--steps", 4)["notes"])
    result(*flags, "--steps", 2)
    assert len(runs_of("cho", tmp_path)) == 2 and len(runs_of("rules", tmp_path)) == 1
    with no_frills():
        words = "train", "--model", "cho", *flags[1:5], *as_flags(SMALL), "--no-eval"
        command(capsys, *words, "--steps", 4, "--out", tmp_path / "unbroken")
    resumed, unbroken = (load(x).history[-1] for x in (run, tmp_path / "unbroken"))
    assert resumed | {"seconds": 0} == unbroken | {"seconds": 0}


@pytest.mark.parametrize(("edited", "runs"), [("cho.py", 2), ("luong.py", 1)])
def test_history_trains_again_only_a_system_whose_code_was_edited(
    result, flags, tmp_path, edited, runs
):
    def read_text(path, *args, real=Path.read_text, **options):
        return real(path, *args, **options) + "# new" * (path.name == edited)

    result(*flags, "--steps", 1)
    with mock.patch.object(Path, "read_text", read_text):
        result(*flags, "--steps", 1)
    assert len(runs_of("cho", tmp_path)) == runs


def test_other_translations_beside_a_run_are_not_used_or_replaced(
    result, flags, tmp_path
):
    first = result(*flags, "--steps", 1)
    cho, rules, smt = sorted(tmp_path.glob("history/*/*.test.json"))
    smt.write_bytes(rules.read_bytes())
    cho.write_text("My notes", "utf-8")
    assert result(*flags, "--steps", 1) == first
    assert (cho.read_bytes(), smt.read_bytes()) == (b"My notes", rules.read_bytes())


def test_history_says_why_rules_are_missing_for_other_languages(result, flags):
    found = result(*flags, "--langs", "fr", "en", "--minutes", 1e-5)
    assert [row[0] for row in found["tables"][0]["rows"]] == ["word-smt", "cho"]
    assert "English to French only" in found["notes"][0]


@pytest.mark.parametrize("bad", ["colour=red", "dropout=much", "--steps=0"])
def test_history_refuses_a_bad_setting_before_it_trains(flags, tmp_path, capsys, bad):
    said = refusal(capsys, "experiment", *flags, bad, "--out", tmp_path)
    assert bad.partition("=")[0] in said and not (tmp_path / "history").exists()
