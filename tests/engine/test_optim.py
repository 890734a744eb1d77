"""Optimisers, clipping and schedules against values worked by hand."""

import numpy as np
import pytest

from support import optional
from tinyattn import Tensor, nn, optim

OPTIMISERS = [lambda ps: optim.SGD(ps, momentum=0.9), optim.Adam, optim.Adadelta]


def with_gradient(gradient):
    p = nn.Parameter(np.zeros(np.shape(gradient), "f"))
    p.grad = Tensor(gradient)
    return p


def descend(optimiser, steps):
    (p,) = optimiser.parameters
    for _ in range(steps):
        optimiser.zero_grad()
        ((p - [1, 2]) ** 2).sum().backward()
        optimiser.step()
    return p.numpy().tolist()


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda ps: optim.SGD(ps, 0.1, momentum=0.5), -0.1 * (2 + 3)),
        (lambda ps: optim.Adam(ps, np.float64(0.1)), -0.2),
        (
            lambda ps: optim.Adadelta(ps, rho=0.75, eps=3),
            -(3**0.5) - 2 * (3.75 / 4.75) ** 0.5,
        ),
    ],
)
def test_two_steps_on_a_gradient_of_two(make, expected):
    p, idle = with_gradient(2.0), nn.Parameter(1.0)
    optimiser = make([p, idle])
    optimiser.step()
    optimiser.step()
    assert p.item() == pytest.approx(expected)
    assert (p.dtype, idle.item()) == ("float32", 1)


@pytest.mark.parametrize("make", OPTIMISERS)
def test_a_restored_optimiser_goes_on_bit_for_bit(make):
    first = make([nn.Parameter([0, 0])])
    second = make([nn.Parameter(descend(first, 3))])
    second.load_state_dict(first.state_dict())
    assert descend(second, 3) == descend(first, 3)


def test_another_optimisers_state_is_refused():
    ps = [nn.Parameter([0])]
    with pytest.raises(ValueError, match="another optimiser"):
        optim.Adadelta(ps).load_state_dict(optim.Adam(ps).state_dict())


def test_what_could_never_learn_is_refused():
    w = nn.Parameter([1, 2])
    for wrong in (
        [],
        w,
        nn.Parameter([1], False),
        [w * 0.1],
        nn.Linear(1, 1).named_parameters(),
    ):
        with pytest.raises(ValueError, match=r"model\.parameters\(\)"):
            optim.SGD(wrong)
    with pytest.raises(ValueError, match="learning rate"):
        optim.SGD([w], lr=-1)
    with pytest.raises(ValueError, match="betas"):
        optim.Adam([w], betas=(0.9, 1))
    with pytest.raises(ValueError, match="above 0"):
        optim.clip_grad_norm([w], 0)


@pytest.mark.parametrize(
    ("limit", "scale"), [(np.float64(1), 0.2), (5, 1), (np.inf, 1)]
)
def test_clipping_scales_all_gradients_as_one_vector(limit, scale):
    a, b = with_gradient([3.0]), with_gradient(4.0)
    assert optim.clip_grad_norm([a, b, a, nn.Parameter(0)], limit) == 5
    assert [a.grad.item(), b.grad.item()] == pytest.approx([3 * scale, 4 * scale])
    assert a.grad.dtype == "float32"


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_clipping_reports_a_broken_gradient_and_does_not_hide_it(bad):
    p = with_gradient([bad, 1.0])
    np.testing.assert_equal(optim.clip_grad_norm([p], 1), bad)
    np.testing.assert_equal(p.grad.numpy(), [bad, 1])


def test_inverse_sqrt_rises_and_falls_as_vaswanis():
    shares = [optim.inverse_sqrt(step, 100) for step in (0, 1, 50, 100, 400)]
    assert shares == [0, 0.01, 0.5, 1, 0.5]
    assert optim.inverse_sqrt(4, warmup=0) == 0.5


def test_the_trapezoid_rises_holds_falls_and_never_turns_negative():
    points = [(5, 0.05), (20, 0.2), (60, 0.6), (100, 1), (101, 1.01)]
    shares = [optim.trapezoid(step, 10, progress) for step, progress in points]
    assert shares == pytest.approx([0.5, 1, 0.5, 0, 0])
    assert optim.trapezoid(99, 0, 0.99, decay=0) == 1


def test_halving_follows_luongs_ten_epochs():
    shares = [optim.halving((epoch + 0.5) / 10) for epoch in range(10)]
    assert shares == [1, 1, 1, 1, 1, 1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 32]


@pytest.mark.parametrize("shape", [(6, 10), (10, 6), (1, 4)])
def test_muons_step_has_the_gradients_directions_and_nearly_one_length(shape):
    g = np.random.default_rng(0).normal(size=shape)
    w = Tensor(np.zeros(shape), requires_grad=True)
    w.grad = Tensor(g)
    optim.Muon([w], lr=1 / (0.2 * max(shape) ** 0.5)).step()
    U, _, Vt = np.linalg.svd(g, full_matrices=False)
    S = U.T @ -w.numpy() @ Vt.T
    np.testing.assert_allclose(S, np.diag(np.diag(S)), atol=1e-9)
    assert (np.diag(S) > 0.65).all() and (np.diag(S) < 1.25).all()


def test_muon_follows_pytorchs_and_leaves_the_rest_to_adam():
    torch, random = optional("torch"), np.random.default_rng(0)
    shapes = [(8, 12), (12,), (5, 3)]
    ours = [Tensor(np.zeros(shape, "f"), requires_grad=True) for shape in shapes]
    theirs = [torch.zeros(shape, requires_grad=True) for shape in shapes]
    groups = [{"params": ours[:2]}, {"params": ours[2:], "muon": False}]
    scaled = {"weight_decay": 0, "adjust_lr_fn": "match_rms_adamw"}
    optimizers = [optim.Muon(groups, 0.1), torch.optim.Muon(theirs[:1], 0.1, **scaled)]
    optimizers.append(torch.optim.Adam(theirs[1:], 0.1))
    for _ in range(4):
        for p, q in zip(ours, theirs, strict=True):
            g = random.normal(size=p.shape).astype("f")
            p.grad, q.grad = Tensor(g), torch.tensor(g)
        for optimizer in optimizers:
            optimizer.step()
    # PyTorch orthogonalises in bfloat16, which has under three digits.
    for p, q, tolerance in zip(ours, theirs, [5e-3, 1e-6, 1e-6], strict=True):
        np.testing.assert_allclose(p.numpy(), q.detach().numpy(), atol=tolerance)
