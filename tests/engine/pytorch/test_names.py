"""A name in tinyattn.torch gives PyTorch's result, or fails and says what to type."""

import copy
import json
import pickle
import re

import numpy as np
import pytest

import tinyattn as ta
import tinyattn.torch as torch
from support import optional
from support.pytorch_names import CASES, LAYERS, assert_agree, evaluate, names
from tinyattn.torch import nn, optim


@pytest.fixture
def real():
    return optional("torch")


@pytest.mark.parametrize("code", CASES)
def test_values_dtypes_and_gradients_are_pytorchs(code, real):
    assert_agree(evaluate(code, names(torch)), evaluate(code, names(real)))


def test_every_function_is_pytorchs_and_is_compared(real):
    compared = set(re.findall(r"\w+", "".join(CASES)))
    others = {"concat", "clip", "tile", "moveaxis", "reshape", "swapaxes"}
    others |= {"broadcast_to", "addcmul"}  # NumPy's own, or compared with `_`
    assert torch.functions.FUNCTIONS.keys() <= (compared | others) & set(dir(real))


@pytest.mark.parametrize(("layer", "call"), LAYERS)
def test_a_layer_has_pytorchs_weights_and_results(layer, call, real):
    ours, theirs = names(torch), names(real)
    f, g = ours["f"], theirs["f"] = eval(layer, ours), eval(layer, theirs)
    assert list(f.state_dict()) == list(g.state_dict())
    f.load_state_dict({key: w.numpy() for key, w in g.state_dict().items()})
    assert_agree(evaluate(call, ours), evaluate(call, theirs))


@pytest.mark.parametrize(
    "layer",
    [
        "nn.Linear(40, 900)",
        "nn.Embedding(90, 40)",
        "nn.LSTM(8, 200)",
        "nn.MultiheadAttention(64, 2)",
        "nn.LayerNorm(4)",
    ],
)
def test_initial_weights_have_pytorchs_distribution(layer, real):
    real.manual_seed(0)
    ours, theirs = (eval(layer, names(t)).state_dict() for t in (torch, real))
    for key, w in theirs.items():
        found = [np.quantile(x.numpy(), [0.05, 0.5, 0.95]) for x in (ours[key], w)]
        np.testing.assert_allclose(*found, atol=0.3 * float(w.std()))


def test_a_truncated_normal_stays_in_its_bounds():
    w = nn.init.trunc_normal_(torch.empty(20_000), 1, 2, 1, 3).numpy()
    assert w.min() >= 1 and w.max() <= 3 and abs(w.mean() - 1.9197) < 0.02


def test_a_module_lists_what_pytorchs_lists(real):
    def listed(t):
        m = t.nn.Module()
        m.first = t.nn.ModuleDict({"a": t.nn.Linear(1, 1), "b": t.nn.ReLU()})
        m.register_buffer("saved", t.zeros(1))
        m.register_buffer("unsaved", t.zeros(1), persistent=False)
        m.late, m.again = t.nn.Parameter(t.ones(1)), m.first["a"]
        m.plain, m.constant = [t.nn.Linear(1, 1)], t.ones(1)
        m.list = t.nn.ParameterList([m.late, t.nn.Parameter(t.ones(2))])
        assert [p.numel() for p in m.list] == [1, 2] and len(m.list) == 2
        m.saved = m.saved + 1
        lists = m.named_parameters(), m.named_buffers(), m.named_modules()
        lists += m.state_dict().items(), m.first.items()
        return [[name for name, _ in found] for found in lists], len([*m.children()])

    assert listed(torch) == listed(real)


@pytest.mark.parametrize(
    "name", ["SGD", "Adam", "AdamW", "Adagrad", "Adadelta", "RMSprop"]
)
def test_an_optimiser_has_pytorchs_defaults_and_resumes(name, real, tmp_path):
    def steps(t):
        w = t.tensor([1.0, -2.0], dtype=t.float64, requires_grad=True)
        optimizer = getattr(t.optim, name)(params=[w])
        for _ in range(3):
            optimizer.zero_grad()
            (w**3).sum().backward()
            optimizer.step()
            t.save(optimizer.state_dict(), tmp_path / "state")
            optimizer = getattr(t.optim, name)([w], 0.5)
            optimizer.load_state_dict(t.load(tmp_path / "state"))
        return w.tolist()

    np.testing.assert_allclose(steps(torch), steps(real), rtol=1e-9)


