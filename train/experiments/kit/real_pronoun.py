"""The pronoun riddles, put to a published T5 that has never seen our grammar."""

from typing import Any

import numpy as np

from tinyattn.mode import mode
from tinyattn.models import search

from ...console import say
from ...data import join_words
from ...data.tokenizers import capitalize
from . import charts
from .report import Report
from .riddles import Riddle

SEARCHED = 100  # riddles on which the head is chosen


def typed(words: list[str]) -> str:
    return capitalize(join_words(words))


def t5_is_right(run: Any, asked: list[Riddle]) -> list[bool]:
    """Given the French up to the pronoun, is the true one the likelier?"""

    def log_p(riddle: Riddle, pronoun: str) -> float:
        english, french, _ = riddle.answered(pronoun)
        source, target = (
            run.system.attended_ids(typed(english)),
            run.system.ids(typed(french)),
        )
        with mode.set(fused=run.system.may_fuse(run.system.code)):
            by_token, _ = search.force(run.model, source, target)
        return float(by_token[:-1].sum())  # without EOS

    return [(log_p(r, "elle") > log_p(r, "il")) == r.meant.feminine for r in asked]


def from_it(run: Any, words: list[str]) -> np.ndarray:
    """The encoder's weights from "it" to each word, (layers, heads, words)."""
    ends = [
        len(run.system.attended_ids(typed(words[: n + 1]))) for n in range(len(words))
    ]
    starts = [len(run.system.ids(run.tokenizer.prefix.strip())), *ends[:-1]]
    with run.model.evaluating(), mode.set(fused=run.system.may_fuse(run.system.code)):
        *_, maps = search.start(run.model, [run.system.attended_ids(typed(words))])
    it = ends[words.index("it")] - 1
    weights = np.stack([a.numpy()[0, :, it] for a in maps.values()])
    tokens = zip(starts, ends, strict=True)  # a word may have several
    return np.stack([weights[..., a:b].sum(axis=-1) for a, b in tokens], axis=-1)


def on_the_nouns(run: Any, asked: list[Riddle]) -> np.ndarray:
    """(riddles, layers, heads, 2): on the noun meant, and on the other."""
    found = []
    for (words, _, _), meant, other in asked:
        places = [words.index(noun.english) for noun in (meant, other)]
        found.append(from_it(run, words)[..., places])
    return np.array(found)


def report_on_t5(
    report: Report, figure: Any, run: Any, train: Any, test: Any, right: Any, shown: Any
) -> None:
    """Find the head that gives the noun meant the most weight in the `train` riddles.

    Make a table of it for the `test` riddles, and draw it for the `shown` sentences.
    """
    say(f"Looking through the heads of {run.system.name}...")
    some = train[:: 1 + len(train) // SEARCHED | 1]  # odd, to take both kinds
    meant = on_the_nouns(run, some)[..., 0].mean(axis=0)
    layer, head = np.unravel_index(meant.argmax(), meant.shape)
    where = f"encoder layer {layer + 1}, head {head + 1}"

    weights = on_the_nouns(run, test)[:, layer, head]
    rows = [  # riddles come in pairs: about the subject, and then about the object
        ["the subject", *weights[::2].mean(axis=0), np.mean(right[::2])],
        ["the object", *weights[1::2].mean(axis=0)[::-1], np.mean(right[1::2])],
    ]
    title = (
        f'{run.system.name}: the mean weight from "it" in {where}, which was chosen on'
    )
    columns = ['"it" means', "On the subject", "On the object", "Right pronoun"]
    report.rows(f"{title} other riddles than these", columns, rows, ".2f")

    title = f"{run.system.name}, {where}, and its translations"
    panels = charts.panels(figure, len(shown), title, sharey=True)
    for axes, (words, _, _) in zip(panels, shown, strict=True):
        axes.bar(range(len(words)), from_it(run, words)[layer, head], color=charts.BLUE)
        axes.set_xticks(range(len(words)), words, rotation=90)
        axes.set_title(run.translate([typed(words)])[0], fontsize=9, parse_math=False)
    panels[0].set(ylabel='weight from "it"', ylim=(0, 1))
