"""A classifier with `MultiheadAttention`, schedulers, and its best weights kept."""

import copy

import numpy as np
import torch
from torch import nn, optim
from torch.optim.lr_scheduler import CosineAnnealingLR, ReduceLROnPlateau

from support.ported import same_weights


class Classifier(nn.Module):
    def __init__(self, vocab=12, width=8, classes=3):
        super().__init__()
        self.embedding = nn.Embedding(vocab, width, padding_idx=0)
        self.attention = nn.MultiheadAttention(width, num_heads=2, batch_first=True)
        self.norm = nn.LayerNorm(width)
        self.head = nn.Sequential(
            nn.BatchNorm1d(width), nn.Dropout(0.0), nn.Linear(width, classes)
        )
        self.cls = nn.Parameter(torch.randn(1, 1, width))

    def forward(self, tokens):
        x = torch.cat(
            [self.cls.expand(tokens.size(0), -1, -1), self.embedding(tokens)], 1
        )
        padding = nn.functional.pad(tokens, (1, 0), value=1) == 0
        context, self.weights = self.attention(x, x, x, key_padding_mask=padding)
        real = (~padding).unsqueeze(-1).type_as(x)
        x = self.norm(x + context) * real
        return self.head(x.sum(dim=1) / real.sum(dim=1).clamp(min=1))


torch.manual_seed(0)
torch.backends.cudnn.deterministic = True
random = np.random.default_rng(0)
tokens = torch.as_tensor(random.integers(0, 12, (12, 5)))
labels = tokens.sum(1) % 3
model = same_weights(Classifier())
criterion = nn.CrossEntropyLoss(label_smoothing=0.1)
optimizer = optim.SGD(
    params=model.parameters(), lr=0.3, momentum=0.9, weight_decay=0.01
)
cosine = CosineAnnealingLR(optimizer, T_max=8)
plateau = ReduceLROnPlateau(optimizer, mode="max", factor=0.5, patience=0)

losses, best = [], None
for _ in range(4):
    model.train()
    for x, y in zip(tokens[:8].chunk(2), labels[:8].split(4), strict=True):
        loss = criterion(model(x), y)
        model.zero_grad()
        loss.backward()
        optimizer.step()
    best = best or copy.deepcopy(model.state_dict())
    model.eval()
    with torch.inference_mode():
        _, predicted = torch.max(model(tokens[8:]).data, 1)
    accuracy = predicted.eq(labels[8:]).sum().item() / 4
    cosine.step()
    plateau.step(0.5)
    losses += [loss.item(), accuracy, optimizer.param_groups[0]["lr"]]

model.load_state_dict({name: w.cpu().clone() for name, w in best.items()})
losses.append(float(criterion(model(tokens), labels).detach()))
losses += model.weights[0, 0].detach().cpu().numpy().tolist()
