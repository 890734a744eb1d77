"""Attention as word alignment (Bahdanau et al., figure 3), beside the IBM models.

No model is shown a link. The toy grammar knows which word translates which, so every
method can be scored: a network is made to write the reference, and each French word is
linked to the English word that got the most weight.
"""

import argparse

import numpy as np

from tinyattn.models.bahdanau import Bahdanau
from tinyattn.models.classic.ibm import IBM
from tinyattn.models.classic.links import Links, flip, symmetrise
from tinyattn.train.experiments.kit import charts, sentences, trials
from tinyattn.train.experiments.kit.harness import Cell, Experiment, Result, Table
from tinyattn.train.experiments.kit.sentences import Sentence, error_rate, strongest
from tinyattn.train.pictures.plots import Figure, new_figure

VARIANTS = {"attention": trials.Variant(Bahdanau)}
USUAL = {"steps": 1600, "hidden": 128, "dropout": 0.1}
LONGEST = 30
ENGLISH = "the agreement on the European economic area was signed in August ."
FRENCH = "l' accord sur la zone économique européenne a été signé en août ."
LINKED_TO = [0, 1, 2, 3, 6, 5, 4, 7, 7, 8, 9, 10, 11]  # for each French word
SHOWN = Sentence(
    ENGLISH.lower().split(), FRENCH.split(), {(i, j) for j, i in enumerate(LINKED_TO)}
)
PHRASE, PLACES = "european economic area", (4, 5, 6)


def measure(args: argparse.Namespace) -> Result:
    size, pairs = (10, 100) if args.quick else (500, 20_000)
    test = [SHOWN, *sentences.held_out(size - 1, 4, LONGEST)]
    train = sentences.training_set(pairs, LONGEST, without=test)
    train = [s for s in train if PHRASE not in " ".join(s.english)]
    trained = trials.train_all(VARIANTS, train, args, **USUAL)

    # For each method and each seed, the links of every test sentence.
    found = {"the diagonal": [[diagonal(s) for s in test]]}
    found |= {name: [links] for name, links in ibm_links(train, test).items()}
    for name, seeds in trained.items():
        found[name] = [list(map(strongest, t.attention(test))) for t in seeds]
    errors = {name: [error_rate(x, test) for x in found[name]] for name in found}
    rows: list[list[Cell]] = [
        [
            name,
            errors[name],
            [moved_and_found(links, test) for links in seeds],
            " / ".join(dict.fromkeys(pointed_at(links[0]) for links in seeds)),
        ]
        for name, seeds in found.items()
    ]
    title = f"Links found in {size} pairs, against the grammar's own"
    columns = ["Method", "AER %", "Moved words right %", "zone économique européenne"]

    best = [{(i, j) for j, i in dict(flip(s.links)).items()} for s in test]
    notes = [
        "AER is the alignment error rate: 0 is perfect, and one link for each French "
        f"word can get no lower than {error_rate(best, test):.1f}. A moved word has "
        "changed places with another. The last column has the English words that those "
        "three were linked to; where seeds differ, a slash parts their answers.",
        f'The networks never trained on "{PHRASE}", nor on any test pair. The IBM '
        "models, as is usual, also train on the text of the test pairs.",
        trials.describe(trained, train),
    ]
    [weights] = trained["attention"][0].attention([SHOWN])
    figure = draw(weights, found["IBM Model 2"][0][0], errors)
    return Result([Table(title, columns, rows)], figure, notes)


def diagonal(sentence: Sentence) -> Links:
    """The guess that reads no word: as far along the English as along the French."""
    S, T = len(sentence.english), len(sentence.french)
    return {(int((j + 0.5) * S / T), j) for j in range(T)}


def ibm_links(train: list[Sentence], test: list[Sentence]) -> dict[str, list[Links]]:
    """Like attention, P(French | English) looks for each French word's source."""
    forward = IBM([(s.french, s.english) for s in test + train])
    model1 = list(map(flip, forward.fit(5, 0).links()[: len(test)]))
    model2 = list(map(flip, forward.fit(0, 5).links()[: len(test)]))
    backward = IBM([(s.english, s.french) for s in test + train]).fit(5, 5).links()
    both = list(map(symmetrise, model2, backward))
    return {"IBM Model 1": model1, "IBM Model 2": model2, "Model 2, both ways": both}


def moved(gold: Links) -> set[int]:
    """The French words that have wholly changed places with some other."""
    sources = {j: [i for i, k in gold if k == j] for _, j in gold}
    crossed = [
        (j, k)
        for j in sources
        for k in sources
        if j < k and min(sources[j]) > max(sources[k])
    ]
    return {j for both in crossed for j in both}


def moved_and_found(found: list[Links], test: list[Sentence]) -> float:
    """The % of moved words that were given a right link."""
    hits = [
        any(j == k for _, k in links & s.links)
        for links, s in zip(found, test, strict=True)
        for j in moved(s.links)
    ]
    return 100 * sum(hits) / len(hits)


def pointed_at(links: Links) -> str:
    words = ([SHOWN.english[i] for i, j in sorted(links) if j == k] for k in PLACES)
    return " ".join("+".join(linked) or "-" for linked in words)


def draw(weights: np.ndarray, ibm: Links, errors: dict[str, list[float]]) -> Figure:
    from matplotlib.patches import Rectangle

    english, french = [*ENGLISH.split(), "</s>"], FRENCH.split()
    chosen = np.zeros((len(french), len(english) - 1))
    for i, j in ibm:
        chosen[j, i] = 1
    figure = new_figure(9.2, 5.5)
    panels = figure.subplots(1, 2, sharey=True, width_ratios=[13, 12])
    for axes, grid, title, error in [
        (panels[0], weights[:-1], "Bahdanau's attention", errors["attention"]),
        (panels[1], chosen, "IBM Model 2's links", errors["IBM Model 2"]),
    ]:
        image = axes.imshow(grid, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for i, j in SHOWN.links:
            gold = Rectangle((i - 0.5, j - 0.5), 1, 1, fill=False, lw=1.4, zorder=3)
            axes.add_patch(gold).set(edgecolor=charts.ORANGE, clip_on=False)
        words = english[: grid.shape[1]]
        axes.set_xticks(range(len(words)), words, rotation=90)
        axes.set_yticks(range(len(french)), french)
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_color("0.7")
        title += f"\nerror rate over the test set: {np.mean(error):.0f}%"
        axes.set_xlabel(title, fontsize=11, labelpad=8)
        for labels in axes.get_xticklabels(), axes.get_yticklabels():
            for label in labels[PLACES[0] : PLACES[-1] + 1]:
                label.set_fontweight("bold")
    figure.colorbar(image, ax=panels, label="weight", shrink=0.6, pad=0.02)
    about = "true link, which no model was shown (synthetic corpus)"
    figure.legend([gold], [about], loc="outside lower center", frameon=False)
    return figure


EXPERIMENT = Experiment(
    "alignment",
    'Does attention find "zone économique européenne"? What is its error rate against '
    "gold links, beside IBM's?",
    measure,
    seeds=3,
)

if __name__ == "__main__":
    raise SystemExit(EXPERIMENT.main())
