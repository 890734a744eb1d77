"""Where a wrong result could go unnoticed, the engine is right or it refuses."""

import operator

import numpy as np
import pytest

import tinyattn as ta
from support import optional
from tinyattn import Tensor, nn, optim
from tinyattn.models import Bahdanau, Luong, Sutskever, Transformer, beam_search, pad
from tinyattn.nest import map_nest

# LoRA around a layer


class Doubled(nn.Linear):
    def forward(self, x):
        return 2 * super().forward(x)


@pytest.mark.parametrize(
    "layer", [nn.LoRA(nn.Linear(2, 2), 1), Doubled(2, 2), nn.LayerNorm(2)]
)
def test_lora_refuses_a_layer_that_it_would_change_and_freezes_nothing(layer):
    learning = [p.requires_grad for p in layer.parameters()]
    with pytest.raises(TypeError, match="plain nn.Linear"):
        nn.LoRA(layer, 1)
    assert [p.requires_grad for p in layer.parameters()] == learning


# An edit that goes nowhere


@pytest.mark.parametrize("kind", ["SGD", "Adam", "RMSprop"])
@pytest.mark.parametrize(
    "edit",
    [
        "groups[0]['params'] = [new]",
        "groups[0]['params'].append(new)",
        "groups[0]['params'][0] = new",
        "groups[0]['params'].reverse()",
        "groups[1]['params'].append(groups[0]['params'].pop())",
        "groups.append(groups[0] | {'params': [new], 'lr': 0.3})",
        "groups.pop(0)",
        "optimizer.param_groups = groups[1:]",
        "groups[0]['momentum'] = 0.5; groups[1]['weight_decay'] = 0.5",
    ],
)
def test_an_edit_to_the_groups_does_what_it_does_in_pytorch(kind, edit):
    torch = optional("torch")
    if kind == "RMSprop" and "momentum" in edit:
        edit = edit.replace("momentum", "alpha")  # PyTorch fails on the other

    def stepped(make, kinds):
        a, b, c, new = (make(np.array([x, -2.5])) for x in (1.0, 2.0, 3.0, 4.0))
        groups = [{"params": [a, b]}, {"params": [c], "lr": 0.2}]
        optimizer = getattr(kinds, kind)(groups, lr=0.1)
        for step in range(4):
            if step == 2:
                names = {"groups": optimizer.param_groups, "new": new}
                exec(edit, names | {"optimizer": optimizer})
            optimizer.zero_grad()
            (a * b * c * new).sum().backward()
            optimizer.step()
        return [x.tolist() for x in (a, b, c, new, new.grad)]

    expected = stepped(lambda x: torch.nn.Parameter(torch.tensor(x)), torch.optim)
    np.testing.assert_allclose(stepped(nn.Parameter, optim), expected, rtol=1e-9)


def test_the_list_of_parameters_can_be_edited_or_refuses():
    a, b, c = (nn.Parameter([1.0]) for _ in range(3))
    optimizer = optim.SGD([a], lr=1)
    optimizer.parameters = [b]
    optimizer.parameters.append(c)
    (a + b + c).backward()
    optimizer.step()
    assert [x.item() for x in (a, b, c)] == [1, 0, 0]
    assert optimizer.state_dict()["steps"].tolist() == [1, 1]
    optimizer.add_param_group({"params": [a]})
    with pytest.raises(AttributeError):
        optimizer.parameters.append(a)
    with pytest.raises(ValueError, match="param_groups"):
        optimizer.parameters = [a]
    optimizer.param_groups[0]["maximize"] = True
    with pytest.raises(ValueError, match="no maximize"):
        optimizer.step()


@pytest.mark.parametrize("learns", [True, False])
@pytest.mark.parametrize(
    "part", ["w.detach()", "w.detach().T", "w[0, 0]", "w.flatten()", "list(w)[0]"]
)
def test_an_initialiser_refuses_what_is_only_made_from_a_weight(part, learns):
    w = nn.Parameter(np.ones((2, 2)), learns)
    with ta.no_grad(), pytest.raises(ValueError, match="would not change"):
        nn.init.zeros_(eval(part, {"w": w}))


