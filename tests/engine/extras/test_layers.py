"""Layers, losses, initialisers and a module's methods, against PyTorch's."""

import copy
import inspect
from collections import OrderedDict

import numpy as np
import pytest

import tinyattn as ta
from support import optional
from support.torch_layers import CASES, drawn
from tinyattn import Tensor, models, nn
from tinyattn.nn import init

torch = optional("torch")


def to_torch(x):
    if isinstance(x, Tensor):
        return torch.tensor(x.numpy(), requires_grad=x.requires_grad)
    return torch.tensor(x) if isinstance(x, np.ndarray) else x


def same(ours, theirs):
    ours = ours.numpy() if isinstance(ours, Tensor) else ours
    np.testing.assert_allclose(ours, theirs.detach().numpy(), 1e-9, 1e-11, strict=True)


def assert_same_call(ours, theirs, xs):
    """The value, and the gradient of each input and parameter."""
    ys = [to_torch(x) for x in xs]
    found, expected = ours(*xs), theirs(*ys)
    same(found, expected)
    mine = [x for x in xs if isinstance(x, Tensor) and x.requires_grad]
    others = [y for y in ys if y.requires_grad]
    dy = np.asarray(np.random.default_rng(0).standard_normal(found.shape))
    dxs = ta.grad(found, [*mine, *ours.parameters()], dy)
    dys = torch.autograd.grad(expected, [*others, *theirs.parameters()], to_torch(dy))
    for a, b in zip(dxs, dys, strict=True):
        same(a, b)


@pytest.mark.filterwarnings("ignore:Implicit dimension", "ignore:reduction")
@pytest.mark.parametrize("name", CASES)
def test_values_gradients_and_state_are_pytorchs_in_training_and_after(name):
    for seed in range(20):
        ours, xs, options = drawn(name, seed)
        options = {key: to_torch(x) for key, x in options.items()}
        theirs = getattr(torch.nn, name)(**options).double()
        theirs.load_state_dict({k: to_torch(w) for k, w in ours.state_dict().items()})
        for scale, training in [(1, True), (0.5, True), (1, False)]:
            first = xs[0] * scale if isinstance(xs[0], Tensor) else xs[0]
            inputs = [first, *xs[1:]]
            assert_same_call(ours.train(training), theirs.train(training), inputs)
        assert list(ours.state_dict()) == list(theirs.state_dict())
        for key, value in theirs.state_dict().items():
            same(ours.state_dict()[key], value)


@pytest.mark.parametrize("name", CASES)
def test_gradcheck_passes_to_second_order_and_leaves_the_state_alone(name):
    for seed in range(3):
        layer, xs, _ = drawn(name, seed)
        layer.padding_idx = None  # that row's gradient is meant to be wrong
        before = layer.state_dict()
        report = ta.gradcheck(layer, *xs, order=2, directions=2)
        assert report, report
        np.testing.assert_equal(layer.state_dict(), before)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("name", CASES)
def test_a_narrow_dtype_is_kept(name, dtype):
    layer, xs, _ = drawn(name, 0, dtype)
    exact, inputs, _ = drawn(name, 0)
    assert layer(*xs).dtype == dtype
    np.testing.assert_allclose(layer(*xs).numpy(), exact(*inputs).numpy(), 0.01, 0.01)


@pytest.mark.parametrize(
    ("name", "x", "target"),
    [
        ("BCELoss", [0, 0, 1, 1, 1e-30], [0, 1, 0, 1, 0]),
        ("BCEWithLogitsLoss", [-1000, 0, 1000, 1000], [1, 0.3, 0, 1]),
        ("KLDivLoss", [-1, -2], [0, 1]),
        ("L1Loss", [1, 2], [1, 3]),
        ("CrossEntropyLoss", [[1000, -np.inf, 0], [1, 2, 3]], np.array([2, -100])),
    ],
)
def test_losses_are_pytorchs_at_the_edges(name, x, target):
    ours, theirs = (getattr(m, name)(reduction="sum") for m in (nn, torch.nn))
    target = np.array(target, float) if isinstance(target, list) else target
    assert_same_call(ours, theirs, [Tensor(x, True, float), target])