@pytest.mark.parametrize(
    "scheduler",
    [
        "ExponentialLR(o, 0.5)",
        "MultiStepLR(o, [1, 3, 3])",
        "ReduceLROnPlateau(o, patience=1, min_lr=0.02)",
        "ReduceLROnPlateau(o, 'max', 0.5, 0, 0.3)",
    ],
)
def test_a_scheduler_gives_pytorchs_rates(scheduler, real):
    def rates(t):
        o = t.optim.SGD([t.zeros(1, requires_grad=True)], lr=1)
        s = eval(scheduler, vars(t.optim.lr_scheduler) | {"o": o})
        for score in [4, 5, 4, 3, 3, 9, 3, 3]:
            o.step()
            s.step(*[score] * ("Plateau" in scheduler))
            yield s.get_last_lr()

    np.testing.assert_allclose([*rates(torch)], [*rates(real)])


def test_random_tensors_follow_the_seed_or_their_generator():
    def draws(**g):
        found = [
            torch.randn(3, **g),
            torch.randint(99, (3,), **g),
            torch.randperm(9, **g),
        ]
        found += [torch.multinomial(torch.ones(50), 3, **g), torch.rand(2, **g)]
        return [x.tolist() for x in found]

    torch.manual_seed(1)
    first, own = draws(), draws(generator=torch.Generator().manual_seed(2))
    second = draws()
    torch.manual_seed(1)
    assert [draws(), draws()] == [first, second] and first != second
    assert own == draws(generator=torch.Generator().manual_seed(2))
    drawn = torch.multinomial(torch.tensor([1.0, 0, 3]), 4000, True)
    np.testing.assert_allclose(np.bincount(drawn), [1000, 0, 3000], rtol=0.1)


def test_dropout_acts_only_in_training():
    x = torch.ones(1, 9, 4)
    for layer, call in [
        (nn.Dropout(0.5), lambda f: f(x)),
        (nn.GRU(4, 4, 2, dropout=0.5), lambda f: f(x)[0]),
        (nn.MultiheadAttention(4, 2, 0.5), lambda f: f(x, x, x)[1]),
        (nn.TransformerEncoderLayer(4, 2, 6), lambda f: f(x)),
    ]:
        assert not torch.equal(call(layer), call(layer))
        assert torch.equal(call(layer.eval()), call(layer))


def test_recording_is_switched_by_a_block_a_decorator_or_a_call():
    w = torch.ones(1, requires_grad=True)
    for decorate in torch.no_grad, torch.no_grad(), torch.inference_mode():
        double = decorate(lambda: w * 2)
        assert not (double().requires_grad or double().requires_grad)
    with torch.set_grad_enabled(True):
        torch.set_grad_enabled(False)
        assert not (w * 2).requires_grad
    assert (w * 2).requires_grad


REFUSED = {
    "x.max(1).values": "x.max(dim=1)",
    "x.squeeze(0)": "squeeze(dim=0)",
    "x[0] = 1": "x.masked_fill(mask, value)",
    "x[0] += 1": "x.masked_fill(mask, value)",
    "x.mul_(2)": "no_grad",
    "x[0].zero_()": "weight.data[0] = 0",
    "ids[0, 0].zero_()": "weight.data[0] = 0",
    "x.detach().mul_(2)": "x.clone()",
    "with torch.no_grad(): x.view(-1).zero_()": "x.clone()",
    "y.clone().add_(0.5)": "cannot be updated",
    "(x * 2).requires_grad_(False)": "x.detach()",
    "torch.Tensor(x.size())": "Tensor(*shape)",
    "x.fft()": "docs/pytorch.md",
    "nn.Transformer(4, 2)": "TransformerEncoder",
    "nn.Conv1d": "docs/pytorch.md",
    "ta.cat": "tinyattn.torch",
    "ta.gradcheck(lambda a, b: a * b, (x, x))": "gradcheck(f, *inputs)",
    "a.gather(1, ids - 1)": "out of range",
    "a.split([1, 1])": "Cannot cut 3",
    "nn.RNN(1, 1, nonlinearity='relu')": "choose tanh",
    "nn.GRUCell(1, 1, False)": "bias",
    "nn.GRU(4, 4)(x, a)": "(1, 3, 4)",
    "nn.utils.rnn.pack_padded_sequence(x, [1, 2, 2])": "enforce_sorted=False",
    "nn.utils.rnn.pack_padded_sequence(x, [3, 2, 2])": "from 1 to 2",
    "F.scaled_dot_product_attention(a, a, a, mask[:, :3].long())": ".bool()",
    "optim.SGD([a]).load_state_dict(optim.SGD([v]).state_dict())": "another model",
}