SIZES = {"vocab_size": 9, "width": 4}
SOURCE, TARGET = pad([[4, 5, 6]]), pad([[7, 8]])
MODELS = {
    "transformer": lambda: Transformer(**SIZES, heads=2, layers=1, ffn=4),
    "bahdanau": lambda: Bahdanau(**SIZES, hidden=4),
    "hard": lambda: Luong(**SIZES, hidden=4, attention="hard"),
    "sutskever": lambda: Sutskever(**SIZES, hidden=4),
}


def scaled(place):
    def change(output):
        parts = list(output)
        parts[place] = map_nest(lambda y: 0 * y, parts[place])
        return tuple(parts)

    return change


@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize(
    ("model", "name", "place", "advice"),
    [
        ("transformer", "decoder.blocks.0.cross_attention", 1, "cross_attention.score"),
        ("transformer", "encoder.blocks.0", 2, "0.self_attention.score"),
        ("transformer", "decoder.blocks.0", 1, "rest of that output"),  # the cache
        ("transformer", "", 1, "decoder.blocks.0.cross_attention.score"),
        ("bahdanau", "attention", 1, "replace attention.score"),
        ("hard", "attention", 0, "rest of that output"),
        ("sutskever", "encoder", 0, "rest of that output"),
    ],
)
def test_replacing_what_the_model_does_not_use_is_refused(
    model, name, place, advice, twins
):
    model = MODELS[model]().eval()
    block = ta.replace(model, name, scaled(place))
    with pytest.raises(ValueError, match=advice), ta.fused.enabled(twins), block:
        model.loss(SOURCE, TARGET)


@pytest.mark.parametrize(
    ("model", "name", "place"),
    [("bahdanau", "attention", 0), ("hard", "attention", 1), ("bahdanau", "decode", 0)],
)
def test_replacing_what_the_model_uses_changes_the_loss(model, name, place):
    ta.seed(0)
    model = MODELS[model]().eval()
    with ta.replace(model, name, scaled(place)):
        loss = model.loss(SOURCE, TARGET)
    assert loss != model.loss(SOURCE, TARGET)


def test_a_cache_can_be_replaced_in_a_search_which_does_use_it():
    ta.seed(0)
    model = MODELS["transformer"]()
    with ta.replace(model, "decoder.blocks.0", scaled(1)):
        found = beam_search(model, [[4, 5]], 3)
    assert found != beam_search(model, [[4, 5]], 3)


def test_gradients_too_large_to_square_are_still_clipped():
    w = nn.Parameter([0.0, 0.0])
    w.grad = Tensor([3e20, 4e20])
    assert optim.clip_grad_norm(w, 5) == pytest.approx(5e20)
    assert w.grad.tolist() == pytest.approx([3, 4])


# Integers


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64])
@pytest.mark.parametrize("f", [operator.and_, operator.or_, operator.xor])
def test_logic_is_numpys(f, dtype):
    a, b = np.array([6, 1, 0], dtype), np.array([1, 2, 5], dtype)
    for x, y in [(Tensor(a), Tensor(b)), (a, Tensor(b)), (Tensor(a), b)]:
        np.testing.assert_array_equal(f(x, y).numpy(), f(a, b), strict=True)
    assert f(3, Tensor(a)).tolist() == f(3, a).tolist()
    np.testing.assert_array_equal((~Tensor(a)).numpy(), ~a, strict=True)
    assert (~ta.minimum(a, b)).tolist() == (~np.minimum(a, b)).tolist()
    assert (~Tensor(a).min()).item() == ~a.min()


