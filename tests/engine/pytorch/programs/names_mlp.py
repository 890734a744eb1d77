"""An MLP over characters, with hand-made parameters and updates."""

import random

import torch
import torch.nn.functional as F

from support.ported import same_weights

words = ["emma", "olivia", "ava", "mia", "noah", "liam", "amelia", "ella"]
stoi = {c: i for i, c in enumerate("." + "".join(sorted(set("".join(words)))))}
X, Y = [], []
for word in words:
    context = [0, 0, 0]
    for c in word + ".":
        X.append(context)
        Y.append(stoi[c])
        context = context[1:] + [stoi[c]]
X, Y = torch.tensor(X), torch.tensor(Y)

g = torch.Generator().manual_seed(7)
C = torch.randn((len(stoi), 4), generator=g)
W1 = torch.randn((12, 16), generator=g) * (5 / 3) / 12**0.5
W2 = torch.randn((16, len(stoi)), generator=g) * 0.1
b2 = torch.zeros(len(stoi))
gain, shift = torch.ones((1, 16)), torch.zeros((1, 16))
running_mean, running_std = torch.zeros((1, 16)), torch.ones((1, 16))
parameters = same_weights([C, W1, W2, b2, gain, shift])
for p in parameters:
    p.requires_grad = True

random.seed(0)
losses = [sum(p.nelement() for p in parameters)]
for step in range(6):
    ix = torch.tensor(random.sample(range(X.shape[0]), 16))
    emb = C[X[ix]]
    pre = emb.view(emb.shape[0], -1) @ W1
    mean, std = pre.mean(0, keepdim=True), pre.std(0, keepdim=True)
    h = torch.tanh(gain * (pre - mean) / std + shift)
    with torch.no_grad():
        running_mean = 0.9 * running_mean + 0.1 * mean
        running_std = 0.9 * running_std + 0.1 * std
    counts = (h @ W2 + b2).exp()
    probs = counts / counts.sum(1, keepdims=True)
    loss = -probs[torch.arange(16), Y[ix]].log().mean()
    for p in parameters:
        p.grad = None
    loss.backward()
    for p in parameters:
        p.data += -(0.3 if step < 3 else 0.1) * p.grad
    losses += [loss.log10().item(), (h.abs() > 0.9).float().mean().item()]


@torch.no_grad()
def logits_of(x):
    pre = torch.cat(torch.unbind(C[x], 1), 1) @ W1
    return torch.tanh(gain * (pre - running_mean) / running_std + shift) @ W2 + b2


losses.append(F.cross_entropy(logits_of(X), Y).item())
probs = F.softmax(logits_of(torch.tensor([[0, 0, 0]])), dim=1)
assert torch.multinomial(probs, num_samples=1, generator=g).item() in stoi.values()
