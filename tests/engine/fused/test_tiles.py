"""Tiles give the same products. They work on any processor, if not always faster."""

import numpy as np
import pytest

import tinyattn as ta
from tinyattn import fused, noise
from tinyattn.debug.gradcheck import in_float64
from tinyattn.fused import tiles
from tinyattn.models import Bahdanau, Luong, Transformer
from tinyattn.models.translator import pad


@pytest.fixture
def products(monkeypatch):
    """The shapes of the products that were computed in tiles."""
    shapes, multiply = [], tiles.multiply

    def counted(a, panels):
        shapes.append((*a.shape, len(panels) * tiles.PANEL))
        return multiply(a, panels)

    monkeypatch.setattr(tiles, "multiply", counted)
    return shapes


def integers(random, *shape):
    """Their products are exact in float32, in any order."""
    return random.integers(-9, 10, shape).astype(np.float32, order="CF"[shape[0] % 2])


@pytest.mark.parametrize("rows", [24, 59, 60, 61, 240, 301])
@pytest.mark.parametrize("depth", [1, 128, 255, 1280])
@pytest.mark.parametrize("columns", [64, 192])
def test_a_product_in_tiles_is_the_product(rows, depth, columns, products):
    random = np.random.default_rng(0)
    a, b = integers(random, rows, depth), integers(random, depth, columns)
    with tiles.enabled():
        for result in (tiles.times_weight(a, b), tiles.times(b)(a)):
            np.testing.assert_array_equal(result, a @ b, strict=True)
    assert products == [(rows, depth, columns)] * 2


@pytest.mark.parametrize(
    ("depth", "columns", "left", "right"),
    [(8, 65, "f", "f"), (20_000, 64, "f", "f"), (8, 64, "d", "d"), (8, 64, "f", "d")],
)
def test_other_products_are_left_to_numpy(depth, columns, left, right, products):
    a, b = np.ones((30, depth), left), np.ones((depth, columns), right)
    with tiles.enabled():
        np.testing.assert_array_equal(tiles.times_weight(a, b), a @ b, strict=True)
    assert not products


def test_kept_panels_are_never_those_of_another_weight():
    random = np.random.default_rng(0)
    a = integers(random, 30, 64)
    with tiles.enabled():
        for _ in range(5):  # NumPy would give each new w the memory of the last
            w = integers(random, 128, 64)
            for b in (w[:64], w[:64].T, w[64:], w.T):
                np.testing.assert_array_equal(tiles.times_weight(a, b), a @ b)
    w *= 2
    with tiles.enabled():
        np.testing.assert_array_equal(tiles.times_weight(a, w.T), a @ w.T)


@pytest.mark.parametrize(
    ("build", "sizes"),
    [
        (Transformer, {"ffn": 128, "layers": 1}),
        (Luong, {"hidden": 128}),
        (Bahdanau, {"hidden": 128}),
        (Bahdanau, {"hidden": 128, "gru": "pytorch"}),
    ],
)
def test_a_model_has_the_gradients_of_the_plain_code_in_float64(build, sizes, products):
    random = np.random.default_rng(0)
    source, target = (
        pad([random.integers(4, 700, n).tolist() for n in random.integers(2, 9, 40)])
        for _ in range(2)
    )
    with noise.seeded(0):
        model = build(700, width=64, **sizes)  # two whole strips, and a part of one

    def loss_and_gradients():
        with noise.seeded(1):
            loss = model.loss(source, target, 0.1)
        return [x.numpy() for x in (loss, *ta.grad(loss, model.parameters()))]

    with in_float64(model.parameters()):
        plain = loss_and_gradients()
    with fused.enabled(), tiles.enabled():
        fast = loss_and_gradients()
    assert any(columns == 320 for _, _, columns in products)
    assert len(products) > 20
    for a, b in zip(fast, plain, strict=True):
        np.testing.assert_allclose(a, b, atol=2e-5 * max(abs(b).max(), 1))
