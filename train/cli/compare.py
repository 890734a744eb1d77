"""Set runs side by side."""

import argparse
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from .. import comparison, load
from ..command import SHARED, add_shared, call, print_result, typed_text
from ..comparison import COSTS, SCORES, Entry, Row, draw_curves, title_of, values
from ..data.corpus import digest
from ..data.scores import NAMES, SHORT, main_measure
from ..data.significance import SHUFFLES, seeds_p_value
from ..errors import InputError
from ..experiments.kit import charts
from ..pictures import plots
from ..pictures.table import Table, wrapped
from ..published.hub import is_published
from ..systems.catalog import find_model


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "--data --langs --encoding --split --beam --device")
    add("runs", nargs="+", metavar="RUN", help="the first is the baseline")
    add("--model", action="append", **SHARED["--model"])
    add("--labels", nargs="+", default=[], help="a name for each run, or for each row")
    add("--out", metavar="FILE", help=f"a {plots.FIGURES} (default: compare.png)")
    add("--latex", type=Path, metavar="FILE.tex", help="also write the table there")


def main(args: argparse.Namespace) -> None:
    path = Path(args.out) if args.out else plots.free_name(Path("compare.png"))
    plots.check_name(path, plots.FIGURES)  # before the work, not after it
    plots.refuse_foreign(path)
    if args.latex:
        refuse_edited(args.latex)
    entries = open_runs(args)
    rows = comparison.labelled(entries, list(map(typed_text, args.labels)))
    first = entries[0]
    if args.data:
        pairs = call(first.run.system.read_pairs, args, sources=args.data)
        for entry in entries:
            entry.run.system.warn_of(pairs)
    else:
        pairs = comparison.shared_pairs(entries, args.split)
    for entry in entries:
        entry.test(pairs, args.beam, like=first)
        p = None if entry is first else comparison.p_value(first, entry, pairs)
        entry.figures["p_value"] = p
    measure = main_measure([target for _, target in pairs])
    result = {
        "split": args.split,
        "sentences": len(pairs),
        "signature": first.figures["signature"],
        "measure": measure,
        "rows": [as_json(row, rows[0], measure) for row in rows],
        "warnings": list(comparison.cautions(entries)),
        "figure": str(path),
    }
    data = args.data or next(e.plan.data for e in entries if e.has_data)
    table, notes = describe(rows, result, data)
    if not args.json:  # first, so that a picture that cannot be written loses nothing
        print(table, *map(wrapped, notes), sep="\n\n", end="\n\n")
    if args.latex:
        plots.write(signed(table.latex(notes)).encode(), args.latex)
    plots.save(draw(rows, args.split, measure), path)
    print_result(args, result, f"Figure: {path}")


def signed(latex: str) -> str:
    return f"% Written by tinyattn compare ({digest(latex)[:12]})\n{latex}"


def refuse_edited(path: Path) -> None:
    """Only a table of our own is replaced, and only if nobody has worked on it."""
    if path.suffix.lower() != ".tex":
        raise InputError(f"--latex needs a name that ends in .tex, not {path.name}.")
    text = path.read_text("utf-8", "replace") if path.exists() else signed("")
    if text != signed(text.partition("\n")[2]):
        raise InputError(f"{path} has your own text. Give --latex another name.")


def open_runs(args: argparse.Namespace) -> list[Entry]:
    """A published model is to translate what the runs were trained to."""
    own = [find_model(spec) for spec in args.model or ()]
    found = [Entry.read(r, args.device, own) for r in args.runs if not is_published(r)]
    langs = args.langs or (found[0].plan.languages if found else None)
    for i, name in enumerate(args.runs):
        if is_published(name):
            found.insert(i, Entry(name, load(name, args.device, langs=langs)))
    return found


