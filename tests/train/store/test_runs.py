"""The run folder: it is never overwritten, and it opens or says why it cannot."""

import json
import math
import os
import pickle
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from safetensors.numpy import save_file

from support.runs import (
    PAIRS,
    in_new_process,
    no_frills,
    program,
    resume,
    tiny,
    train,
    write_pairs,
)
from tinyattn import Tensor
from tinyattn.models import Luong
from tinyattn.train import InputError, fit, load
from tinyattn.train.store import folder as files
from tinyattn.train.store import storage

FIXTURE = Path(__file__).parents[2] / "release" / "before-weight-decay"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("runs") / "run", steps=3)


def test_a_tied_weight_is_stored_once_by_its_first_name(run):
    assert "output.weight" in run.model.state_dict()
    for file in (files.MODEL, files.RESUME):
        names = " ".join(storage.read(run.path / file)[0])
        assert "embedding.weight" in names and "/output.weight" not in names


def test_the_model_file_alone_translates_as_the_run_did(run, tmp_path):
    alone = load(shutil.copy(run.path / files.MODEL, tmp_path / "copy.safetensors"))
    assert alone.nbest([PAIRS[0][0]]) == [
        [(text, pytest.approx(score, rel=1e-4)) for text, score in options]
        for options in run.nbest([PAIRS[0][0]])
    ]


def test_a_run_keeps_its_folder_when_its_model_gains_a_setting(tmp_path):
    out = train(tmp_path / "run", type("Mine", (Luong,), {}), steps=1).path

    class Mine(Luong):
        def __init__(self, vocab_size, newer=1, **settings):
            super().__init__(vocab_size, **settings)

    resume(out, model=Mine)  # the budget is spent, so the model is not saved again
    assert load(out, model=Mine).history


def test_a_new_run_shows_no_snapshot_of_a_killed_one(tmp_path):
    def kill(progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "run", settings={"snapshots": 2}, steps=9, callback=kill)
    run = train(tmp_path / "run", settings={"snapshots": 2, "width": 6}, steps=2)
    assert run.attention(*PAIRS[0]).views["alignment"].earlier


def test_a_setting_newer_than_a_run_had_its_default_there(tmp_path):
    """Never make this fixture again: it stands for the runs that people have."""
    out = shutil.copytree(FIXTURE, tmp_path / "run")
    assert load(out).translate(["The red cat sleeps."]) == ["Le chat rouge dort."]
    assert "weight_decay" not in (out / files.PLAN).read_text("utf-8")
    with pytest.raises(InputError, match=r"change weight_decay from 0\.0 to 0\.1"):
        resume(out, data=out / "pairs.tsv", settings={"weight_decay": 0.1})
    steps = storage.read(out / files.RESUME)[1]["progress"]["steps"] + 2
    assert resume(out, data=out / "pairs.tsv", steps=steps).summary["steps"] == steps


def test_splits_and_tokeniser_do_not_depend_on_the_seed(run, tmp_path):
    other = train(tmp_path / "other", steps=3, seed=1)
    assert other.score(*PAIRS[0]) != run.score(*PAIRS[0])
    assert other.tokenizer.to_bytes() == run.tokenizer.to_bytes()
    plan = json.loads((other.path / files.PLAN).read_text("utf-8"))["plan"]
    assert plan["hashes"] == run.plan.hashes and plan["seed"] == 1
    assert plan["versions"]["numpy"] == np.__version__


def test_a_run_is_not_overwritten(run):
    before = (run.path / files.MODEL).read_bytes()
    with pytest.raises(InputError, match="holds a run.*--resume"):
        train(run.path, steps=1)
    assert (run.path / files.MODEL).read_bytes() == before


