import itertools
import json
import shutil
import statistics
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest
import sacrebleu

from support.published import publish
from support.runs import (
    PAIRS,
    command,
    no_frills,
    refusal,
    resume,
    tiny,
    train,
    write_pairs,
)
from tinyattn.train import comparison, fit, load
from tinyattn.train.cli import compare
from tinyattn.train.comparison import Entry
from tinyattn.train.data import load_corpus
from tinyattn.train.data.significance import seeds_p_value
from tinyattn.train.pictures import plots
from tinyattn.train.trainer import twins
from tinyattn.train.trainer.plan import Budget


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """What `fit` returned for each: a and b differ in seed alone."""
    home = tmp_path_factory.mktemp("runs")
    data = write_pairs(home / "pairs.tsv")
    options = {"data": data, "evaluate": True, "settings": {"lr": 0.05}}
    return {
        "a": train(home / "a", steps=25, **options),
        "b": train(home / "b", steps=25, seed=1, **options),
        "short": train(home / "short", steps=2, **options),
        "smt": fit("word-smt", data, out=home / "smt", settings={"tune_on": 0}),
        "rules": fit("rules", data, out=home / "rules"),
    }


@pytest.fixture
def here(runs, tmp_path, monkeypatch):
    """A working folder with a copy of each run, where nothing is drawn."""
    for name, run in runs.items():
        shutil.copytree(run.path, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(twins, "compare", lambda *_: twins.Code.PLAIN)  # which is slow
    monkeypatch.setattr(compare, "draw", mock.Mock())
    monkeypatch.setattr(plots, "save", mock.Mock())


def compared(capsys, *words):
    return json.loads(command(capsys, "compare", *words, "--json")[0])


def entries(*names):
    return [Entry.read(Path(name)) for name in names]


def test_the_figures_are_those_that_training_reported(runs, here, capsys):
    result = compared(capsys, "a", "smt", "b", "short", "rules")
    found = {run["run"]: run for row in result["rows"] for run in row["runs"]}
    assert found.keys() == runs.keys()
    for name, run in runs.items():
        for key in ("parameters", "steps", "target_tokens", "bleu", "chrf"):
            assert found[name][key] == run.summary[key], (name, key)
        seconds = pytest.approx(run.summary["train_seconds"], abs=0.006)
        assert found[name]["train_seconds"] == seconds

    rows = result["rows"]  # seeds share one, with their mean and their spread
    names = [[run["run"] for run in row["runs"]] for row in rows]
    assert names == [["a", "b"], ["smt"], ["short"], ["rules"]]
    a, b = runs["a"].summary["bleu"], runs["b"].summary["bleu"]
    assert a != b
    assert rows[0]["bleu"] == pytest.approx((a + b) / 2)
    assert rows[0]["bleu_std"] == pytest.approx(abs(a - b) / 2**0.5)
    assert rows[1]["bleu_std"] is None
    assert result["warnings"][0].startswith("Unequal budgets: 25 steps")


def test_p_is_the_share_of_all_swaps_that_leave_such_a_gap(runs, here, capsys):
    sources, references = zip(*load_corpus(runs["a"].plan.data).val, strict=True)
    both = [
        *zip(*(runs[name].translate(sources) for name in ("smt", "a")), strict=True)
    ]

    def gap(swaps):
        swapped = [pair[::way] for pair, way in zip(both, swaps, strict=True)]
        a, b = (
            sacrebleu.corpus_bleu(x, [references]).score
            for x in zip(*swapped, strict=True)
        )
        return abs(a - b)

    gaps = [gap(swaps) for swaps in itertools.product([1, -1], repeat=len(both))]
    expected = statistics.fmean(found >= gaps[0] for found in gaps)
    rows = compared(capsys, "smt", "a", "--split", "val")["rows"]
    assert rows[1]["runs"][0]["p_value"] == pytest.approx(expected, abs=0.01)


OWN = """
from tinyattn.models import Luong

class Net(Luong):
    def decode(self, *args):
        features, *rest = super().decode(*args)
        return ({sign}features, *rest)
"""


def test_each_run_gets_its_own_class_where_two_share_a_name(here, capsys):
    flags, expected = [], []
    for name, sign in [("plus", ""), ("minus", "-")]:
        Path(f"{name}.py").write_text(OWN.format(sign=sign), "utf-8")
        run = train(Path(name), f"{name}.py:Net", steps=15, evaluate=True)
        flags += ["--model", f"{name}.py:Net"]
        expected.append(run.summary["chrf"])
    rows = compared(capsys, "plus", "minus", *flags)["rows"]
    assert [row["runs"][0]["chrf"] for row in rows] == expected
    err = command(capsys, "evaluate", "plus", "--model", "minus.py:Net")[1]
    assert "plus.py" in err and "another file" in err


def test_a_run_in_epochs_that_stopped_early_is_unfinished(here):
    def stop(progress):
        if progress.step == 3:
            progress.stop()

    train(Path("early"), epochs=2, callback=stop)
    train(Path("whole"), epochs=0.6)
    assert [entry.finished for entry in entries("early", "whole")] == [False, True]


def test_a_run_given_twice_is_no_second_seed_and_no_difference(here, capsys):
    result = compared(capsys, "a", "a")
    assert [row["runs"][0]["p_value"] for row in result["rows"]] == [None, 1]
    assert result["warnings"] == []


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"batch_tokens": 128}, "Unequal budgets: 25 steps at 64 tokens a batch for a"),
        ({"budget": Budget("steps", 26)}, "b is unfinished, at step 25 of 26 steps"),
        ({"init": "elsewhere"}, "b began from another run"),
        ({"hashes": {"train": "other"}}, "Different training pairs"),
    ],
)
def test_what_is_unfair_is_said_and_gets_a_row_of_its_own(here, change, said):
    a, b = entries("a", "b")
    b.plan = replace(b.plan, **change)
    assert said in " ".join(comparison.cautions([a, b]))
    assert comparison.in_rows([a, b]) == [[a], [b]]