def as_json(row: Row, first: Row, measure: str) -> dict[str, Any]:
    bleu, keys = values(row, "bleu"), [*COSTS, *SCORES, "p_value"]
    p = seeds_p_value(values(row, measure), values(first, measure))
    return {
        "label": title_of(row),
        "model": row[0].plan.model,
        "bleu": fmean(bleu),
        "bleu_std": stdev(bleu) if len(row) > 1 else None,
        "seeds_p_value": None if row is first else p,
        "runs": [
            {"run": entry.name, "seed": entry.plan.seed if entry.has_budget else None}
            | {key: entry.figures[key] for key in keys}
            for entry in row
        ],
    }


def describe(
    rows: list[Row], result: dict[str, Any], data: list[str] | None
) -> tuple[Table, list[str]]:
    synthetic = " (synthetic)" if data == ["toy"] else ""
    title = f"On {result['sentences']:,} {result['split']} sentences{synthetic}"
    columns = {
        "Run": list(map(title_of, rows)),
        "Model": [row[0].plan.model for row in rows],
        "Seeds": [len(row) if row[0].has_budget else None for row in rows],
        **comparison.columns(rows),
        "p": list(map(p_range, rows)),
    }
    table = Table(title, list(columns), list(zip(*columns.values(), strict=True)))
    measure = result["measure"]
    notes = [f"BLEU is {result['signature']}.", *[SHORT] * (measure != "bleu")]
    if len(rows) > 1:
        notes.append(
            f"p compares each run's {NAMES[measure]} with that of {rows[0][0].name}, "
            f"by approximate randomisation ({SHUFFLES:,} shuffles). It allows for the "
            "choice of sentences, and not for the luck of a seed."
        )
    for row, found in zip(rows, result["rows"], strict=True):
        if len(row) > 1:
            seeds = f"{', '.join(entry.name for entry in row)} differ only in seed"
            notes.append(f"{seeds}, and share a row: mean ± standard deviation.")
        if (p := found["seeds_p_value"]) is not None:
            gap = fmean(values(row, measure)) - fmean(values(rows[0], measure))
            notes.append(
                f"{title_of(row)} against {title_of(rows[0])}: the difference in "
                f"{NAMES[measure]}, {gap:+.1f}, is "
                f"{'beyond' if p < 0.05 else 'within'} the spread of their seeds "
                f"(Welch's t-test, p = {p:.3f})."
            )
    return table, notes + result["warnings"]


def p_range(row: Row) -> str:
    if row[0].figures["p_value"] is None:
        return "baseline"
    ends = min(values(row, "p_value")), max(values(row, "p_value"))
    return " to ".join(dict.fromkeys(f"{max(p, 0.001):.3f}" for p in ends))


def draw(rows: list[Row], split: str, measure: str) -> plots.Figure:
    """A colour for each row. A system that has no curve is a level line."""
    from matplotlib.lines import Line2D

    figure = plots.new_figure(9, 3.7 + 0.22 * len(rows) / 2)
    loss, score = charts.panels(figure, 2, sharex=True)
    keys, labels = [], []
    for i, row in enumerate(rows):
        first, colour = row[0], f"C{i % 10}"
        draw_curves(loss, row, "loss", color=colour, linewidth=1.2)
        draw_curves(score, row, f"val_{measure}", color=colour, marker="o", ms=4)
        label = title_of(row) + f" ({len(row)} seeds, mean ± SD)" * (len(row) > 1)
        if not first.log:
            score.axhline(first.figures[measure], color=colour, linestyle="--")
            label += f" (final {split} {NAMES[measure]})"
        keys.append(Line2D([], [], color=colour, linestyle="-" if first.log else "--"))
        labels.append(label)
    loss.set(ylabel="training loss per token", xlim=(0, None), ylim=(0, None))
    score.set(ylabel=f"validation {NAMES[measure]} (greedy)", ylim=(0, None))
    legend = charts.legend_below(figure, keys, ["run"] * len(keys))
    style = plots.as_typed("".join(labels))
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **style)  # a legend would drop a name that begins with _
    return figure
