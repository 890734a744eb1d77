"""What every neural model and variant must do, a learner's own included."""

import re

import numpy as np
import pytest

import tinyattn as ta
from support import ROOT
from support.runs import untrained_run
from tinyattn import optim
from tinyattn.models import LanguageModel, Translator, beam_search, greedy, pad, search
from tinyattn.models.pretrained import GPT2
from tinyattn.models.pretrained.published import Published
from tinyattn.models.symbols import BOS, PAD
from tinyattn.train import by_hand, load
from tinyattn.train.data import Corpus, train_tokenizer
from tinyattn.train.systems.catalog import MODELS, name_of
from tinyattn.train.trainer import checks
from tinyattn.train.trainer.plan import Plan
from tinyattn.train.trainer.settings import settings_of
from tinyattn.train.trainer.twins import Code, for_training
from tinyattn.train.trainer.weights import ready_for_search

own = {"__name__": "docs"}
page = (ROOT / "docs/models.md").read_text("utf-8")
exec(re.search(r"```python\n(# my.py.*?)```", page, re.S)[1], own)

CASES = [
    (MODELS[name], settings)
    for name, variants in checks.VARIANTS.items()
    for settings in [{}, *variants]
] + [
    (own["CosineLuong"], {}),
    (own["CosineTransformer"], {"layers": 1}),
    (by_hand.Tiny, {}),
]

SOURCES = [[4], [5, 6, 7], [4, 5, 6, 7, 8, 9, 10, 11, 4]]
TARGETS = [[9, 8, 7, 6, 5], [10], [11, 4, 4]]

# These test the search or the optimiser, so most variants would only repeat them.
DEFAULTS_ARE_ENOUGH = ("test_it_can_overfit", "test_beam_one", "test_the_beams_scores")


def pytest_generate_tests(metafunc):
    cases = CASES
    if metafunc.function.__name__.startswith(DEFAULTS_ARE_ENOUGH):
        cases = [(c, s) for c, s in CASES if s in ({}, {"attention": "hard"})]
    ids = ["-".join([c.__name__, *map(str, s.values())]) for c, s in cases]
    metafunc.parametrize(("cls", "settings"), cases, ids=ids)


@pytest.fixture
def model(cls, settings):
    model = checks.tiny(cls, settings).eval()
    for p in model.parameters():
        p.data = p.data.astype(np.float64)
    return model


def close(a, b):
    np.testing.assert_allclose(a, b, rtol=1e-9, atol=1e-11)


def test_every_parameter_agrees_with_finite_differences(cls, settings):
    """With the twins, which are faster. The next test holds the plain code to them."""
    model = checks.tiny(cls, settings)
    report = checks.check_gradients(model, twins=True)
    assert report, report
    learned = [name for name, p in model.named_parameters() if p.requires_grad]
    assert [row.name for row in report.rows] == learned


def test_twins_change_nothing_and_float32_stays_float32(cls, settings):
    model = checks.tiny(cls, settings)
    for twins in (False, True):
        with ta.fused.enabled(twins):
            assert model.loss(pad(SOURCES), pad(TARGETS)).dtype == np.float32
    assert for_training(model) is Code.FUSED


def test_padding_and_batch_mates_change_no_score_or_gradient(model):
    parameters = [p for p in model.parameters() if p.requires_grad]

    def loss_and_gradients(sources, targets):
        loss = model.loss(pad(sources), pad(targets), 0.1)
        parts = [loss, *ta.grad(loss, parameters)]
        return np.concatenate([x.numpy().ravel() for x in parts])

    alone = [
        loss_and_gradients([s], [t]) for s, t in zip(SOURCES, TARGETS, strict=True)
    ]
    close(loss_and_gradients(SOURCES, TARGETS), sum(alone))


def test_the_batched_beam_equals_the_plain_one_for_each_sentence_alone(model):
    together = beam_search(model, SOURCES[:2], 3, 0.5)
    for source, found in zip(SOURCES[:2], together, strict=True):
        plain = search.beam_search_one(model, source, 3, 0.5)
        assert [h.ids for h in plain] == [h.ids for h in found]
        close([h.score for h in plain], [h.score for h in found])


def test_the_future_does_not_leak(model):
    before, _ = model(pad([[4, 5, 6]]), pad([[7, 8, 9, 10]]))
    after, _ = model(pad([[4, 5, 6]]), pad([[7, 8, 4, 10]]))
    close(before.numpy()[:, :3], after.numpy()[:, :3])
    assert not np.allclose(before.numpy()[:, 3], after.numpy()[:, 3])


