"""The three workloads in PyTorch, each built from one of our models and its weights.

They use PyTorch's own fast layers, drop out in the same places as ours, and leave the
padding out before the output layer.
"""

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from tinyattn.models.blocks import sinusoids
from tinyattn.models.symbols import BOS, PAD


def twin(*parameters):
    """A PyTorch parameter with the values of ours, or of several joined."""
    return nn.Parameter(
        torch.from_numpy(np.concatenate([p.numpy() for p in parameters]))
    )


def copy(theirs, ours, suffix=""):
    """Give a PyTorch layer those of our layer's parameters, which have its names."""
    for name, parameter in ours.named_parameters():
        setattr(theirs, name + suffix, twin(parameter))
    return theirs


def linear(ours):
    outputs, inputs = ours.weight.shape
    return copy(nn.Linear(inputs, outputs, bias=ours.bias is not None), ours)


def cell(kind, ours):
    return copy(kind(ours.weight_ih.shape[1], ours.weight_hh.shape[1]), ours)


def bidirectional(kind, ours):
    right, left = ours.rightwards.cells[0], ours.leftwards.cells[0]
    sizes = right.weight_ih.shape[1], right.weight_hh.shape[1]
    layer = kind(*sizes, batch_first=True, bidirectional=True)
    return copy(copy(layer, right, "_l0"), left, "_l0_reverse")


class Peer(nn.Module):
    def __init__(self, ours):
        super().__init__()
        self.table = twin(ours.embedding.weight)
        self.dropout = nn.Dropout(ours.dropout.p)

    def embed(self, ids):
        return F.embedding(ids, self.table) * self.table.shape[1] ** 0.5

    def read(self, source):
        """A recurrent encoder's outputs and last state, exact under padding."""
        lengths = (source != PAD).sum(1).cpu()
        x = self.dropout(self.embed(source))
        y, last = self.encoder(pack_padded_sequence(x, lengths, True, False))
        return self.dropout(pad_packed_sequence(y, batch_first=True)[0]), last

    def loss(self, source, target, label_smoothing):
        """The mean over the real tokens."""
        features = self(source, F.pad(target[:, :-1], (1, 0), value=BOS))
        real = target != PAD
        logits = F.linear(features[real], self.table)
        return F.cross_entropy(logits, target[real], label_smoothing=label_smoothing)


class Bahdanau(Peer):
    def __init__(self, ours):
        super().__init__(ours)
        score = ours.attention.score
        self.encoder = bidirectional(nn.GRU, ours.encoder)
        self.start, self.readout = linear(ours.start), linear(ours.readout.linear)
        self.W, self.U, self.v = linear(score.W), linear(score.U), twin(score.v)
        self.decoder = cell(nn.GRUCell, ours.decoder)

    def forward(self, source, previous):
        h, last = self.read(source)
        s, keys, padding = torch.tanh(self.start(last[1])), self.U(h), source == PAD
        words, states, contexts = self.dropout(self.embed(previous)), [], []
        for y in words.unbind(1):
            e = torch.tanh(self.W(s)[:, None] + keys) @ self.v
            a = e.masked_fill(padding, -torch.inf).softmax(-1)
            c = torch.bmm(a[:, None], h).squeeze(1)
            s = self.decoder(torch.cat([y, c], -1), s)
            states.append(s)
            contexts.append(c)
        joined = torch.cat(
            [torch.stack(states, 1), words, torch.stack(contexts, 1)], -1
        )
        return self.dropout(torch.maximum(*self.readout(joined).chunk(2, -1)))


class Luong(Peer):
    def __init__(self, ours):
        super().__init__(ours)
        self.encoder = bidirectional(nn.LSTM, ours.encoder)
        self.decoder = cell(nn.LSTMCell, ours.decoder.cells[0])
        self.W_a, self.W_c = linear(ours.attention.score.W), linear(ours.W_c)
        self.gain = ours.gain

    def forward(self, source, previous):
        memory, last = self.read(source)
        h, cell = (torch.cat(part.unbind(0), -1) for part in last)
        keys, padding = self.W_a(memory).mT, (source == PAD)[:, None]
        o, outputs = memory.new_zeros(len(source), self.table.shape[1]), []
        for y in self.dropout(self.embed(previous)).unbind(1):
            h, cell = self.decoder(torch.cat([y, o], -1), (h, cell))
            a = torch.bmm(h[:, None], keys).masked_fill(padding, -torch.inf).softmax(-1)
            c = torch.bmm(a, memory).squeeze(1)
            o = self.dropout(torch.tanh(self.W_c(torch.cat([c, h], -1))))
            outputs.append(o)
        return self.gain * torch.stack(outputs, 1)


class Transformer(Peer):
    def __init__(self, ours):
        super().__init__(ours)
        first = ours.encoder.blocks[0]
        ffn, width = first.widen.weight.shape
        layers, heads = len(ours.encoder.blocks), first.self_attention.heads
        self.core = nn.Transformer(
            *(width, heads, layers, layers, ffn, ours.dropout.p),
            batch_first=True,
            norm_first=first.around_self.pre,
        )
        self.core.encoder.use_nested_tensor = False
        for theirs, stack in [
            (self.core.encoder, ours.encoder),
            (self.core.decoder, ours.decoder),
        ]:
            theirs.norm = copy(theirs.norm, stack.norm) if stack.norm else None
            for layer, block in zip(theirs.layers, stack.blocks, strict=True):
                copy_block(layer, block)
        table = torch.from_numpy(sinusoids(np.arange(512), width))
        self.register_buffer("positions", table.to(self.table.dtype))

    def forward(self, source, previous):
        x, y = (
            self.dropout(self.embed(ids) + self.positions[: ids.shape[1]])
            for ids in (source, previous)
        )
        causal = self.core.generate_square_subsequent_mask(
            y.shape[1], y.device, y.dtype
        )
        return self.core(
            x,
            y,
            tgt_mask=causal,
            tgt_is_causal=True,
            src_key_padding_mask=source == PAD,
            memory_key_padding_mask=source == PAD,
        )


def copy_block(layer, block):
    attentions = [(layer.self_attn, block.self_attention)]
    residuals = [block.around_self, block.around_ffn]
    if hasattr(block, "cross_attention"):
        attentions.append((layer.multihead_attn, block.cross_attention))
        residuals.insert(1, block.around_cross)
    for theirs, ours in attentions:
        parts = ours.query, ours.key, ours.value
        theirs.in_proj_weight = twin(*(part.weight for part in parts))
        theirs.in_proj_bias = twin(*(part.bias for part in parts))
        copy(theirs.out_proj, ours.output)
        theirs.dropout = 0.0  # we drop neither attention weights,
    layer.dropout = nn.Identity()  # nor inside the feed-forward layer
    copy(layer.linear1, block.widen)
    copy(layer.linear2, block.narrow)
    for i, residual in enumerate(residuals, 1):
        copy(getattr(layer, f"norm{i}"), residual.norm)


PEERS = {"transformer": Transformer, "luong": Luong, "bahdanau": Bahdanau}
