"""How this folder's runs and expected.json were made, with commit bcc2765 installed.

Never make them again: they stand for the runs that people have.
"""

import json
import shutil
import signal
from contextlib import suppress
from pathlib import Path
from unittest import mock

from tinyattn.train import fit, fitting, load
from tinyattn.train.step import Stepper

ANIMALS = {"cat": "chat", "dog": "chien", "fox": "renard", "wolf": "loup"}
COLOURS = {"red": "rouge", "black": "noir", "white": "blanc", "green": "vert"}
VERBS = {"sleeps": "dort", "eats": "mange", "runs very fast": "court très vite"}
PAIRS = [
    (f"The {colour} {animal} {verb}.", f"Le {bete} {couleur} {verbe}.")
    for animal, bete in ANIMALS.items()
    for colour, couleur in COLOURS.items()
    for verb, verbe in VERBS.items()
]
SOME = PAIRS[::13]

RECIPE = {"tokenizer": "word", "warmup": 5, "lr": 0.03}
RNN = RECIPE | {"width": 8, "hidden": 8}
BLOCKS = RECIPE | {"width": 8, "heads": 2, "layers": 1, "ffn": 8}
AVERAGED = {"weight_decay": 0.3, "average": 2, "validations": 2}
SUBWORDS = {"tokenizer": "subword", "vocabulary": 80}
RUNS = {  # the model, its settings, other arguments, and the step of the interruption
    "rules": ("rules", {}, {}, None),
    "word-smt": ("word-smt", {"tune_on": 0}, {}, None),
    "phrase-smt": ("phrase-smt", {"tune_on": 0}, {}, None),
    "sutskever": ("sutskever", RNN | {"optimizer": "sgd", "lr": 1}, {}, None),
    "cho": ("cho", RNN | {"optimizer": "adadelta", "lr": 1}, {"plain": True}, None),
    "bahdanau": ("bahdanau", RNN | SUBWORDS, {"workers": 2}, None),
    "luong-local": ("luong", RNN | {"attention": "local-p", "window": 1}, {}, None),
    "luong-hard": ("luong", RNN | {"attention": "hard"}, {}, 110),
    "transformer": ("transformer", BLOCKS | AVERAGED, {}, 110),
    "lm": ("lm", BLOCKS, {}, None),
    "own": ("own.py:Scaled", RNN, {}, 110),
}


def behaviour(run):
    found = {"evaluate": run.evaluate()}
    if run.plan.model == "lm":
        return found | {
            "next": run.next_words("The red", 3),
            "line": run.generate(seed=1),
        }
    found["translate"] = run.translate([source for source, _ in SOME])
    if run.plan.recipe:
        found["score"] = [run.score(*pair) for pair in SOME]
    return found


def interrupted_at(step, real=Stepper.step):
    def stepping(self, batch, number, rate):
        if number == step:
            signal.raise_signal(signal.SIGINT)
        return real(self, batch, number, rate)

    return mock.patch.object(Stepper, "step", stepping)


fitting.lasting = str  # so that the runs name their data by a relative path
rows = [("en", "fr"), *PAIRS]
Path("pairs.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in rows), "utf-8")
Path("text.txt").write_text("".join(f"{a}\n" for a, _ in PAIRS), "utf-8")
expected = {"pairs": SOME, "runs": {}}
for name, (model, settings, options, stop) in RUNS.items():
    data, own = (
        "text.txt" if name == "lm" else "pairs.tsv",
        model if name == "own" else None,
    )
    if "width" in settings:
        options = {"steps": 120, "batch_tokens": 64, "workers": 1} | options
    with interrupted_at(stop), suppress(KeyboardInterrupt):
        fit(model, data, out=name, settings=settings, evaluate=False, **options)
    for file in [*Path(name).glob("*.png"), Path(name, ".lock")]:
        file.unlink()
    opened = behaviour(load(name, model=own))
    more = {"steps": 130} if "width" in settings and not stop else {}
    copy = shutil.copytree(name, "copy")
    resumed = behaviour(fit(own, out=copy, resume=True, evaluate=False, **more))
    shutil.rmtree(copy)
    expected["runs"][name] = {
        "own": own,
        "more": more,
        "opened": opened,
        "resumed": resumed,
    }
Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n", "utf-8")
