"""An assignment that writes its own layers, loss, clipping and AdamW."""

import math
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from support.ported import same_weights


class AdamW(Optimizer):
    def __init__(self, params: Iterable[nn.Parameter], lr=1e-3, weight_decay=0.1):
        defaults = {"lr": lr, "betas": (0.9, 0.99), "weight_decay": weight_decay}
        super().__init__(params, defaults)

    @torch.no_grad()
    def step(self, closure=None):
        for group in self.param_groups:
            beta1, beta2 = group["betas"]
            for p in group["params"]:
                if p.grad is None:
                    continue
                state = self.state[p]
                if len(state) == 0:
                    state.update(step=0, m=p.grad * 0, v=torch.zeros_like(p))
                state["step"] += 1
                m, v, t = state["m"], state["v"], state["step"]
                m *= beta1
                m += (1 - beta1) * p.grad
                v.mul_(beta2).addcmul_(p.grad, p.grad, value=1 - beta2)
                rate = group["lr"] * math.sqrt(1 - beta2**t) / (1 - beta1**t)
                p.addcdiv_(m, v.sqrt().add_(1e-6), value=-rate)
                p.add_(p, alpha=-group["lr"] * group["weight_decay"])


class Linear(nn.Module):
    def __init__(self, d_in, d_out, device=None, dtype=None):
        super().__init__()
        self.weight = nn.Parameter(torch.empty(d_out, d_in, device=device, dtype=dtype))
        nn.init.trunc_normal_(self.weight, std=0.5, a=-1.5, b=1.5)

    def forward(self, x: Tensor) -> Tensor:
        return torch.einsum("...i,oi->...o", x, self.weight)


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.w1, self.w3, self.w2 = Linear(4, 8), Linear(4, 8), Linear(8, 5)
        self.gain = nn.Parameter(torch.Tensor(4).fill_(1))
        self.register_buffer("scale", torch.linspace(1, 2, 4), persistent=False)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        x = x.to(torch.float32) * self.scale
        x = x * torch.rsqrt(x.pow(2).mean(dim=-1, keepdim=True) + 1e-5) * self.gain
        return self.w2(self.w1(x) * torch.sigmoid(self.w1(x)) * self.w3(x))


def cross_entropy(logits, targets):
    logits = logits - logits.max(dim=-1, keepdim=True).values
    right = logits.gather(-1, targets.unsqueeze(-1)).squeeze(-1)
    return (logits.exp().sum(dim=-1).log() - right).mean()


def clip(parameters, limit):
    grads = [p.grad for p in parameters if p.grad is not None]
    norm = torch.sqrt(sum(g.norm() ** 2 for g in grads))
    if norm > limit:
        for g in grads:
            g *= limit / (norm + 1e-6)


model = same_weights(Model())
optimizer = AdamW(model.parameters(), lr=0.05)
random = np.random.default_rng(0)
losses = []
for step in range(6):
    x, y = (
        torch.tensor(random.normal(size=(7, 4))),
        torch.tensor(random.integers(0, 5, 7)),
    )
    optimizer.zero_grad(set_to_none=False)
    loss = cross_entropy(model(x), y)
    loss.backward()
    clip(model.parameters(), 0.1)
    optimizer.step()
    losses += [loss.item(), model.gain.grad.norm().item()]
    if step == 2:  # go on with a new optimiser, as after a checkpoint
        saved, optimizer = optimizer.state_dict(), AdamW(model.parameters())
        optimizer.load_state_dict(saved)
