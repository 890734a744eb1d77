"""Is self-attention blind to the order of words until positions are added?

Attention sums over a set (Vaswani et al., section 3.5). Shuffle the words, and each
word's output merely moves with it, so "the dog saw the cat" and "the cat saw the dog"
should look the same.
"""

from itertools import combinations
from typing import Any

import numpy as np

from tinyattn.models import Transformer, pad
from tinyattn.models.classic import lexicon
from tinyattn.train.data.toy.phrases import pair
from tinyattn.train.experiments.kit import Args, Report, charts, main, sentences
from tinyattn.train.experiments.kit.sentences import Sentence, from_phrase, the
from tinyattn.train.experiments.kit.trials import Trial, Variant, train_all

VARIANTS = {
    "no positions": Variant(Transformer, {"positions": "none"}),
    "sinusoidal": Variant(Transformer, {"positions": "sinusoidal"}),
    "learned": Variant(Transformer, {"positions": "learned"}),
}
USUAL = {"steps": 700, "lr": 0.006, "warmup": 150, "layers": 2}
SEEDS = 2


def measure(args: Args, report: Report) -> None:
    animals = combinations(lexicon.NOUNS_BY_KIND["animal"], 2)
    asked = [s for a, b in animals for s in (saw(a, b), saw(b, a))]
    train, test = sentences.split(args.quick, tests=400, longest=12, unseen=asked)
    trained = train_all(args, report, VARIANTS, train, **USUAL)
    change = trained.each(change_on_shuffling, asked[0])
    right, bleu = trained.each(who_saw_whom, asked), trained.each(Trial.bleu, test)

    title = f"After training; BLEU is on {len(test)} unseen sentences"
    columns = ["Positions", "Encoder's change", "Who saw whom, %", "BLEU"]
    rows = [[name, max(change[name]), right[name], bleu[name]] for name in trained]
    report.rows(title, columns, rows, ["", ".1e", ".1f", ".1f"])
    report.rank("% right on who saw whom", right, best=min)
    shown = [s for s in asked if {"cat", "dog"} < set(s.english)]
    lines = {"source": [" ".join(s.english) for s in shown]}
    lines |= {name: seeds[0].translate(shown) for name, seeds in trained.items()}
    report.sample({name: f"{a:28} {b}" for name, (a, b) in lines.items()})
    report.note(
        "The encoder's change is the most that any number in a word's output moves, in "
        "any seed, when the sentence is shuffled; float32 rounds at about 1e-06. Who "
        "saw whom is how often the right one of two such translations scores higher, "
        f"in {len(asked)} unseen sentences; chance is 50. With no positions, the "
        "decoder's causal mask still tells it something of its own words' order."
    )

    title = "A Transformer with and without positions (synthetic corpus)"
    shares, scores = report.panels(2, (8, 2.8), title, sharey=True)
    charts.bars(shares, right, "who saw whom, % right")
    shares.axvline(50, color=charts.GREY, linestyle=":", lw=1)
    shares.set_xticks([0, 25, 50, 75, 100], ["0", "25", "50\nchance", "75", "100"])
    shares.set_xlim(0, 120)
    shares.spines["bottom"].set_bounds(0, 100)
    charts.bars(scores, bleu, "BLEU on unseen sentences")


def saw(who: lexicon.Noun, whom: lexicon.Noun) -> Sentence:
    return from_phrase(the(who) + pair("saw", "a vu") + the(whom) + pair(".", "."))


def change_on_shuffling(trial: Trial, sentence: Sentence) -> float:
    """0 if encoding and then shuffling is the same as shuffling and then encoding."""
    model: Any = trial.model
    source = pad([trial.ids(sentence.english)])  # (1, S)
    shuffle = np.random.default_rng(0).permutation(source.shape[1])
    mask = np.ones((1, 1, source.shape[1]), bool)
    with trial.testing():
        before = model.encoder(model.embed(source), mask)[0].numpy()
        after = model.encoder(model.embed(source[:, shuffle]), mask)[0].numpy()
    return float(abs(before[:, shuffle] - after).max())


def who_saw_whom(trial: Trial, asked: list[Sentence]) -> float:
    """The % of sentences whose own translation is likelier than their opposite's.

    Each sentence is beside its opposite: 0 and 1, 2 and 3, and so on.
    """
    false = [s._replace(french=asked[i ^ 1].french) for i, s in enumerate(asked)]
    both = zip(trial.surprise(asked), trial.surprise(false), strict=True)
    return 100 * sum(bool(a.sum() < b.sum()) for a, b in both) / len(asked)


if __name__ == "__main__":
    main()
