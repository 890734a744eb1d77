"""Every neural model trains, searches and attends on the device as it does in NumPy."""

import numpy as np
import pytest

import tinyattn as ta
from support.gpu_models import BATCH, MODELS, build, gradient, stepper
from tinyattn import backend, fused
from tinyattn.models import beam_search, sampling, search
from tinyattn.nest import leaves
from tinyattn.train.data.batches import arrays
from tinyattn.train.trainer import checks

SOURCES = [source for source, _ in BATCH[1:]]


def assert_same_on_both(name, f):
    """f(model) returns a nest of numbers and arrays."""
    found, expected = (leaves(f(build(name, device))) for device in ("cuda", "cpu"))
    for a, b in zip(found, expected, strict=True):
        np.testing.assert_allclose(backend.move(a, "cpu"), b, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("name", MODELS)
def test_a_seed_gives_the_same_weights(name):
    found, expected = (build(name, device).state_dict() for device in ("cuda", "cpu"))
    np.testing.assert_equal(found, expected)


@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_training_with_dropout_equals_numpys(name, twins):
    def train(model):
        steps = stepper(model, twins)
        first_gradient = gradient(steps, BATCH)
        return first_gradient, [steps.step(BATCH, i, 2) for i in (1, 2, 3)]

    assert_same_on_both(name, train)


@pytest.mark.parametrize("name", MODELS)
def test_search_and_attention_equal_numpys(name):
    def translate(model):
        with fused.enabled():
            found = beam_search(model, SOURCES, beam=2)
        return found, search.greedy(model, SOURCES[:1]), search.force(model, *BATCH[0])

    assert_same_on_both(name, translate)


def test_sampling_equals_numpys():
    def write(model):
        written = sampling.sample(model, [[]], [[2, 4, 5]], np.argmax, limit=5)
        return written, sampling.next_probabilities(model, [], [2, 4])

    assert_same_on_both("lm", write)


@pytest.mark.parametrize("name", ["bahdanau", "luong, local-p"])
def test_gradcheck_passes_on_a_whole_model(name):
    model = build(name, "cuda")
    with fused.enabled():
        report = ta.gradcheck(
            checks.differentiable, model, *arrays(BATCH[1:]), directions=1
        )
    assert report, report
