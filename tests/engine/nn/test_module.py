"""Modules find, save and switch what is inside them."""

import numpy as np
import pytest

from tinyattn import Tensor, nn, optim


class Holder(nn.Module):
    def __init__(self, layers):
        self.layers = layers


def tied():
    model = Holder([nn.Embedding(3, 2), nn.Linear(2, 3, bias=False)])
    model.layers[1].weight = model.layers[0].weight
    return model


@pytest.mark.parametrize("container", [list, tuple, lambda xs: dict(enumerate(xs))])
def test_layers_are_found_in_plain_containers(container):
    model = Holder(container([nn.Linear(1, 1), nn.Linear(1, 1)]))
    model.itself = model
    names = [f"layers.{i}.{name}" for i in (0, 1) for name in ("weight", "bias")]
    assert list(model.state_dict()) == names


def test_a_tied_weight_is_listed_once_stepped_once_and_stays_tied():
    model, saved = tied(), tied().state_dict()
    model.load_state_dict(saved)
    (weight,) = model.parameters()
    assert all(layer.weight is weight for layer in model.layers)
    weight.sum().backward()
    optim.SGD([weight, weight], lr=1).step()
    np.testing.assert_array_equal(weight.numpy(), saved["layers.0.weight"] - 1)


def test_loading_copies_and_keeps_the_dtype():
    layer, state = nn.Linear(1, 1), {"weight": np.ones((1, 1)), "bias": np.ones(1, "f")}
    layer.load_state_dict(state)
    state["bias"][0] = layer.state_dict()["bias"][0] = 9
    assert (layer.weight.dtype, layer.bias.item()) == ("float32", 1)


@pytest.mark.parametrize(
    "rest", [{}, {"weight": np.ones((2, 1))}, {"weight": np.ones((1, 1)), "x": 1}]
)
def test_weights_that_do_not_fit_change_nothing(rest):
    layer = nn.Linear(1, 1)
    with pytest.raises(ValueError, match="the model needs"):
        layer.load_state_dict({"bias": np.array([9.0])} | rest)
    assert layer.bias.item() != 9


def test_evaluating_stops_dropout_and_the_graph_then_puts_each_mode_back():
    model = Holder([nn.GRU(2, 9, num_layers=2, dropout=0.5), nn.Dropout().eval()])
    gru, x = model.layers[0], Tensor(np.ones((1, 3, 2), "f"))
    with pytest.raises(KeyError), model.evaluating():
        first, second = gru(x)[0], gru(x)[0]
        raise KeyError
    assert not first.requires_grad
    assert (first == second).numpy().all()
    assert (gru.dropout.training, model.layers[1].training) == (True, False)
    assert (gru(x)[0] != first).numpy().any()


def test_a_tied_weight_is_saved_under_every_name_and_loads_from_any():
    model = tied()
    model.again = model.layers[1]
    names = ["layers.0.weight", "layers.1.weight", "again.weight"]
    assert list(model.state_dict()) == names
    for value, name in enumerate(names):
        model.load_state_dict({name: np.full((3, 2), value)})
        assert (model.again.weight.numpy() == value).all()
    for name in names[:2]:
        with pytest.raises(ValueError, match="is tied"):
            model.load_state_dict(model.state_dict() | {name: np.full((3, 2), 7)})
    assert (model.again.weight.numpy() == 2).all()


def test_a_part_loads_on_request_but_never_a_wrong_shape():
    layer = nn.Linear(1, 1)
    weight = layer.weight.item()
    left = layer.load_state_dict({"bias": np.array([9]), "x": 1}, strict=False)
    assert (left.missing_keys, left.unexpected_keys) == (["weight"], ["x"])
    assert (layer.weight.item(), layer.bias.item()) == (weight, 9)
    with pytest.raises(ValueError, match="the model needs"):
        layer.load_state_dict({"bias": np.zeros(2)}, strict=False)


@pytest.mark.parametrize("spoil", [lambda p: p * 2, Tensor.detach, Tensor.numpy])
def test_only_a_parameter_or_none_may_take_a_parameters_place(spoil):
    layer, holder = nn.Linear(1, 1), Holder([nn.Parameter([1]), nn.Parameter([2])])
    with pytest.raises(TypeError, match="`weight` is a parameter"):
        layer.weight = spoil(layer.weight)
    with pytest.raises(TypeError, match="`layers.0` is a parameter"):
        holder.layers = [spoil(p) for p in holder.layers]
    layer.weight, layer.bias = nn.Parameter(spoil(layer.weight)), None
    assert layer.parameters() == [layer.weight] and len(holder.parameters()) == 2
