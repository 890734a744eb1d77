"""Optimisers with groups, and schedulers, step for step with PyTorch's."""

import copy
import inspect
import pickle
import random

import numpy as np
import pytest

import tinyattn as ta
from support import optional
from tinyattn import Tensor, nn, optim
from tinyattn.optim.lr_scheduler import CosineAnnealingLR, LambdaLR, StepLR

torch = optional("torch")

ADAM = {"betas": [(0.5, 0.9), (0, 0.99)], "eps": [0.1]}
SETTINGS = {
    "SGD": {"momentum": [0.5, 0.9], "nesterov": [True, False]},
    "Adam": ADAM,
    "AdamW": ADAM,
    "Adadelta": {"rho": [0.5], "eps": [0.1]},
    "RMSprop": {"alpha": [0.5], "eps": [0.1], "momentum": [0.9], "centered": [True]},
    "Adagrad": {"lr_decay": [0.3], "eps": [0.1]},
}


def some_settings(name, draw):
    choices = SETTINGS[name] | {"lr": [0.01, 0.3], "weight_decay": [0, 0.2]}
    return {key: draw.choice(xs) for key, xs in choices.items() if draw.random() < 0.6}


def in_groups(xs, settings):
    return [{"params": iter(xs[:2])}, {"params": xs[2], **settings}]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("name", SETTINGS)
def test_groups_step_as_pytorchs_do_while_their_rates_change(name, seed):
    draw, numbers = random.Random(seed), np.random.default_rng(seed)
    usual, own = some_settings(name, draw), some_settings(name, draw)
    usual |= {
        "SGD": {"lr": 0.1, "momentum": 0.7},
        "Adagrad": {"initial_accumulator_value": seed % 2},
    }.get(name, {})
    arrays = [numbers.standard_normal(shape) for shape in [(2, 3), (), (4,)]]
    xs = [nn.Parameter(a) for a in arrays]
    ys = [torch.tensor(a, requires_grad=True) for a in arrays]
    ours = getattr(optim, name)(in_groups(xs, own), **usual)
    theirs = getattr(torch.optim, name)(in_groups(ys, own), **usual)
    for step in range(6):
        for x, y in zip(xs, ys, strict=True):
            g = numbers.standard_normal(x.shape)
            idle = draw.random() < 0.2
            x.grad, y.grad = (None, None) if idle else (Tensor(g), torch.tensor(g))
        with ta.fused.enabled(seed % 2):
            for optimiser in ours, theirs:
                optimiser.step()
                optimiser.param_groups[step % 2]["lr"] *= 0.7
        ours.load_state_dict(ours.state_dict())
    for x, y in zip(xs, ys, strict=True):
        np.testing.assert_allclose(x.numpy(), y.detach().numpy(), 1e-9)


@pytest.mark.parametrize(
    "ours", [optim.AdamW, optim.RMSprop, optim.Adagrad, StepLR, CosineAnnealingLR]
)
def test_the_arguments_and_defaults_are_pytorchs(ours):
    home = (
        torch.optim if issubclass(ours, optim.Optimizer) else torch.optim.lr_scheduler
    )
    found, expected = (
        [(p.name, p.default) for p in inspect.signature(kind).parameters.values()]
        for kind in (ours, getattr(home, ours.__name__))
    )
    assert found == expected[: len(found)]


def two_groups(kind=optim.SGD):
    a, b = nn.Parameter([0.0]), nn.Parameter([0.0])
    a.grad = b.grad = Tensor([1.0])
    return kind([{"params": [a]}, {"params": [b], "lr": 0.5}], lr=2)


def test_an_attribute_and_its_groups_are_one_setting():
    optimiser = optim.SGD([{"params": nn.Parameter(0)}, {"params": nn.Parameter(0)}])
    optimiser.lr, optimiser.momentum = 0.5, 0.25
    assert {(g["lr"], g["momentum"]) for g in optimiser.param_groups} == {(0.5, 0.25)}
    optimiser.param_groups[0]["lr"] = 3
    assert optimiser.lr == 3
    with pytest.raises(ValueError, match="groups differ in lr"):
        optimiser.lr /= 2


