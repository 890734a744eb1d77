"""`tinyattn compare`: a table of runs, and their learning curves."""

import argparse
import copy
import json
import statistics
from pathlib import Path
from typing import Any

from .. import comparison
from ..command import SHARED, add_shared
from ..comparison import COSTS, Entry, Row, draw_curves, typical, values
from ..data.scores import NAMES, SHORT, main_measure
from ..data.significance import SHUFFLES, seeds_p_value
from ..errors import InputError
from ..pictures import plots
from ..pictures.plots import Figure
from ..pictures.table import Cell, Table, wrapped
from ..published.hub import is_published
from ..systems.catalog import find_model

ABOUT = "Set runs side by side."


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "--data --langs --encoding --beam --device")
    add("runs", nargs="+", metavar="RUN", help="the first is the baseline")
    add("--model", action="append", **SHARED["--model"])
    add("--split", choices=["val", "test"], default="test")
    add("--out", metavar="FILE", help="the curves' .png or .svg (default: compare.png)")


def main(args: argparse.Namespace) -> None:
    path = Path(args.out) if args.out else plots.free_name(Path("compare.png"))
    plots.check_name(path)  # before the work, not after it
    if path.resolve() in [Path(name).resolve() for name in args.data or ()]:
        raise InputError(f"{path} is the data. Give --out another name.")
    own = [find_model(spec)[1] for spec in args.model or ()]
    ours = {
        r: Entry.read(r, args.device, own) for r in args.runs if not is_published(r)
    }
    # A published model is to translate what the runs were trained to.
    langs = args.langs or next((entry.plan.languages for entry in ours.values()), None)
    entries = [
        copy.copy(ours[run])
        if run in ours
        else Entry.read(run, args.device, langs=langs)
        for run in args.runs
    ]
    if args.data:
        pairs = entries[0].run.read_pairs(
            args.data, args.split, args.langs, args.encoding
        )
        for entry in entries:
            entry.run.warn_of(pairs)
    else:
        pairs = comparison.shared_pairs(entries, args.split)
    first = entries[0]
    for entry in entries:
        entry.translate(pairs, args.beam)
        entry.score(pairs)
        p = None if entry is first else comparison.p_value(first, entry, pairs)
        entry.figures["p_value"] = p
    rows = comparison.in_rows(entries)
    measure = main_measure([target for _, target in pairs])
    result = {
        "split": args.split,
        "sentences": len(pairs),
        "signature": first.figures["signature"],
        "measure": measure,
        "rows": [as_json(row, rows[0], measure) for row in rows],
        "warnings": comparison.cautions(entries),
        "figure": str(path),
    }
    if not args.json:  # first, so that a picture that cannot be written loses nothing
        data = args.data or next(iter(ours.values())).plan.data
        print(describe(rows, result, data), end="\n\n")
    plots.save(draw(rows, args.split, measure), path)
    print(json.dumps(result) if args.json else f"Figure: {path}")


def as_json(row: Row, first: Row, measure: str) -> dict[str, Any]:
    bleu, keys = values(row, "bleu"), [*COSTS, "bleu", "chrf", "exact_match", "p_value"]
    p = seeds_p_value(values(row, measure), values(first, measure))
    return {
        "model": row[0].plan.model,
        "bleu": statistics.fmean(bleu),
        "bleu_std": statistics.stdev(bleu) if len(row) > 1 else None,
        "seeds_p_value": None if row is first else p,
        "runs": [
            {"run": entry.name, "seed": entry.plan.seed if entry.has_budget else None}
            | {key: entry.figures[key] for key in keys}
            for entry in row
        ],
    }


def describe(rows: list[Row], result: dict[str, Any], data: list[str]) -> str:
    synthetic = " (synthetic)" if data == ["toy"] else ""
    title = f"On {result['sentences']:,} {result['split']} sentences{synthetic}"
    columns = ["Run", "Model", "Seeds", "Parameters", "Steps", "Tokens seen"]
    columns += ["Seconds", "BLEU", "chrF", "Exact", "p"]
    cells: list[list[Cell]] = [
        [
            *(row[0].name, row[0].plan.model, len(row) if row[0].has_budget else None),
            *(typical(row, key) for key in COSTS),
            *(values(row, key) for key in NAMES),
            p_range(row),
        ]
        for row in rows
    ]
    measure = result["measure"]
    notes = [f"BLEU is {result['signature']}.", *[SHORT] * (measure != "bleu")]
    if len(rows) > 1:
        notes.append(
            f"p compares each run's {NAMES[measure]} with that of {rows[0][0].name}, "
            f"by approximate randomisation ({SHUFFLES:,} shuffles). It allows for the "
            "choice of sentences, and not for the luck of a seed."
        )
    notes += [
        f"{', '.join(entry.name for entry in row)} differ only in seed, and share a "
        "row: mean ± standard deviation."
        for row in rows
        if len(row) > 1
    ]
    for row, found in zip(rows, result["rows"], strict=True):
        if (p := found["seeds_p_value"]) is not None:
            mine, theirs = (
                statistics.fmean(values(r, measure)) for r in (row, rows[0])
            )
            notes.append(
                f"{row[0].name} against {rows[0][0].name}: the difference in "
                f"{NAMES[measure]}, {mine - theirs:+.1f}, is "
                f"{'beyond' if p < 0.05 else 'within'} the spread of their seeds "
                f"(Welch's t-test, p = {p:.3f})."
            )
    paragraphs = map(wrapped, notes + result["warnings"])
    return "\n\n".join([str(Table(title, columns, cells)), *paragraphs])


def p_range(row: Row) -> str:
    if row[0].figures["p_value"] is None:
        return "baseline"
    ends = min(values(row, "p_value")), max(values(row, "p_value"))
    return " to ".join(dict.fromkeys(f"{max(p, 0.001):.3f}" for p in ends))


def draw(rows: list[Row], split: str, measure: str) -> Figure:
    """A colour for each row. A system that has no curve is a level line."""
    from matplotlib.lines import Line2D

    figure = plots.new_figure(9, 3.7 + 0.22 * len(rows) / 2)
    loss, score = figure.subplots(1, 2, sharex=True)
    keys, labels = [], []
    for i, row in enumerate(rows):
        first, colour = row[0], f"C{i % 10}"
        draw_curves(loss, row, "loss", color=colour, linewidth=1.2)
        draw_curves(
            score, row, f"val_{measure}", color=colour, marker="o", markersize=4
        )
        label = first.name + f" ({len(row)} seeds)" * (len(row) > 1)
        if not first.log:
            score.axhline(first.figures[measure], color=colour, linestyle="--")
            label += f" (final {split} {NAMES[measure]})"
        keys.append(Line2D([], [], color=colour, linestyle="-" if first.log else "--"))
        labels.append(label)
    loss.set(ylabel="training loss per token", xlim=(0, None), ylim=(0, None))
    score.set(ylabel=f"validation {NAMES[measure]} (greedy)", ylim=(0, None))
    for panel in (loss, score):
        panel.spines[["top", "right"]].set_visible(False)
    legend = figure.legend(
        keys, ["run"] * len(keys), loc="outside lower center", ncols=2, frameon=False
    )
    style = plots.as_typed("".join(labels))
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **style)  # a legend would drop a name that begins with _
    return figure
