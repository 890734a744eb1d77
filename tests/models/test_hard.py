"""Finite differences cannot check a draw, so every draw is enumerated."""

import itertools

import numpy as np
import pytest

import tinyattn as ta
from tinyattn import Tensor
from tinyattn.models import Luong, pad
from tinyattn.models.hard import HardChoice
from tinyattn.train.trainer import checks

SOURCE, TARGET = pad([[4, 5]]), pad([[6]])  # three positions, two steps
PATHS = list(itertools.product(range(3), repeat=2))


class Scripted(HardChoice):
    def choose(self, weights):
        return Tensor(np.eye(3)[[next(self.path)]])


def expected_cost(model):
    total = 0
    for path in PATHS:
        model.hard.path = iter(path)
        loss, log_p, entropy = model.hard.terms(model, SOURCE, TARGET, 0.0)
        total = total + (ta.exp(log_p) * (loss - 0.3 * entropy)).sum()
    return total


def mean_estimate(model, parameters):
    """The trainer's gradient for each path, weighted by that path's probability."""
    mean = certainty = 0
    for path in PATHS:
        model.hard.path = iter(path * 2)
        weights = model(SOURCE, TARGET)[1]["alignment"].numpy()[0]
        p = weights[0, path[0]] * weights[1, path[1]]
        mean += p * flat(ta.grad(model.loss(SOURCE, TARGET), parameters))
        certainty += p
    assert certainty == pytest.approx(1)
    return mean


def flat(gradients):
    return np.concatenate([g.numpy().ravel() for g in gradients])


@pytest.fixture
def model():
    model = checks.tiny(Luong, {"attention": "hard", "dropout": 0.0})
    model.hard = Scripted(reinforce=1.0, entropy=0.3)
    for p in model.parameters():
        p.data = p.data.astype(np.float64) * 3
    return model


@pytest.mark.parametrize("baseline", [0.0, 2.5])
def test_the_estimators_mean_is_the_gradient_of_the_expected_cost(model, baseline):
    model.hard.baseline.data = np.array(baseline)
    parameters = [p for p in model.parameters() if p.requires_grad]
    exact = flat(ta.grad(expected_cost(model), parameters))
    np.testing.assert_allclose(mean_estimate(model, parameters), exact, atol=1e-10)
    model.hard.reinforce = 0.0  # the test can fail: without the term, it is biased
    assert np.abs(mean_estimate(model, parameters) - exact).max() > 1e-3


def test_the_expected_cost_agrees_with_finite_differences(model):
    with ta.fused.enabled():
        assert ta.gradcheck(expected_cost, model, directions=1)


def test_positions_are_drawn_by_their_weights_half_of_the_time():
    ta.seed(0)
    weights = Tensor(np.tile([0.7, 0.2, 0.1, 0.0], (20_000, 1)))
    shares = HardChoice().choose(weights).numpy().mean(axis=0)
    assert shares == pytest.approx([0.35, 0.1, 0.05, 0], abs=0.01)
    assert shares[3] == 0


def test_translation_reads_the_likeliest_position_alone():
    memory = Tensor([[[1.0], [10.0], [100.0]]])
    context, _ = HardChoice().eval()(Tensor([[0.3, 0.4, 0.3]]), memory)
    assert context.item() == 10


def test_the_baseline_is_a_moving_mean(model):
    model.hard.after_step(10.0)
    model.hard.after_step(20.0)
    assert model.hard.baseline.item() == pytest.approx(2.9)
