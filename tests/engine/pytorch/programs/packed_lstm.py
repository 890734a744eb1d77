"""An assignment's translator: a packed BiLSTM, and an LSTM cell with input feeding."""

import torch
import torch.nn as nn
import torch.nn.functional as F
import torch.nn.utils
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from support.ported import same_weights

V, E, D = 10, 4, 5


class Translator(nn.Module):
    def __init__(self):
        super().__init__()
        self.source = nn.Embedding(V, E, 0)
        self.target = nn.Embedding(V, E, padding_idx=0)
        self.encoder = nn.LSTM(E, D, num_layers=2, bias=True, bidirectional=True)
        self.decoder = nn.LSTMCell(input_size=E + D, hidden_size=D, bias=True)
        self.h_projection = nn.Linear(2 * D, D, bias=False)
        self.c_projection = nn.Linear(2 * D, D, bias=False)
        self.keys = nn.Linear(2 * D, D, bias=False)
        self.combine = nn.Linear(3 * D, D, bias=False)
        self.vocabulary = nn.Linear(D, V, bias=False)

    @property
    def device(self) -> torch.device:
        return self.source.weight.device

    def forward(self, sources: list, targets: list) -> torch.Tensor:
        source = pad_sequence([torch.tensor(s, device=self.device) for s in sources])
        target = pad_sequence([torch.LongTensor(t) for t in targets])
        lengths = [len(s) for s in sources]
        packed = pack_padded_sequence(
            self.source(source), lengths, enforce_sorted=False
        )
        memory, (h, c) = self.encoder(packed)
        memory = pad_packed_sequence(memory)[0].permute(1, 0, 2)
        h = self.h_projection(torch.cat((h[-2], h[-1]), 1))
        c = self.c_projection(torch.cat((c[-2], c[-1]), 1))
        padding, keys = torch.t(source).eq(0).float(), self.keys(memory)
        o, outputs = torch.zeros(len(sources), D, device=self.device), []
        for y in torch.split(self.target(target[:-1]), 1):
            h, c = self.decoder(torch.cat([torch.squeeze(y, dim=0), o], dim=1), (h, c))
            e = torch.sum(keys * h.unsqueeze(1), dim=2)
            e.masked_fill_(padding.bool(), -float("inf"))
            a = torch.bmm(F.softmax(e, 1).unsqueeze(1), memory).squeeze(1)
            o = torch.tanh(self.combine(torch.cat([a, h], dim=1)))
            outputs.append(o)
        P = F.log_softmax(self.vocabulary(torch.stack(outputs)), dim=-1)
        gold = torch.gather(P, index=target[1:].unsqueeze(-1), dim=-1).squeeze(-1)
        return (gold * (target[1:] != 0).float()).sum(dim=0)


model = same_weights(Translator())
model.train()
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
sources = [[4, 5], [3, 4, 7, 9], [8], [6, 6, 3, 5]]
targets = [[1, 5, 4, 2], [1, 9, 7, 4, 2], [1, 8, 2], [1, 3, 2]]
losses = []
for _ in range(4):
    optimizer.zero_grad()
    loss = -model(sources, targets).sum() / len(sources)
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), max_norm=1.0)
    optimizer.step()
    losses.append(loss.item())
