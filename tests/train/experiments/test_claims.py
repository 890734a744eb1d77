"""Each experiment draws what it measured, and concludes what its numbers say.

A quick run's scores are all near 0, which would hide a mix-up. So most tests here give
each model a made-up score. The last ones run the real experiments, at a small size.
"""

import json
import re
from functools import partial
from statistics import fmean
from unittest import mock

import numpy as np
import pytest

from support.runs import command, no_frills, write_pairs
from tinyattn.train import InputError, load
from tinyattn.train.data import scores
from tinyattn.train.experiments import (
    alignment,
    bottleneck,
    cost,
    history,
    induction,
    order,
    patching,
    path_length,
    pronoun,
    scaling,
    silence,
    speedrun,
)
from tinyattn.train.experiments.kit import lengths, sentences
from tinyattn.train.experiments.kit.trials import Trial
from tinyattn.train.pictures import plots
from tinyattn.train.trainer import machine, twins

pytestmark = pytest.mark.slow

close = partial(np.testing.assert_allclose, rtol=1e-6)
DRAWN = set()


class Found:
    """An experiment's JSON, and the axes of its figure."""

    def __init__(self, result, figure):
        self.result, self.axes = result, figure.axes
        self.notes = " ".join(result["notes"])
        self.winners = re.findall(r'is \S+, for "(.*?)"\.(?! But)', self.notes)

    def column(self, heading, table=0):
        """Its cells, by the first cell of their row."""
        table = self.result["tables"][table]
        return {row[0]: row[table["columns"].index(heading)] for row in table["rows"]}

    def means(self, heading, table=0):
        return {k: np.mean(x) for k, x in self.column(heading, table).items() if x}


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.setattr(twins, "compare", lambda *_: twins.Code.FUSED)
    monkeypatch.setattr(machine, "cores", lambda: 1)

    def run(name, *flags):
        with no_frills():
            words = "experiment", name, *flags, "--out", tmp_path, "--json"
            result = json.loads(command(capsys, *words)[0])
            figure = plots.save.call_args.args[0]
        assert [*result] == ["name", "question", "quick", "tables", "notes", "figure"]
        if name not in DRAWN:  # once is enough to see that it can be laid out
            DRAWN.add(name)
            figure.draw_without_rendering()
        return Found(result, figure)

    return run


@pytest.fixture(params=[0, -1], ids=["first wins", "last wins"])
def winner(request):
    return request.param


def made_up(winner):
    """A score that differs for each variant, seed and test set."""
    names = {}

    def score(trial, test):
        place = names.setdefault(trial.name, len(names)) * (1 if winner else -1)
        return 50 + 5 * place + trial.seed + len(test[0].english) / 100

    return score


def curves(axes):
    lines = [line for line in axes.lines if not line.get_label().startswith("_")]
    return {line.get_label(): line.get_ydata() for line in lines}


def assert_bars(axes, column, labelled=None):
    """A bar at each mean and a dot at each seed, level with the right name."""
    assert [x.get_text() for x in (labelled or axes).get_yticklabels()] == list(column)
    for y, values in enumerate(column.values()):
        close(axes.patches[y].get_center()[1], y, atol=1e-9)
        close(axes.patches[y].get_width(), fmean(values))
        close(axes.lines[y].get_xydata(), [[x, y] for x in values])


@pytest.mark.parametrize("name", ["heads", "luong", "order"])
def test_the_bars_are_the_tables_columns(run, name, winner, monkeypatch):
    monkeypatch.setattr(Trial, "bleu", made_up(winner))
    monkeypatch.setattr(order, "who_saw_whom", made_up(-1 - winner))
    found = run(name, "--quick", "--seeds", 2, "--set", "steps=1", "width=4")
    assert " steps=1 " in found.notes and " width=4 " in found.notes
    labelled = found.axes[name == "heads"]
    assert_bars(found.axes[1], found.column("BLEU"), labelled)
    assert found.winners == [list(found.column("BLEU"))[winner]]
    others = {"order": {0: "Who saw whom, %"}, "heads": {}}
    others["luong"] = {0: "Perplexity", 2: "AER %, written"}
    for i, heading in others[name].items():
        assert_bars(found.axes[i], found.column(heading), labelled)


