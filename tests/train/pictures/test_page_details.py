"""What the page shows of a real run: the computation, the beam and the training."""

import re
from dataclasses import replace

import numpy as np
import pytest

from support import missing
from support.pages import AXE, BOX, printed, saved, select, texts, weights
from support.runs import PAIRS, train
from tinyattn import nn
from tinyattn.models import Luong, search
from tinyattn.nn.scores import Location
from tinyattn.train import load
from tinyattn.train.pictures import page as pages
from tinyattn.train.pictures.attention import of_views
from tinyattn.train.systems.details import formula_of

pytestmark = pytest.mark.slow

SENTENCE, TRANSLATION = PAIRS[0]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    settings = {
        "bahdanau": {"snapshots": 3},
        "transformer": {"heads": 2, "snapshots": 2},
        "luong": {"attention": "local-p", "window": 1},
    }
    return {k: train(folder / k, k, x, steps=18) for k, x in settings.items()}


def column(page, heading):
    place = page.each("#computation thead th").index(heading) + 1
    return page.each(f"#computation tbody tr > :nth-child({place})")


def vectors(page, selector):
    """All the numbers of each vector, which appear when it is pointed at."""
    titles = page.each(f"#computation {selector}", "e.title")
    return np.array([title.split() for title in titles], float)


def close(shown, computed):
    """For what the page works out again, in float64."""
    np.testing.assert_allclose(np.array(shown, float), computed, atol=0.00501)


def test_a_decoders_head_shows_every_step_from_query_to_context(show, runs):
    run = runs["transformer"]
    steps = run.attention_steps(SENTENCE, TRANSLATION)[
        "decoder.blocks.0.self_attention"
    ]
    q, keys, values = steps.queries[1, 2], steps.keys[1], steps.values[1]
    page = show(run.attention(SENTENCE, TRANSLATION), "#map=decoder&head=2")
    page.click("#rows button", 2)

    close(vectors(page, "ol .vector.query")[0], q)
    close(vectors(page, "table .vector.key"), keys)
    close(vectors(page, "table .vector.line"), q * keys)
    close(column(page, "qᵀ k"), keys @ q)
    scores = keys @ q / len(q) ** 0.5
    close(column(page, "score e"), scores)
    assert column(page, "mask") == ["keep"] * 3 + ["hide"] * (len(keys) - 3)
    a = np.exp(scores) * (np.arange(len(keys)) < 3) / np.exp(scores[:3]).sum()
    close(column(page, "weight a"), a)
    close(vectors(page, "table .vector.value")[::2], values)
    close(vectors(page, "table .vector.value")[1::2], a[:, None] * values)
    close(vectors(page, "ol .vector.value")[0], a @ values)
    assert "e = qᵀ k / √d" in page.each("#computation li")[1]


def test_additive_attention_shows_its_own_formula(show, runs):
    run = runs["bahdanau"]
    [steps] = run.attention_steps(SENTENCE, TRANSLATION).values()
    score = run.model.attention.score
    W, U, v = score.W.weight.numpy(), score.U.weight.numpy(), score.v.numpy()
    terms = v * np.tanh(W @ steps.queries[0, 1] + steps.values[0] @ U.T)
    page = show(run.attention(SENTENCE, TRANSLATION), "#row=2")
    assert "e = vᵀ tanh(W q + U h)." in page.each("#computation li")[1]
    close(vectors(page, "table .vector.line"), terms)
    close(column(page, "score e"), terms.sum(axis=1))


def test_local_attention_hides_what_is_outside_its_window(show, runs):
    found = runs["luong"].attention(SENTENCE, TRANSLATION)
    page = show(found, "#row=1")
    assert [x == "keep" for x in column(page, "mask")] == list(found.weights[0] > 0)
    assert "hide" in column(page, "mask")
    assert "Gaussian" in page.each("#computation li")[3]


def test_a_formula_is_whole_and_has_no_citation():
    rotary = "e_mn = (R_m q)ᵀ (R_n k) / √d, where"
    assert formula_of(nn.Rotary()).startswith(rotary)
    assert formula_of(nn.RelativeBias(1)) == "e_mn = qᵀ k / √d + b[bucket(n - m)]"
    assert formula_of(Location(2)) == "e = W q"
    assert formula_of(nn.Score()) == "e = Score(q, k)"


def test_hard_attention_says_that_it_takes_one_value(show, tmp_path):
    run = train(tmp_path / "run", "luong", {"attention": "hard"}, steps=1)
    page = show(run.attention(SENTENCE, TRANSLATION), "#row=1")
    assert "value alone" in page.each("#computation li")[4]


class Distance(nn.Score):
    """e = -|q - k|²"""

    def forward(self, query, keys):
        return -((query[..., :, None, :] - keys[..., None, :, :]) ** 2).sum(-1)


