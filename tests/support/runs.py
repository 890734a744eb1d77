"""A corpus and models so small that a whole run takes a fraction of a second."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from unittest import mock

import numpy as np

from tinyattn.train import Run, cli, fit
from tinyattn.train.pictures import plots
from tinyattn.train.store import folder as files
from tinyattn.train.store import storage
from tinyattn.train.systems.catalog import kind_of
from tinyattn.train.trainer import checks, weights

from . import ROOT

ANIMALS = {"cat": "chat", "dog": "chien", "fox": "renard", "wolf": "loup"}
COLOURS = {"red": "rouge", "black": "noir", "white": "blanc", "green": "vert"}
VERBS = {"sleeps": "dort", "eats": "mange", "runs very fast": "court très vite"}
PAIRS = [
    (f"The {colour} {animal} {verb}.", f"Le {bete} {couleur} {verbe}.")
    for animal, bete in ANIMALS.items()
    for colour, couleur in COLOURS.items()
    for verb, verbe in VERBS.items()
]

RECURRENT = {"width": 8, "hidden": 8}
BLOCKS = {"width": 8, "heads": 2, "layers": 1, "ffn": 8}
RECIPE = {"tokenizer": "word", "warmup": 2, "lr": 0.02}


def write_pairs(path, pairs=PAIRS):
    lines = ["en\tfr", *map("\t".join, pairs)]
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path


def tiny(model, **settings):
    sizes = BLOCKS if model in ("transformer", "lm") else RECURRENT
    return sizes | RECIPE | settings


def as_flags(settings):
    return ["--set", *(f"{key}={value}" for key, value in settings.items())]


@contextmanager
def no_frills():
    """The opening gradient check and the curve take longer than a tiny run does."""
    with (
        mock.patch.object(checks, "check_first"),
        mock.patch("tinyattn.train.recording.learning_curve"),
        mock.patch.object(plots, "save"),
    ):
        yield


def train(out, model="luong", settings=None, **options):
    """Five steps to an epoch, on PAIRS unless `data` is given."""
    if "data" not in options and model == "lm":
        options["data"] = out.parent / "lines.txt"
        options["data"].write_text("\n".join(map(" ".join, PAIRS)), "utf-8")
    elif "data" not in options:
        options["data"] = write_pairs(out.parent / "pairs.tsv")
    options = {"batch_tokens": 64, "workers": 1, "evaluate": False} | options
    with no_frills():
        return fit(model, out=out, settings=tiny(model, **settings or {}), **options)


def resume(out, **options):
    with no_frills():
        return fit(out=out, resume=True, evaluate=False, **options)


def command(capsys, *words, status=0):
    """What `tinyattn WORDS` prints, as (stdout, stderr)."""
    capsys.readouterr()
    found = cli.main([str(word) for word in words])
    out, err = capsys.readouterr()
    assert found == status and "Traceback" not in err, err
    return out, err


def refusal(capsys, *words):
    out, err = command(capsys, *words, status=2)
    assert out == ""
    return err.splitlines()[-1]


def environment(**variables):
    return (
        os.environ | {"PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'tests'}"} | variables
    )


def program(*words, setup=""):
    """The command line for a new process that runs `setup`, then tinyattn."""
    code = (
        f"import sys\nfrom support.runs import cli, no_frills\n{setup}\n"
        "with no_frills(): sys.exit(cli.main())"
    )
    return [sys.executable, "-c", code, *map(str, words)]


def in_new_process(line, input=None, **variables):
    env = environment(**variables)
    return subprocess.run(line, input=input, env=env, capture_output=True, timeout=120)


def assert_same_run(one, other):
    """Bit for bit: the best model, the last one, the optimiser and the log."""
    for name in (files.MODEL, files.RESUME):
        (a, _), (b, _) = storage.read(one / name), storage.read(other / name)
        assert a.keys() == b.keys()
        for key in a:
            np.testing.assert_array_equal(a[key], b[key], err_msg=f"{name}: {key}")
    assert log(one) == log(other)


def log(folder):
    """The lines of metrics.jsonl, less the time that they took."""
    lines = (folder / files.METRICS).read_text("utf-8").splitlines()
    return [json.loads(line) | {"seconds": None} for line in lines]


def untrained_run(cls, tokenizer, plan, path):
    model = weights.new_model(cls, len(tokenizer), plan)
    return Run(kind_of(cls, {})(model, plan, tokenizer, cls), path, files.Folder(path))
