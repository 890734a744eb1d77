"""The names of `tinyattn.optim`."""

import math

import numpy as np
from checks import same

from tinyattn import nn, optim
from tinyattn.optim import lr_scheduler


def descend(optimizer, w, slope):
    """One step on a loss whose gradient is `slope`."""
    optimizer.zero_grad()
    (w * np.float32(slope)).sum().backward()
    optimizer.step()


class Summing(optim.Optimizer):
    def update(self, w, g, memory, step):
        memory[0] += g
        return w - self.lr * memory[0] / step


def two_steps_worked_out_by_hand():
    """The weight starts at 1, and its gradient is first 3 and then 4."""
    adam = 0.1 + 0.1 * (2.75 / 0.75) / math.sqrt(10.25 / 0.75)
    first = 3 / math.sqrt(5.5)  # Adadelta's first change
    second = 4 * math.sqrt(first**2 / 2 + 1) / math.sqrt(11.25)
    for make, expected in [
        (lambda p: optim.SGD(p, lr=0.1, momentum=0.5), 1 - 0.3 - 0.55),
        (lambda p: optim.SGD(p, 0.1, 0.5, nesterov=True), 1 - 0.45 - 0.675),
        (lambda p: optim.SGD(p, 0.1, weight_decay=1.0), 1 - 0.4 - 0.46),
        (lambda p: optim.Adam(p, 0.1, betas=(0.5, 0.5), eps=1e-8), 1 - adam),
        (lambda p: optim.AdamW(p, 0.1, (0.5, 0.5), weight_decay=1.0), 0.82 - adam),
        (lambda p: optim.Muon(p, 0.1, betas=(0.5, 0.5)), 1 - adam),
        (lambda p: optim.Adadelta(p, 1.0, rho=0.5, eps=1.0), 1 - first - second),
        (lambda p: optim.Adagrad(p, lr=0.1), 1 - 0.1 - 0.08),
        (
            lambda p: optim.RMSprop(p, lr=0.1, alpha=0.5),
            1 - 0.3 / math.sqrt(4.5) - 0.4 / math.sqrt(10.25),
        ),
        (lambda p: Summing(p, lr=0.1, memories=1), 1 - 0.3 - 0.35),
    ]:
        w = nn.Parameter([1.0])
        optimizer = make([w])
        descend(optimizer, w, 3)
        restored = make([w])
        restored.load_state_dict(optimizer.state_dict())
        descend(restored, w, 4)
        same(w, [expected])
        assert isinstance(restored, optim.Optimizer) and restored.parameters[0] is w


def muon_evens_out_the_directions_of_a_matrix():
    w = nn.Parameter(np.zeros((2, 2), np.float32))
    descend(optim.Muon([w], lr=0.1, momentum=0.95), w, [[10, 0], [0, 1]])
    large, small = -np.diag(w.numpy())
    assert small > 0 and 0.5 < large / small < 2


def groups_and_clipping():
    a, b = nn.Parameter([0.0]), nn.Parameter([0.0])
    optimizer = optim.SGD([{"params": [a]}], lr=1.0)
    optimizer.add_param_group({"params": [b], "lr": 10.0})
    (3 * a + 4 * b).sum().backward()
    same(optim.clip_grad_norm([a, b], 1.0), 5)
    optimizer.step()
    same([a.item(), b.item()], [-0.6, -8])
    assert [group["lr"] for group in optimizer.param_groups] == [1, 10]
    optimizer = optim.SGD([a])
    optimizer.lr = 0.2
    descend(optimizer, a, 2)
    same(a, [-1])


class Thirds(lr_scheduler.LRScheduler):
    def get_lr(self):
        return [1 / 3**self.last_epoch]


def schedules():
    same([optim.inverse_sqrt(step, warmup=4) for step in (1, 4, 16)], [0.25, 1, 0.5])
    same(optim.trapezoid(2, 4, progress=0.0), 0.5)
    same([optim.trapezoid(9, 4, p, decay=0.5) for p in (0.4, 0.75, 1)], [1, 0.5, 0])
    halves = [optim.halving(p, start=0.5, times=5) for p in (0.4, 0.55, 0.65)]
    same(halves, [1, 0.5, 0.25])
    for make, expected in [
        (lambda o: lr_scheduler.StepLR(o, step_size=2, gamma=0.5), [1, 0.5, 0.5]),
        (lambda o: lr_scheduler.CosineAnnealingLR(o, T_max=3), [0.75, 0.25, 0]),
        (lambda o: lr_scheduler.LambdaLR(o, lambda n: n + 1), [2, 3, 4]),
        (Thirds, [1 / 3, 1 / 9, 1 / 27]),
    ]:
        optimizer = optim.SGD([nn.Parameter(0.0)], lr=1.0)
        scheduler = make(optimizer)
        for rate in expected:
            optimizer.step()
            scheduler.step()
            same([optimizer.lr, *scheduler.get_last_lr()], [rate, rate])
            state = scheduler.state_dict()
            optimizer = optim.SGD([nn.Parameter(0.0)], lr=1.0)
            scheduler = make(optimizer)
            scheduler.load_state_dict(state)


two_steps_worked_out_by_hand()
muon_evens_out_the_directions_of_a_matrix()
groups_and_clipping()
schedules()
