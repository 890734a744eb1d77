"""How this folder's runs and expected.json were made, with commit 088ecb4 installed.

It ran in an empty folder, /tmp/tinyattn-release, beside own.py. That commit's tests/
was on PYTHONPATH, and HF_HUB_CACHE was hub. The text is synthetic, and the published
models have random weights. Never make the runs again: they stand for the runs that
people have.
"""

import json
import shutil
import signal
from contextlib import suppress
from pathlib import Path

from support.published import publish
from support.runs import PAIRS, write_pairs
from tinyattn.train import fit, load

SOME = PAIRS[::13]
SOURCES = [source for source, _ in SOME]

RECIPE = {"tokenizer": "word", "warmup": 5, "lr": 0.03}
RNN = RECIPE | {"width": 8, "hidden": 8}
BLOCKS = RECIPE | {"width": 8, "heads": 2, "layers": 1, "ffn": 8}
AVERAGED = {"weight_decay": 0.3, "average": 2, "validations": 2, "snapshots": 2}
SUBWORDS = {"tokenizer": "subword", "vocabulary": 80}
MUON = {"optimizer": "muon", "embedding_lr": 2, "warmup": 0.1}
MODERN = {"positions": "rotary", "kv_heads": 1, "normalizer": "rms"}
MODERN |= {"feed_forward": "swiglu"}
WHOLE = {"lr": 0.03, "warmup": 5}
LORA = WHOLE | {"lora": 2}

# Each is (the model, its settings, other arguments of `fit`).
TEXT = {"data": "text.txt"}
T5 = {"init": "hf:tiny/t5", "langs": ["en", "fr"]}
RUNS = {
    "rules": ("rules", {}, {}),
    "word-smt": ("word-smt", {"tune_on": 0}, {}),
    "phrase-smt": ("phrase-smt", {"tune_on": 0}, {}),
    "sutskever": ("sutskever", RNN | {"optimizer": "sgd", "lr": 1}, {}),
    "cho": ("cho", RNN | {"optimizer": "adadelta", "lr": 1}, {"plain": True}),
    "bahdanau": ("bahdanau", RNN | SUBWORDS, {"workers": 2}),
    "luong": ("luong", RNN, {}),
    "luong-local": ("luong", RNN | {"attention": "local-p", "window": 1}, {}),
    "luong-hard": ("luong", RNN | {"attention": "hard"}, {}),
    "transformer": ("transformer", BLOCKS | AVERAGED, {}),
    "transformer-learned": ("transformer", BLOCKS | {"positions": "learned"}, {}),
    "transformer-muon": ("transformer", BLOCKS | MUON, {}),
    "lm": ("lm", BLOCKS, TEXT),
    "lm-modern": ("lm", BLOCKS | MODERN | {"tokenizer": "char"}, TEXT),
    "own": ("own.py:Sharp", RNN | {"sharpness": 3}, {}),
    "in-memory": ("luong", RNN | {"score": "dot"}, {"data": PAIRS}),
    "init-frozen": (None, WHOLE | {"freeze": "encoder"}, {"init": "luong"}),
    "init-lora": (None, LORA, {"init": "transformer"}),
    "t5": (None, WHOLE, T5),
    "t5-lora": (None, LORA, T5),
    "gpt2": (None, WHOLE, TEXT | {"init": "hf:tiny/gpt2"}),
    "gpt2-lora": (None, LORA, TEXT | {"init": "hf:tiny/gpt2"}),
    "llama-lora": (None, LORA, TEXT | {"init": "llama"}),
}
INTERRUPTED = ["luong-hard", "transformer", "transformer-muon", "lm-modern", "own"]
INTERRUPTED += ["in-memory", "t5-lora", "gpt2"]

