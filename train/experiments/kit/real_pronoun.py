"""The pronoun riddles, put to a published T5 that has never seen our grammar."""

from typing import Any

import numpy as np

from tinyattn import fused
from tinyattn.models import search

from ...console import say
from ...data import join_words
from ...data.tokenizers import capitalize
from ...systems.pretrained import TextToTextRun
from .harness import Cell, Table
from .riddles import Riddle

SEARCHED = 100  # riddles on which the head is chosen


def typed(words: list[str]) -> str:
    return capitalize(join_words(words))


def right(run: TextToTextRun, asked: list[Riddle]) -> list[bool]:
    """Given the French up to the pronoun, is the true one the likelier?"""

    def log_p(riddle: Riddle, pronoun: str) -> float:
        english, french, _ = riddle.answered(pronoun)
        source, target = run.attended_ids(typed(english)), run.ids(typed(french))
        with fused.enabled(run.uses_twins()):
            by_token, _ = search.force(run.model, source, target)
        return float(by_token[:-1].sum())  # without EOS

    return [(log_p(r, "elle") > log_p(r, "il")) == r.meant.feminine for r in asked]


def from_it(run: TextToTextRun, words: list[str]) -> np.ndarray:
    """The encoder's weights from "it" to each word, (layers, heads, words)."""
    ends = [len(run.attended_ids(typed(words[: n + 1]))) for n in range(len(words))]
    starts = [len(run.ids(run.tokenizer.prefix.strip())), *ends[:-1]]
    with run.model.evaluating(), fused.enabled(run.uses_twins()):
        *_, maps = search.start(run.model, [run.attended_ids(typed(words))])
    it = ends[words.index("it")] - 1
    weights = np.stack([a.numpy()[0, :, it] for a in maps.values()])
    tokens = zip(starts, ends, strict=True)  # a word may have several
    return np.stack([weights[..., a:b].sum(axis=-1) for a, b in tokens], axis=-1)


def on_the_nouns(run: TextToTextRun, asked: list[Riddle]) -> np.ndarray:
    """(riddles, layers, heads, 2): on the noun meant, and on the other."""
    found = []
    for (words, _, _), meant, other in asked:
        places = [words.index(noun.english) for noun in (meant, other)]
        found.append(from_it(run, words)[..., places])
    return np.array(found)


def best_head(run: TextToTextRun, riddles: list[Riddle]) -> tuple[int, int]:
    """The head that gives the noun meant the most weight."""
    say(f"Looking through the heads of {run.name}...")
    some = riddles[:: 1 + len(riddles) // SEARCHED | 1]  # odd, to take both kinds
    weights = on_the_nouns(run, some)[..., 0].mean(axis=0)
    layer, head = np.unravel_index(weights.argmax(), weights.shape)
    return int(layer), int(head)


def table(
    run: TextToTextRun, head: tuple[int, int], test: list[Riddle], correct: np.ndarray
) -> Table:
    """Riddles come in pairs: about the subject, and then about the object."""
    weights = on_the_nouns(run, test)[:, head[0], head[1]]
    rows: list[list[Cell]] = [
        ["the subject", *weights[::2].mean(axis=0), correct[::2].mean()],
        ["the object", *weights[1::2].mean(axis=0)[::-1], correct[1::2].mean()],
    ]
    title = (
        f'{run.name}: the mean weight from "it" in encoder layer {head[0] + 1}, head '
        f"{head[1] + 1}, which was chosen on other riddles than these"
    )
    columns = ['"it" means', "On the subject", "On the object", "Right pronoun"]
    return Table(title, columns, rows, ".2f")


def draw(
    figure: Any, run: TextToTextRun, head: tuple[int, int], shown: list[list[str]]
) -> None:
    outputs = run.translate([typed(words) for words in shown])
    panels = figure.subplots(1, len(shown), sharey=True)
    for axes, words, output in zip(panels, shown, outputs, strict=True):
        axes.bar(range(len(words)), from_it(run, words)[head], color="#1f66b0")
        axes.set_xticks(range(len(words)), words, rotation=90)
        axes.set_title(output, fontsize=9, parse_math=False)
        axes.set_ylim(0, 1)
    panels[0].set_ylabel('weight from "it"')
    where = f"encoder layer {head[0] + 1}, head {head[1] + 1}"
    figure.suptitle(f"{run.name}, {where}, and its translations")