@pytest.mark.parametrize("code", REFUSED)
def test_what_would_differ_is_refused_with_advice(code):
    errors = AttributeError, IndexError, RuntimeError, TypeError, ValueError
    with pytest.raises(errors, match=re.escape(REFUSED[code])):
        exec(code, names(torch) | {"ta": ta, "optim": optim})


def test_backward_refuses_a_result_that_changed_after_an_op_read_it():
    h = torch.ones(2, requires_grad=True) * 2
    y = (h * h).sum()
    h.add_(1)
    with pytest.raises(RuntimeError, match="has changed"):
        y.backward()


def test_numpys_spellings_keep_their_results():
    x = ta.Tensor([[1.0, 4.0], [3.0, 2.0]])
    assert (x.max(1).tolist(), x.var().item()) == ([4, 3], 1.25)
    assert json.dumps(x.size) == "4" and pickle.loads(pickle.dumps(x.size)) == 4
    assert (x.data / x.size).dtype == (np.float32(1) / x.size).dtype == np.float32
    assert x.device == "cpu" and json.dumps(x.device) == '"cpu"'
    assert np.repeat(x, 2).shape == (8,) and np.argsort(x).tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("axes", [(0, 1), (-2, -1), (1, 0)])
@pytest.mark.parametrize("shape", [(2, 3), (2, 3, 4)])
def test_a_transpose_of_two_axes_swaps_them(axes, shape):
    x = ta.randn(shape)
    assert x.transpose(*axes).tolist() == x.numpy().swapaxes(*axes).tolist()


@pytest.mark.parametrize(
    "copied", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_of_a_model_learns_alone(copied):
    model = nn.Sequential(nn.ReLU(), nn.GRU(2, 2))
    other = copied(model)
    other(torch.ones(3, 1, 2))[0].sum().backward()
    optim.SGD(other.parameters()).step()
    assert all(p.grad is not None for p in other.parameters())
    assert all(p.grad is None for p in model.parameters())


def test_tinyattns_own_layers_and_tools_work_with_these_modules():
    model = nn.Sequential(nn.Linear(2, 2), nn.Tanh(), ta.nn.GRU(2, 2))
    x = torch.randn(1, 3, 2)
    assert len([*model.parameters()]) == 6 and "Linear" in str(ta.summary(model, x))
    with ta.watch(model, "1"):
        model(x)
    assert ta.gradcheck(nn.GRU(2, 2), x)


def test_saving_keeps_values_and_a_refusal_keeps_the_earlier_file(tmp_path):
    model, file = nn.BatchNorm1d(2), tmp_path / "model.pt"
    others = [np.float32(0.5), "é", None, model.weight.device]
    torch.save({"model": model.state_dict(), 1: others}, file)
    with pytest.raises(TypeError, match="state_dict"):
        torch.save(model, file)
    loaded = torch.load(file, map_location="cpu")
    assert loaded[1] == [0.5, "é", None, "cpu"]
    for key, x in model.state_dict().items():
        assert loaded["model"][key].equal(x) and loaded["model"][key].dtype == x.dtype


def test_loading_runs_no_code_and_explains_pytorchs_files(tmp_path, real):
    (tmp_path / "code").write_bytes(pickle.dumps(print))
    real.save(real.ones(1), tmp_path / "theirs")
    for name in "code", "theirs":
        with pytest.raises(ValueError, match="not a file that"):
            torch.load(tmp_path / name)


def test_gradients_are_clipped_by_value():
    p, unused = nn.Parameter(torch.ones(3)), nn.Parameter(torch.ones(1))
    (p * torch.tensor([-3.0, 0.5, 2.0])).sum().backward()
    nn.utils.clip_grad_value_([p, unused], 1.0)
    assert p.grad.tolist() == [-1, 0.5, 1] and unused.grad is None
