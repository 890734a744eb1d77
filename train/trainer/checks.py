"""Checks of a whole model on a tiny padded batch: its gradients, and leaks."""

from functools import partial
from typing import Any

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, noise
from tinyattn.debug.gradcheck import Report
from tinyattn.fused.process import rare_collections
from tinyattn.mode import mode
from tinyattn.models.hard import HardChoice
from tinyattn.models.symbols import BOS, PAD
from tinyattn.models.translator import Ids, Translator, pad
from tinyattn.nest import Nest

from ..console import say
from .settings import Build, construct, defaults, settings_of

VOCABULARY = 12
BATCH = [([4, 5, 6, 7, 8], [10, 4]), ([9, 4], [11, 6, 6])]
SOURCE, TARGET = (pad(list(side)) for side in zip(*BATCH, strict=True))
INPUT = np.array([[BOS, 10, 4, 7], [BOS, 11, 6, 8]])  # for the decoder alone

MODERN = {
    "positions": "rotary",
    "kv_heads": 1,
    "normalizer": "rms",
    "feed_forward": "swiglu",
}
# What `tinyattn gradcheck` tries besides each model's defaults.
VARIANTS: dict[str, list[dict[str, Any]]] = {
    "sutskever": [{"reverse": False, "tied": False}],
    "cho": [{"gru": "pytorch"}],
    "bahdanau": [{"gru": "pytorch"}],
    "luong": [
        {"score": "dot", "input_feeding": False},
        {"score": "concat", "layers": 2},
        {"score": "location", "bidirectional": False, "reverse": True},
        {"attention": "local-m", "window": 1},
        {"attention": "local-p", "window": 2},
        {"attention": "local-p", "window": 2, "gaussian": "product"},
        {"attention": "hard"},
    ],
    "transformer": [
        {"norm": "post", "positions": "learned", "layers": 1},
        {"positions": "none", "layers": 1},
        {"positions": "relative", "feed_forward": "geglu", "layers": 1},
        {"layers": 1, **MODERN},
    ],
    "lm": [{"norm": "post", "positions": "learned"}, {"positions": "relative"}, MODERN],
    "t5": [{"gated": True, "tied": False, "layers": 1, "decoder_layers": 1}],
    "gpt2": [],
    "llama": [],
    "qwen2": [],
    "qwen3": [],
}


def tiny(build: Build, settings: dict[str, Any]) -> Translator:
    """The model in miniature: the same code, with few enough weights to check."""
    full = defaults(settings_of(build)) | settings
    counts = {name: n for name, n in full.items() if type(n) is int}
    heads = min(counts.get("heads", 2), 2)
    sizes = {"width": 4 * heads, "hidden": 6, "ffn": 6, "heads": heads}
    sizes |= {"head_width": 4, "context": 64}
    sizes |= {key: min(counts.get(key, 1), 2) for key in ("layers", "decoder_layers")}
    sizes["kv_heads"] = min(counts.get("kv_heads", 0), 1)
    small = {name: size for name, size in sizes.items() if name in counts}
    with noise.seeded(0):
        try:
            model: Translator = construct(build, VOCABULARY, **full | small)
        except Exception:  # a user's own model may not work at this size
            model = construct(build, VOCABULARY, **full)
    return model


def check_first(model: Translator) -> None:
    """Say what is wrong with a tiny model, if anything is."""
    if report := check_gradients(model):
        worst = max(row.error for row in report.rows)
        say(
            f"Gradient check passed: all {len(report.rows)} parameters agree with "
            f"finite differences (largest error {worst:.0e})."
        )
    else:
        say(f"{report}\nTraining goes on, but with gradients that do not check out.")
    with model.evaluating():
        for fault in filter(None, [sees_the_future(model), steps_differ(model)]):
            say(f"Warning: {fault} It may train well, but it will translate badly.")


def sees_the_future(model: Translator) -> str | None:
    """Changing the decoder's input at one position must change nothing before it."""
    state = partial(model.encode, SOURCE, SOURCE != PAD)
    whole = model.decode(state(), INPUT)[0]
    for later in range(1, INPUT.shape[1]):
        changed = INPUT.copy()
        changed[:, later] = 5
        parted = first_difference(whole, model.decode(state(), changed)[0])
        if parted is not None and parted < later:
            return (
                f"the model sees the future. Its output at position {parted} changes "
                f"with the target token at position {later}. Check the mask in decode."
            )
    return None


def steps_differ(model: Translator) -> str | None:
    """Training decodes the whole target at once, and search one token at a time."""
    whole = model.decode(model.encode(SOURCE, SOURCE != PAD), INPUT)[0]
    state, steps = model.encode(SOURCE, SOURCE != PAD), []
    for t in range(INPUT.shape[1]):
        features, state, _ = model.decode(state, INPUT[:, t : t + 1])
        steps.append(features)
    if (parted := first_difference(whole, ta.concatenate(steps, axis=1))) is None:
        return None
    return (
        "decoding step by step differs from decoding the whole sequence, first at "
        f"position {parted}. Check that decode returns its new state, and uses it."
    )


def first_difference(a: Tensor, b: Tensor) -> int | None:
    """The first position, from 0, at which two (B, T, D) differ beyond rounding."""
    gaps = abs(a - b).numpy().max(axis=(0, 2))
    parted = np.flatnonzero(gaps > 1e-4 * abs(a.numpy()).max())
    return int(parted[0]) if parted.size else None


def check_gradients(model: Translator, twins: bool = False, order: int = 1) -> Report:
    with mode.set(fused=twins), rare_collections():
        inputs = model, SOURCE, TARGET
        return ta.gradcheck(differentiable, *inputs, directions=2, order=order)


def differentiable(model: Translator, source: Ids, target: Ids) -> Nest:
    """The loss. Hard attention only estimates its gradient, so check its parts."""
    if isinstance(hard := getattr(model, "hard", None), HardChoice):
        return hard.terms(model, source, target, label_smoothing=0.1)
    return model.loss(source, target, label_smoothing=0.1)
