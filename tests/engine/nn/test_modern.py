"""Attention since 2017, against complex numbers, PyTorch and hand-worked values."""

import numpy as np
import pytest

import tinyattn as ta
from support import optional
from tinyattn import Tensor, nn
from tinyattn.models import LanguageModel, Transformer, pad


def normal(*shape, seed=0):
    return Tensor(np.random.default_rng(seed).normal(size=shape), requires_grad=True)


def close(a, b):
    np.testing.assert_allclose(a.numpy(), b, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("base", [100, 10_000])
def test_rotating_is_multiplying_by_a_complex_unit(base):
    x, m = normal(2, 3, 4, 6), np.array([0, 1, 5, 900])
    theta = np.array([1, base ** (-1 / 3), base ** (-2 / 3)])
    turned = x.numpy().view(complex) * np.exp(1j * m[:, None] * theta)
    close(nn.rotate(x, m, base), turned.view(float))
    assert ta.gradcheck(lambda x: nn.rotate(x, m, base), x)


@pytest.mark.parametrize("score", [nn.Rotary(), nn.RelativeBias(2)], ids=type)
def test_a_score_depends_on_the_distance_and_not_on_the_place(score):
    q, k = (normal(1, 2, 1, 4, seed=n).broadcast_to((1, 2, 6, 4)) for n in (0, 1))
    e = score(q, k)
    close(e[..., 1:, 1:], e.numpy()[..., :-1, :-1])
    assert len(set(e.numpy()[0, 0].round(4).ravel())) == 11  # distances from -5 to 5
    close(score(q[:, :, -2:], k), e.numpy()[:, :, -2:])  # as with a cache


def test_the_buckets_are_those_of_t5():
    """With 16 for a side: 0 to 7 exactly, then 8 + ⌊8 log(d / 8) / log 16⌋."""
    distance = np.array([0, 1, 7, 8, 11, 12, 17, 23, 90, 91, 5000])
    back = [0, 1, 7, 8, 8, 9, 10, 11, 14, 15, 15]
    both = nn.RelativeBias(1)
    assert both.bucket(-distance).tolist() == back
    assert both.bucket(distance).tolist() == [0, *(16 + b for b in back[1:])]
    causal = nn.RelativeBias(1, causal=True)  # 16 + ⌊16 log(d / 16) / log 8⌋
    assert causal.bucket(np.array([3, -15, -18, -19, -200])).tolist() == [
        0,
        15,
        16,
        17,
        31,
    ]


@pytest.mark.parametrize("kv_heads", [1, 2, 4])
def test_grouped_attention_is_pytorchs(kv_heads):
    torch = optional("torch")
    layer, x = nn.GroupedQueryAttention(12, 4, kv_heads), normal(2, 5, 12)
    w = {k: torch.tensor(v).double() for k, v in layer.state_dict().items()}
    theirs = torch.tensor(x.numpy(), requires_grad=True)

    def project(name, x):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    q, k, v = (
        project(name, theirs).unflatten(-1, (-1, 3)).transpose(1, 2)
        for name in ("query", "key", "value")
    )
    attend = torch.nn.functional.scaled_dot_product_attention
    heads = attend(q, k, v, is_causal=True, enable_gqa=True)
    expected = project("output", heads.transpose(1, 2).flatten(2))
    expected.square().sum().backward()
    found, _ = layer(x, x, x, np.tri(5, dtype=bool)[None])
    close(found, expected.detach().numpy())
    close(ta.grad((found * found).sum(), x)[0], theirs.grad.numpy())


@pytest.mark.parametrize(("activation", "name"), [(None, "silu"), (ta.gelu, "gelu")])
def test_the_gated_layer_is_its_equation_in_pytorch(activation, name):
    torch = optional("torch")
    layer, x = nn.GatedFeedForward(4, 6, activation), normal(3, 4)
    W, V, W2 = (torch.tensor(w).double().T for w in layer.state_dict().values())
    f, theirs = getattr(torch.nn.functional, name), torch.tensor(x.numpy())
    close(layer(x), ((f(theirs @ W) * (theirs @ V)) @ W2).numpy())


def test_the_settings_reach_every_block_and_shrink_the_cache():
    modern = {"kv_heads": 2, "normalizer": "rms", "feed_forward": "swiglu"}
    model = Transformer(9, 16, 4, 2, 8, positions="rotary", **modern)
    kinds = [type(module) for module in model.modules()]
    assert nn.LayerNorm not in kinds and nn.MultiHeadAttention not in kinds
    assert [kinds.count(x) for x in (nn.Rotary, nn.GatedFeedForward)] == [4, 4]
    _, cache, _ = LanguageModel(9, 16, 4, 1, kv_heads=1).decode(None, pad([[4, 5]]))
    assert cache[0][0].shape == (1, 1, 3, 4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kv_heads": 3}, "must divide 4"),
        ({"positions": "rotary", "width": 12}, "even"),
        ({"feed_forward": "gelu"}, "swiglu"),
        ({"normalizer": "batch"}, "rms"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        Transformer(9, layers=1, **settings)
