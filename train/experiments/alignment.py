"""Does attention find "zone économique européenne"? What is its error rate against gold
links, beside IBM's?

This is figure 3 of Bahdanau et al., beside the IBM models.
No model is shown a link. The toy grammar knows which word translates which, so every
method can be scored: a network is made to write the reference, and each French word is
linked to the English word that got the most weight.
"""

from itertools import combinations
from typing import Any

import numpy as np

from tinyattn.models import Bahdanau
from tinyattn.models.classic.ibm import IBM
from tinyattn.models.classic.links import Links, flip, symmetrise
from tinyattn.train.experiments.kit import Args, Report, charts, main, sentences
from tinyattn.train.experiments.kit.sentences import Sentence, error_rate
from tinyattn.train.experiments.kit.trials import Trial, Variant, train_all

VARIANTS = {"attention": Variant(Bahdanau)}
USUAL = {"steps": 1600, "hidden": 128, "dropout": 0.1}
SEEDS = 3
LONGEST = 30
ENGLISH = "the agreement on the European economic area was signed in August ."
FRENCH = "l' accord sur la zone économique européenne a été signé en août ."
LINKED_TO = [0, 1, 2, 3, 6, 5, 4, 7, 7, 8, 9, 10, 11]  # for each French word
GOLD = {(i, j) for j, i in enumerate(LINKED_TO)}
SHOWN = Sentence(ENGLISH.lower().split(), FRENCH.split(), GOLD)
PHRASE, PLACES = "european economic area", (4, 5, 6)


def measure(args: Args, report: Report) -> None:
    size, pairs = (10, 100) if args.quick else (500, 20_000)
    test = [SHOWN, *sentences.held_out(size - 1, 4, LONGEST)]
    train = sentences.training_set(pairs, LONGEST, without=test)
    train = [s for s in train if PHRASE not in " ".join(s.english)]
    trained = train_all(args, report, VARIANTS, train, **USUAL)

    # For each method and each seed, the links of every test sentence.
    plain = {"the diagonal": [diagonal(s) for s in test]} | ibm_links(train, test)
    found = {name: [x] for name, x in plain.items()} | trained.each(Trial.links, test)
    errors = {name: [error_rate(x, test) for x in found[name]] for name in found}
    rows = []
    for name, seeds in found.items():
        moved = [moved_and_found(links, test) for links in seeds]
        words = dict.fromkeys(pointed_at(links[0]) for links in seeds)
        rows.append([name, errors[name], moved, " / ".join(words)])

    columns = ["Method", "AER %", "Moved words right %", "zone économique européenne"]
    title = f"Links found in {size} pairs, against the grammar's own"
    report.rows(title, columns, rows)
    report.rank("AER", errors, best=min)
    best = [{(i, j) for j, i in dict(flip(s.links)).items()} for s in test]
    report.note(
        "AER is the alignment error rate: 0 is perfect, and one link for each French "
        f"word can get no lower than {error_rate(best, test):.1f}. A moved word has "
        "changed places with another. The last column has the English words that those "
        "three were linked to; where seeds differ, a slash parts their answers.",
        f'The networks never trained on "{PHRASE}", nor on any test pair. The IBM '
        "models, as is usual, also train on the text of the test pairs.",
    )

    panels = report.panels(2, (9.2, 5.5), sharey=True, width_ratios=[13, 12])
    [weights] = trained["attention"][0].attention([SHOWN])
    draw(panels[0], weights[:-1], "Bahdanau's attention", errors["attention"])
    chosen = np.zeros((len(SHOWN.french), len(SHOWN.english)))
    for i, j in found["IBM Model 2"][0][0]:
        chosen[j, i] = 1
    image = draw(panels[1], chosen, "IBM Model 2's links", errors["IBM Model 2"])
    report.figure.colorbar(image, ax=panels, label="weight", shrink=0.6, pad=0.02)
    about = "true link, which no model was shown (synthetic corpus)"
    charts.legend_below(report.figure, panels[1].patches[:1], [about])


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
    pairs = combinations(sorted(sources), 2)
    crossed = [(j, k) for j, k in pairs if min(sources[j]) > max(sources[k])]
    return {j for both in crossed for j in both}


def moved_and_found(found: list[Links], test: list[Sentence]) -> float:
    """The % of moved words that were given a right link."""
    hits = []
    for links, s in zip(found, test, strict=True):
        hits += [j in {k for _, k in links & s.links} for j in moved(s.links)]
    return 100 * sum(hits) / len(hits)


def pointed_at(links: Links) -> str:
    words = ([SHOWN.english[i] for i, j in sorted(links) if j == k] for k in PLACES)
    return " ".join("+".join(linked) or "-" for linked in words)


def draw(axes: Any, grid: np.ndarray, title: str, errors: list[float]) -> Any:
    """The weights for SHOWN, with its true links outlined."""
    from matplotlib.patches import Rectangle

    english = [*ENGLISH.split(), "</s>"][: grid.shape[1]]
    image = charts.heat(axes, grid, SHOWN.french, english, turn=90)
    for i, j in GOLD:
        box = Rectangle((i - 0.5, j - 0.5), 1, 1, fill=False, lw=1.4, zorder=3)
        axes.add_patch(box).set(edgecolor=charts.ORANGE, clip_on=False)
    axes.tick_params(labeltop=True, labelbottom=False)
    axes.spines[:].set_color("0.7")
    title += f"\nerror rate over the test set: {np.mean(errors):.0f}%"
    axes.set_xlabel(title, fontsize=11, labelpad=8)
    for labels in axes.get_xticklabels(), axes.get_yticklabels():
        for label in labels[PLACES[0] : PLACES[-1] + 1]:
            label.set_fontweight("bold")
    return image


if __name__ == "__main__":
    main()