def test_an_optimiser_of_ones_own_gets_each_groups_rate():
    class Signs(optim.Optimizer):
        def update(self, w, g, memory, step):
            return w - self.lr * np.sign(g)

    optimiser = two_groups(Signs)
    optimiser.step()
    assert [p.item() for p in optimiser.parameters] == [-2, -0.5]
    assert optimiser.lr == 2


def test_a_subclass_that_decays_its_weights_itself_does_not_decay_them_twice():
    class Decaying(optim.SGD):
        def __init__(self, parameters):
            self.lr = 1
            super().__init__(parameters, self.lr)
            self.weight_decay = 0.25

        def update(self, w, g, memory, step):
            return super().update(w, g, memory, step) - self.weight_decay * w

    w = nn.Parameter([4.0])
    w.grad = Tensor([1.0])
    Decaying([w]).step()
    assert w.item() == 2


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_keeps_its_groups_and_a_group_can_be_added(duplicate):
    optimiser, late = duplicate(two_groups()), nn.Parameter([0.0])
    late.grad = Tensor([1.0])
    optimiser.add_param_group({"params": late, "lr": 3})
    optimiser.step()
    assert [p.item() for p in optimiser.parameters] == [-2, -0.5, -3]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda w: optim.SGD([{"params": [w]}, {"params": [w]}]), "two groups"),
        (lambda w: optim.SGD([{"parameters": [w]}]), '"params"'),
        (lambda w: optim.SGD([w, {"params": []}]), "list of groups"),
        (lambda w: optim.SGD([{"params": [w], "lr": -1}]), "learning rate"),
        (lambda w: optim.SGD([w], nesterov=True), "momentum"),
        (lambda w: optim.AdamW([w], weight_decay=-1), "decay"),
        (lambda w: optim.Adam([{"params": [w], "amsgrad": True}]), "no amsgrad"),
        (lambda w: StepLR(optim.SGD([w]), 0), "step_size"),
        (lambda w: LambdaLR(optim.SGD([w]), [abs, abs]), "one function"),
    ],
)
def test_a_mistake_is_named(mistake, words):
    with pytest.raises(ValueError, match=words):
        mistake(nn.Parameter([1.0]))


SCHEDULES = [
    [("StepLR", 3)],
    [("StepLR", 1, 0.5)],
    [("CosineAnnealingLR", 5)],
    [("CosineAnnealingLR", 1, 0.1)],
    [("CosineAnnealingLR", 7, 0.1), ("StepLR", 4, 0.5)],
    [("LambdaLR", lambda epoch: epoch / 4)],
    [("LambdaLR", [lambda epoch: 0.9**epoch, lambda epoch: 1 / (1 + epoch)])],
]


def rates(schedulers, epochs):
    found = []
    for _ in range(epochs):
        found.append([group["lr"] for group in schedulers[0].optimizer.param_groups])
        schedulers[0].optimizer.step()
        for scheduler in schedulers:
            scheduler.step()
    return [*found, schedulers[-1].get_last_lr()]


@pytest.mark.parametrize("chain", SCHEDULES)
def test_schedulers_give_pytorchs_rates_alone_and_combined(chain):
    def of(library, optimiser):
        kinds = library.lr_scheduler
        return rates([getattr(kinds, n)(optimiser, *xs) for n, *xs in chain], 25)

    groups = [{"params": torch.zeros(1)}, {"params": torch.zeros(1), "lr": 0.5}]
    expected = of(torch.optim, torch.optim.SGD(groups, lr=2))
    np.testing.assert_allclose(of(optim, two_groups()), expected, 1e-9, 1e-15)


@pytest.mark.parametrize("chain", [chain for chain in SCHEDULES if len(chain) == 1])
def test_a_schedule_goes_on_from_its_state_or_from_its_epoch(chain):
    ((name, *arguments),) = chain

    def make(**options):
        return getattr(optim.lr_scheduler, name)(two_groups(), *arguments, **options)

    first, loaded = make(), make()
    rates([first], 6)
    loaded.load_state_dict(first.state_dict())
    assert rates([loaded], 5) == rates([make(last_epoch=5)], 5) == rates([first], 5)