def test_runs_with_schedules_that_may_differ_share_no_row(here):
    small = {"steps": 1, "settings": {"width": 8, "hidden": 8, "tokenizer": "word"}}
    with no_frills():
        fit("cho", PAIRS, out="x", schedule=lambda *_: 1, seed=0, **small)
        fit("cho", PAIRS, out="y", schedule=lambda *_: 0, seed=1, **small)
    assert len(comparison.in_rows(entries("x", "y"))) == 2


def test_every_run_is_scored_as_the_baseline_is(runs, here, capsys):
    """One run learned tokenised text, but BLEU must split words alike for both."""
    spaced = [tuple(side.lower().replace(".", " .") for side in pair) for pair in PAIRS]
    other = fit("word-smt", spaced, out="other", settings={"tune_on": 0})
    data = write_pairs(Path("few.tsv"), PAIRS[:5])
    result = compared(capsys, "rules", "other", "--data", data)
    sources, references = zip(*PAIRS[:5], strict=True)
    expected = sacrebleu.corpus_bleu(other.translate(sources), [references]).score
    assert result["rows"][1]["bleu"] == pytest.approx(expected, abs=0.01)
    assert other.evaluate(data)["signature"] != result["signature"]


def test_equal_minutes_that_bought_unequal_tokens_are_flagged(here):
    both = entries("a", "short")
    for entry in both:
        entry.plan = replace(entry.plan, budget=Budget("minutes", 1e-6))
    assert "unequal training" in next(comparison.cautions(both))


def test_an_extended_run_counts_all_its_training(here):
    resume(Path("short"), steps=4)
    (entry,) = entries("short")
    assert entry.finished and entry.figures["steps"] == entry.plan.budget.amount == 4


def test_a_model_without_its_folder_has_scores_but_no_costs(runs, here, capsys):
    shutil.copy("a/model.safetensors", "b/alone.safetensors")
    result = compared(capsys, "b/alone.safetensors", "b")
    alone = result["rows"][0]["runs"][0]
    assert alone["steps"] is None and alone["bleu"] == runs["a"].summary["bleu"]
    assert "has no log" in result["warnings"][0]
    assert "Give --data" in refusal(capsys, "compare", "b/alone.safetensors")


