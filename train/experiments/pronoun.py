"""
"The animal did not cross the street because it was tired / wide": is il or elle
right on unseen pairs of nouns, and where do the heads look?

French must say what "it" stands for, by choosing il or elle.

The models train on riddles.py's sentences. In the test, the two nouns differ in gender
and have never met in training, so a model must join the adjective to the right one.
A published T5, which has learned from real text, gets the same test.
"""

from typing import Any

import numpy as np

from tinyattn.models import Bahdanau, Cho, Transformer
from tinyattn.train.experiments.kit import Args, Report, charts, main, published
from tinyattn.train.experiments.kit.real_pronoun import report_on_t5, t5_is_right
from tinyattn.train.experiments.kit.riddles import HELD_OUT, Riddle, place_of, riddles
from tinyattn.train.experiments.kit.sentences import Sentence
from tinyattn.train.experiments.kit.trials import Trial, Variant, train_all

VARIANTS = {cls.__name__.lower(): Variant(cls) for cls in (Cho, Bahdanau, Transformer)}
SEEDS = 2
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


flags = published.add_flag


def measure(args: Args, report: Report) -> None:
    t5 = published.translator(args, report, ("en", "fr"))
    train, test = riddles(*((1, 1) if args.quick else (20, 4)))
    trained = train_all(args, report, VARIANTS, [r.sentence for r in train], **USUAL)

    seen = [r for r in train if r.meant.feminine != r.other.feminine][: len(test)]
    old, new = trained.each(right, seen), trained.each(right, test)
    rows: list[Any] = [["a coin", 50.0, 50.0, 25.0]]
    rows += [[name, shares(old[name])[0], *shares(new[name])] for name in trained]
    if t5:
        correct = t5_is_right(t5, test)
        rows.append([t5.system.name, None, *shares(correct)])
    columns = ["Model", "Seen pairs", "Unseen pairs", "Unseen, both adjectives"]
    report.rows(f"The right pronoun, in % of {len(test)} riddles", columns, rows)
    report.rank("% right on unseen pairs", {row[0]: row[2] for row in rows})

    rows = []
    found = [on_the_nouns(trial, test) for trial in trained["transformer"]]
    for kind, about in LOOKS.items():
        best = [max(heads[kind], key=lambda w: w[0] - w[1]) for heads in found]
        rows.append([about, *np.array(best).T.tolist()])
    title = (
        "The Transformer's mean weight on each noun as it chooses the pronoun, in the "
        "head of each kind that most favours the noun meant"
    )
    report.rows(title, ["Attention", "Noun meant", "Other noun"], rows, ".2f")
    report.note(
        "A model is given the French up to the pronoun, and is right if the true one "
        "is the likelier. The nouns always differ in gender, and the unseen riddles "
        f"have {2 * HELD_OUT} pairs of them. Always to choose the first noun, "
        "the nearest, or il would score 50 there, and 0 for both adjectives."
    )

    ours = report.figure
    ours.set_size_inches(10, 9 if t5 else 6.2)
    if t5:
        ours, theirs = ours.subfigures(2, height_ratios=[6.2, 2.8])
        report_on_t5(report, theirs, t5, train, test, correct, SHOWN)
    draw(ours, trained["transformer"][0])


def shares(correct: Any) -> list[Any]:
    """The % of riddles that are right, and of pairs of them in which both are right."""
    one = np.array(correct)  # (riddles,), or (seeds, riddles)
    both = one[..., ::2] & one[..., 1::2]
    return [(100 * x.mean(axis=-1)).tolist() for x in (one, both)]


def right(trial: Trial, asked: list[Riddle]) -> Any:
    def surprise(pronoun: str) -> np.ndarray:
        losses = trial.surprise([riddle.answered(pronoun) for riddle in asked])
        return np.array([row[-2] for row in losses])  # the last one is EOS's

    return (surprise("elle") < surprise("il")) == [r.meant.feminine for r in asked]


def looking(trial: Trial, asked: list[Sentence]) -> dict[str, np.ndarray]:
    """Every head's weights (B, layers, H, words): in the encoder from "it", and in the
    decoder as it writes the pronoun. Its own words begin with BOS."""
    maps = trial.maps(asked)
    it = [s.english.index("it") for s in asked]
    il = [place_of(s) for s in asked]
    found = {}
    for kind, queries in [("encoder", it), ("cross", il), ("self", il)]:
        layers = [a for name, a in maps.items() if name.startswith(kind)]
        found[kind] = np.stack([a[range(len(asked)), :, queries] for a in layers], 1)
    return found


def on_the_nouns(trial: Trial, asked: list[Riddle]) -> dict[str, np.ndarray]:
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


def draw(figure: Any, trial: Trial) -> None:
    weights = looking(trial, SHOWN)
    _, layers, heads, _ = weights["cross"].shape
    names = [f"{n + 1}.{h + 1}" for n in range(layers) for h in range(heads)]
    title = "Where a Transformer looks to choose il or elle (synthetic corpus)"
    panels = charts.panels(figure, 3, title, nrows=2, sharey=True)
    for row, sentence in enumerate(SHOWN):
        place = place_of(sentence)
        for axes, (kind, about) in zip(panels[3 * row :], LOOKS.items(), strict=False):
            words = [*sentence.english, "</s>"]
            if kind == "self":
                words = ["<s>", *sentence.french[:place]]
            grid = weights[kind][row].reshape(len(names), -1)[:, : len(words)]
            image = charts.heat(axes, grid, names, words, turn=90)
            axes.set_title(about if row == 0 else "", fontsize=11)
        p = np.exp(-trial.surprise([sentence])[0][place])
        answer = f"{sentence.english[-2]}: p({sentence.french[place]}) = {p:.2f}"
        panels[3 * row].set_ylabel(f"{answer}\n\nlayer.head")
    figure.colorbar(image, ax=panels, label="attention weight", shrink=0.6, pad=0.02)


if __name__ == "__main__":
    main()