def test_the_trainers_checks_raise_no_false_alarm(cls, settings):
    model = checks.tiny(cls, settings).eval()
    assert checks.sees_the_future(model) is checks.steps_differ(model) is None


def test_step_by_step_equals_teacher_forcing(model):
    source, target = pad(SOURCES), pad(TARGETS)
    whole, maps = model(source, target)
    previous = np.c_[[BOS] * 3, target[:, :-1]]
    state = model.encode(source, source != PAD)
    for part in (slice(0, 1), slice(1, 2), slice(2, 5), slice(5, 6)):
        features, state, step_maps = model.decode(state, previous[:, part])
        close(features.numpy(), whole.numpy()[:, part])
        if "alignment" in maps:
            close(step_maps["alignment"].numpy(), maps["alignment"].numpy()[:, part])


def test_attention_sums_to_one_over_the_real_words(model, cls, settings):
    _, maps = model(pad(SOURCES), pad(TARGETS))
    blind = issubclass(cls, LanguageModel) or cls.__name__ in ("Sutskever", "Cho")
    assert ("alignment" not in maps) == blind
    if not blind:
        weights = maps["alignment"].numpy()
        assert not (weights * (pad(SOURCES) == PAD)[:, None]).any()
        if settings.get("gaussian") == "product":
            assert (weights.sum(-1) < 1).all()
        else:
            close(weights.sum(-1), 1)


def test_beam_one_is_greedy_and_the_mode_is_put_back(model):
    model.train()
    found = [best.ids for [best] in beam_search(model, SOURCES, 1)]
    assert found == greedy(model, SOURCES)
    assert all(module.training for module in model.modules())


def test_the_beams_scores_are_those_of_forced_decoding(model):
    for ids, score in beam_search(model, [SOURCES[1]], 3)[0]:
        close(search.force(model, SOURCES[1], ids)[0].mean(), score)


def test_a_sentence_longer_than_any_table_works(model):
    if isinstance(model, GPT2):  # its published table is all that it knows
        with pytest.raises(ValueError, match="positions for only"):
            search.force(model, [], [5] * 130)
        return
    with ta.fused.enabled():
        assert np.isfinite(search.force(model, [4] * 130, [5] * 130)[0]).all()


def small(cls, settings):
    sizes = {"width": 16, "hidden": 16, "ffn": 16, "layers": 1, "dropout": 0.0}
    if issubclass(cls, Published):
        sizes |= {"heads": 2, "kv_heads": 1, "head_width": 8, "decoder_layers": 1}
    return {k: v for k, v in sizes.items() if k in settings_of(cls)} | settings


def test_it_can_overfit_a_few_pairs(cls, settings):
    ta.seed(0)
    model = cls(12, **small(cls, settings))
    sources, targets = [[4], [5, 6], [7, 8, 9]], [[9, 8, 7], [10], [11, 4]]
    if issubclass(cls, LanguageModel):
        sources, targets = [[]], [[9, 8, 7, 9, 4]]
    adam = optim.Adam(model.parameters(), 0.02)
    for _ in range(60):
        with ta.fused.enabled():
            adam.zero_grad()
            loss = model.loss(pad(sources), pad(targets))
            loss.backward()
            adam.step()
        if hard := getattr(model, "hard", None):
            hard.after_step(loss.item() / (pad(targets) != PAD).sum())
    assert greedy(model, sources) == targets


def test_saved_and_loaded_it_translates_the_same(cls, settings, tmp_path):
    if issubclass(cls, Published):
        pytest.skip("these are saved with their own tokenisers: see train/published/")
    pairs = [("one two three", "un deux trois"), ("two", "deux")]
    corpus = Corpus("tiny", ("en", "fr"), pairs, pairs, pairs)
    name, settings = name_of(cls), small(cls, settings)
    plan = Plan(name, settings, [], None, None, corpus.hashes(), False)
    run = untrained_run(cls, train_tokenizer(corpus, "word"), plan, tmp_path)
    for p in run.model.parameters():  # away from what the seed alone would give
        p.data = p.data + np.float32(0.01)
    run.save_model(score=None)
    again = load(tmp_path, model=cls)
    assert isinstance(again.model, Translator)
    # The layout in memory affects the rounding, so both get the same.
    saved, loaded = ready_for_search(run.model), ready_for_search(again.model)
    assert beam_search(loaded, [[5, 6]], 2) == beam_search(saved, [[5, 6]], 2)
    tied = again.model.output.weight is again.model.embedding.weight
    assert tied == settings.get("tied", True)