def test_flags_go_only_to_the_runs_that_can_use_them(runs, here, capsys):
    Path("my.py").write_text(
        "from tinyattn.models.cho import Cho\nclass A(Cho): ...\nclass B(Cho): ...",
        "utf-8",
    )
    for name in "AB":
        train(Path(f"own{name}"), f"my.py:{name}", data=runs["a"].plan.data, steps=1)
    assert "--model FILE.py:A" in refusal(capsys, "compare", "a", "ownA")
    flags = "--beam", 1, "--model", "my.py:A", "--model", "my.py:B"
    rows = compared(capsys, "a", "rules", "ownA", "ownB", *flags)["rows"]
    assert [row["model"] for row in rows] == ["luong", "rules", "own:A", "own:B"]
    assert rows[0]["bleu"] == runs["a"].evaluate(beam=1)["bleu"]


def test_different_or_changed_test_sets_are_refused(here, capsys):
    data = write_pairs(Path("other.tsv"), PAIRS[:30])
    fit("rules", data, out="other", evaluate=False)
    assert "different test sets" in refusal(capsys, "compare", "a", "other")
    write_pairs(data, PAIRS[20:])
    assert "has changed" in refusal(capsys, "compare", "other")


def test_mistakes_are_named(here, capsys):
    assert "no run at nowhere" in refusal(capsys, "compare", "a", "nowhere")
    assert ".svg or .pdf" in refusal(capsys, "compare", "a", "--out", "x.gif")
    Path("text.txt").write_text("\n".join(s for s, _ in PAIRS), "utf-8")
    with no_frills():
        fit("lm", "text.txt", out="lm", steps=1, settings=tiny("lm"), evaluate=False)
    assert "no score in common" in refusal(capsys, "compare", "a", "lm")
    Path("a/metrics.jsonl").write_text("[1]", "utf-8")
    assert "metrics.jsonl is damaged" in refusal(capsys, "compare", "a")


def test_the_plot_has_each_curve_and_each_name_as_typed(runs, tmp_path, capsys):
    odd = shutil.copytree(runs["short"].path, tmp_path / "_$x^$")
    paths = runs["a"].path, runs["b"].path, odd, runs["smt"].path
    with mock.patch.object(plots, "save", wraps=plots.save) as save:
        command(capsys, "compare", *paths, "--out", tmp_path / "c.svg")
    assert "<svg" in (tmp_path / "c.svg").read_text("utf-8")
    figure = save.call_args.args[0]
    assert str(odd) in [text.get_text() for text in figure.legends[0].get_texts()]
    *curves, level = figure.axes[1].lines
    a, b, short = (runs[x].summary["target_tokens"] / 1e6 for x in ("a", "b", "short"))
    assert [line.get_xdata()[-1] for line in curves] == [min(a, b), short]
    assert level.get_ydata()[0] == runs["smt"].summary["bleu"]


def test_seeds_are_drawn_as_their_mean_and_deviation():
    logs = [(0, 1), (2, 3), (4, 3)], [(1, 4), (3, 9)]
    row = [
        mock.Mock(log=[{"target_tokens": x * 1e6, "loss": y} for x, y in log])
        for log in logs
    ]
    axes = mock.Mock(**{"plot.return_value": [mock.Mock()]})
    comparison.draw_curves(axes, row, "loss")
    x, mean = axes.plot.call_args.args
    assert (list(x), list(mean)) == ([1, 2, 3], [3, 4.75, 6])
    _, low, high = axes.fill_between.call_args.args
    assert (high - low) / 2 == pytest.approx([gap / 2**0.5 for gap in (2, 3.5, 6)])


def test_labels_name_the_runs_or_the_rows(here, capsys):
    def rows(*labels):
        found = comparison.labelled(entries("a", "rules", "b"), labels)
        return [(comparison.title_of(row), len(row)) for row in found]

    assert rows("x", "y") == rows("x", "y", "x") == [("x", 2), ("y", 1)]
    assert rows("x", "x", "z") == [("x", 1), ("x", 1), ("z", 1)]
    assert "each row" in refusal(capsys, "compare", "a", "rules", "--labels", "x")


