"""A run says so when what it is given makes its result misleading."""

import json
import shutil
import subprocess
import threading

import pytest

from support import ROOT, real_data
from support.runs import (
    PAIRS,
    command,
    environment,
    program,
    refusal,
    train,
    write_pairs,
)
from tinyattn.models import sampling
from tinyattn.train import fit, load
from tinyattn.train.data import load_corpus
from tinyattn.train.data.memory import Memory

NEW = [(f"{s[:-1]} today.", f"{t[:-1]} ce jour.") for s, t in PAIRS[:12]]


def as_prepared(pairs):
    return [tuple(x.lower().replace(".", " .") for x in pair) for pair in pairs]


@pytest.fixture(scope="module", params=["luong", "word-smt"])
def folders(request, tmp_path_factory):
    """A run on text as it is typed, and one on lower-cased and tokenised text."""
    home = tmp_path_factory.mktemp("runs")
    for name, pairs in {"typed": PAIRS, "prepared": as_prepared(PAIRS)}.items():
        data = write_pairs(home / f"{name}.tsv", pairs)
        if request.param == "luong":
            train(home / name, data=data, steps=20)
        else:
            fit("word-smt", data, out=home / name, settings={"tune_on": 0})
        data.unlink()  # the run must remember by itself
    return home


def warnings(capsys, folder, pairs):
    capsys.readouterr()
    load(folder).evaluate(data=pairs, beam=1)
    return [x for x in capsys.readouterr().err.splitlines() if "Warning" in x]


def test_new_text_of_the_same_kind_gets_no_warning(folders, capsys):
    assert warnings(capsys, folders / "typed", NEW) == []
    assert warnings(capsys, folders / "prepared", as_prepared(NEW)) == []


def test_swapped_sides_are_named_with_the_direction(folders, capsys):
    [said] = warnings(capsys, folders / "typed", [pair[::-1] for pair in NEW])
    assert "translates en to fr" in said and "wrong way round" in said


def test_other_case_and_tokenising_are_named_in_both_directions(folders, capsys):
    case, spaces = warnings(capsys, folders / "prepared", NEW)
    assert "was in lower case" in case and "was tokenised" in spaces
    case, spaces = warnings(capsys, folders / "typed", as_prepared(NEW))
    assert "was with capitals" in case and "was not tokenised" in spaces
    assert "lower case" in command(capsys, "translate", folders / "prepared", "The")[1]


def test_test_sources_that_were_trained_on_are_counted(folders, tmp_path, capsys):
    seen = load_corpus([str(write_pairs(tmp_path / "a.tsv"))]).train[:5]
    [said] = warnings(capsys, folders / "typed", seen + NEW)
    assert "5 of the 17 scored sources are also in train" in said


def test_a_run_of_format_1_reads_its_training_text_again(tmp_path, capsys):
    old = shutil.copytree(ROOT / "tests/release/before-weight-decay", tmp_path / "old")
    record = json.loads((old / "run.json").read_text("utf-8"))
    assert record["format"] == 1
    run = load(old)
    run.corpus = load_corpus([str(old / "pairs.tsv")])
    run.evaluate(data=run.corpus.train[:3], beam=1)
    assert "3 of the 3 scored sources" in capsys.readouterr().err


def test_on_real_text_only_the_other_language_is_suspected():
    real_data("multi30k")
    corpus = load_corpus(["multi30k"])
    memory = Memory.of(corpus)
    sources, targets = map(list, zip(*corpus.test, strict=True))
    assert not any(memory.is_like_targets([text]) for text in sources[:300])
    assert all(memory.is_like_targets(targets[i : i + 5]) for i in range(0, 300, 5))


def test_a_translation_that_never_ends_is_cut_and_its_line_is_named(tmp_path, capsys):
    pairs = [(f"{word}{n}", "w " * 16) for word in "ab" for n in range(15)]
    run = train(tmp_path / "run", data=pairs, steps=12)  # it has learned only "w"
    out, err = command(capsys, "translate", run.path, "", "a1", "--beam", 1)
    assert len(out.split()) == 17 and "Line 2: the model did not end" in err


def test_bleu_of_0_on_short_sentences_is_explained(tmp_path, capsys):
    pairs = [("good night", "bonne nuit"), ("red wine", "vin rouge")]
    splits = dict.fromkeys(["train", "val", "test"], pairs)
    run = fit("phrase-smt", splits, out=tmp_path / "run", settings={"tune_on": 0})
    out, err = command(capsys, "evaluate", run.path)
    assert "BLEU 0.00, chrF 100.00" in out and "no 4-grams" in err


def test_pairs_that_are_all_too_long_give_no_perplexity(tmp_path, capsys):
    run = train(tmp_path / "run", steps=1)
    result = run.evaluate(data=[("cat " * 501, "chat"), ("dog " * 501, "chien")])
    assert "perplexity" not in result and "2 of 2" in capsys.readouterr().err


def test_generate_says_when_it_cuts_and_prints_as_it_goes(
    tmp_path, capsys, monkeypatch
):
    run = train(tmp_path / "run", "lm", steps=1)
    words = "generate", run.path, "--seed", 1
    out, err = command(capsys, *words, "--max-tokens", 1, "--samples", 5)
    assert max(len(x.split()) for x in out.splitlines()) == 1 and "cut at 1" in err
    assert "limit" in refusal(capsys, *words, "--samples", 10**9)
    assert "--max-tokens" in refusal(capsys, *words, "--max-tokens", 0)

    drawn = iter([[[5]], [[6]]])

    def sample(*_):
        if (ids := next(drawn, None)) is None:
            raise KeyboardInterrupt
        return ids

    monkeypatch.setattr(sampling, "sample", sample)
    assert len(command(capsys, *words, "--samples", 9, status=130)[0].splitlines()) == 2


def test_a_pipe_is_answered_line_by_line(tmp_path):
    run = train(tmp_path / "run", steps=20)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        program("translate", run.path), env=environment(), **pipes
    ) as p:
        (watchdog := threading.Timer(120, p.kill)).start()
        answers = []
        for source, _ in PAIRS[:2]:
            p.stdin.write(f"{source}\n".encode())
            p.stdin.flush()
            answers.append(p.stdout.readline().decode().strip())
        watchdog.cancel()
    assert answers == run.translate([source for source, _ in PAIRS[:2]])
