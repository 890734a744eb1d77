"""The two promises: a release's runs open and resume, and its programs keep working."""

import json
import shutil
import signal
import sys
from pathlib import Path

import pytest

from support.runs import in_new_process, no_frills
from tinyattn.train import InputError, fit, load, load_corpus
from tinyattn.train.comparison import Entry, in_rows

FOLDER = Path(__file__).parent / "format-1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))
PAIRS, RUNS = EXPECTED["pairs"], EXPECTED["runs"]


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FOLDER, tmp_path / "copy"))
    monkeypatch.syspath_prepend(".")  # and what importing own.py adds is undone


def assert_close(found, expected, where=""):
    """Equal to rounding. A dict may have gained keys."""
    if isinstance(expected, dict):
        for key in expected:
            assert_close(found[key], expected[key], f"{where} {key}")
    elif isinstance(expected, list):
        for a, b in zip(found, expected, strict=True):
            assert_close(a, b, where)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=2e-4, abs=1e-5), where
    elif "signature" not in where:  # which names sacrebleu's version
        assert found == expected, where


def behaviour(run, expected):
    ask = {
        "evaluate": run.evaluate,
        "translate": lambda: run.translate([source for source, _ in PAIRS]),
        "score": lambda: [run.score(*pair) for pair in PAIRS],
        "next": lambda: run.next_words("The red", 3),
        "line": lambda: run.generate(seed=1),
    }
    return {key: ask[key]() for key in expected}


@pytest.mark.parametrize("name", RUNS)
def test_a_released_run_opens_and_does_what_it_did(copy, name):
    run, expected = load(name, model=RUNS[name]["own"]), RUNS[name]["opened"]
    assert_close(behaviour(run, expected), expected)


@pytest.mark.parametrize("name", RUNS)
def test_a_released_run_resumes_to_where_the_release_took_it(copy, name):
    own, more, expected = (RUNS[name][key] for key in ("own", "more", "resumed"))
    with no_frills():
        run = fit(own, out=name, resume=True, evaluate=False, **more)
    assert_close(behaviour(run, expected), expected)
    assert_close(behaviour(load(name, model=own), expected), expected)


def test_the_released_program_prints_what_it_printed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = in_new_process([sys.executable, FOLDER / "program.py"])
    assert done.returncode == 0, done.stderr.decode()
    expected = (FOLDER / "printed.txt").read_bytes().splitlines()
    for found, line in zip(done.stdout.splitlines(), expected, strict=True):
        # `state_dict` has since gained the second name of the tied output layer.
        if b'"output.weight"' not in line:
            found = found.replace(b', "output.weight"', b"")
        assert_close(json.loads(found), json.loads(line), json.loads(line)[0])


@pytest.mark.parametrize("name", ["transformer", "own"])
def test_a_migrated_run_keeps_the_releases_recipe_when_it_resumes_again(copy, name):
    own, expected = RUNS[name]["own"], RUNS[name]["resumed"]

    def interrupt(progress):
        if progress.step == 114:
            signal.raise_signal(signal.SIGINT)

    with no_frills():
        with pytest.raises(KeyboardInterrupt):
            fit(own, out=name, resume=True, callback=interrupt)
        assert json.loads(Path(name, "run.json").read_bytes())["format"] > 1
        run = fit(own, out=name, resume=True, evaluate=False)
    assert_close(behaviour(run, expected), expected)


def test_a_released_run_whose_class_now_learns_more_is_told_to_use_init(copy):
    source = Path("own.py").read_text("utf-8")
    Path("own.py").write_text(source.replace("not freeze", "True"), "utf-8")
    with pytest.raises(InputError, match="other parameters.*--init"):
        fit("own.py:Scaled", out="own", resume=True)


def test_a_released_run_and_a_new_seed_of_it_share_a_row_of_compare(copy):
    old = Entry.read(Path("luong-local"))
    settings = {"width": 8, "hidden": 8, "attention": "local-p", "window": 1}
    settings |= {"tokenizer": "word", "warmup": 5, "lr": 0.03}
    with no_frills():
        options = {"steps": 120, "batch_tokens": 64, "seed": 1, "evaluate": False}
        new = fit("luong", load_corpus("pairs.tsv"), settings=settings, **options)
    assert len(in_rows([old, Entry.read(new.path)])) == 1
