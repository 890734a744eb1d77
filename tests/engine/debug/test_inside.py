"""`watch` and `replace`: on every part of every model, and around a run's methods."""

import copy
import threading

import numpy as np
import pytest

import tinyattn as ta
from support.runs import PAIRS, train
from tinyattn import Tensor, nn
from tinyattn.mode import mode
from tinyattn.nest import leaves, map_nest
from tinyattn.train.systems.catalog import MODELS
from tinyattn.train.trainer import checks, machine

CASES = [(name, {}) for name in checks.VARIANTS]
CASES += [("luong", {"attention": "local-p", "score": "concat", "window": 1})]
X = Tensor(np.random.default_rng(0).normal(size=(2, 3, 4)), dtype="f")


def tiny(name, **settings):
    model = checks.tiny(MODELS[name], settings).eval()
    for p in model.parameters():
        p.data = p.data.astype(np.float64)
    return model


def loss_of(model):
    return model.loss(checks.SOURCE, checks.TARGET)


def parts_of(model):
    """All that the loss can call. A one-layer stack has no use for its dropout."""
    parts = dict(model.named_modules())
    return [name for name, x in parts.items() if not isinstance(x, nn.Dropout)]


def attributes_of(model):
    return [list(vars(module).items()) for module in model.modules()]


def floats(nest):
    return [y for y in leaves(nest) if isinstance(y, Tensor)]


@pytest.mark.parametrize(("name", "settings"), CASES)
def test_watching_every_part_changes_nothing_and_twins_show_the_same(name, settings):
    model = tiny(name, **settings)
    before, expected = attributes_of(model), ta.grad(loss_of(model), model.parameters())
    records = []
    for twins in (False, True):
        with ta.fused.enabled(twins), ta.watch(model, *parts_of(model)) as seen:
            loss = loss_of(model)
        for a, b in zip(ta.grad(loss, model.parameters()), expected, strict=True):
            np.testing.assert_allclose(a.numpy(), b.numpy(), atol=1e-12)
        records.append(floats([(c.output, c.gradient) for c in leaves(seen)]))
    for a, b in zip(*records, strict=True):
        np.testing.assert_allclose(a.numpy(), b.numpy(), atol=1e-12, strict=True)
    assert attributes_of(model) == before


@pytest.mark.parametrize(("name", "settings"), CASES)
def test_a_recorded_gradient_predicts_what_a_replacement_does(name, settings):
    """Scale each part's output by 1 + s: the loss moves by s Σ ⟨output, gradient⟩."""
    model = tiny(name, **settings | ({"layers": 1} if name == "transformer" else {}))
    with ta.watch(model, *parts_of(model)) as seen:
        loss = loss_of(model)
        loss.backward()

    def scaled(output):
        return map_nest(lambda y: y * (1 + 1e-7), output)

    for part, calls in seen.items():
        with ta.no_grad(), ta.fused.enabled(), ta.replace(model, part, scaled):
            slope = (loss_of(model).item() - loss.item()) / 1e-7
        terms = [
            map_nest(lambda dy, y: (dy * y).sum().item(), call.gradient, call.output)
            for call in calls
        ]
        assert slope == pytest.approx(sum(leaves(terms)), rel=1e-4, abs=1e-5), part


def test_each_step_of_a_loop_is_one_call_with_its_inputs():
    model = tiny("luong")
    names = "attention", "decoder", "decoder.cells.0", "attention.score.keys", "encode"
    with ta.watch(model, *names) as seen:
        _, maps = model(checks.SOURCE, checks.TARGET)
    steps = checks.TARGET.shape[1]
    assert [len(seen[name]) for name in names] == [steps, steps, steps, 1, 1]
    for t, call in enumerate(seen["attention"]):
        assert (call.output[1] == maps["alignment"][:, t]).numpy().all()
        assert (call.inputs[0] == seen["decoder"][t].output[0]).numpy().all()
        assert call.keywords["step"].tolist() == [t, t]
        assert call.gradient == (None, None)


