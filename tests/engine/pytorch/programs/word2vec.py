"""Skip-gram with negative sampling, and the nearest words afterwards."""

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
import torch.optim as optim

from support.ported import same_weights

words = ["the", "cat", "sat", "on", "the", "mat", "and", "the", "dog", "sat", "down"]
index = {word: i for i, word in enumerate(dict.fromkeys(words))}
ids = [index[word] for word in words]
pairs = torch.LongTensor([*zip(ids, ids[1:], strict=False)])


class SkipGram(nn.Module):
    def __init__(self, count, width):
        super().__init__()
        self.centres = nn.Embedding(count, width)
        self.contexts = nn.Embedding.from_pretrained(torch.randn(count, width), False)
        with torch.no_grad():
            self.centres.weight.uniform_(-1, 1)

    def forward(self, centre, context, negatives):
        v = self.centres(centre)
        positive = torch.sum(torch.mul(v, self.contexts(context)), axis=1)
        negative = torch.bmm(self.contexts(negatives).neg(), v.unsqueeze(2)).squeeze()
        scores = F.logsigmoid(positive.clamp(max=10, min=-10))
        return -torch.mean(scores + negative.sigmoid().log().sum(1))


model = same_weights(SkipGram(len(index), 5))
optimizer = optim.Adagrad(model.parameters(), lr=0.2)
scheduler = optim.lr_scheduler.ExponentialLR(optimizer, gamma=0.8)
random = np.random.default_rng(0)
losses, total = [], torch.Tensor([0])
for _ in range(5):
    negatives = torch.from_numpy(random.integers(0, len(index), (len(pairs), 3))).long()
    loss = model(*pairs.t(), negatives)
    model.zero_grad()
    loss.backward()
    optimizer.step()
    scheduler.step()
    total += loss.data
    losses += [total.item(), scheduler.get_last_lr()[0]]

table = F.normalize(model.centres.weight.detach(), p=2, dim=1)
similar = F.cosine_similarity(table[index["cat"]].unsqueeze(0), table)
losses += similar.argsort(descending=True).tolist()
losses += torch.mv(table, table[0]).topk(k=3).values.tolist()