# These are trained for a few steps only, and their losses are kept. Learned positions
# are left out, because the size of their table decides which random numbers are drawn.
TRAININGS = {name: run for name, run in RUNS.items() if run[1].keys() - {"tune_on"}}
del TRAININGS["transformer-learned"], TRAININGS["in-memory"]
TRAININGS |= {
    "sutskever-deep": ("sutskever", RNN | {"layers": 2, "tied": False}, {}),
    "bahdanau-gru": ("bahdanau", RNN | {"gru": "pytorch"}, {"plain": True}),
    "luong-concat": ("luong", RNN | {"score": "concat", "attention": "local-m"}, {}),
    "luong-paper": ("luong", {"width": 8, "hidden": 8}, {"preset": "paper"}),
    "transformer-post": ("transformer", BLOCKS | {"norm": "post"}, {"workers": 2}),
    "transformer-relative": ("transformer", BLOCKS | {"positions": "relative"}, {}),
}


def arguments(model, settings, options, steps):
    usual = {"model": model, "data": "pairs.tsv", "settings": settings}
    if "tune_on" not in settings and model != "rules":
        usual |= {"steps": steps, "batch_tokens": 64, "workers": 1}
    return usual | options


def behaviour(run, name):
    """Calls of the run's methods, each as [method, arguments, keywords, result]."""
    if name.startswith("lm"):
        calls = [("evaluate", ["text.txt"], {}), ("next_words", ["The red", 3], {})]
        calls += [("generate", [], {"seed": 1})]
    elif name.startswith(("gpt2", "llama")):  # a prompt lacked the start token
        calls = [("evaluate", ["text.txt"], {})]
    else:
        calls = [("evaluate", ["some.tsv"], {}), ("translate", [SOURCES], {})]
        calls += [("score", pair, {}) for pair in SOME[:2] if run.plan.recipe]
    if name == "t5-lora":  # it writes bytes that are not text
        calls = [call for call in calls if call[0] == "score"]
    return [[*call, getattr(run, call[0])(*call[1], **call[2])] for call in calls]


def interrupt(progress):
    if progress.step == 114:
        signal.raise_signal(signal.SIGINT)


def stored(name, options):
    callback = {"callback": interrupt} if name in INTERRUPTED else {}
    with suppress(KeyboardInterrupt):
        fit(out=name, evaluate=False, **options, **callback)
    for file in [*Path(name).glob("*.png"), Path(name, ".lock")]:
        file.unlink()
    own = options["model"] if name == "own" else None
    opened = load(name, model=own)
    more = {} if name == "in-memory" else {"data": options["data"]}
    more |= {"steps": 124} if "steps" in options and not callback else {}
    copy = shutil.copytree(name, "copy")
    resumed = fit(own, out=copy, resume=True, evaluate=False, **more)
    found = {"own": own, "more": more, "opened": behaviour(opened, name)}
    found |= {"test": opened.evaluate(), "resumed": behaviour(resumed, name)}
    found |= {"steps": resumed.summary.get("steps")}
    shutil.rmtree(copy)
    return found


def trained(options):
    losses = []
    fit(**options, out="copy", evaluate=False, callback=lambda p: losses.append(p.loss))
    shutil.rmtree("copy")
    return {"fit": options, "losses": losses}


write_pairs(Path("pairs.tsv"))
write_pairs(Path("some.tsv"), SOME)
Path("text.txt").write_text("".join(f"{a}\n" for a, _ in PAIRS), "utf-8")
publish(Path("llama"), "llama")
for name in ("t5", "gpt2"):  # as a download leaves them in the hub's cache
    repository, commit = Path("hub", f"models--tiny--{name}"), "a" * 40
    publish(repository / "snapshots" / commit, name)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit, "utf-8")

runs = {name: stored(name, arguments(*run, 120)) for name, run in RUNS.items()}
trainings = {
    name: trained(arguments(*run, 4) | {"seed": 7}) for name, run in TRAININGS.items()
}
for name, content in {"expected.json": runs, "losses.json": trainings}.items():
    Path(name).write_text(json.dumps(content, indent=1) + "\n", "utf-8")