@pytest.mark.parametrize("twins", [False, True])
def test_a_head_with_no_scores_is_a_head_with_no_output_weights(twins):
    layer = nn.MultiHeadAttention(4, 2)
    silenced = copy.deepcopy(layer)
    silenced.output.weight.data[:, 2:] = 0
    head = np.arange(2)[:, None, None] == 1
    silence = ta.replace(layer, "score", lambda e: ta.where(head, -np.inf, e))
    with ta.fused.enabled(twins), silence:
        y, weights = layer(X, X, X)
    np.testing.assert_allclose(y.numpy(), silenced(X, X, X)[0].numpy(), atol=1e-6)
    assert not weights.numpy()[:, 1].any()


def test_blocks_nest_and_a_watch_sees_the_replacement():
    layer = nn.Linear(4, 2)
    layer.step = 3  # no method, in spite of its name
    plain = layer(X).numpy()
    with ta.watch(layer, "") as seen, ta.replace(layer, "", lambda y: y + 1):
        with ta.replace(layer, "", lambda y: 2 * y.numpy().astype(float)):
            assert layer(X).dtype == np.float32
        layer(X)
        assert layer.step == 3
    outputs = [call.output.numpy() for call in seen[""]]
    np.testing.assert_array_equal(outputs, [2 * (plain + 1), plain + 1])


def test_the_model_is_left_as_it_was_after_an_exception():
    model = tiny("cho")
    model.start.forward = model.start.forward  # an attribute of the user's own
    before = attributes_of(model)
    fails = ta.replace(model, "start", lambda y: 1 / 0)
    with pytest.raises(ZeroDivisionError), ta.watch(model, "decoder", "start"), fails:
        loss_of(model)
    assert attributes_of(model) == before
    assert mode.hooks == ()


def test_another_thread_and_a_copy_are_not_affected():
    layer, found = nn.Linear(4, 2), []
    plain = layer(X).numpy()

    def elsewhere():
        with ta.watch(layer, ""):
            found.append(layer(X).numpy())

    with ta.replace(layer, "", lambda y: 0 * y):
        thread = threading.Thread(target=elsewhere)
        thread.start()
        thread.join()
        found.append(copy.deepcopy(layer)(X).numpy())
        assert not layer(X).numpy().any()
    np.testing.assert_array_equal(found, [plain, plain])


def test_mistakes_are_named():
    model = tiny("transformer")

    def run(block):
        with block:
            model.encode(checks.SOURCE, checks.SOURCE != 0)

    with pytest.raises(
        ValueError, match=r"nearest.*decoder\.blocks\.0\.self_attention"
    ):
        run(ta.watch(model, "decoder.layers.0.attention"))
    with pytest.raises(RuntimeError, match=r"never called.*attention\.keys_values"):
        run(ta.watch(model, "encoder", "decoder.blocks.0.cross_attention"))
    with pytest.raises(RuntimeError, match="'output' was never called"):
        run(ta.replace(model, "output", lambda y: y))
    for wrong in (lambda y: None, lambda y: y[0], lambda y: (y[0][:1], y[1])):
        with pytest.raises(ValueError, match="same shapes"):
            run(ta.replace(model, "encoder.blocks.0.self_attention", wrong))
    with pytest.raises(TypeError, match="function"):
        run(ta.replace(model, "encoder", X))
    with pytest.raises(TypeError, match=r"run\.model"):
        run(ta.watch("a run", "encoder"))
    with pytest.raises(ValueError, match="Name the parts"):
        run(ta.watch(model))


def test_a_runs_methods_use_the_replacement_in_every_batch(tmp_path, monkeypatch):
    run = train(tmp_path / "run", "transformer", steps=2)
    monkeypatch.setattr(machine, "cores", lambda: 4)
    monkeypatch.setattr(run.system, "search_tokens", 20)  # many batches
    size, sources = len(run.tokenizer), [source for source, _ in PAIRS[:6]]
    with ta.replace(run.model, "output", lambda logits: 0 * logits):
        assert run.evaluate(PAIRS[:6], beam=1)["perplexity"] == pytest.approx(size)
        tokens = run.system.length(PAIRS[0][1]) + 1
        assert run.score(*PAIRS[0]) == pytest.approx(-tokens * np.log(size))
    with ta.watch(run.model, "encoder") as seen:
        run.translate(sources, beam=1)
    assert len(seen["encoder"]) > 1
    assert sum(len(call.inputs[0]) for call in seen["encoder"]) >= len(sources)