@pytest.mark.parametrize("name", ["bottleneck", "length"])
def test_the_curves_by_length_are_the_tables_columns(run, name, winner, monkeypatch):
    monkeypatch.setattr(Trial, "bleu", made_up(winner))
    found = run(name, "--quick", "--seeds", 2, "--set", "steps=1")
    _, _, *variants = found.result["tables"][0]["columns"]
    [axes] = found.axes
    for variant in variants:
        close(curves(axes)[variant], list(found.means(variant).values()))
    shaded = axes.patches[0].get_x()
    bands = found.column("Training pairs").items()
    for x, (band, pairs) in zip(axes.lines[0].get_xdata(), bands, strict=True):
        shortest, longest = map(int, band.split(" to "))
        assert shortest <= x <= longest
        assert not (pairs and longest > shaded)
    assert found.winners == [variants[winner]] * 2


def test_reversal_draws_its_losses(run, winner, monkeypatch):
    monkeypatch.setattr(Trial, "bleu", made_up(winner))
    with mock.patch.object(Trial, "perplexity", autospec=True, return_value=9) as spy:
        found = run("reversal", "--quick", "--seeds", 2)
    learning, thirds = found.axes
    for name, line in zip(["forwards", "reversed"], thirds.lines, strict=True):
        losses = [c.args[0].losses for c in spy.mock_calls if c.args[0].name == name]
        close(curves(learning)[name], np.mean(losses, axis=0))
        parts = [found.means(f"Loss, {x}")[name] for x in ("first", "middle", "last")]
        close(line.get_ydata(), parts)
    colours = [[line.get_color() for line in axes.lines] for axes in found.axes]
    assert colours[0] == colours[1]  # one legend serves both panels
    assert found.winners == [["forwards", "reversed"][winner]]


@pytest.mark.parametrize("perfect", [True, False])
def test_alignment_draws_the_links_that_it_scores(run, perfect, monkeypatch):
    if perfect:
        monkeypatch.setattr(Trial, "links", lambda _, test: [s.links for s in test])
    found = run("alignment", "--quick")
    errors = found.column("AER %")
    assert found.winners == [min(errors, key=errors.get)]
    assert (found.winners == ["attention"]) == perfect
    pointed = found.column("zone économique européenne")
    for axes, name in zip(found.axes, ["attention", "IBM Model 2"], strict=False):
        assert axes.get_xlabel().endswith(f" {errors[name][0]:.0f}%")
        assert {
            (round(x), round(y)) for x, y in (p.get_center() for p in axes.patches)
        } == alignment.GOLD
        grid = axes.images[0].get_array()[4:7, :12]
        words = [
            alignment.SHOWN.english[row.argmax()] if row.any() else "-" for row in grid
        ]
        assert " ".join(words) == pointed[name] or (perfect and name == "attention")


