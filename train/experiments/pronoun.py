"""What "it" stands for, which French must say by choosing il or elle.

The models train on riddles.py's sentences. In the test, the two nouns differ in gender
and have never met in training, so a model must join the adjective to the right one.
A published T5, which has learned from real text, gets the same test.
"""

import argparse
from typing import Any

import numpy as np

from tinyattn.models.bahdanau import Bahdanau
from tinyattn.models.cho import Cho
from tinyattn.models.transformer import Transformer
from tinyattn.train.data.batches import arrays
from tinyattn.train.experiments.kit import published, real_pronoun, riddles, trials
from tinyattn.train.experiments.kit.harness import Cell, Experiment, Result, Table
from tinyattn.train.experiments.kit.riddles import Riddle, pronoun_place
from tinyattn.train.experiments.kit.sentences import Sentence
from tinyattn.train.pictures.plots import Figure, new_figure

VARIANTS = {
    "cho": trials.Variant(Cho),
    "bahdanau": trials.Variant(Bahdanau),
    "transformer": trials.Variant(Transformer),
}
USUAL = {"steps": 500, "lr": 0.004, "warmup": 100, "layers": 2}
ENGLISH = "the animal didn't cross the street because it was {} ."
FRENCH = "l' animal n' a pas traversé la rue parce qu' {} ."
SHOWN = [
    Sentence(ENGLISH.format(a).split(), FRENCH.format(b).split(), set())
    for a, b in [("tired", "il était fatigué"), ("wide", "elle était large")]
]
LOOKS = {
    "encoder": 'encoder, from "it"',
    "cross": "decoder, at the English",
    "self": "decoder, at its own French",
}


def measure(args: argparse.Namespace) -> Result:
    notes: list[str] = []
    real = published.translator(args, ("en", "fr"), notes)
    train, test = riddles.riddles(*((1, 1) if args.quick else (20, 4)))
    pairs = [riddle.sentence for riddle in train]
    trained = trials.train_all(VARIANTS, pairs, args, **USUAL)

    rows: list[list[Cell]] = [["a coin", 50.0, 50.0, 25.0]]
    seen = [r for r in train if r.meant.feminine != r.other.feminine][: len(test)]
    for name, seeds in trained.items():
        old, new = (
            np.array([right(t, asked) for t in seeds]) for asked in (seen, test)
        )
        both = new[:, ::2] & new[:, 1::2]
        rows.append(
            [name, *((100 * x.mean(axis=1)).tolist() for x in (old, new, both))]
        )
    if real:
        correct = np.array(real_pronoun.right(real, test))
        both = correct[::2] & correct[1::2]
        rows.append([real.name, None, 100 * correct.mean(), 100 * both.mean()])
    title = f"The right pronoun, in % of {len(test)} riddles"
    columns = ["Model", "Seen pairs", "Unseen pairs", "Unseen, both adjectives"]
    answers = Table(title, columns, rows)

    rows = []
    found = [on_the_nouns(trial, test) for trial in trained["transformer"]]
    for kind, about in LOOKS.items():
        best = [max(heads[kind], key=lambda w: w[0] - w[1]) for heads in found]
        rows.append([about, *np.array(best).T.tolist()])
    title = (
        "The Transformer's mean weight on each noun as it chooses the pronoun, in the "
        "head of each kind that most favours the noun meant"
    )
    looks = Table(title, ["Attention", "Noun meant", "Other noun"], rows, ".2f")

    notes += [
        "A model is given the French up to the pronoun, and is right if the true one "
        "is the likelier. The nouns always differ in gender, and the unseen riddles "
        f"have {2 * riddles.HELD_OUT} pairs of them. Always to choose the first noun, "
        "the nearest, or il would score 50 there, and 0 for both adjectives.",
        trials.describe(trained, pairs),
    ]
    tables, figure = [answers, looks], new_figure(10, 9 if real else 6.2)
    ours: Any = figure
    if real:
        ours, theirs = ours.subfigures(2, height_ratios=[6.2, 2.8])
        head = real_pronoun.best_head(real, train)
        tables.append(real_pronoun.table(real, head, test, correct))
        real_pronoun.draw(theirs, real, head, [s.english for s in SHOWN])
    draw(ours, trained["transformer"][0])
    return Result(tables, figure, notes)