@pytest.mark.parametrize("code", ["x & x", "(x > 0) | x", "~x", "(x > 0) ^ 0.5"])
def test_logic_refuses_floats(code):
    with pytest.raises(TypeError, match="booleans or integers"):
        eval(code, {"x": Tensor([1.0])})


# Second derivatives at a special point


@pytest.mark.parametrize(
    "f", [ta.linalg.norm, Tensor.std, lambda x: ta.sqrt((x * x).sum())]
)
def test_a_root_at_zero_has_a_second_derivative_of_nan(f):
    x = ta.zeros(2, requires_grad=True)
    with np.errstate(all="ignore"):
        (slope,) = ta.grad(f(x) ** 2, x, create_graph=True)
        assert ta.isnan(ta.grad(slope[0], x)[0]).all()
        assert ta.isnan(ta.hessian(lambda x: f(x) ** 2, x)).all()


@pytest.mark.parametrize(
    "f",
    [
        lambda x: (abs(x) ** 2).sum(),
        lambda x: (ta.relu(x) ** 2 + ta.relu(-x) ** 2).sum(),
        lambda x: (ta.maximum(x, -x) ** 2).sum(),
        lambda x: x.max() ** 2 + x.min() ** 2,
        lambda x: ta.linalg.norm(x, 1) ** 2,
    ],
)
def test_a_second_derivative_on_a_corner_is_refused(f):
    x, t = ta.zeros(2), [1.0, 0.0]
    with pytest.raises(ValueError, match="corner"):
        ta.hessian(f, x)
    with pytest.raises(ValueError, match="corner"):
        ta.jvp(lambda x: ta.jvp(f, x, t)[1], x, t)
    assert ta.jacobian(f, x).tolist() == [0, 0]


def test_a_corner_that_the_input_does_not_move_is_no_obstacle():
    found = ta.hessian(lambda x: (ta.relu(ta.relu(x)) ** 2).sum(), [-1.0, 1e-5])
    assert found.tolist() == [[0, 0], [0, 2]]
    rows = Tensor([[1.0, 2], [2, 3]])  # the equal numbers are in different rows
    assert ta.hessian(lambda x: (x.max(1) ** 2).sum(), rows).sum() == 4
    assert ta.hessian(ta.gelu, [0.0]).item() == pytest.approx((2 / np.pi) ** 0.5)


class Counting(nn.Module):
    def __init__(self):
        self.num_batches_tracked = nn.Buffer(0)

    def forward(self, x):
        self.num_batches_tracked += 1
        return x


@pytest.mark.parametrize("make", [lambda: nn.BatchNorm1d(2), Counting])
@pytest.mark.parametrize(
    ("derivative", "times"),
    [
        (ta.hessian, 1),
        (ta.jacobian, 1),
        (lambda f, x: ta.jvp(lambda x: ta.jacobian(f, x), x, x), 1),
        (lambda f, x: ta.gradcheck(f, x, order=2), 0),
    ],
)
def test_a_derivative_moves_a_layers_state_once_at_most(make, derivative, times):
    layer, once, x = make(), make(), Tensor([[1.0, 2], [4, 3], [0, 7]])
    derivative(lambda x: (layer(x) ** 3).sum(), x)
    for _ in range(times):
        once(x)
    np.testing.assert_equal(layer.state_dict(), once.state_dict())


def test_the_zeros_of_dropout_are_no_corner():
    found = ta.hessian(lambda x: (ta.relu(nn.Dropout()(x)) ** 2).sum(), ta.ones(20))
    assert set(ta.diag(found).tolist()) == {0, 8}


def test_an_op_of_ones_own_may_have_the_name_of_one_with_corners():
    def maximum(x):
        return ta.record(np.maximum(x.data, 1), (x, lambda dy, y: dy * (x > 1)))

    def max(x):
        return ta.record(x.data.copy(), (x, lambda dy, y: dy))

    assert ta.hessian(lambda x: max(maximum(x)) ** 2, [3.0]).item() == 2
