"""Set runs side by side."""

import argparse
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from .. import comparison, load
from ..command import SHARED, add_shared, call, print_result, typed_text
from ..comparison import BITS, Entry, Row, draw_curves, title_of, values
from ..data import Pair
from ..data.corpus import digest
from ..data.scores import NAMES, SHORT, main_measure
from ..data.significance import SHUFFLES, seeds_p_value
from ..errors import InputError
from ..experiments.kit import charts
from ..pictures import plots
from ..pictures.table import Table, wrapped
from ..published.hub import is_published
from ..systems.catalog import find_model

MEASURES = NAMES | {BITS: "bits per byte"}


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "--data --langs --encoding --split --beam --device")
    add("runs", nargs="+", metavar="RUN", help="the first is the baseline")
    add("--model", action="append", **SHARED["--model"])
    add("--block-size", type=int, metavar="N", help="score running text, in windows")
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
    if len({entry.run.can("search") for entry in entries}) > 1:
        raise InputError("A language model and a translator have no score in common.")
    translates = entries[0].run.can("search")
    pairs = (score_translators if translates else score_languages)(entries, args)
    measure = main_measure([target for _, target in pairs]) if translates else BITS
    result = {
        "split": args.split,
        "sentences": len(pairs),
        "bytes": sum(len(target.encode()) for _, target in pairs),
        "signature": entries[0].figures.get("signature"),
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


def pairs_for(
    entries: list[Entry], reader: Any, args: argparse.Namespace
) -> list[Pair]:
    if not args.data:
        return comparison.shared_pairs(entries, args.split)
    pairs: list[Pair] = call(reader.read_pairs, args, sources=args.data)
    for entry in entries:
        entry.run.system.warn_of(pairs)
    return pairs


def score_translators(entries: list[Entry], args: argparse.Namespace) -> list[Pair]:
    if args.block_size:
        raise InputError("--block-size is for language models. Leave it out.")
    first = entries[0]
    pairs = pairs_for(entries, first.run.system, args)
    for entry in entries:
        entry.test(pairs, args.beam, like=first)
        p = None if entry is first else comparison.p_value(first, entry, pairs)
        entry.figures["p_value"] = p
    return pairs


def score_languages(entries: list[Entry], args: argparse.Namespace) -> list[Pair]:
    """All get the same text: running text if any reads that, and otherwise lines."""
    if args.beam or args.langs:
        raise InputError("A language model has no use for --beam or --langs.")
    systems = [entry.run.able("opening") for entry in entries]
    if args.block_size and not (args.data or any(x.window for x in systems)):
        raise InputError("These runs have no running text. Give --data.")
    # Our own tokenisers tidy the spaces of a line, so the others get it tidied too.
    reader = max(systems, key=lambda x: (x.window > 0, not x.published))
    if args.block_size is not None:
        reader = reader.in_windows(args.block_size)
        for system in systems:
            system.window = 0
    pairs = comparison.common_text(
        entries, pairs_for(entries, reader, args), reader.window
    )
    for entry in entries:
        entry.test_language(pairs)
    return pairs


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
    known = [e.plan.languages for e in found if e.run.can("search")]
    langs = args.langs or (known[0] if known else None)
    for i, name in enumerate(args.runs):
        if is_published(name):
            found.insert(i, Entry(name, load(name, args.device, langs=langs)))
    return found


def as_json(row: Row, first: Row, measure: str) -> dict[str, Any]:
    main = BITS if measure == BITS else "bleu"
    keys = [*comparison.figures_of(row), *["p_value"] * (measure != BITS)]
    p = seeds_p_value(values(row, measure), values(first, measure))
    return {
        "label": title_of(row),
        "model": row[0].plan.model,
        main: fmean(values(row, main)),
        f"{main}_std": stdev(values(row, main)) if len(row) > 1 else None,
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
    measure, split = result["measure"], result["split"]
    columns = {
        "Run": list(map(title_of, rows)),
        "Model": [row[0].plan.model for row in rows],
        "Seeds": [len(row) if row[0].has_budget else None for row in rows],
        **comparison.columns(rows),
    }
    if measure == BITS:
        title, form = f"On {result['bytes']:,} bytes of {split} text{synthetic}", ".3f"
        notes = [
            "Lower is better. Nats per token, and the curves, compare only models with "
            "the same tokeniser; bits per byte compare any."
        ]
    else:
        title, form = f"On {result['sentences']:,} {split} sentences{synthetic}", ".1f"
        columns["p"] = list(map(p_range, rows))
        notes = [f"BLEU is {result['signature']}.", *[SHORT] * (measure != "bleu")]
        notes += [
            f"p compares each run's {NAMES[measure]} with that of {rows[0][0].name}, "
            f"by approximate randomisation ({SHUFFLES:,} shuffles). It allows for the "
            "choice of sentences, and not for the luck of a seed."
        ] * (len(rows) > 1)
    table = Table(title, list(columns), list(zip(*columns.values(), strict=True)), form)
    for row, found in zip(rows, result["rows"], strict=True):
        if len(row) > 1:
            seeds = f"{', '.join(entry.name for entry in row)} differ only in seed"
            notes.append(f"{seeds}, and share a row: mean ± standard deviation.")
        if (p := found["seeds_p_value"]) is not None:
            gap = fmean(values(row, measure)) - fmean(values(rows[0], measure))
            notes.append(
                f"{title_of(row)} against {title_of(rows[0])}: the difference in "
                f"{MEASURES[measure]}, {gap:+{form}}, is "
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
    is_language = measure == BITS
    loss, score, *last = charts.panels(figure, 2 + is_language)
    score.sharex(loss)
    key = "val_perplexity" if is_language else f"val_{measure}"
    keys, labels = [], []
    for i, row in enumerate(rows):
        first, colour = row[0], f"C{i % 10}"
        draw_curves(loss, row, "loss", color=colour, linewidth=1.2)
        draw_curves(score, row, key, color=colour, marker="o", ms=4)
        label = title_of(row) + f" ({len(row)} seeds, mean ± SD)" * (len(row) > 1)
        is_level = not (first.log or is_language)
        if is_level:
            score.axhline(first.figures[measure], color=colour, linestyle="--")
            label += f" (final {split} {NAMES[measure]})"
        for bars in last:
            bits = values(row, BITS)
            spread = stdev(bits) if len(bits) > 1 else None
            bar = bars.bar(i, fmean(bits), yerr=spread, color=colour)
            bars.bar_label(bar, [f"{fmean(bits):.2f}"], padding=2)
            bars.set(ylabel=f"{split} bits per byte", xticks=[])
        keys.append(Line2D([], [], color=colour, linestyle="--" if is_level else "-"))
        labels.append(label)
    loss.set(ylabel="training loss per token", xlim=(0, None), ylim=(0, None))
    name = "perplexity per token" if is_language else f"{NAMES[measure]} (greedy)"
    score.set(ylabel=f"validation {name}", ylim=(0, None))
    legend = charts.legend_below(figure, keys, ["run"] * len(keys))
    style = plots.as_typed("".join(labels))
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **style)  # a legend would drop a name that begins with _
    return figure
