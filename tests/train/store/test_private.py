"""A run replaces no file of the user's, and its model file is safe to send."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors import safe_open

from support import ROOT
from support.published import publish
from support.runs import PAIRS, no_frills, resume, tiny, train, write_pairs
from tinyattn.train import InputError, fit, load

NAMES = """data.json metrics.jsonl run.json model.safetensors resume.safetensors .lock
    seen.safetensors curve.png attention.png snapshot-1.safetensors"""
OWN = "from tinyattn.models import Luong\nclass Mine(Luong): pass\n"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (home := tmp_path / "maria-lopez").mkdir()
    monkeypatch.chdir(home)
    monkeypatch.syspath_prepend(home)
    return home


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


@pytest.mark.parametrize("name", NAMES.split())
def test_a_file_that_no_run_wrote_is_never_replaced(name):
    Path("project").mkdir()
    Path("project", name).write_text('{"mine": 1}', "utf-8")
    for again in (False, True):
        with pytest.raises(InputError, match=f"{name}|--out"):
            train(Path("project"), data=PAIRS, steps=1, resume=again)
    assert contents("project") == {name: b'{"mine": 1}'}


def test_other_files_may_share_the_folder_and_a_default_folder_steps_aside():
    Path("runs/rules-pairs").mkdir(parents=True)
    Path("runs/rules-pairs/data.json").write_text("[1]", "utf-8")
    run = fit("rules", PAIRS, langs=["en", "fr"], evaluate=False)
    assert run.path == Path("runs/rules-pairs-2")
    assert train(Path("runs"), data=PAIRS, steps=1).summary["steps"] == 1


def test_resuming_with_pairs_keeps_a_file_that_was_added_later():
    run = train(Path("run"), steps=1)
    Path("run/data.json").write_text("[1]", "utf-8")
    with pytest.raises(InputError, match="holds data.json"):
        resume("run", data=run.corpus, steps=2)
    assert resume("run", steps=2).summary["steps"] == 2
    assert Path("run/data.json").read_bytes() == b"[1]"


def reveals(folder, secret="maria-lopez"):
    file = Path(folder, "model.safetensors")
    with safe_open(file, "numpy") as saved:
        hashes = json.loads(saved.metadata()["tinyattn"])["plan"]["hashes"]
        has_hashes = "train" in hashes or "text/hashes" in list(saved.keys())
    return has_hashes or secret.encode() in file.read_bytes()


def test_the_model_file_has_no_path_and_no_hash_of_the_training_text(home, capsys):
    data = write_pairs(home / "pairs.tsv")
    (home / "own.py").write_text(OWN, "utf-8")
    base, one = publish(home / "base", "t5"), {"steps": 1, "evaluate": False}
    about = json.loads((file := base / "tokenizer_config.json").read_bytes())
    file.write_text(json.dumps(about | {"name_or_path": str(base)}), "utf-8")
    with no_frills():
        fit("word-smt", data, out="counted")
        settings = tiny("luong", tokenizer="subword")
        fit("own.py:Mine", data, out="own", settings=settings, **one)
        fit("own.py:Mine", init="own", out="child", **one)
        fit(data=data, init=base, out="whole", **one)
        fit(data=data, init=base, out="lora", settings={"lora": 2}, **one)
    assert not any(map(reveals, ["counted", "own", "child", "whole", "lora"]))

    # With its folder, a run still knows all of that.
    assert load("lora").evaluate()["sentences"] == 4
    load("counted").evaluate(PAIRS)
    assert "40 of the 48 scored sources are also in train" in capsys.readouterr().err
    sent = shutil.copy("counted/model.safetensors", "sent.safetensors")
    assert load(sent).translate([PAIRS[0][0]]) == [PAIRS[0][1]]
    with pytest.raises(InputError, match="Give --data"):
        load(sent).evaluate()
    with pytest.raises(InputError, match="Name the run's folder"):
        load(shutil.copy("lora/model.safetensors", "adapters.safetensors"))


def test_a_model_file_does_not_take_the_plan_of_another_run():
    mine, other = (train(Path(name), steps=1, seed=len(name)) for name in ("a", "bb"))
    shutil.copy("a/model.safetensors", other.path)
    run = load(other.path)
    assert run.history == [] and run.score(*PAIRS[0]) == mine.score(*PAIRS[0])


@pytest.mark.parametrize("name", ["word-smt", "bahdanau"])
def test_resuming_takes_the_secrets_out_of_an_older_model_file(name, capsys):
    shutil.copytree(ROOT / "tests/release/format-2", "old")
    run, data = Path("old", name), "old/pairs.tsv"
    before = load(run).translate([PAIRS[0][0]])
    assert reveals(run, "tinyattn-release")
    resume(run, data=data)
    assert not reveals(run, "tinyattn-release")
    assert load(run).translate([PAIRS[0][0]]) == before
    load(run).evaluate(data)
    assert "also in train" in capsys.readouterr().err