@pytest.mark.parametrize(
    "f",
    [getattr(nn, name) for name in CASES if name not in ("Identity", "Embedding")]
    + [getattr(init, name) for name in init.__all__],
)
def test_each_argument_has_pytorchs_name_and_default(f):
    home = torch.nn if inspect.isclass(f) else torch.nn.init
    theirs = inspect.signature(getattr(home, f.__name__)).parameters
    ours = inspect.signature(f).parameters.values()
    assert all(p.default == theirs[p.name].default for p in ours)
    in_order = [p.name for p in ours if p.kind == p.POSITIONAL_OR_KEYWORD]
    assert in_order == list(theirs)[: len(in_order)]


def test_a_column_against_a_row_is_refused():
    x, target = Tensor([[0.0], [1.0]]), [0.0, 1.0]
    for loss in nn.mse_loss, nn.L1Loss(), nn.KLDivLoss(), nn.BCELoss():
        with pytest.raises(ValueError, match="own target"):
            loss(x, target)
    assert nn.mse_loss(x, 1.0).item() == 0.5  # one target for all is no mistake


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda x: nn.CrossEntropyLoss()(x, np.zeros((2, 3), int)), "second axis"),
        (lambda x: nn.NLLLoss([1.0])(x, np.zeros((2, 4), int)), "each of 3 classes"),
        (lambda x: nn.MSELoss(reduction="avg")(x, x), "choose mean"),
        (lambda x: nn.BCELoss()(x * 2, x), "BCEWithLogitsLoss"),
        (lambda x: nn.BatchNorm1d(4)(x), "x.mT"),
        (lambda x: nn.BatchNorm1d(4)(x[0, :1]), "one example"),
        (lambda x: nn.RMSNorm(1)(x), "was given"),
        (lambda x: nn.Flatten(2, 1)(x), "is after its end"),
        (lambda x: nn.Sequential([nn.ReLU()]), r"\*layers"),
        (lambda x: init.zeros_(x[0]), "made from another"),
        (lambda x: init.xavier_uniform_(Tensor([1.0])), "for matrices"),
        (lambda x: init.normal_(Tensor([1])), "rounded"),
    ],
)
def test_a_mistake_is_named(mistake, words):
    with pytest.raises((TypeError, ValueError), match=words):
        mistake(Tensor(np.ones((2, 3, 4))))


def test_the_padding_row_starts_at_zero():
    rows = nn.Embedding(3, 2, padding_idx=-2).weight.numpy()
    assert rows.any(axis=1).tolist() == [True, False, True]


def network(m):
    shared = m.Linear(3, 3)
    named = OrderedDict(norm=m.BatchNorm1d(3), again=shared)
    model = m.Sequential(m.Linear(2, 3), m.Tanh(), shared, m.Sequential(named))
    model.append(m.Linear(3, 1)).insert(1, m.Identity())
    model[2] = m.Sigmoid()
    return model.eval()


def test_a_sequential_has_pytorchs_keys_slices_and_values():
    ours, theirs = network(nn), network(torch.nn)
    ours.load_state_dict({k: w.numpy() for k, w in theirs.state_dict().items()})
    assert len(ours) == 6 and len(ours.parameters()) == len([*theirs.parameters()])
    x = Tensor([[1.0, 2.0]])
    np.testing.assert_allclose(ours(x).numpy(), theirs(to_torch(x)).detach(), 1e-5)
    for f in [
        lambda model, m: model,
        lambda model, m: model[3:],
        lambda model, m: model[-2],
        lambda model, m: m.ModuleList(model)[3:].extend([model[0]]),
        lambda model, m: model.__delitem__(0) or copy.deepcopy(model),
    ]:
        assert list(f(ours, nn).state_dict()) == list(f(theirs, torch.nn).state_dict())


def test_apply_visits_the_children_first_and_requires_grad_freezes_them():
    def visits(m):
        found = []
        model = m.Sequential(m.Sequential(m.Linear(1, 1), m.Tanh()), m.ReLU())
        assert model.apply(lambda layer: found.append(type(layer).__name__)) is model
        return found

    assert visits(nn) == visits(torch.nn)
    model = network(nn)
    assert not model.requires_grad_(False)(Tensor([[1.0, 2.0]])).requires_grad
    assert all(p.requires_grad for p in model.requires_grad_().parameters())
    assert not model[4].norm.running_mean.requires_grad


