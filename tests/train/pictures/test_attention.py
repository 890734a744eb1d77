"""Pictures of attention show the weights that the model used, by the right words."""

from unittest import mock
from xml.etree import ElementTree

import numpy as np
import pytest

from support.pages import parts
from support.runs import PAIRS, command, refusal, tiny, untrained_run
from tinyattn import nn
from tinyattn.models import search
from tinyattn.models.symbols import BOS, UNK
from tinyattn.nest import leaves
from tinyattn.train import InputError
from tinyattn.train.data import Corpus, train_tokenizer
from tinyattn.train.pictures import plots
from tinyattn.train.pictures.attention import of_text, of_translation
from tinyattn.train.pictures.drawing import MARK
from tinyattn.train.systems import beam_tree
from tinyattn.train.systems.catalog import MODELS
from tinyattn.train.trainer.plan import Plan
from tinyattn.train.trainer.settings import settings_of

CAT, CHAT = "The red cat runs very fast.", "Le chat dort."
SOURCE = ["the", "red", "cat", "runs", "very", "fast", ".", "</s>"]
TARGET = ["le", "chat", "dort", ".", "</s>"]


@pytest.fixture
def untrained(tmp_path):
    def untrained(name, **settings):
        cls, corpus = MODELS[name], Corpus("tiny", ("en", "fr"), PAIRS, PAIRS, PAIRS)
        sizes = {k: v for k, v in tiny(name).items() if k in settings_of(cls)}
        plan = Plan(name, sizes | settings, [], None, None, corpus.hashes(), False)
        tokenizer = train_tokenizer(corpus, "word")
        run = untrained_run(cls, tokenizer, plan, tmp_path / name)
        run.path.mkdir(exist_ok=True)
        run.save_model(score=None)
        return run

    return untrained


def spy(cls, method):
    """Keeps what each call returned, by the object that it was called on."""
    real, returned = getattr(cls, method), {}

    def keep(self, *args, **kwargs):
        returned.setdefault(self, []).append(result := real(self, *args, **kwargs))
        return result

    return mock.patch.object(cls, method, keep), returned


def test_a_transformer_shows_what_each_of_its_layers_computed(untrained):
    run = untrained("transformer", layers=3)
    patch, returned = spy(nn.MultiHeadAttention, "read")
    with patch:
        found = run.attention(CAT, CHAT)
    encoder, decoder = run.model.encoder.blocks, run.model.decoder.blocks
    read = ["<s>", *TARGET[:-1]]
    expected = {
        "encoder": ([block.self_attention for block in encoder], SOURCE, SOURCE),
        "decoder": ([block.self_attention for block in decoder], read, read),
        "cross": ([block.cross_attention for block in decoder], TARGET, SOURCE),
    }
    assert list(found.views) == ["alignment", *expected]
    for name, (layers, rows, columns) in expected.items():
        view = found.views[name]
        assert (view.rows, view.columns) == (rows, columns)
        assert view.weights.shape == (3, 2, len(rows), len(columns))
        for weights, layer in zip(view.weights, layers, strict=True):
            _, computed = returned[layer][0]
            np.testing.assert_array_equal(weights, computed.numpy()[0])
    assert found.weights == pytest.approx(found.views["cross"].weights[-1].mean(0))


def test_search_does_not_carry_the_encoders_maps(untrained):
    model = untrained("transformer").model
    _, state = search.step(model, search.start(model, [[5] * 6]), [BOS])
    assert not any(x.shape[-2:] == (7, 7) for x in leaves(state))


def test_a_language_models_words_see_only_the_past(untrained):
    run = untrained("lm", layers=2)
    found, shorter = run.attention(CAT), run.attention("The red")
    assert found.source == found.target == ["<s>", *SOURCE[:-1]]
    [view] = found.views.values()
    assert view.weights.shape == (2, 2, 8, 8) and not np.triu(view.weights, 1).any()
    assert found.weights[:3, :3] == pytest.approx(shorter.weights, abs=1e-6)


def test_the_rows_are_the_tokens_that_the_beam_wrote(untrained):
    run = untrained("bahdanau")
    ids = [UNK, *run.system.ids("chat")]
    with mock.patch.object(beam_tree, "searched", return_value=(ids, None)):
        found = run.attention(CAT)
    assert found.target == ["<unk>", "chat", "</s>"]
    _, maps = search.force(run.model, run.system.ids(CAT), ids)
    np.testing.assert_array_equal(found.weights, maps["alignment"])