@pytest.mark.parametrize("best", ["cho", "transformer"])
def test_pronoun_draws_where_the_heads_look(run, best, monkeypatch):
    def right(trial, asked):  # the others are right only about the first noun
        return [trial.name == best or i % 2 == 0 for i in range(len(asked))]

    monkeypatch.setattr(pronoun, "right", right)
    with mock.patch.object(pronoun, "looking", wraps=pronoun.looking) as spy:
        found = run("pronoun", "--quick")
    assert found.winners == [best]
    assert found.means("Unseen, both adjectives") == {"a coin": 25, best: 100} | {
        name: 0 for name in pronoun.VARIANTS if name != best
    }
    weights = pronoun.looking(*spy.call_args.args)
    for i, axes in enumerate(found.axes[:6]):
        grid = axes.images[0].get_array()
        expected = weights[list(pronoun.LOOKS)[i % 3]][i // 3]
        close(grid, expected.reshape(len(grid), -1)[:, : grid.shape[1]])
        close(grid.sum(axis=1), 1, rtol=1e-5)  # no word with any weight is cut off


def test_attention_reaches_far_tokens_and_recurrence_does_not(run, monkeypatch):
    found = run("path-length", "--quick")
    for name, y in curves(found.axes[0]).items():
        close(y[path_length.DISTANCES], list(found.column(name).values()))
    far = {name: y[100] / y[1] for name, y in curves(found.axes[0]).items()}
    assert far["RNN"] < far["LSTM"] < 1e-15 and far["RNN, U × 6"] > 10
    assert far["LSTM, forget bias 3"] > 0.01 and 0.5 < far["attention"] < 2
    assert found.winners == ["attention"]
    layers = path_length.LAYERS
    monkeypatch.setattr(
        path_length, "LAYERS", {"x": layers["attention"], "attention": layers["RNN"]}
    )
    assert run("path-length", "--quick").winners == ["x"]


def test_only_scaled_scores_keep_their_spread_and_their_gradient(run, monkeypatch):
    monkeypatch.setattr(scaling, "DRAWS", 300)
    found = run("scaling")
    for table in (0, 1):
        for axes, heading in zip(
            found.axes[1:], ["Largest weight", "Gradient passed"], strict=True
        ):
            close(
                axes.lines[table].get_xydata(), [*found.column(heading, table).items()]
            )
        for d, spread in found.column("Std of scores", table).items():
            assert spread == pytest.approx(1 if table else d**0.5, rel=0.1)
    assert found.column("Largest weight")[1024] > 0.99
    assert found.winners == ["q·k / √d"]
    swapped = dict(zip(scaling.SCORES, reversed(scaling.SCORES.values()), strict=True))
    monkeypatch.setattr(scaling, "SCORES", swapped)
    assert run("scaling", "--quick").winners == ["q·k"]


def test_only_the_recurrent_chain_grows_and_the_overtaking_is_as_measured(
    run, monkeypatch
):
    def time(layer, x):  # recurrent takes n, and the others n² / 12
        n = x.shape[1]
        return n if hasattr(layer, "cells") else n * n / 12

    monkeypatch.setattr(cost, "milliseconds", time)
    found = run("cost", "--quick")
    for table, axes in enumerate(found.axes):
        for name, y in curves(axes).items():
            close(y, list(found.column(name, table).values())[:-1])
    assert [found.column(x)["growth"] for x in ("recurrent", "local")] == [1, 2]
    chains = {name: list(np.diff(y)) for name, y in curves(found.axes[2]).items()}
    assert chains.pop("recurrent") == [8, 16] and not np.any([*chains.values()])
    assert (
        "dot-product takes more time from n = 16, and no more memory at n = 32"
        in found.notes
    )


@pytest.mark.parametrize("needed", ["the best", "the rest"])
def test_induction_draws_the_losses_of_its_table(run, needed, monkeypatch):
    def read(model, ids):  # the head (0, 1) has the best score
        off = silenced.call_args.args[1] if silenced.called else []
        hurt = bool(off) and (("decoder", 0, 1) in off) == (needed == "the best")
        return np.linspace(1, 2, 60) + hurt, np.array([[0.1, 0.9], [0.3, 0.2]])

    monkeypatch.setattr(induction, "read", read)
    with mock.patch.object(induction, "silenced") as silenced:
        found = run("induction", "--quick")
    best, others = found.result["tables"][1]["columns"][1:]
    assert found.winners == [best if needed == "the best" else others]
    for layer, head, weight in found.result["tables"][0]["rows"]:
        assert found.axes[0].images[0].get_array()[layer - 1, head - 1] == weight
    drawn = [y[31:].mean() for y in curves(found.axes[1]).values()]
    close(drawn, [*found.means(best, 1).values(), found.means(others, 1)[1]])


def test_patching_chooses_heads_on_some_prompts_and_ranks_them_on_others(
    run, monkeypatch
):
    first, second = np.array([[[0.1, -0.9], [0.5, 0]], [[0.7, -0.2], [0.3, 0]]])
    results = iter([(3.0, 0.5, first), (4.0, 0.25, second)])
    monkeypatch.setattr(patching, "patched", lambda *_: next(results))
    found = run("patching", "--quick")
    assert found.result["tables"][0]["rows"][:3] == [
        ["0.1", -0.9, -0.2, 3],
        ["1.0", 0.5, 0.3, 2],
        ["0.0", 0.1, 0.7, 1],
    ]
    close([axes.images[0].get_array() for axes in found.axes[:2]], [first, second])


def test_patchings_other_prompts_hold_neither_name(run):
    for text in patching.NAMES:
        for true, other, right, wrong in zip(
            *patching.prompts(str.split, text), strict=True
        ):
            assert [list(true).count(name) for name in (right, wrong)] == [1, 2]
            assert right not in other and wrong not in other
    assert set.isdisjoint(*map(set, patching.NAMES.values()))
    with pytest.raises(InputError, match="one token for each"):
        patching.prompts(list, patching.FIND)
    assert len(run("patching", "--quick").column("Change")) == 4


def test_silence_draws_and_counts_the_rises_of_its_table(run, tmp_path, monkeypatch):
    numbers = iter(range(100))
    monkeypatch.setattr(scores, "bleu", lambda *_: next(numbers))
    found = run("silence", "--quick")
    grid, rows = found.axes[0].images[0].get_array(), found.axes[0].get_yticklabels()
    for kind, layer, head, rise in found.result["tables"][0]["rows"]:
        row = [label.get_text() for label in rows].index(f"{kind} {layer}")
        assert grid[row, head - 1] == rise
    for line in found.axes[1].lines:
        close(line.get_xydata(), [*found.column(line.get_label(), 1).items()])
    whole = float(found.result["tables"][0]["title"].split()[-1])
    little = (grid < 0.01 * whole).sum()
    assert 0 < little < 6 and f"under 1% for {little} of the 6 heads" in found.notes

    monkeypatch.setattr(silence, "silenced", mock.MagicMock())  # no head is missed
    found = run("silence", "--quick", "--run", tmp_path / "silence-quick")
    assert "for 6 of the 6 heads" in found.notes


@pytest.mark.parametrize("phrase", ["the cat is", "she was not here"])
def test_sonnets_draws_its_weights_and_bounds_their_ratios(run, phrase):
    found = run("sonnets", "--quick", "--phrase", phrase)
    grids = [axes.images[0].get_array() for axes in found.axes[:2]]
    for grid, table in zip(grids, found.result["tables"][::2], strict=True):
        close(grid, [row[1:] for row in table["rows"]])
    sharp, flat = ((g.max(axis=1) / g.min(axis=1)).max() for g in grids)
    assert f"more than {flat:.3f} times" in found.notes and flat < 1.1
    assert f"by 0.1, {sharp:,.0f} times" in found.notes


def test_speedrun_draws_the_scores_and_their_gains(run, winner, monkeypatch):
    def trial(args, settings, seed):  # each change adds some settings
        return 50 + 5 * len(settings) * (1 if winner else -1) + seed, 7

    monkeypatch.setattr(speedrun, "trial", trial)
    found = run("speedrun", "--seeds", 2)
    assert_bars(found.axes[0], found.column("Val BLEU"))
    means = found.means("Val BLEU")
    close(list(found.means("Gain").values()), np.diff(list(means.values())))
    assert found.winners == [list(means)[winner]]


def test_speedrun_trains_and_leaves_no_run_behind(run, tmp_path, monkeypatch):
    monkeypatch.setattr(speedrun, "CHANGES", {"small": {"width": 8, "hidden": 8}})
    assert run("speedrun", "--quick").column("Steps") == {"small": 1}
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("systems", [("rules", "cho"), ("word-smt", "cho")])
def test_history_draws_its_scores_and_its_runs_logs(
    run, systems, tmp_path, monkeypatch
):
    monkeypatch.setattr(history, "SYSTEMS", {x: history.SYSTEMS[x] for x in systems})
    monkeypatch.setattr(
        history, "QUICK", {"width": 8, "hidden": 8, "tokenizer": "word"}
    )
    found = run("history", "--quick", "--data", write_pairs(tmp_path / "a.tsv"))
    bars, learning = found.axes
    bleu = {name: fmean(x) for name, x in found.column("BLEU").items()}
    assert [x.get_text().split(",")[0] for x in bars.get_yticklabels()] == list(bleu)
    close([bar.get_width() for bar in bars.patches], list(bleu.values()))
    assert found.winners == [max(bleu, key=bleu.get)] == [systems[0]]
    [cho] = tmp_path.glob("history-quick/*/cho-*/run.json")
    logged = [row["val_bleu"] for row in load(cho.parent).history if "val_bleu" in row]
    close(curves(learning)["cho"], logged)


# The real experiments, with fewer sentences, smaller models and one seed.


@pytest.fixture
def small(run, monkeypatch):
    def at_most(most, f):
        return lambda size, *args, **more: f(min(size, most), *args, **more)

    def small(name, settings, pairs=2000, tests=50):
        monkeypatch.setattr(
            sentences, "training_set", at_most(pairs, sentences.training_set)
        )
        monkeypatch.setattr(sentences, "held_out", at_most(tests, sentences.held_out))
        return run(name, "--seeds", 1, "--set", *settings.split())

    return small


def test_a_transformer_is_blind_to_order_only_without_positions(small, monkeypatch):
    def short(quick, tests, longest, unseen, split=sentences.split):
        return split(quick, tests, 7, unseen)

    monkeypatch.setattr(sentences, "split", short)
    monkeypatch.delitem(order.VARIANTS, "learned")
    found = small("order", "steps=350 layers=1 width=32 ffn=32 lr=0.012 warmup=40")
    change, right = found.column("Encoder's change"), found.means("Who saw whom, %")
    assert change["no positions"] < 1e-5 and change["sinusoidal"] > 0.1
    assert right["no positions"] == pytest.approx(50, abs=1)
    assert right["sinusoidal"] > 90
    assert found.winners == ["no positions"]


def test_reversal_helps_the_first_words_most(small):
    found = small("reversal", "steps=300 width=32 hidden=48 lr=0.02")
    first, last = (found.means(f"Loss, {x}") for x in ("first", "last"))
    gain = first["forwards"] - first["reversed"]
    assert gain > 0.2 and gain > last["forwards"] - last["reversed"]
    assert found.winners == ["reversed"]


def test_attention_beats_the_fixed_vector_on_long_sentences(small, monkeypatch):
    tests = lengths.bands([3, 6, 10, 15, 20, 25], 20)
    monkeypatch.setattr(lengths, "bands", lambda edges, size: tests)
    monkeypatch.setattr(bottleneck, "LONGEST", 15)
    settings = "steps=250 width=32 hidden=48 lr=0.02 warmup=20 batch_tokens=300"
    found = small("bottleneck", settings, pairs=600)
    fixed, attention = found.means("fixed vector"), found.means("attention")
    for words in ("11 to 15", "21 to 25"):  # the longest in training, and beyond it
        assert attention[words] > 1.5 * fixed[words]
    assert found.winners == ["attention", "attention"]


def test_the_memory_of_attention_grows_faster_than_the_length(run, monkeypatch):
    monkeypatch.setattr(cost, "LENGTHS", (32, 64, 128, 256, 512))
    monkeypatch.setattr(cost, "LONGEST_ADDITIVE", 64)
    monkeypatch.setattr(cost, "milliseconds", lambda layer, x: 1)
    found = run("cost")
    growth = {x: found.column(x, 1)["growth"] for x in curves(found.axes[1])}
    assert min(growth["additive"], growth["dot-product"]) > 1.5
    assert max(growth["recurrent"], growth["local"]) < 1.1


def test_history_runs_every_system_on_the_toy(run):
    found = run("history", "--quick")
    assert list(found.column("BLEU")) == [x for x in history.SYSTEMS if x != "t5"]
    assert found.winners == ["rules"]  # it has the toy's own dictionary