def right(trial: trials.Trial, asked: list[Riddle]) -> list[bool]:
    il, elle = (
        trial.surprise([riddle.answered(pronoun) for riddle in asked])
        for pronoun in ("il", "elle")
    )
    return [
        bool(b[r.place] < a[r.place]) == r.meant.feminine
        for r, a, b in zip(asked, il, elle, strict=True)
    ]


def looking(trial: trials.Trial, asked: list[Sentence]) -> dict[str, np.ndarray]:
    """Every head's weights (B, layers, H, words): in the encoder from "it", and in the
    decoder as it writes the pronoun. Its own words begin with BOS."""
    with trial.testing():
        _, maps = trial.model(*arrays(trial.examples(asked)))
    it = [s.english.index("it") for s in asked]
    il = [pronoun_place(s) for s in asked]
    found = {}
    for kind, queries in [("encoder", it), ("cross", il), ("self", il)]:
        layers = [a.numpy() for name, a in maps.items() if name.startswith(kind)]
        found[kind] = np.stack([a[range(len(asked)), :, queries] for a in layers], 1)
    return found


def on_the_nouns(trial: trials.Trial, asked: list[Riddle]) -> dict[str, np.ndarray]:
    """For each kind of attention, each head's mean weight on the noun meant and on the
    other, (layers H, 2). A noun's article counts too: in French it shows the gender."""
    means = {}
    for kind, weights in looking(trial, [r.sentence for r in asked]).items():
        found = []
        for (sentence, *nouns), a in zip(asked, weights, strict=True):
            places = [sentence.english.index(noun.english) for noun in nouns]
            if kind == "self":
                places = [1 + sentence.french.index(noun.french) for noun in nouns]
            found.append([a[..., i - 1 : i + 1].sum(axis=-1).ravel() for i in places])
        means[kind] = np.mean(found, axis=0).T
    return means


def draw(figure: Figure, trial: trials.Trial) -> None:
    weights = looking(trial, SHOWN)
    _, layers, heads, _ = weights["cross"].shape
    names = [f"{n + 1}.{h + 1}" for n in range(layers) for h in range(heads)]
    panels = figure.subplots(2, 3, sharey=True)
    for row, sentence in enumerate(SHOWN):
        place = pronoun_place(sentence)
        for axes, (kind, about) in zip(panels[row], LOOKS.items(), strict=True):
            words = [*sentence.english, "</s>"]
            if kind == "self":
                words = ["<s>", *sentence.french[:place]]
            grid = weights[kind][row].reshape(len(names), -1)[:, : len(words)]
            image = axes.imshow(grid, cmap="Blues", vmin=0, vmax=1, aspect="auto")
            axes.set_xticks(range(len(words)), words, rotation=90)
            axes.set_yticks(range(len(names)), names)
            axes.tick_params(length=0)
            axes.set_title(about if row == 0 else "", fontsize=11)
        p = np.exp(-trial.surprise([sentence])[0][place])
        answer = f"{sentence.english[-2]}: p({sentence.french[place]}) = {p:.2f}"
        panels[row, 0].set_ylabel(f"{answer}\n\nlayer.head")
    figure.colorbar(image, ax=panels, label="attention weight", shrink=0.6, pad=0.02)
    figure.suptitle("Where a Transformer looks to choose il or elle (synthetic corpus)")


EXPERIMENT = Experiment(
    "pronoun",
    '"The animal did not cross the street because it was tired / wide": is il or elle '
    "right on unseen pairs of nouns, and where do the heads look?",
    measure,
    published.add_flag,
    seeds=2,
)

if __name__ == "__main__":
    raise SystemExit(EXPERIMENT.main())
