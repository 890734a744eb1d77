"""A run's states, attention steps and gradients, each recomputed in another way."""

import numpy as np
import pytest

import tinyattn as ta
from support.runs import PAIRS, train
from tinyattn.models.search import force
from tinyattn.models.symbols import EOS
from tinyattn.train import InputError, fit

SOURCE, TARGET = PAIRS[0]
CASES = {
    "sutskever": ("sutskever", {}),
    "bahdanau": ("bahdanau", {}),
    "luong": ("luong", {"score": "dot", "reverse": True, "bidirectional": False}),
    "transformer": ("transformer", {"kv_heads": 1, "freeze": "embedding"}),
    "lm": ("lm", {}),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    home = tmp_path_factory.mktemp("runs")
    return {key: train(home / key, *case, steps=3) for key, case in CASES.items()}


@pytest.mark.parametrize("name", ["sutskever", "luong"])
def test_states_are_in_the_sentences_order_when_it_is_read_backwards(runs, name):
    """The last word is read first, so its state knows nothing of the first word."""
    a, b = (runs[name].encoder_states(f"{x} cat sleeps") for x in ("red", "black"))
    assert a.shape == (len(runs[name].tokenizer.encode("red cat sleeps")) + 1, 8)
    np.testing.assert_array_equal(a[-3:-1], b[-3:-1])
    assert not np.allclose(a[-4], b[-4])


@pytest.mark.parametrize("name", ["bahdanau", "luong"])
def test_a_recurrent_decoders_steps_are_joined(runs, name):
    run = runs[name]
    [steps] = run.attention_steps(SOURCE, TARGET).values()
    np.testing.assert_allclose(steps.weights[0], run.attention(SOURCE, TARGET).weights)
    np.testing.assert_array_equal(steps.values[0], run.encoder_states(SOURCE))
    np.testing.assert_allclose(ta.softmax(steps.scores), steps.weights, atol=1e-6)
    with ta.watch(run.model, "attention") as seen:
        run.score(SOURCE, TARGET)
    contexts = [call.output[0].numpy()[0] for call in seen["attention"]]
    np.testing.assert_allclose(steps.context[0], contexts, atol=1e-6)
    if name == "luong":
        np.testing.assert_allclose(
            steps.queries @ steps.keys.mT, steps.scores, atol=1e-6
        )


@pytest.mark.parametrize(("name", "layers"), [("transformer", 3), ("lm", 1)])
def test_every_head_of_every_layer_is_shown(runs, name, layers):
    run = runs[name]
    found = run.attention_steps(SOURCE)
    assert len(found) == layers
    for layer, steps in found.items():
        dots = steps.queries @ steps.keys.mT
        np.testing.assert_allclose(dots / 2, steps.scores, atol=1e-5)  # √d = 2
        with ta.watch(run.model, f"{layer}.output") as seen:
            run.attention(SOURCE)
        joined = seen[f"{layer}.output"][-1].inputs[0].numpy()[0]
        np.testing.assert_allclose(np.hstack(steps.context), joined, atol=1e-5)


@pytest.mark.parametrize("name", CASES)
def test_the_gradients_agree_with_finite_differences(runs, name):
    run, pair = runs[name], (SOURCE,) if name == "lm" else (SOURCE, TARGET)
    found = run.gradients(*pair)
    cat = run.tokenizer.encode("cat")[-1]
    direction = np.linspace(-1, 1, 8)

    source, target, *_ = run.system.reading(*(*pair, None)[:2], None)
    with ta.watch(run.model, "embedding") as seen:
        force(run.model, source, target)
    here = (seen["embedding"][0].inputs[0] == cat)[..., None]

    def score(step):
        shifts = iter([here * step * direction])  # for the first call alone
        with ta.replace(run.model, "embedding", lambda x: x + next(shifts, 0)):
            return force(run.model, source, target)[0]

    expected = (score(1e-3) - score(-1e-3)) / 2e-3
    slopes = found.gradients[:, found.source.index("cat")] @ direction
    np.testing.assert_allclose(slopes, expected, atol=0.01 * abs(expected).max() + 1e-3)
    np.testing.assert_allclose(found.weights.sum(axis=1), 1, rtol=1e-5)
    assert all(p.grad is None for p in run.model.parameters())
    assert ("alignment" in found.views) == (name != "sutskever")


def test_one_word_is_chosen_by_text_or_index_and_drawn(runs, tmp_path):
    run = runs["bahdanau"]
    whole, one = (run.gradients(SOURCE, TARGET, word=x) for x in (None, "chat"))
    t = whole.target.index("chat")
    assert one.target == run.gradients(SOURCE, TARGET, word=t).target == ["chat"]
    np.testing.assert_array_equal(one.gradients[0], whole.gradients[t])
    assert run.gradients(SOURCE, word=-1).target == [run.tokenizer.piece(EOS)]
    one.save(tmp_path / "a.svg")
    assert "share of the gradient" in (tmp_path / "a.svg").read_text("utf-8")
    with pytest.raises(InputError, match="Give one of .*chat"):
        run.gradients(SOURCE, TARGET, word="dog")


def test_what_a_system_does_not_have_is_refused(runs, tmp_path):
    rules = fit("rules", PAIRS, langs=["en", "fr"], out=tmp_path / "a", evaluate=False)
    for method in (
        runs["lm"].encoder_states,
        runs["sutskever"].attention_steps,
        rules.encoder_states,
        rules.attention_steps,
        rules.gradients,
    ):
        with pytest.raises(InputError):
            method(SOURCE)
