"""What the page shows beside the weights: how they were computed, and were learned."""

import copy
import inspect
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, nn
from tinyattn.nn import scores
from tinyattn.nn.module import contents

from ..pictures.attention import AttentionMap
from ..pictures.view import Computation, View
from ..store.storage import Arrays
from . import inside
from .neural import Neural


def detailed(
    system: Neural, pair: inside.Reading, snapshots: Iterable[tuple[int, Arrays]]
) -> AttentionMap | None:
    """The system's picture of the pair, with all that can be found out about it."""
    model, earlier, learner = system.reader(pair.source), {}, None
    if not (picture := system.picture(model, pair)):
        return None
    for step, weights in snapshots:
        learner = learner or copy.deepcopy(model)
        learner.load_state_dict(weights, strict=False)  # they may be only adapters
        earlier[step] = (system.picture(learner, pair) or picture).views
    labelled = chain(
        zip(pair.columns, pair.source, strict=False),
        zip(pair.rows, pair.target, strict=False),
    )
    unknown = {label for label, i in labelled if system.tokenizer.piece(i) == "<unk>"}
    try:
        layers = inside.attention_steps(model, pair)
    except Exception:  # a user's model may attend in any way; its weights still show
        layers = {}
    modules = dict(contents(model))
    scored = [(modules[name].score, steps) for name, steps in layers.items()]
    views = {
        name: replace(
            view,
            unknown=tuple(sorted(unknown)),
            computations=computations(view, scored),
            earlier={step: found[name].weights for step, found in earlier.items()},
        )
        for name, view in picture.views.items()
    }
    return replace(picture, views=views, tree=pair.tree)


def computations(
    view: View, scored: list[tuple[Any, inside.Steps]]
) -> tuple[Computation, ...]:
    """A map belongs to the layer that gave the same weights, whatever its name."""
    found: list[Computation] = []
    for weights in view.weights:
        same = (
            (score, steps)
            for score, steps in scored
            if steps.weights.shape == steps.scores.shape == weights.shape
            and np.allclose(steps.weights, weights, atol=1e-4)
            and not any(steps.scores is layer.scores for layer in found)
        )
        if (first := next(same, None)) is None:
            return ()
        found.append(computation(*first, view))
    return tuple(found)


def computation(score: Any, steps: inside.Steps, view: View) -> Computation:
    queries, mask, v = steps.queries, steps.mask, None
    terms: Any = "other"
    if type(score) is scores.Additive:
        with ta.no_grad():
            queries = score.W(Tensor(queries).to(score.v.device)).numpy()
        terms, v = "additive", score.v.numpy()
    elif type(score).__module__.startswith("tinyattn."):
        is_product = isinstance(score, scores.Dot | scores.ScaledDot)
        terms = "product" if is_product and not isinstance(score, nn.Rotary) else terms
    if view.windows is not None and view.centres is not None:  # local attention
        places, (first, last) = np.arange(mask.shape[-1]), view.windows.T[:, :, None]
        mask = mask & (first <= places) & (places <= last)
    softmax = ta.softmax(Tensor(steps.scores), mask=mask).numpy()
    return Computation(
        formula_of(score),
        *(queries, steps.keys, steps.scores, mask, steps.values, terms, v),
        is_softmax=np.allclose(softmax, steps.weights, atol=1e-4),
    )


def formula_of(score: Any) -> str:
    """The first line of its docstring, if that is an equation."""
    if type(score) in (scores.Dot, scores.General):  # their key is called h
        return "e = qᵀ k" + ", where k = W h" * (type(score) is scores.General)
    line = inspect.cleandoc(type(score).__doc__ or "").partition("\n")[0]
    if not re.match(r"e\w* = ", line):
        return f"e = {type(score).__name__}(q, k)"
    line = re.sub(r" \([^()]*(\d{4}|section)[^()]*\)\.?$", "", line)  # the citation
    if isinstance(score, nn.Rotary):
        return f"{line}, where R_m turns by the position; q and k are shown before that"
    return re.split(r": |, with ", line)[0].rstrip(".")
