"""Rules and the statistical systems go through the same commands as the others."""

import json

import pytest

from support.runs import PAIRS, command, refusal, write_pairs
from tinyattn.train import fit, load

SYSTEMS = ["rules", "word-smt", "phrase-smt"]


@pytest.fixture(scope="module", params=SYSTEMS)
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return fit(request.param, write_pairs(folder / "a.tsv"), out=folder / "run")


def test_a_saved_system_translates_and_copies_what_it_does_not_know(run, capsys):
    lines = ["The red cat sleeps.", "", "cat " * 600, "Zorro"]
    out, err = command(capsys, "translate", run.path, *lines, "--explain")
    assert out.splitlines() == ["Le chat rouge dort.", "", "", "Zorro"]
    assert "does not know: Zorro\n" in err and "-> " in err


def test_evaluate_and_resume_give_what_training_gave(run, capsys):
    found = json.loads(command(capsys, "evaluate", run.path, "--json")[0])
    assert found.keys() == {"bleu", "chrf", "exact_match", "signature", "sentences"}
    assert found["bleu"] == run.summary["bleu"] > 0
    words = ["train", "--out", run.path, "--resume"]
    assert json.loads(command(capsys, *words, "--json")[0]) == run.summary
    assert "--explain" in command(capsys, *words)[0]


def test_what_a_saved_system_cannot_do_is_refused(run, tmp_path, capsys):
    for words, message in [
        (["translate", "a", "--device", "cuda"], "CPU only"),
        (["translate", "a", "--nbest", 2], "one translation"),
        (["translate", "a", "--length-penalty", 1], "no length penalty"),
        (["attention", "a", "--out", tmp_path / "a.png"], "no attention"),
    ]:
        assert message in refusal(capsys, words[0], run.path, *words[1:])
    assert "no use for --init" in refusal(capsys, "train", "--init", run.path)


@pytest.mark.parametrize(
    "flag", ["--device cuda", "--minutes 1", "--seed 0", "--batch-tokens 9", "--plain"]
)
def test_a_flag_for_neural_models_is_refused_with_the_reason(capsys, flag):
    message = refusal(capsys, "train", "--model", "word-smt", *flag.split())
    assert "no tensors" in message and flag.split()[0] in message


@pytest.mark.parametrize("name", ["model1_rounds", "max_phrase", "order", "beam"])
@pytest.mark.parametrize("value", [10**9, 10**20])
def test_an_absurd_setting_is_refused_in_a_line(capsys, tmp_path, name, value):
    words = ["train", "--model", "phrase-smt", "--out", tmp_path / "run"]
    message = refusal(capsys, *words, "--set", f"{name}={value}")
    assert name in message and len(message) < 150 and not (tmp_path / "run").exists()


def test_rules_are_for_english_to_french_only(tmp_path, capsys):
    data, out = write_pairs(tmp_path / "a.tsv"), tmp_path / "run"
    backwards = ["--data", data, "--langs", "fr", "en"]
    words = ["train", "--model", "rules", "--out", out, *backwards]
    assert "this is fr to en" in refusal(capsys, *words) and not out.exists()
    fit("rules", data, out=out, evaluate=False)
    assert "this is fr to en" in refusal(capsys, "evaluate", out, *backwards)
    assert "no beam" in refusal(capsys, "translate", out, "a", "--beam", 2)
    assert load(out).system.unknown_words("There isn't 1 cat, Zorro.") == ["Zorro"]


def test_pairs_too_long_to_align_are_reported(tmp_path, capsys):
    long = [(f"{i} " + "cat " * 100, "chat") for i in range(3)]
    words = ["train", "--model", "word-smt", "--no-eval", "--out"]
    for name, pairs in {"train": PAIRS + long, "val": PAIRS, "test": PAIRS}.items():
        write_pairs(tmp_path / f"{name}.tsv", pairs)
    _, err = command(
        capsys, *words, tmp_path / "a", "--data", tmp_path, "--set", "tune_on=0"
    )
    assert "over 100 words: 3." in err
    data = write_pairs(tmp_path / "long.tsv", long)
    assert "Every pair" in refusal(capsys, *words, tmp_path / "b", "--data", data)
