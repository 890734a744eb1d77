"""A GPT with tied weights, groups of parameters, one attention call, and generation."""

import inspect
import math

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from support.ported import same_weights

V, D, H, CONTEXT = 11, 8, 2, 6


class Norm(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(D))
        self.bias = None

    def forward(self, input):
        return F.layer_norm(input, self.weight.shape, self.weight, self.bias, 1e-5)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.ln_1, self.ln_2 = Norm(), nn.LayerNorm(D, bias=False)
        self.c_attn = nn.Linear(D, 3 * D, bias=False)
        self.c_proj = nn.Linear(D, D)
        self.mlp = nn.Sequential(
            nn.Linear(D, 16), nn.GELU(approximate="tanh"), nn.Linear(16, D)
        )

    def forward(self, x):
        B, T, C = x.size()
        parts = self.c_attn(self.ln_1(x)).split(D, dim=2)
        q, k, v = (part.view(B, T, H, C // H).transpose(1, 2) for part in parts)
        y = F.scaled_dot_product_attention(q, k, v, attn_mask=None, is_causal=True)
        x = x + self.c_proj(y.transpose(1, 2).contiguous().view(B, T, C))
        return x + self.mlp(self.ln_2(x))


class GPT(nn.Module):
    def __init__(self):
        super().__init__()
        self.transformer = nn.ModuleDict(
            {
                "wte": nn.Embedding(V, D),
                "wpe": nn.Embedding(CONTEXT, D),
                "h": nn.ModuleList([Block(), Block()]),
            }
        )
        self.lm_head = nn.Linear(D, V, bias=False)
        self.transformer.wte.weight = self.lm_head.weight
        self.apply(self._init_weights)
        for name, p in self.named_parameters():
            if name.endswith("c_proj.weight"):
                torch.nn.init.normal_(p, mean=0.0, std=0.2 / math.sqrt(4))

    def _init_weights(self, module):
        if isinstance(module, nn.Linear | nn.Embedding):
            torch.nn.init.trunc_normal_(module.weight, std=0.2)

    def forward(self, idx):
        pos = torch.arange(0, idx.size(1), dtype=torch.long, device=idx.device)
        x = self.transformer.wte(idx) + self.transformer["wpe"](pos)
        for block in self.transformer.h:
            x = block(x)
        return self.lm_head(x)

    @torch.no_grad()
    def generate(self, idx, count, top_k):
        for _ in range(count):
            logits = self(idx[:, -CONTEXT:])[:, -1, :] / 0.8
            v, _ = torch.topk(logits, min(top_k, logits.size(-1)))
            logits = logits.masked_fill(logits < v[:, [-1]], -float("Inf"))
            idx = torch.cat((idx, torch.multinomial(logits.softmax(-1), 1)), dim=1)
        return idx


model = same_weights(GPT())
model.to(next(model.parameters()).device)
learned = [p for _, p in model.named_parameters() if p.requires_grad]
groups = [
    {"params": [p for p in learned if p.dim() >= 2], "weight_decay": 0.1},
    {"params": [p for p in learned if p.dim() < 2], "weight_decay": 0.0},
]
assert "params" in inspect.signature(torch.optim.AdamW).parameters
optimizer = torch.optim.AdamW(groups, lr=1e-2, betas=(0.9, 0.95), fused=False)

data = np.random.default_rng(0).integers(0, V, (8, 3, CONTEXT + 1)).astype(np.uint16)
losses = []
for step in range(4):
    for group in optimizer.param_groups:
        group["lr"] = 1e-2 * (step + 1) / 4
    for batch in data[2 * step : 2 * step + 2]:
        ids = torch.from_numpy(batch.astype(np.int64))
        logits, y = model(ids[:, :-1]), ids[:, 1:].reshape(-1)
        loss = F.cross_entropy(logits.view(-1, V), y, ignore_index=0) / 2
        loss.backward()
    norm = torch.nn.utils.clip_grad_norm_(model.parameters(), 0.5)
    optimizer.step()
    optimizer.zero_grad(set_to_none=True)
    losses += [loss.item(), norm.item()]

model.eval()
losses += model.generate(torch.tensor([1, 2])[None, ...], 6, top_k=1)[0].tolist()
