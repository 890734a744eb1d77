"""The names of `tinyattn.train`. The text is synthetic."""

import json
import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from checks import leaf, refuses, same, softmax

from tinyattn import optim
from tinyattn.models import Luong, pad
from tinyattn.train import (
    InputError,
    Progress,
    Run,
    draw_attention,
    draw_curve,
    draw_graph,
    fit,
    load,
    load_corpus,
    train_tokenizer,
)

STORED = Path(__file__).parents[1] / "format-2"
SENTENCE, TRANSLATION = "The red cat sleeps.", "Le chat rouge dort."
T5_SCORE = -51.8780  # log p of that pair, as the transformers library computes it
corpus = load_corpus(STORED / "pairs.tsv", langs=("en", "fr"), encoding="utf-8")


def text_in(svg):
    return " ".join(ElementTree.fromstring(svg).itertext())


def data():
    pairs = [*corpus.train, *corpus.val, *corpus.test]
    assert len(set(pairs)) == len(pairs) == 48 and (SENTENCE, TRANSLATION) in pairs
    tokenizer = train_tokenizer(corpus, kind="char", size=100)
    ids = tokenizer.encode(SENTENCE)
    assert len(ids) == len(SENTENCE) and max(ids) < len(tokenizer) <= 100
    assert tokenizer.decode(ids) == SENTENCE


def build(vocab_size):
    return Luong(vocab_size, width=16, hidden=16, score="dot", dropout=0.0)


def training():
    steps = []

    def watch(progress):
        assert isinstance(progress, Progress) and isinstance(progress.model, Luong)
        steps.append((progress.step, progress.loss))
        if progress.step == 50:
            progress.stop()

    own = {
        "optimizer": lambda model: optim.Adam(model.parameters(), lr=0.02),
        "schedule": lambda step, progress: 1 - progress / 2,
        "callback": watch,
    }
    options = {"steps": 100, "batch_tokens": 128, "seed": 1, "workers": 1}
    options |= {"settings": {"tokenizer": "word"}, "device": "cpu", "plain": False}
    fit(build, corpus, out="mine", evaluate=False, **options, **own)
    run = fit(build, out="mine", resume=True, **own)
    assert [step for step, _ in steps] == list(range(1, 101))
    assert steps[-1][1] < steps[0][1] / 2
    assert isinstance(run, Run) and run.path == Path("mine")
    assert run.summary["steps"] == run.history[-1]["step"] == 100
    assert run.summary["parameters"] == sum(p.size for p in run.model.parameters())
    assert run.summary["exact_match"] == 100
    lines = Path("mine/metrics.jsonl").read_text("utf-8").splitlines()
    assert run.history == [json.loads(line) for line in lines]
    assert json.loads(Path("mine/run.json").read_bytes())["plan"]["seed"] == 1
    refuses(InputError, load, "mine")  # it needs `build`
    refuses(InputError, fit, "luong", corpus, settings={"widht": 8})


def translating():
    run = load("mine", device="cpu", model=build)
    assert run.translate([SENTENCE, ""], beam=2) == [TRANSLATION, ""]
    source, target = (pad([run.tokenizer.encode(x)]) for x in (SENTENCE, TRANSLATION))
    with run.model.evaluating():
        log_p = -run.model.loss(source, target).item()
    same(run.score(SENTENCE, TRANSLATION), log_p)
    [[best, second]] = run.nbest([SENTENCE], beam=2, length_penalty=0)
    assert best[0] == TRANSLATION != second[0] and best[1] > second[1]
    same(best[1], log_p, 1e-4)
    scores = run.evaluate([(SENTENCE, TRANSLATION)], beam=1, length_penalty=1.0)
    same([scores[key] for key in ("bleu", "chrf", "exact_match")], [100, 100, 100])
    same(scores["perplexity"], math.exp(-log_p / target.size))
    assert run.evaluate(split="val")["sentences"] == len(corpus.val)
    refuses(InputError, run.generate)

    picture = run.attention(SENTENCE, TRANSLATION)
    assert "cat" in picture.source[2] and "chat" in picture.target[1]
    same(picture.views["alignment"].weights[0, 0], picture.weights)
    picture.save("map.svg", show="alignment")
    assert "chat" in text_in(Path("map.svg").read_text("utf-8"))
    assert "chat" in picture.part("alignment").html()
    steps = run.attention_steps(SENTENCE, TRANSLATION)["attention"]
    same(steps.scores, steps.queries @ steps.keys.swapaxes(1, 2))
    same(steps.weights, softmax(steps.scores, steps.mask))
    same(steps.context, steps.weights @ steps.values)
    same(steps.weights[0], picture.weights)
    same(run.encoder_states(SENTENCE), steps.values[0])
    found = run.gradients(SENTENCE, TRANSLATION, word=1)
    lengths = np.linalg.norm(found.gradients, axis=-1)
    same(found.weights, lengths / lengths.sum())


def other_systems():
    phrases = fit("phrase-smt", corpus, settings={"tune_on": 0}, evaluate=False)
    assert phrases.translate([SENTENCE]) == [TRANSLATION] and phrases.tokenizer is None
    assert "chat" in str(phrases.explain(SENTENCE))

    settings = {"width": 8, "heads": 2, "layers": 1, "ffn": 8, "warmup": 2, "lr": 0.03}
    lines = {"train": [f"one two three {n}" for n in range(40)]}
    run = fit("lm", lines, epochs=40, settings=settings | {"tokenizer": "word"})
    [(word, p), (_, less)] = run.next_words("one two", count=2)
    assert word.strip() == "three" and 1 > p > less > 0
    text = run.generate("one", top_k=1, max_tokens=2)
    assert text == "one two three"
    drawn = {"temperature": 2.0, "top_p": 0.9, "seed": 3, "max_tokens": 5}
    parts = []
    text = run.generate(**drawn, stream=parts.append)
    assert run.generate([""], **drawn) == [text] == ["".join(parts)]

    [folder] = STORED.glob("hub/*t5/snapshots/*")  # it has random weights
    t5 = load(folder, langs=("en", "fr"))
    assert pad([[7]], special=t5.model.special).tolist() == [[7, 1]]  # its end token
    same(t5.score(SENTENCE, TRANSLATION), T5_SCORE, 1e-4)


def pictures():
    weights = [[0.25, 0.75], [1.0, 0.0]]
    picture = draw_attention(weights, rows="un chat", columns="a cat")
    same(picture.weights, weights)
    assert list(picture.source) == ["a", "cat"] and "chat" in text_in(picture.svg())
    curve = draw_curve({"small": [3.0, 2.0], "large": [3.0, 1.0]}, x="epoch", y="cost")
    assert all(word in text_in(curve.svg()) for word in ("large", "epoch", "cost"))
    w = leaf(3.5)
    graph = draw_graph(w * w, weight=w)
    assert all(word in text_in(graph.svg()) for word in ("weight", "12.25", "7"))
    for drawing in (curve, graph):
        drawing.save("drawing.png")
        assert Path("drawing.png").read_bytes().startswith(b"\x89PNG")
        Path("drawing.png").unlink()


data()
training()
translating()
other_systems()
pictures()
