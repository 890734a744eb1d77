"""A Transformer with and without positions (Vaswani et al., section 3.5).

Attention sums over a set. Shuffle the words, and each word's output merely moves with
it, so "the dog saw the cat" and "the cat saw the dog" should look the same.
"""

import argparse
from itertools import combinations

import numpy as np

from tinyattn.models.classic import lexicon
from tinyattn.models.transformer import Transformer
from tinyattn.models.translator import pad
from tinyattn.train.data.toy.phrases import pair
from tinyattn.train.experiments.kit import charts, sentences, trials
from tinyattn.train.experiments.kit.harness import Cell, Experiment, Result, Table
from tinyattn.train.experiments.kit.sentences import Sentence, from_phrase, the
from tinyattn.train.pictures.plots import new_figure

VARIANTS = {
    "no positions": trials.Variant(Transformer, {"positions": "none"}),
    "sinusoidal": trials.Variant(Transformer, {"positions": "sinusoidal"}),
    "learned": trials.Variant(Transformer, {"positions": "learned"}),
}
USUAL = {"steps": 700, "lr": 0.006, "warmup": 150, "layers": 2}
LONGEST = 12


def measure(args: argparse.Namespace) -> Result:
    size, pairs = (10, 100) if args.quick else (400, 20_000)
    test = sentences.held_out(size, 4, LONGEST)
    animals = list(combinations(lexicon.NOUNS_BY_KIND["animal"], 2))
    one_way, other_way = (
        [saw(a, b) for a, b in animals],
        [saw(b, a) for a, b in animals],
    )
    train = sentences.training_set(pairs, LONGEST, without=test + one_way + other_way)
    trained = trials.train_all(VARIANTS, train, args, **USUAL)

    change, right, bleu = {}, {}, {}
    for name, seeds in trained.items():
        change[name] = [change_on_shuffling(t, one_way[0]) for t in seeds]
        right[name] = [who_saw_whom(t, one_way, other_way) for t in seeds]
        bleu[name] = [t.bleu(test) for t in seeds]

    figure = new_figure(8, 2.8)
    panels = figure.subplots(1, 2, sharey=True)
    charts.shares(panels[0], right, "who saw whom, % right")
    charts.bars(panels[1], bleu, "BLEU on unseen sentences")
    figure.suptitle("A Transformer with and without positions (synthetic corpus)")

    rows: list[list[Cell]] = [[n, max(change[n]), right[n], bleu[n]] for n in trained]
    columns = ["Positions", "Encoder's change", "Who saw whom, %", "BLEU"]
    k = [(a.english, b.english) for a, b in animals].index(("cat", "dog"))
    shown = [one_way[k], other_way[k]]
    lines = {"source": [" ".join(s.english) for s in shown]}
    lines |= {name: seeds[0].translate(shown) for name, seeds in trained.items()}
    notes = [
        "\n".join(f"{name + ':':14}{a:28} {b}" for name, (a, b) in lines.items()),
        "The encoder's change is the most that any number in a word's output moves, in "
        "any seed, when the sentence is shuffled; float32 rounds at about 1e-06. Who "
        "saw whom is how often the right one of two such translations scores higher, "
        f"in {2 * len(animals)} unseen sentences; chance is 50. With no positions, the "
        "decoder's causal mask still tells it something of its own words' order.",
        trials.describe(trained, train),
    ]
    title = f"After training; BLEU is on {size} unseen sentences"
    table = Table(title, columns, rows, ["", ".1e", ".1f", ".1f"])
    return Result([table], figure, notes)


def saw(who: lexicon.Noun, whom: lexicon.Noun) -> Sentence:
    return from_phrase(the(who) + pair("saw", "a vu") + the(whom) + pair(".", "."))


def change_on_shuffling(trial: trials.Trial, sentence: Sentence) -> float:
    """0 if encoding and then shuffling is the same as shuffling and then encoding."""
    model = trial.model
    assert isinstance(model, Transformer)
    source = pad([trial.ids(sentence.english)])  # (1, S)
    shuffle = np.random.default_rng(0).permutation(source.shape[1])
    mask = np.ones((1, 1, source.shape[1]), bool)
    with trial.testing():
        before, after = (
            model.encoder(model.embed(ids), mask)[0].numpy()
            for ids in (source, source[:, shuffle])
        )
    return float(abs(before[:, shuffle] - after).max())


def who_saw_whom(
    trial: trials.Trial, one_way: list[Sentence], other_way: list[Sentence]
) -> float:
    """The % of sentences whose own translation is likelier than their opposite's."""
    true, opposite = one_way + other_way, other_way + one_way
    false = [s._replace(french=o.french) for s, o in zip(true, opposite, strict=True)]
    both = zip(trial.surprise(true), trial.surprise(false), strict=True)
    return 100 * sum(bool(a.sum() < b.sum()) for a, b in both) / len(true)


EXPERIMENT = Experiment(
    "order",
    "Is self-attention blind to the order of words until positions are added?",
    measure,
    seeds=2,
)

if __name__ == "__main__":
    raise SystemExit(EXPERIMENT.main())
