"""Whatever is wrong in a run's JSON, a command works or refuses. It never crashes."""

import copy
import json
import random
import shutil

import pytest

from support.runs import command, no_frills, refusal, train
from tinyattn.train import cli
from tinyattn.train.cli import compare
from tinyattn.train.store import folder as files
from tinyattn.train.store import storage

WRONG = [None, "many", -1, 10**30, [], {}, ["steps", "many"], 2.5, True, {"a": 1}]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return train(tmp_path_factory.mktemp("runs") / "run", steps=2).path


def places(value, path=()):
    """The path of every part of a JSON value."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def changed(record, path, value):
    record = inner = copy.deepcopy(record)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return record


def read(file):
    if file.suffix == ".safetensors":
        return storage.read(file)[1]
    text = file.read_text("utf-8")
    return json.loads(text.splitlines()[-1] if file.suffix == ".jsonl" else text)


def write(file, record):
    if file.suffix == ".safetensors":
        storage.save(file, storage.read(file)[0], record)
    else:
        file.write_text(json.dumps(record) + "\n", "utf-8")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        (files.PLAN, "train --resume --no-eval --out RUN"),
        (files.RESUME, "train --resume --no-eval --steps 3 --out RUN"),
        (files.MODEL, "evaluate RUN --beam 1"),
        (files.METRICS, "compare RUN --beam 1"),
    ],
)
def test_no_wrong_value_gives_a_traceback(
    original, tmp_path, monkeypatch, capsys, name, words
):
    monkeypatch.setattr(compare, "draw", lambda *_: None)
    record = read(original / name)
    for i, path in enumerate(places(record)):
        for j, value in enumerate(random.Random(i).sample(WRONG, 2)):
            run = shutil.copytree(original, tmp_path / f"{i}-{j}")
            write(run / name, changed(record, path, value))
            with no_frills():
                status = cli.main(
                    [str(run) if x == "RUN" else x for x in words.split()]
                )
            assert status in (0, 2), (path, value, capsys.readouterr().err[-600:])


@pytest.mark.parametrize(
    ("key", "value"),
    [("budget", ["steps", "many"]), ("model", 3), ("hashes", {}), ("model", "\x1b[2J")],
)
def test_a_wrong_plan_is_called_damaged(original, tmp_path, capsys, key, value):
    run = shutil.copytree(original, tmp_path / "run")
    for name in (files.PLAN, files.MODEL):
        write(run / name, changed(read(run / name), ("plan", key), value))
    assert "damaged" in refusal(capsys, "train", "--resume", "--out", run)
    assert "damaged" in refusal(capsys, "translate", run, "cat")


def test_a_saved_plan_of_a_huge_model_is_refused_at_once(original, tmp_path, capsys):
    file = shutil.copytree(original, tmp_path / "run") / files.MODEL
    write(file, changed(read(file), ("plan", "settings", "layers"), 10**7))
    assert "limit" in refusal(capsys, "translate", file, "cat")


def test_the_resume_file_is_not_taken_for_a_model(original, capsys):
    assert "resume" in refusal(capsys, "translate", original / files.RESUME, "cat")


def test_a_name_from_a_file_cannot_command_the_terminal(original, tmp_path, capsys):
    file = shutil.copytree(original, tmp_path / "run") / files.PLAN
    write(file, changed(read(file), ("plan", "data"), ["\x1b[2J.tsv"]))
    err = command(capsys, "evaluate", file.parent, status=2)[1]
    assert "\x1b" not in err and "\\x1b[2J" in err


@pytest.mark.parametrize(
    "words",
    [
        "--model luong --set layers=100000000",
        "--model transformer --set layers=100000000",
        "--model transformer --set ffn=100000000000",
        "--set width=" + "9" * 400,
        "--model word-smt --set model1_rounds=" + "9" * 21,
        "--set tokenizer=subword vocabulary=100000000000",
    ],
    ids=lambda words: words[:50],
)
def test_huge_settings_are_refused_at_once(original, tmp_path, capsys, words):
    places = "--data", original.parent / "pairs.tsv", "--out", tmp_path / "run"
    assert len(refusal(capsys, "train", *places, *words.split())) < 200
