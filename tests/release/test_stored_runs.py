"""Runs that a release stored open, do what they did, and resume.

The tests call only public names, so they hold for any design of the code behind them.
"""

import json
import shutil
import signal
from pathlib import Path

import pytest
from huggingface_hub import constants

from support.runs import command, no_frills
from tinyattn.train import InputError, export, fit, load, load_corpus

HERE = Path(__file__).parent
FIRST = json.loads((HERE / "format-1/expected.json").read_bytes())
SECOND = json.loads((HERE / "format-2/expected.json").read_bytes())
TRAININGS = json.loads((HERE / "format-2/losses.json").read_bytes())


def work_in_copy(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE / folder, tmp_path / "copy"))
    monkeypatch.syspath_prepend(".")  # and what importing own.py adds is undone


@pytest.fixture
def format_1(tmp_path, monkeypatch):
    work_in_copy("format-1", tmp_path, monkeypatch)


@pytest.fixture
def format_2(tmp_path, monkeypatch):
    """The runs and their data have moved. The hub's cache has their `hf:` bases."""
    work_in_copy("format-2", tmp_path, monkeypatch)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(Path("hub").resolve()))
    as_if_made_here("llama-lora")  # a local base must stay where it was


def as_if_made_here(run):
    """Make the recorded paths lead to this folder. A header must keep its length."""
    made_in = b"/tmp/tinyattn-release/"
    here = b"./" * (len(made_in) // 2)
    for file in Path(run).iterdir():
        file.write_bytes(file.read_bytes().replace(made_in, here))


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


def assert_does(run, calls):
    for method, arguments, keywords, result in calls:
        assert_close(getattr(run, method)(*arguments, **keywords), result, method)


def calls_of_format_1(results):
    pairs = FIRST["pairs"]
    calls = {
        "evaluate": ["evaluate", [], {}],
        "translate": ["translate", [[source for source, _ in pairs]], {}],
        "next": ["next_words", ["The red", 3], {}],
        "line": ["generate", [], {"seed": 1}],
    }
    scores = zip(pairs, results.get("score", []), strict=False)
    return [[*calls[key], results[key]] for key in results if key in calls] + [
        ["score", pair, {}, score] for pair, score in scores
    ]


def resume(name, own, **options):
    with no_frills():
        return fit(own, out=name, resume=True, evaluate=False, **options)


def interrupt_at(step):
    def callback(progress):
        if progress.step == step:
            signal.raise_signal(signal.SIGINT)

    return callback


@pytest.mark.parametrize("name", FIRST["runs"])
def test_a_run_of_format_1_opens_and_resumes_as_it_did(format_1, name):
    pinned = FIRST["runs"][name]
    own, resumed = pinned["own"], calls_of_format_1(pinned["resumed"])
    assert_does(load(name, model=own), calls_of_format_1(pinned["opened"]))
    assert_does(resume(name, own, **pinned["more"]), resumed)
    assert_does(load(name, model=own), resumed)


@pytest.mark.parametrize("name", SECOND)
def test_a_run_of_format_2_opens_and_resumes_as_it_did(format_2, name):
    pinned = SECOND[name]
    own = pinned["own"]
    assert_does(load(name, model=own), pinned["opened"])
    run = resume(name, own, **pinned["more"])
    assert run.summary.get("steps") == pinned["steps"]
    assert_does(run, pinned["resumed"])
    assert_does(load(name, model=own), pinned["resumed"])


@pytest.mark.parametrize("name", ["word-smt", "transformer", "lm", "in-memory", "gpt2"])
def test_a_run_that_has_not_moved_finds_its_own_data(format_2, name):
    as_if_made_here(name)
    assert_close(load(name).evaluate(), SECOND[name]["test"])
    more = {key: x for key, x in SECOND[name]["more"].items() if key != "data"}
    assert_does(resume(name, None, **more), SECOND[name]["resumed"])


@pytest.mark.parametrize("name", ["phrase-smt", "bahdanau", "init-lora", "t5"])
def test_the_model_file_alone_is_enough_to_translate(format_2, name):
    shutil.rmtree("hub")
    file = shutil.copy(Path(name, "model.safetensors"), "sent.safetensors")
    assert_does(load(file), SECOND[name]["opened"])


@pytest.mark.parametrize("name", TRAININGS)
def test_a_new_training_has_the_first_losses_that_it_had(format_2, name):
    losses = []
    options = TRAININGS[name]["fit"] | {"out": "new", "evaluate": False}
    with no_frills():
        fit(**options, callback=lambda progress: losses.append(progress.loss))
    assert_close(losses, TRAININGS[name]["losses"])


@pytest.mark.parametrize("name", ["transformer", "own"])
def test_a_run_of_format_1_keeps_its_recipe_when_it_resumes_twice(format_1, name):
    pinned = FIRST["runs"][name]
    with pytest.raises(KeyboardInterrupt):
        resume(name, pinned["own"], callback=interrupt_at(114))
    assert json.loads(Path(name, "run.json").read_bytes())["format"] > 1
    assert_does(resume(name, pinned["own"]), calls_of_format_1(pinned["resumed"]))


@pytest.mark.parametrize("name", ["transformer-muon", "t5-lora", "in-memory"])
def test_a_run_of_format_2_keeps_its_recipe_when_it_resumes_twice(format_2, name):
    with pytest.raises(KeyboardInterrupt):
        resume(name, None, **SECOND[name]["more"], callback=interrupt_at(117))
    assert_does(resume(name, None), SECOND[name]["resumed"])


def test_a_released_run_whose_class_now_learns_more_is_told_to_use_init(format_1):
    source = Path("own.py").read_text("utf-8")
    Path("own.py").write_text(source.replace("not freeze", "True"), "utf-8")
    with pytest.raises(InputError, match="other parameters.*--init"):
        fit("own.py:Scaled", out="own", resume=True)


def test_a_released_run_and_a_new_seed_of_it_share_a_row_of_compare(format_1, capsys):
    settings = {"width": 8, "hidden": 8, "attention": "local-p", "window": 1}
    settings |= {"tokenizer": "word", "warmup": 5, "lr": 0.03}
    with no_frills():
        options = {"steps": 120, "batch_tokens": 64, "seed": 1, "evaluate": False}
        new = fit("luong", load_corpus("pairs.tsv"), settings=settings, **options)
        out, _ = command(capsys, "compare", "luong-local", new.path, "--json")
    [row] = json.loads(out)["rows"]
    assert [run["seed"] for run in row["runs"]] == [0, 1]


@pytest.mark.parametrize("name", ["gpt2", "gpt2-lora", "llama-lora", "t5", "t5-lora"])
def test_a_tuned_run_of_format_2_can_be_exported(format_2, name):
    run = load(name)
    langs = run.plan.languages if run.can("search") else None
    expected = pytest.approx(run.score("The cat", " sleeps."), abs=1e-3)
    for adapter in {False, "lora" in name}:
        export(run, f"out-{adapter}", adapter=adapter)
        exported = load(f"out-{adapter}", langs=langs)
        assert exported.score("The cat", " sleeps.") == expected
