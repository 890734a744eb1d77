"""The commands with --json, and the names of `tinyattn.train.exercises`."""

import json
import subprocess
import sys
from pathlib import Path

from checks import same

from tinyattn.train import load

STORED = Path(__file__).parents[1] / "format-2"
DATA, SENTENCE = STORED / "pairs.tsv", "The red cat sleeps."


def tinyattn(words, *more, status=0):
    line = [sys.executable, "-m", "tinyattn", *words.split(), *map(str, more)]
    done = subprocess.run(line, capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout) if "--json" in line else done.stdout


def runs():
    found = tinyattn("data --json --langs fr en --", DATA)
    assert found["pairs"] == 48 and found["langs"] == ["fr", "en"]

    train = "train --json --out tuned --steps 3 --batch-tokens 64 --seed 1 --workers 1"
    train += " --set lr=0.001 freeze=encoder"
    summary = tinyattn(train, "--init", STORED / "luong", "--data", DATA)
    assert (summary["model"], summary["run"], summary["steps"]) == ("luong", "tuned", 3)
    assert summary["target_tokens"] <= 3 * 64 and summary["train_seconds"] > 0
    run = load("tuned")
    before, after = load(STORED / "luong").model.state_dict(), run.model.state_dict()
    for name, weights in after.items():
        assert (weights == before[name]).all() == name.startswith("encoder"), name

    [[(text, score), _]] = tinyattn("translate tuned --json --nbest 2", SENTENCE)
    assert text == "Le chat rouge dort."
    same(score, run.score(SENTENCE, text) / 6, 1e-4)  # five tokens and the end
    scores = tinyattn("evaluate tuned --json --split test")
    for key in ("bleu", "chrf", "exact_match", "perplexity"):
        same(scores[key], summary[key])
    drawn = tinyattn("attention tuned --json --out map.html", SENTENCE)
    assert "rouge" in Path(drawn["out"]).read_text("utf-8")

    other = [STORED / "word-smt", "--data", STORED / "some.tsv"]
    table = tinyattn("compare --json --out compare.svg tuned", *other)
    assert [row["model"] for row in table["rows"]] == ["luong", "word-smt"]
    assert table["sentences"] == 4 and Path(table["figure"]).exists()
    same(table["rows"][1]["runs"][0]["bleu"], 100)

    [text] = tinyattn("generate --json --seed 1", STORED / "lm", "The")
    assert text == load(STORED / "lm").generate("The", seed=1)


def measurements():
    assert tinyattn("gradcheck --json --model sutskever")["passed"]
    found = tinyattn("experiment scaling --quick --json --out figures")
    for width, spread, *_ in found["tables"][0]["rows"]:  # q·k has a variance of d
        same(spread / width**0.5, 1, 0.1)


TASK = '''"""Build: twice x."""


def twice(x):
    raise NotImplementedError
'''
CHECK = '''
import numpy as np

from tinyattn.models import Bahdanau, pad
from tinyattn.train.exercises import (
    expect, expect_gradients, marks, small_translator, train_briefly, train_steps
)


@marks(2)
def values(work, random, N=3):
    """It doubles."""
    x = random.tensor(N) + 5
    expect(work.twice(x), 2 * x, "the result", {"It is not doubled.": x}, "Add.")
    expect_gradients(work.twice, x, hint="Use tensor ops.")


@marks(1, last=True)
def trains(work, random):
    """A translator learns."""
    batches = [(pad([[4, 5]]), pad([[6]]))] * 5
    losses = train_steps(small_translator(Bahdanau), batches, rate=0.01)
    assert len(losses) == 5 and losses[-1] < losses[0]
    return train_briefly(small_translator(Bahdanau, gru="pytorch"))
'''


def own_exercise():
    Path("private/twice").mkdir(parents=True)
    Path("private/twice/task.py").write_text(TASK, "utf-8")
    Path("private/twice/check.py").write_text(CHECK, "utf-8")
    tinyattn("exercise start twice --exercises private")
    file = Path("twice.py")
    handout = file.read_text("utf-8")
    check = "exercise check twice.py --exercises private --seed 1"
    file.write_text(handout.replace("raise NotImplementedError", "return x"), "utf-8")
    assert "It is not doubled." in tinyattn(check, status=1)
    file.write_text(handout.replace("raise NotImplementedError", "return 2*x"), "utf-8")
    [graded] = tinyattn(check, "--json")["files"]
    assert (graded["exercise"], graded["marks"], graded["out_of"]) == ("twice", 3, 3)


runs()
measurements()
own_exercise()
