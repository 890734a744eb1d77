"""BLEU by the source's length, also beyond the lengths that were trained on."""

from itertools import pairwise
from statistics import fmean
from typing import Any, TypeAlias

from . import charts
from .report import Report
from .sentences import Sentence, held_out
from .trials import Trained, Trial

Bands: TypeAlias = dict[tuple[int, int], list[Sentence]]  # by (shortest, longest)
Styles: TypeAlias = dict[str, tuple[str, str]]


def bands(edges: list[int], size: int) -> Bands:
    """Sentences to test on. The edges 3, 6, 10 give the bands 4 to 6 and 7 to 10."""
    return {(a + 1, b): held_out(size, a + 1, b) for a, b in pairwise(edges)}


def report_bleu(
    report: Report, trained: Trained, tests: Bands, longest: int, styles: Styles
) -> Any:
    """A table, and a curve for each variant with its marker and colour in `styles`.

    Training sentences had up to `longest` words. Returns the axes, to give a title.
    """
    found = {f"{a} to {b}": trained.each(Trial.bleu, x) for (a, b), x in tests.items()}
    bleu = {name: [band[name] for band in found.values()] for name in trained}
    pairs = [sum(a <= len(s.english) <= b for s in trained.sentences) for a, b in tests]
    size = max(map(len, tests.values()))
    title = f"BLEU by the source's length, on {size} unseen sentences in each row"
    report.table(title, {"Words": list(found), "Training pairs": pairs, **bleu})
    end = max(b for _, b in tests)
    for (_, b), words in zip(tests, found, strict=True):
        if b in (longest, end):
            report.rank(f"BLEU on {words} words", found[words])

    [axes] = report.panels(1, (6.4, 4))
    axes.axvspan(longest, end, color="0.94", lw=0)
    text, middle = "longer than any\ntraining sentence", (longest + end) / 2
    axes.text(middle, 100, text, color=charts.GREY, ha="center", va="top")
    axes.set(xlabel="words in the source sentence", xlim=(0, end))
    axes.set(ylabel="BLEU", ylim=(0, 103))
    lengths = [fmean(len(s.english) for s in test) for test in tests.values()]
    for name, (marker, colour) in styles.items():
        charts.curve(axes, lengths, bleu[name], marker=marker, color=colour, label=name)
    axes.legend(frameon=False, loc="lower left")
    return axes
