"""The reference computes what the library does, given the same weights."""

import numpy as np
import pytest
from safetensors.numpy import load_file

import tinyattn as ta
from support.published import publish
from tinyattn import nn, optim
from tinyattn.models import Luong, Transformer, pad, search
from tinyattn.train import load
from tinyattn.train.data import practice
from tinyattn.train.published.raw import weights_and_tokenizer
from tinyattn.train.track import reference as ours
from tinyattn.train.track.comparing import Made
from tinyattn.train.track.reference import (  # noqa: F401
    bahdanau,
    layers,
    luong,
    seq2seq,
    t5,
    transformer,
)
from tinyattn.train.track.reference import search as plain_search

V, D = 9, 4
SOURCE, TARGET = pad([[4, 5, 6, 7], [8]]), pad([[5], [6, 4, 4]])
PREVIOUS = np.insert(TARGET[:, :-1], 0, 2, axis=1)


def close(a, b):
    np.testing.assert_allclose(a, b, rtol=1e-9, atol=1e-10)


def give(parameter, array):
    parameter.data = np.array(array, float)


def copy_linear(theirs, mine):
    give(theirs.weight, mine.weight.data.T)
    theirs.bias = nn.Parameter(mine.bias.data)


def copy_lstm(cell, mine):
    gates = mine.input_gate, mine.forget_gate, mine.candidate, mine.output_gate
    weight = np.concatenate([gate.weight.data.T for gate in gates])
    give(cell.weight_ih, weight[:, : -mine.hidden])
    give(cell.weight_hh, weight[:, -mine.hidden :])
    give(cell.bias_ih, np.concatenate([gate.bias.data for gate in gates]))
    give(cell.bias_hh, 0 * cell.bias_ih.data)


def copy_encoder(theirs, mine):
    copy_lstm(theirs.rightwards.cells[0], mine.rightwards)
    copy_lstm(theirs.leftwards.cells[0], mine.leftwards)


def copy_ends(theirs, mine):
    give(theirs.embedding.weight, mine.embedding.table.data)
    theirs.embed = theirs.embedding  # with no factor √D
    copy_linear(theirs.output, mine.output)


def assert_same_loss_and_gradient(theirs, mine):
    loss = theirs.loss(SOURCE, TARGET) / (TARGET != 0).sum()
    my_loss = seq2seq.translation_loss(mine, SOURCE, TARGET)
    my_loss.backward()
    close(my_loss.data[0], loss.item())
    close(
        mine.embedding.table.grad, ta.grad(loss, [theirs.embedding.weight])[0].numpy()
    )


def test_the_encoder_decoder_is_sutskevers():
    mine, _ = Made("seq2seq.EncoderDecoder", V, D).build(ours)
    theirs = ta.models.Sutskever(V, D, D, 1, reverse=False, dropout=0, tied=False)
    copy_ends(theirs, mine)
    theirs.readout.forward = lambda x: x
    copy_lstm(theirs.encoder.cells[0], mine.encoder)
    copy_lstm(theirs.decoder.cells[0], mine.decoder)
    assert_same_loss_and_gradient(theirs, mine)


