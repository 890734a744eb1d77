"""The scripts to copy are short, use public names only, and run."""

import ast
import importlib
import inspect
import runpy
import shutil
import sys

import pytest

from support import ROOT
from support.published import publish
from support.runs import environment, no_frills
from tinyattn.train.data import toy

SHOWS = {
    "dates": "Exact match on unseen dates",
    "own_score": "Sharpness: 0.",
    "own_optimizer": "BLEU on the synthetic toy corpus",
    "frozen_encoder": "What learned: attention decoder embedding readout start\n",
    "ablation": "the spread of their seeds",
    "dpo": "of the held-out pairs are ranked rightly",
    "logit_lens": "After block  2 it has rank     1.",
    "patch_heads": "Head 1.",
}
GIVEN_A_MODEL = "logit_lens", "patch_heads"


def test_every_script_is_tested():
    files = (ROOT / "train" / "examples").glob("[a-z]*.py")
    assert {file.stem for file in files} == SHOWS.keys()


@pytest.mark.parametrize("name", ["by_hand", *(f"examples.{name}" for name in SHOWS)])
def test_a_script_is_short_and_imports_only_public_names(name):
    source = inspect.getsource(importlib.import_module(f"tinyattn.train.{name}"))
    assert name == "by_hand" or len(source.splitlines()) < 60
    for node in ast.walk(ast.parse(source)):
        if (
            isinstance(node, ast.ImportFrom)
            and node.module not in sys.stdlib_module_names
        ):
            assert node.module in ("tinyattn", "tinyattn.models", "tinyattn.train")
            public = importlib.import_module(node.module).__all__
            assert {alias.name for alias in node.names} <= set(public)


@pytest.mark.parametrize("name", SHOWS)
def test_a_copy_of_a_script_runs(name, tmp_path, monkeypatch, capfd):
    copy = shutil.copy(ROOT / "train" / "examples" / f"{name}.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(toy, "TRAIN_PAIRS", 150)
    monkeypatch.setattr(toy, "HELD_OUT_PAIRS", 2)
    monkeypatch.setattr(sys, "argv", [copy, "3", "100"][: 2 + (name == "dates")])
    if name in GIVEN_A_MODEL:
        sys.argv[1:] = [str(publish(tmp_path / "gpt2", "gpt2"))]
    monkeypatch.setenv("PYTHONPATH", environment()["PYTHONPATH"])
    with no_frills():
        runpy.run_path(copy, run_name="__main__")
    out = capfd.readouterr().out
    assert SHOWS[name] in out or SHOWS[name] in " ".join(out.split())