class Mine(Luong):
    def __init__(self, vocab_size, **settings):
        super().__init__(vocab_size, **settings)
        self.attention.score = Distance()


def test_a_users_own_score_shows_with_its_docstrings_formula(show, tmp_path):
    run = train(tmp_path / "run", Mine, {"width": 8, "hidden": 8}, steps=1)
    page = show(run.attention(SENTENCE, TRANSLATION), "#row=1")
    [steps] = run.attention_steps(SENTENCE, TRANSLATION).values()
    assert "e = -|q - k|²." in page.each("#computation li")[1]
    close(column(page, "score e"), -((steps.queries[0, 0] - steps.keys[0]) ** 2).sum(1))


def test_a_word_that_the_model_does_not_know_is_marked(show, runs):
    page = show(runs["bahdanau"].attention(f"{SENTENCE} zebra", TRANSLATION))
    assert page.each("#shown .unknown") == ["zebra (?)"]
    assert "does not know" in page.each("#legend")[0]


def test_too_many_numbers_leave_the_weights_and_say_what_to_do(show, runs):
    found = runs["transformer"].attention(SENTENCE, TRANSLATION)
    page = show(pages.whole(found.views, None, most=10), "#map=cross&row=1")
    assert weights(page) == printed(found.views["cross"].weights[0, 0, 0])
    assert "draw only one map" in page.each("#computation p")[0]


def test_the_tree_shows_the_plain_beams_translations_and_why_one_won(show, runs):
    run = runs["bahdanau"]
    found = run.attention(SENTENCE, beam=3)
    page = show(found, "#panel=beam")
    best = search.beam_search_one(run.model, run.system.ids(SENTENCE), 3)
    found_texts = [" ".join([*run.tokenizer.labels(h.ids), "</s>"]) for h in best]
    assert page.each("#shown tbody th") == found_texts
    close(page.each("#shown tbody td:last-child"), [h.score for h in best])
    assert page.each("li.won bdi") == found.target == found_texts[0].split()
    log_p, _ = search.force(run.model, run.system.ids(SENTENCE), best[0].ids)
    close(page.each("li.won .number"), log_p.cumsum())

    steps = found.tree.steps
    assert len(page.each("li.ended")) == 3 and page.each("li.dropped")
    assert page.each("#tree ol", "e.children.length") == list(map(len, steps))
    for before, step in zip(steps, steps[1:], strict=False):
        assert all(before[branch.parent].fate == "kept" for branch in step)
        order = [(branch.fate == "dropped", -branch.log_p) for branch in step]
        assert order == sorted(order) == sorted(order, key=lambda pair: pair[1])


def next_log_p(run, prefixes):
    """log p of every way to go on from each prefix, worked out with no search."""
    source, found = run.system.ids(SENTENCE), {}
    with run.model.evaluating():
        for prefix in prefixes:
            ids = np.array([[run.model.special.bos, *prefix]])
            log_p, _ = search.read(run.model, search.start(run.model, [source]), ids)
            before = search.force(run.model, source, list(prefix))[0][:-1].sum()
            found |= {(*prefix, i): before + x for i, x in enumerate(log_p.numpy()[0])}
    return found


@pytest.mark.parametrize("beam", [1, 4])
def test_each_step_shows_its_lowest_kept_and_every_prefixs_best_dropped(
    show, runs, beam
):
    run = runs["bahdanau"]
    page = show(run.attention(SENTENCE, beam=beam), "#panel=beam")
    live, room, EOS = [()], beam, run.model.special.eos
    for step in range(1, 4):
        log_p = next_log_p(run, live)
        ranked = sorted(log_p, key=log_p.get, reverse=True)
        kept, rest = ranked[:room], ranked[room:]
        dropped = [x for x in rest if x == next(y for y in rest if y[:-1] == x[:-1])]
        items = f"#tree ol:nth-of-type({step}) li"
        assert page.each(f"{items} bdi") == [
            run.tokenizer.piece(x[-1]) for x in kept + dropped
        ]
        close(page.each(f"{items}.dropped .number"), [log_p[x] for x in dropped])
        assert page.each(".step b")[step - 1] == f"Step {step}"
        close(page.each(".step div")[step - 1].split()[-1], log_p[kept[-1]])
        live = [x for x in kept if x[-1] != EOS]
        room = len(live)
        if not live:
            break

    page.click("#tree li.dropped button")
    by_click = page.each("#said")
    assert by_click[0].startswith("At step 1") and "was dropped" in by_click[0]
    page.press("ArrowUp")
    assert page.each("#said") != by_click
    page.press("ArrowDown")
    assert page.each("#said") == by_click