def test_bahdanau_is_the_librarys_with_lstm_cells():
    mine, _ = Made("bahdanau.Bahdanau", V, D).build(ours)
    theirs, cell = (
        ta.models.Bahdanau(V, D, D, dropout=0, tied=False),
        nn.LSTMCell(2 * D, D),
    )
    copy_ends(theirs, mine)
    theirs.encoder = nn.Bidirectional(nn.LSTM(D, D // 2), nn.LSTM(D, D // 2))
    copy_encoder(theirs.encoder, mine.encoder)
    copy_lstm(cell, mine.decoder)
    score = theirs.attention.score
    copy_linear(score.W, mine.score.W)
    copy_linear(score.U, mine.score.U)
    give(score.v, mine.score.v.weight.data[:, 0])
    memories = [ta.Tensor(np.zeros((2, D)))]

    def encode(source, mask):
        h, _ = theirs.encoder(theirs.embed(source), mask)
        return memories[0], (h, mask, score.keys(h))

    def step(x, h):
        h, c = cell(x, (h, memories[-1]))
        memories.append(c)
        return h

    theirs.encode, theirs.decoder.forward = encode, step
    theirs.readout.forward = lambda states, _, contexts: ta.concatenate(
        [states, contexts], -1
    )
    assert_same_loss_and_gradient(theirs, mine)


def test_luong_is_the_librarys():
    mine, _ = Made("luong.Luong", V, D).build(ours)
    theirs = Luong(V, D, D, gain=1, dropout=0, tied=False)
    copy_ends(theirs, mine)
    copy_encoder(theirs.encoder, mine.encoder)
    copy_lstm(theirs.decoder.cells[0], mine.decoder)
    copy_linear(theirs.W_c, mine.combine)
    mine.score.W.bias.data *= 0
    give(theirs.attention.score.W.weight, mine.score.W.weight.data)
    encode = theirs.encode
    theirs.encode = lambda *given: (None, *encode(*given)[1:])  # it starts from zeros
    assert_same_loss_and_gradient(theirs, mine)


@pytest.fixture
def transformers():
    mine, _ = Made("transformer.Transformer", V, D, 2, 2).build(ours)
    theirs = Transformer(V, D, 2, 2, 2 * D, dropout=0, tied=False)
    copy_ends(theirs, mine)
    norms = [
        (theirs.encoder.norm, mine.encoder_norm),
        (theirs.decoder.norm, mine.decoder_norm),
    ]
    blocks = theirs.encoder.blocks + theirs.decoder.blocks
    for a, b in zip(blocks, mine.encoder + mine.decoder, strict=True):
        kinds = ["self", "cross"][: len(b.norms) - 1]
        for layer in (f"{kind}_attention" for kind in kinds):
            for name in ("query", "key", "value", "output"):
                copy_linear(*(getattr(getattr(x, layer), name) for x in (a, b)))
        copy_linear(a.widen, b.feed_forward.widen)
        copy_linear(a.narrow, b.feed_forward.narrow)
        arounds = [getattr(a, f"around_{kind}").norm for kind in [*kinds, "ffn"]]
        norms += zip(arounds, b.norms, strict=True)
    for a, b in norms:
        give(a.weight, b.gain.data)
        give(a.bias, b.bias.data)
    return theirs, mine


def test_the_transformer_is_the_librarys(transformers):
    assert_same_loss_and_gradient(*transformers)


@pytest.mark.parametrize("width", [1, 3])
def test_the_search_is_the_librarys(width, transformers):
    theirs, mine = transformers
    theirs.special = theirs.special._replace(never=())
    mine.output.bias.data[3] = theirs.output.bias.data[3] = 2  # so that it soon ends
    want = search.beam_search_one(theirs, [4, 5, 6, 7], width)
    found = plain_search.beam_search(mine, SOURCE[0], width)
    assert [ids for _, ids in found] == [[*ids, 3] for ids, _ in want]
    close([score for score, _ in found], [score for _, score in want])


def test_adam_is_the_librarys():
    theirs, mine = nn.Parameter(np.ones(3)), ours.tensor.Tensor(np.ones(3))
    optimizer, adam = optim.Adam([theirs], 0.1, (0.9, 0.98)), layers.Adam([mine])
    for g in np.random.default_rng(0).normal(size=(4, 3)):
        theirs.grad, mine.grad = ta.Tensor(g), g
        optimizer.step()
        adam.step(0.1)
    close(mine.data, theirs.numpy())


def test_t5_is_the_librarys_also_on_a_long_sentence(tmp_path):
    folder = publish(tmp_path, "t5")
    weights, tokenizer = weights_and_tokenizer(folder)
    assert weights.keys() == load_file(folder / "model.safetensors").keys()
    source = tokenizer.encode("The red cat sleeps. " * 30)
    target = tokenizer.encode("Le chat rouge dort. " * 30)
    assert min(len(source), len(target)) > 128
    logits, _ = t5.T5(weights, 2, 2)(np.array([[*source, 1]]), np.array([[0, *target]]))
    log_p = layers.log_softmax(logits[0]).data[range(len(target) + 1), [*target, 1]]
    want, _ = search.force(load(folder).model, source, target)
    np.testing.assert_allclose(log_p, want, atol=1e-3)


def test_a_translator_learns_and_held_out_sentences_are_new(capsys):
    model = bahdanau.Bahdanau(len(practice.WORDS), 32)
    seq2seq.train(model, practice.batches(150, clauses=1), [0.02] * 100 + [0.005] * 50)
    assert practice.report(lambda ids: seq2seq.greedy(model, ids), 1, 30) > 90
    assert (
        "souris" in bahdanau.alignment(model, "a mouse runs", "une souris court").svg()
    )
    seen = practice.sentences(3000, clauses=1)
    assert not set(seen) & set(practice.held_out(200, clauses=1))
    assert all(
        practice.decode(practice.encode([x])[0]) == x for pair in seen for x in pair
    )