def test_the_default_folder_is_new_each_time_and_the_last_resumes(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    data = write_pairs(Path("pairs.tsv"))

    def folder(**options):
        with no_frills():
            return fit(
                "cho", data, settings=tiny("cho"), evaluate=False, **options
            ).path

    assert folder(steps=1) == Path("runs/cho-pairs")
    with storage.locked(Path("runs/cho-pairs-2")):
        assert folder(steps=1) == Path("runs/cho-pairs-3")
    assert folder(steps=2, resume=True) == Path("runs/cho-pairs-3")
    monkeypatch.chdir("runs")  # the run finds its data from anywhere
    assert load("cho-pairs").evaluate(beam=1)["sentences"] == 4


def test_two_processes_cannot_write_one_run(run):
    with storage.locked(run.path):
        second = in_new_process(program("train", "--out", run.path, "--resume"))
    assert second.returncode == 2 and b"Another process" in second.stderr


def test_a_folder_that_cannot_be_made_is_refused_before_training(tmp_path, capsys):
    data = write_pairs(tmp_path / "pairs.tsv")
    with pytest.raises(InputError, match="Cannot write in.*--out"):
        train(data / "run", data=data, steps=1)
    assert "Training" not in capsys.readouterr().err


def test_a_blocked_rename_is_tried_again(tmp_path):
    blocked = [PermissionError(), PermissionError(), mock.DEFAULT]
    with (
        mock.patch.object(os, "replace", wraps=os.replace, side_effect=blocked),
        mock.patch.object(storage.time, "sleep"),
    ):
        storage.write(tmp_path / "file", b"new")
    assert (tmp_path / "file").read_bytes() == b"new"


@pytest.mark.parametrize("factor", [math.nan, 300.0])
def test_divergence_stops_before_the_update(run, tmp_path, factor):
    out = shutil.copytree(run.path, tmp_path / "run")
    before, real = (out / files.MODEL).read_bytes(), Luong.loss
    with (
        mock.patch.object(Luong, "loss", lambda *a, **k: real(*a, **k) * factor),
        pytest.raises(InputError, match="diverged at step 4.*lr=0.002"),
    ):
        resume(out, steps=9)
    assert (out / files.MODEL).read_bytes() == before
    assert resume(out).summary["steps"] == 9


@pytest.mark.parametrize(("lr", "steps"), [(1e3, 20), (1e30, 1)])
def test_a_wild_rate_is_named_as_the_cause(tmp_path, lr, steps):
    with pytest.raises(InputError, match="diverged.*lr="):
        train(tmp_path / "run", settings={"lr": lr}, steps=steps)


def test_perplexity_does_not_overflow(run):
    with mock.patch.object(Luong, "loss", return_value=Tensor(1e6)):
        assert 1e100 < run.system.perplexity(PAIRS[:1]) < math.inf


def test_a_file_that_is_no_run_says_so(run, tmp_path):
    whole, file = (run.path / files.MODEL).read_bytes(), tmp_path / files.MODEL
    for content in [b"", whole[:10], whole[:-1], pickle.dumps({"weights": 1})]:
        file.write_bytes(content)
        with pytest.raises(InputError, match="cut short, damaged or not a saved run"):
            load(tmp_path)
    save_file({"weight": np.zeros(1)}, file)
    with pytest.raises(InputError, match="not from tinyattn"):
        load(tmp_path)
    with pytest.raises(InputError, match="no run at"):
        load(tmp_path / "typo")


def test_a_record_that_does_not_fit_says_so(run, tmp_path):
    arrays, record = storage.read(run.path / files.MODEL)
    plan = record["plan"]

    def with_settings(**settings):
        return {"plan": plan | {"settings": plan["settings"] | settings}}

    for change, message in [
        ({"format": storage.FORMAT + 1}, "newer tinyattn. Upgrade"),
        ({"plan": {}}, "damaged"),
        (with_settings(hidden=7), "as luong: hidden is 7"),
        (with_settings(width=16), "as luong"),
        (with_settings(colour="red"), "does not fit this model.*'colour'"),
    ]:
        storage.save(tmp_path / files.MODEL, arrays, record | change)
        with pytest.raises(InputError, match=message):
            load(tmp_path)


@pytest.mark.parametrize("name", [files.PLAN, files.RESUME])
@pytest.mark.parametrize("swapped", [False, True])
def test_a_damaged_run_does_not_resume(run, tmp_path, name, swapped):
    out = shutil.copytree(run.path, tmp_path / "run")
    wrong = (out / files.MODEL).read_bytes()
    (out / name).write_bytes(wrong if swapped else (out / name).read_bytes()[:50])
    with pytest.raises(InputError, match=f"{name}.*damaged"):
        resume(out, steps=5)


def test_init_starts_from_the_weights_and_tokeniser_of_a_run(run, tmp_path, capsys):
    data = write_pairs(tmp_path / "new.tsv", [(a, b + " Oui.") for a, b in PAIRS])

    def fine_tune(name, **settings):
        options = {"out": tmp_path / name, "steps": 1, "evaluate": False}
        with no_frills():
            return fit(data=data, init=run.path, settings=settings, **options)

    tuned = fine_tune("tuned", lr=1e-9, dropout=0.5)
    assert "vocabulary lacks" in capsys.readouterr().err
    assert tuned.plan.settings == run.plan.settings | {"dropout": 0.5}
    assert tuned.tokenizer.to_bytes() == run.tokenizer.to_bytes()
    assert tuned.score(*PAIRS[0]) == pytest.approx(run.score(*PAIRS[0]), rel=1e-4)
    assert resume(tuned.path, steps=2).summary["steps"] == 2
    with pytest.raises(InputError, match="keeps the run's tokeniser"):
        fine_tune("smaller", vocabulary=20)
    with pytest.raises(InputError, match="weights do not fit"):
        fine_tune("wider", width=16)


def test_one_overlong_pair_does_not_cost_the_rest(tmp_path, capsys):
    data = write_pairs(tmp_path / "long.tsv", [*PAIRS, ("The " + "cat " * 600, "Le.")])
    assert train(tmp_path / "run", data=data, steps=1).summary["steps"] == 1
    assert "over 500 tokens: 1." in capsys.readouterr().err