@pytest.mark.parametrize("given", [TRANSLATION, "chat chat le zebra"])
def test_the_tree_says_where_and_why_a_given_translation_was_dropped(show, runs, given):
    run = runs["bahdanau"]
    ids, plain = run.system.ids(given), run.attention(SENTENCE, beam=2).tree
    page = show(run.attention(SENTENCE, given, beam=2), "#panel=beam")
    pattern = r"At step (\d+), “(.*)” was dropped. Its log p is (\S+), .* is (\S+)\. "
    step, prefix, own, lowest = re.fullmatch(pattern, page.each("#said")[0]).groups()
    step = int(step)
    assert prefix.split() == run.tokenizer.labels([*ids, run.model.special.eos])[:step]
    close(own, search.force(run.model, run.system.ids(SENTENCE), ids)[0][:step].sum())
    close(lowest, min(b.log_p for b in plain.steps[step - 1] if b.fate != "dropped"))
    assert float(own) < float(lowest) and page.each("#tree")[0].count("★") == step


def test_each_piece_of_a_joined_word_shows_its_computation(show, runs, tmp_path):
    view = runs["transformer"].attention(SENTENCE, TRANSLATION).views["cross"]
    rows = ["▁un", "kind", "ly", *(f"▁{word}" for word in view.rows[3:])]
    view = replace(view, rows=rows, columns=[f"▁{word}" for word in view.columns])
    page = show(of_views({"cross": view}), "#join=true&row=1")
    for i, piece in enumerate(rows[:3]):
        page.click("#computation button", i)
        heading = f"token “{piece}”, piece {i + 1} of 3 of “unkindly”"
        assert page.each("#computation h2")[0].endswith(heading)
        assert column(page, "weight a") == printed(view.weights[0, 0, i])
    assert weights(page) == printed(view.weights[0, 0, :3].mean(axis=0))

    assert "score e" not in texts(saved(page, "svg", tmp_path))
    page.click("#with-computation")
    assert {"score e", *column(page, "score e")} <= {
        *texts(saved(page, "svg", tmp_path))
    }


def test_the_slider_shows_the_model_as_it_was_at_those_steps(show, runs, tmp_path):
    def seen(progress):
        if progress.step in (2, 8):  # (1/3)² and (2/3)² of the budget
            ids = (run.system.ids(text) for text in (SENTENCE, TRANSLATION))
            then[progress.step] = search.force(progress.model, *ids)[1]["alignment"]

    run, then = load(runs["bahdanau"].path), {}
    train(tmp_path / "again", "bahdanau", steps=18, callback=seen)
    found = run.attention(SENTENCE, TRANSLATION)
    assert [*found.views["alignment"].earlier] == [0, 2, 8]
    page = show(found, "#row=1")
    assert weights(page) == printed(found.weights[0])
    page.press("Tab", "Tab")
    for step in (8, 2):
        page.press("ArrowLeft")
        assert page.each("#when") == [f"step {step}"]
        assert weights(page) == printed(then[step][0])
        np.testing.assert_allclose(
            found.views["alignment"].earlier[step][0, 0], then[step], atol=1e-6
        )


def test_on_a_phone_a_tap_chooses_and_nothing_is_wider_than_the_screen(show, runs):
    found = runs["transformer"].attention(SENTENCE)
    page = show(found, "#map=encoder")
    page.resize(360, 700, mobile=True)
    page.tap("#rows button", 1)
    page.until(lambda: page.each("#computation table"))
    assert weights(page) == printed(found.views["encoder"].weights[0, 0, 1])
    for panel in page.each("#panel option"):
        select(page, panel=panel)
        assert page.run("document.documentElement.scrollWidth") <= 360, panel
        page.each(".scrolling", "e.scrollLeft = e.scrollWidth")
        words = page.each("main tbody th", f"e.checkVisibility() && {BOX}")
        assert all(0 <= box["left"] < box["right"] <= 360 for box in words if box), (
            panel
        )

    select(page, panel="lines")
    page.each("#computation .scrolling", "e.scrollLeft = 200")
    select(page, head=2)
    assert page.each("#computation .scrolling", "e.scrollLeft") == [200]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_no_fault_of_accessibility_in_any_panel(show, runs, theme):
    if not AXE.exists():
        missing("axe-core")
    strong = runs["transformer"].attention(f"zebra {SENTENCE}", beam=2)
    page = show(strong, "#map=decoder&row=1")  # which has a weight of 1
    page.use_theme(theme)
    page.resize(360, 700, mobile=True)
    page.run(AXE.read_text("utf-8"))
    faults = (
        "r => r.violations.map(v => [v.id, v.nodes[0].html, v.nodes[0].failureSummary])"
    )
    for panel in page.each("#panel option"):
        select(page, panel=panel)
        assert page.run(f"axe.run().then({faults})") == [], panel
