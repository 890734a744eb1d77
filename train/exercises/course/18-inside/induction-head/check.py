import numpy as np

import tinyattn as ta
from tinyattn.train.exercises import expect, marks

TOO_SOFT = "The right key has the highest score, but the scores are too small."


def head_of(make, V, T, outputs):
    head = make(V, T)
    assert len(head) == 3, "A head is three matrices: (Wq, Wk, Wv)."
    Wq, Wk, Wv = (np.asarray(W, float) for W in head)
    D = 2 * V + T
    expect(Wv.shape, (D, outputs), "the shape of Wv")
    expect((Wq.shape, Wk.shape), ((D, Wq.shape[-1]),) * 2, "the shapes of Wq and Wk")
    return Wq, Wk, Wv


def attention(x, Wq, Wk, Wv):
    """The weights and the outputs."""
    scores = ta.Tensor(x @ Wq @ Wk.T @ x.T)
    weights = ta.softmax(scores, mask=np.tri(len(x), dtype=bool)).numpy()
    return weights, weights @ x @ Wv


def near(got, want, what, hint):
    if not np.allclose(got, want, rtol=0, atol=0.01):
        expect(got.round(3), want, what, hint=hint)


def stream(ids, V, filled):
    tokens = np.eye(V)[ids]
    before = np.vstack([tokens[:1], tokens[:-1]])
    return np.hstack([tokens, np.eye(len(ids)), before * filled])


def text(random, V, T, times=1):
    """It begins with 0. Its last token has come so many times before."""
    last, *others = random.permutation(np.arange(1, V))
    pairs = [[last, random.choice(others)] for _ in range(times)]
    parts = pairs + [[random.choice(others)] for _ in range(T - 1)]
    shuffled = [i for n in random.permutation(len(parts)) for i in parts[n]]
    return np.array([0, *shuffled, last])


def followers(ids):
    return np.append(False, ids[:-1] == ids[-1])


@marks(2)
def looks_back(work, random, V=3, T=4):
    """The first head looks at the position before."""
    ids, V = text(random, V + 2, T), V + 2
    head = head_of(work.previous_token_head, V, len(ids), 2 * V + len(ids))
    weights, _ = attention(stream(ids, V, filled=False), *head)
    want = np.eye(len(ids), k=-1)[1:]
    hint = "Each query must match the key of the position before it, and no other."
    if ((weights[1:] * want).sum(axis=1) > (weights[1:] - want).max(axis=1)).all():
        hint = TOO_SOFT
    near(weights[1:], want, "the weights, from position 1 on", hint)


@marks(2)
def writes(work, random, V=3, T=4):
    """The first head writes the previous token into the last part, and nothing else."""
    ids, V = text(random, V + 2, T), V + 2
    x = stream(ids, V, filled=False)
    head = head_of(work.previous_token_head, V, len(ids), x.shape[1])
    after = x + attention(x, *head)[1]
    hint = "Wv must read the first part of the stream, and write to the last part."
    near(after[1:], stream(ids, V, True)[1:], "the stream, from position 1 on", hint)


@marks(3)
def copies(work, random, V=3, T=4):
    """Given the previous tokens, the second head copies what followed this token."""
    ids, V = text(random, V + 2, T), V + 2
    head = head_of(work.induction_head, V, len(ids), V)
    weights, outputs = attention(stream(ids, V, filled=True), *head)
    wanted = followers(ids)
    hint = "The query is this token. It must match the key's previous token."
    if weights[-1, wanted].min() > weights[-1, ~wanted].max():
        hint = TOO_SOFT
    near(weights[-1], 1.0 * wanted, f"the last token's weights for {ids}", hint)
    hint = "The value must be the token itself."
    near(outputs[-1], np.eye(V)[ids[wanted][0]], f"the prediction after {ids}", hint)


@marks(3)
def circuit(work, random, V=4, T=6, times=3):
    """Together, they give each earlier follower of the token an equal share."""
    ids, V = text(random, V + 2, T, times), V + 2
    x = stream(ids, V, filled=False)
    x = x + attention(x, *head_of(work.previous_token_head, V, *x.shape))[1]
    _, outputs = attention(x, *head_of(work.induction_head, V, len(ids), V))
    want = np.eye(V)[ids[followers(ids)]].mean(axis=0)
    hint = "If each head passes alone, make the first one's softmax sharper."
    near(outputs[-1], want, f"the prediction after {ids}", hint)