@pytest.mark.parametrize("span", ["local-m", "local-p"])
def test_the_window_is_where_the_weights_are_and_p_is_the_one_used(untrained, span):
    run = untrained("luong", attention=span, window=2, reverse=True)
    for p in run.model.parameters():  # so that p roams
        p.data = 4 * p.data
    run.model.attention.score.forward = lambda query, keys: 0 * query @ keys.mT
    found = run.attention(CAT, f"{CHAT} {CHAT} {CHAT}")
    view, places = found.views["alignment"], np.arange(len(SOURCE))
    first, last = view.windows.T[..., None]
    assert len(set(first.flat)) > 1
    np.testing.assert_array_equal(
        found.weights > 0, (first <= places) & (places <= last)
    )
    if span == "local-m":
        assert list(view.centres) == [*range(8), *[7] * 5]
    else:  # with all scores equal, the weights are the Gaussian around p alone
        bell = np.exp(-((places - view.centres[:, None]) ** 2) / 2) * (
            found.weights > 0
        )
        assert found.weights == pytest.approx(bell / bell.sum(1)[:, None], abs=1e-5)


def test_hard_attention_marks_the_one_word_read(untrained):
    found = untrained("luong", attention="hard").attention(CAT, CHAT)
    first, last = found.views["alignment"].windows.T
    assert list(first) == list(last) == list(found.weights.argmax(axis=1))


def test_a_picture_marks_the_window_and_its_centre():
    maps = {"alignment": np.eye(3, 4), "position": np.array([0.25, 2.5, 3.9])}
    svg = of_translation(list("abcd"), list("xyz"), "<s>", maps, 1).svg()
    a, b = (float(x.get("x")) for x in parts(svg, "text") if x.text in "ab")

    def column(x):
        return round((x - a) / (b - a), 2)

    frames = [x for x in parts(svg, "rect") if x.get("stroke") == MARK]
    edges = [(float(x.get("x")), float(x.get("width"))) for x in frames]
    outlined = [(column(x), column(x + width)) for x, width in edges]
    assert outlined == [(-0.5, 1.5), (0.5, 3.5), (1.5, 3.5)]
    dots = [column(float(x.get("cx"))) for x in parts(svg, "circle")]
    assert dots == [0.25, 2.5, 3.9]


def test_the_command_draws_all_the_maps_or_one_with_words_as_typed(
    untrained, capsys, tmp_path
):
    run, out = untrained("transformer"), tmp_path / "a.svg"

    def drawn(*flags):
        words = ["attention", run.path, "cat < $", "--translation", "chat &", *flags]
        assert command(capsys, *words, "--out", out)[0] == f"{out}\n"
        texts = [e.text for e in ElementTree.parse(out).findall(".//{*}text")]
        return {text.split(":")[0] for text in texts}

    titles = {"Alignment", "Encoder", "Decoder", "Cross"}
    assert drawn() >= titles | {
        "source",
        "translation",
        "head 2",
        "layer 1",
        "<",
        "$",
        "&",
    }
    assert drawn("--show", "decoder") & {*titles, "cat", "&"} == {"Decoder", "&"}


def test_a_notebook_gets_a_page_and_a_picture(untrained):
    found = untrained("bahdanau").attention(CAT, CHAT)
    assert found._repr_html_().startswith("<iframe")
    assert found._repr_png_().startswith(b"\x89PNG")
    assert "le chat dort" in repr(found)


@pytest.mark.parametrize(
    ("model", "words", "message"),
    [
        ("bahdanau", "cat --show cross", "no map named 'cross'; it has alignment"),
        ("bahdanau", "cat --beam 0", "from 1 to 100"),
        ("bahdanau", "cat --out a.pdf", ".png, .svg or .html"),
        ("lm", "cat --translation chat", "no translation"),
        ("lm", "cat --show encoder", "it has decoder"),
        ("cho", "cat", "no attention"),
    ],
)
def test_a_mistake_is_named_and_spoils_no_file(
    untrained, capsys, model, words, message
):
    run = untrained(model)
    plots.write(b"earlier", out := run.path / "a.html")
    assert message in refusal(
        capsys, "attention", run.path, "--out", out, *words.split()
    )
    assert out.read_bytes().startswith(b"earlier")


def test_layers_of_unlike_shapes_are_refused():
    with pytest.raises(InputError, match="share one shape"):
        of_text(["a"], {"self 1": np.ones((2, 1, 1)), "self 2": np.ones((3, 1, 1))})
