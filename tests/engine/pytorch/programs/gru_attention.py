"""A tutorial's translator: a GRU, additive attention, and a word at a time."""

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
from torch import optim

from support.ported import same_weights

device = torch.device("cpu")
SOS, V, D = 0, 9, 6


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(V, D)
        self.gru = nn.GRU(D, D, batch_first=True)

    def forward(self, input):
        return self.gru(self.embedding(input))


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(V, D)
        self.Wa, self.Ua, self.Va = nn.Linear(D, D), nn.Linear(D, D), nn.Linear(D, 1)
        self.gru = nn.GRU(2 * D, D, batch_first=True)
        self.out = nn.Linear(D, V)

    def forward(self, memory, hidden, target=None):
        word = torch.empty(memory.size(0), 1, dtype=torch.long, device=device).fill_(
            SOS
        )
        outputs = []
        for i in range(4):
            query = hidden.permute(1, 0, 2)
            scores = self.Va(torch.tanh(self.Wa(query) + self.Ua(memory)))
            weights = F.softmax(scores.squeeze(2).unsqueeze(1), dim=-1)
            both = F.relu(self.embedding(word)), torch.bmm(weights, memory)
            output, hidden = self.gru(torch.cat(both, dim=2), hidden)
            outputs.append(self.out(output))
            if target is not None:
                word = target[:, i].unsqueeze(1)
            else:
                _, best = outputs[-1].topk(1)
                word = best.squeeze(-1).detach()
        return F.log_softmax(torch.cat(outputs, dim=1), dim=-1)


encoder, decoder = (
    same_weights(Encoder().to(device)),
    same_weights(Decoder().to(device)),
)
optimizers = [
    optim.SGD(m.parameters(), lr=0.2, momentum=0.5) for m in (encoder, decoder)
]
criterion = nn.NLLLoss()
ids = np.random.default_rng(0).integers(1, V, (3, 4), dtype=np.int32)
source = torch.LongTensor(ids).to(device)
target = source.flip(1)

losses = []
for step in range(6):
    for optimizer in optimizers:
        optimizer.zero_grad()
    outputs = decoder(*encoder(source), target if step % 2 else None)
    loss = criterion(outputs.view(-1, outputs.size(-1)), target.view(-1))
    loss.backward()
    for optimizer in optimizers:
        optimizer.step()
    losses.append(loss.item())