def test_a_report_gets_a_pdf_and_a_table_with_text_as_text(runs, tmp_path, capsys):
    pdf, tex = tmp_path / "c.pdf", tmp_path / "t.tex"
    words = "compare", runs["rules"].path, "--out", pdf, "--latex", tex, "--labels"
    command(capsys, *words, "first")
    command(capsys, *words, "[5%] a_b\n\\input{x} & $y$ --z")
    assert pdf.read_bytes().startswith(b"%PDF") and b"/Type3" not in pdf.read_bytes()
    text = tex.read_text("utf-8")
    assert r"{[}5\%] a\_b \textbackslash{}input\{x\} \& \$y\$ -{\kern0pt}-z &" in text
    assert f" {runs['rules'].summary['bleu']:.1f} &" in text
    tex.write_text(text + "My caption", "utf-8")
    assert "your own text" in refusal(capsys, *words, "third")
    assert tex.read_text("utf-8").endswith("My caption")


def language_model(out, tokenizer, seed=0, **settings):
    settings |= tiny("lm") | {"tokenizer": tokenizer}
    with no_frills():
        options = {"steps": 2, "evaluate": False, "seed": seed}
        return fit("lm", "text.txt", out=out, settings=settings, **options)


def test_language_models_compare_by_bits_per_byte(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(twins, "compare", lambda *_: twins.Code.PLAIN)
    Path("text.txt").write_text("\n".join(s for s, _ in PAIRS), "utf-8")
    a, b = (language_model(x, "char", i, block_size=8) for i, x in enumerate("ab"))
    gpt2 = load(publish(Path("gpt2"), "gpt2"))
    with mock.patch.object(plots, "save") as save:
        own, published = compared(capsys, "a", "gpt2", "b")["rows"]
        bits = [run.evaluate()["bits_per_byte"] for run in (a, b)]
        assert own["bits_per_byte"] == pytest.approx(statistics.fmean(bits))
        assert own["bits_per_byte_std"] == pytest.approx(statistics.stdev(bits))
        Path("end.txt").write_text(a.corpus.test[0][1], "utf-8")
        expected = gpt2.evaluate("end.txt", block_size=8)["bits_per_byte"]
        assert published["bits_per_byte"] == pytest.approx(expected)
        heights = [bar.get_height() for bar in save.call_args.args[0].axes[2].patches]
        assert heights == [own["bits_per_byte"], published["bits_per_byte"]]

        [row] = compared(capsys, "a", "--block-size", 4)["rows"]
        expected = a.evaluate(block_size=4)["bits_per_byte"]
        assert row["bits_per_byte"] == pytest.approx(expected)

        lines = language_model("lines", "word")
        Path("two.txt").write_text("The cat.\n" + "The cat. " * 40, "utf-8")
        result = compared(capsys, "lines", "gpt2", "--data", "two.txt")
        expected = lines.evaluate([("", "The cat.")])["bits_per_byte"]
        assert result["rows"][0]["bits_per_byte"] == pytest.approx(expected)
    said = refusal(capsys, "compare", "a", "lines", "--data", "text.txt")
    assert "lines: This model learned lines" in said


def test_rows_of_seeds_are_compared_with_their_spread(runs, here, capsys):
    train(
        Path("short2"), data=runs["a"].plan.data, settings={"lr": 0.05}, steps=2, seed=1
    )
    names = "a", "b", "short", "short2", "smt"
    first, second, third = compared(capsys, *names)["rows"]
    scores = [[run["bleu"] for run in row["runs"]] for row in (first, second)]
    assert second["seeds_p_value"] == seeds_p_value(*scores)
    assert first["seeds_p_value"] is third["seeds_p_value"] is None
    for p, verdict in [(0.01, "beyond"), (0.2, "within")]:
        with mock.patch.object(compare, "seeds_p_value", return_value=p):
            said = " ".join(command(capsys, "compare", *names[:4])[0].split())
        assert f"is {verdict} the spread of their seeds" in said
    assert (
        f"{statistics.fmean(scores[0]):.1f} ± {statistics.stdev(scores[0]):.1f}" in said
    )


def test_only_our_own_picture_is_replaced(runs, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = runs["rules"].path
    (mine := tmp_path / "compare.png").write_bytes(b"my photo")
    for _ in range(2):
        assert "Figure: compare-2.png" in command(capsys, "compare", run)[0]
    assert "exists already" in refusal(
        capsys, "compare", run, "--data", mine, "--out", mine
    )
    assert mine.read_bytes() == b"my photo"