def test_a_model_prints_its_layers_and_sizes_even_if_they_point_back():
    model = nn.Sequential(nn.Linear(2, 3), nn.Dropout(0.5))
    model[1].owners = [model]
    assert repr(model.apply(repr)).splitlines() == [
        "Sequential(",
        "  (0): Linear(weight=(3, 2), bias=(3,))",
        "  (1): Dropout(",
        "    p=0.5",
        "    (owners.0): ...",
        "  )",
        ")",
    ]


def test_a_summary_counts_a_tied_weight_once_and_changes_nothing():
    model = nn.Sequential(nn.Embedding(5, 2), nn.BatchNorm1d(3), nn.Linear(2, 5))
    model[2].weight, model[2].bias.requires_grad = model[0].weight, False
    assert "Output" not in ta.summary(model)
    assert repr(ta.summary(model, [[0, 1, 2]])).splitlines() == [
        "Layer  Class        Parameters  Output     Weights",
        "(all)  Sequential           21  (1, 3, 5)",
        "0      Embedding            10  (1, 3, 2)  weight (5, 2)",
        "1      BatchNorm1d           6  (1, 3, 2)  weight (3,), bias (3,)",
        "2      Linear               15  (1, 3, 5)  "
        "weight = 0.weight, bias (5,) frozen",
        "21 parameters, of which 16 learn.",
    ]
    assert model[1].training and model[1].num_batches_tracked.item() == 0


@pytest.mark.parametrize("kind", [models.Bahdanau, models.Luong, models.Transformer])
def test_a_summary_has_a_row_for_each_part_of_a_translator(kind):
    model, ids = kind(6, 8), np.array([[4, 5, 4]])
    lines = ta.summary(model, ids, ids).splitlines()
    assert len(lines) == len(model.modules()) + 2 and "(1, 3, 8)" in lines[2]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("zeros_", {}),
        ("ones_", {}),
        ("constant_", {"val": 0.5}),
        ("normal_", {"mean": 1, "std": 0.5}),
        ("uniform_", {}),
        ("uniform_", {"a": -2, "b": 3}),
        ("xavier_uniform_", {"gain": 2}),
        ("xavier_normal_", {}),
        ("kaiming_normal_", {}),
        ("kaiming_normal_", {"a": 1, "mode": "fan_out"}),
        ("kaiming_uniform_", {"nonlinearity": "tanh"}),
        ("orthogonal_", {"gain": 2}),
    ],
)
def test_an_initialiser_draws_from_pytorchs_distribution(name, options):
    torch.manual_seed(0)
    expected = getattr(torch.nn.init, name)(torch.empty(100, 200, 3), **options).numpy()
    w = nn.Parameter(np.full(expected.shape, 9, "f"))
    assert getattr(init, name)(w, **options) is w
    assert (w.dtype, w.requires_grad) == ("float32", True)
    # Five standard errors of the difference between two samples' outer quantiles
    shares, error = [0.05, 0.25, 0.5, 0.75, 0.95], 0.06 * expected.std()
    found = np.quantile(w.numpy(), shares)
    np.testing.assert_allclose(found, np.quantile(expected, shares), atol=error)


@pytest.mark.parametrize("shape", [(3, 5), (5, 3), (4, 4)])
def test_an_orthogonal_matrix_stretches_every_direction_by_the_gain(shape):
    w = init.orthogonal_(ta.zeros(shape), gain=2).numpy()
    np.testing.assert_allclose(np.linalg.svd(w)[1], 2, 1e-6)


def test_an_initialiser_follows_the_seed_and_takes_a_part_of_an_array():
    def weights():
        ta.seed(1)
        w = init.normal_(nn.Parameter(np.zeros((2, 2))))
        init.zeros_(w.data[0])
        return w.numpy().tolist()

    assert weights() == weights() and weights()[0] == [0, 0] != weights()[1]
