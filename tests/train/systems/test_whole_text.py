"""Every sentence of a line is translated, and a language model reads its prompt."""

import math

import numpy as np
import pytest

from support.runs import PAIRS, command, train
from tinyattn.train import fit, load

SOURCES = [source for source, _ in PAIRS]
EXACT = {"tune_on": 0}


@pytest.fixture(scope="module", params=["transformer", "phrase-smt"])
def run(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "run"
    if request.param == "transformer":
        return load(train(out, "transformer", steps=120).path)
    return fit("phrase-smt", PAIRS, out=out, settings=EXACT, evaluate=False)


@pytest.fixture(scope="module")
def neural(tmp_path_factory):
    return train(tmp_path_factory.mktemp("runs") / "run", steps=60)


@pytest.fixture(scope="module")
def lm(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "lm"
    return train(out, "lm", {"positions": "learned"}, data={"train": SOURCES}, steps=40)


@pytest.mark.parametrize(
    "sentences",
    [
        SOURCES[:2],
        SOURCES * 3,  # over 500 tokens in all
        ["Hi Ann!", "Do not pay Bob.", "He is in the USA.", "Call me at 10.", "Ask."],
        ["Dr. Fox eats 3.5 kg, i.e. Tom's cat.", "Talk to me.", "Is the dog red?"],
        ['"The red cat sleeps.', "The black dog eats.", 'The fox runs."'],
        ["1. The red cat eats approx. 60 kg.", '"Why?" the dog eats.'],
    ],
)
def test_a_paragraph_is_its_sentences_translated_in_order(run, sentences):
    alone = run.translate(sentences, beam=2)
    assert run.translate([" ".join(sentences)], beam=2) == [" ".join(alone)]


@pytest.mark.parametrize(
    "line", ["Dr. Smith eats 3.5 kg.", "Ms. Fox (Mr. Wolf) eats, e.g. at 3 p.m. today."]
)
def test_one_sentence_is_searched_in_one_piece(neural, line):
    [[(text, score), *_]] = neural.nbest([line], length_penalty=0)
    assert score == pytest.approx(neural.score(line, text), abs=1e-3)


def test_the_n_best_of_a_paragraph_are_the_best_sums(neural):
    first, second = neural.nbest(SOURCES[:2], beam=3)
    ways = [(f"{a} {b}", x + y) for a, x in first for b, y in second]
    [found] = neural.nbest([" ".join(SOURCES[:2])], beam=3)
    assert dict(found) == pytest.approx(dict(sorted(ways, key=lambda w: -w[1])[:3]))


def test_evaluate_and_gradients_have_the_translation_that_translate_gives(neural):
    line = " ".join(SOURCES[:3])
    [text] = neural.translate([line])
    assert neural.evaluate([(line, text)])["exact_match"] == 100
    assert neural.gradients(line).target == neural.attention(line, text).target


@pytest.mark.parametrize(
    ("model", "settings"), [("transformer", {}), ("luong", {"attention": "local-p"})]
)
def test_a_paragraphs_map_is_how_each_sentence_was_read(
    tmp_path, capsys, model, settings
):
    run = train(tmp_path / "run", model, settings | {"snapshots": 2}, steps=20)
    first, second = map(run.attention, SOURCES[:2])
    capsys.readouterr()
    both = run.attention(" ".join(SOURCES[:2]))
    assert "does not know" not in capsys.readouterr().err
    assert both.source == first.source + second.source
    assert both.target == first.target + second.target
    for name, view in both.views.items():
        a, b = first.views[name], second.views[name]
        T, S = a.weights.shape[2:]
        assert np.array_equal(view.weights[:, :, :T, :S], a.weights)
        assert np.array_equal(view.weights[:, :, T:, S:], b.weights)
        assert view.weights.sum() == pytest.approx(a.weights.sum() + b.weights.sum())
        assert b.centres is None or np.allclose(view.centres[T:], b.centres + S)
    assert both.html() and both.svg()


def test_a_run_that_learned_from_paragraphs_gets_as_many_sentences(tmp_path):
    both = zip(PAIRS, PAIRS[7:], strict=False)
    twos = [(f"{a} {b}", f"{c} {d}") for (a, c), (b, d) in both]
    run = load(train(tmp_path / "run", data=twos, steps=30).path)
    lines = [source for source, _ in twos[:3]]
    [[(text, score), *_]] = run.nbest(lines[:1], length_penalty=0)
    assert score == pytest.approx(run.score(lines[0], text), abs=1e-3)
    assert run.translate([" ".join(lines)]) == [" ".join(run.translate(lines))]


def test_python_names_unknown_words_as_the_command_line_does(neural, lm, capsys):
    notice = "This model does not know: gnu\n"
    assert command(capsys, "translate", neural.path, "The gnu eats.")[1] == notice
    for ask in (
        lambda text: neural.translate([text]),
        lambda text: neural.score(text, "Le chat mange."),
        neural.attention,
        neural.gradients,
        lm.generate,
        lm.next_words,
    ):
        ask("The gnu eats.")
        assert capsys.readouterr().err.count(notice) == 1


def test_fine_tuning_refuses_letters_that_the_tokeniser_lacks(tmp_path, capsys):
    first = train(tmp_path / "first", settings={"tokenizer": "char"}, steps=1)
    data = tmp_path / "new.tsv"
    data.write_text("".join(f"{s}\tLe 猫 {t}\n" for s, t in PAIRS), "utf-8")
    words = "train", "--init", first.path, "--data", data, "--out", tmp_path / "run"
    err = command(capsys, *words, status=2)[1]
    assert "lacks 猫" in err and "100.0%" in err


@pytest.mark.parametrize(
    ("prompt", "more"), [("The red", " cat"), ("The", "black"), ("", "The")]
)
def test_a_language_model_scores_a_text_after_its_prompt(lm, prompt, more):
    p = dict(lm.next_words(prompt, 100))[more.strip().lower()]
    assert lm.score(prompt, more) == pytest.approx(math.log(p), abs=1e-4)
    whole = lm.score(prompt, more) + lm.score(f"{prompt} {more}", " dog eats.")
    assert lm.score(prompt, f"{more} dog eats.") == pytest.approx(whole, abs=1e-4)


@pytest.mark.parametrize("place", [299, 498])
def test_every_place_has_its_own_learned_position(lm, place):
    run, prompt = load(lm.path), "cat " * place
    before = run.next_words(prompt), run.next_words(f"{prompt} dog")
    table = run.model.decoder.positions.table.weight
    table.data = np.where(np.arange(len(table))[:, None] == place + 1, 0, table.data)
    assert run.next_words(prompt) == before[0]
    assert run.next_words(f"{prompt} dog") != before[1]


@pytest.mark.parametrize("words", [14, 25])
def test_a_target_far_longer_than_its_source_is_written_whole(tmp_path, words):
    pairs = [(a, " ".join(f"{a}{n}" for n in range(words))) for a in "xy"]
    data = {"train": pairs, "val": pairs, "test": pairs}
    settings = {"width": 16, "hidden": 16, "dropout": 0, "lr": 0.05}
    run = train(tmp_path / "run", settings=settings, data=data, steps=80)
    assert load(run.path).translate(["x", "y"]) == [target for _, target in pairs]


def test_the_location_score_tells_distant_places_apart(tmp_path):
    pairs = [("a " * n + "b", "c") for n in (70, 90)]
    data = {"train": pairs, "val": pairs, "test": pairs}
    run = train(tmp_path / "run", settings={"score": "location"}, data=data, steps=9)
    weights = load(run.path).attention(*pairs[1]).weights[0]
    assert len(set(weights[64:].tolist())) > 20
