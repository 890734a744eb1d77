"""Every system, from rules to the Transformer, on one corpus with one budget.

The runs are ordinary ones, kept in OUT/history/DATA-SRC-TGT/. A run whose plan is the
one asked for is reused, or resumed if it is unfinished; no other is touched.

    tinyattn experiment history --data multi30k-tok --steps 2000
"""

import argparse
import hashlib
import json
import re
import statistics
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any, TypeAlias

from tinyattn.train import InputError, comparison, fit
from tinyattn.train.command import add_shared
from tinyattn.train.comparison import Entry, Row, conditions, typical, values
from tinyattn.train.console import say
from tinyattn.train.data import Corpus, Pair, load_corpus, toy
from tinyattn.train.experiments.kit import published
from tinyattn.train.experiments.kit.harness import Cell, Experiment, Result, Table
from tinyattn.train.fitting import with_settings, within
from tinyattn.train.pictures import plots
from tinyattn.train.pictures.plots import Figure
from tinyattn.train.store import folders, storage
from tinyattn.train.store.plan import Budget, Plan, choose_budget
from tinyattn.train.systems.catalog import MODELS, kind_of
from tinyattn.train.systems.rules import require_english_to_french
from tinyattn.train.trainer.settings import settings_of
from tinyattn.train.trainer.training import usual_batch_tokens

Settings: TypeAlias = dict[str, Any]

SYSTEMS = {  # the idea, its date and its colour
    "rules": ("Written rules", "1970s", "#c4c4c4"),
    "word-smt": ("Word counts", "1993", "#9a9a9a"),
    "phrase-smt": ("Phrase counts", "2003", "#6b6b6b"),
    "sutskever": ("One fixed vector", "2014", "#e69f00"),
    "cho": ("That vector at every step", "2014", "#d55e00"),
    "bahdanau": ("Additive attention", "2014", "#56b4e9"),
    "luong": ("Multiplicative attention", "2015", "#0072b2"),
    "transformer": ("Attention alone", "2017", "#009e73"),
    "t5": ("Pretrained on other data", "2020", "#cc79a7"),
}
STEPS = 2000
# The toy must take five minutes in all, so everything about it is made smaller.
TOY_STEPS, TOY_BATCH, TOY_PAIRS = 500, 512, 5000
TOY: Settings = {"width": 64, "hidden": 96, "ffn": 128, "dropout": 0, "lr": 0.01}
TOY |= {"warmup": 100, "validations": 5, "tokenizer": "word", "tune_on": 0, "beam": 5}
QUICK: Settings = {"width": 8, "hidden": 8, "ffn": 8, "heads": 1, "layers": 1}
QUICK |= {"tokenizer": "word", "tune_on": 0}


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "--data --langs --encoding")
    about = f"for each neural model (default: {STEPS}, or {TOY_STEPS} on the toy),"
    add("--steps", type=int, metavar="N", help=about)
    add("--minutes", type=float, metavar="N", help="or so much time for each")
    add("--batch-tokens", type=int, metavar="N", help="target tokens in a batch")
    published.add_flag(parser)


def measure(args: argparse.Namespace) -> Result:
    data = Plan("", data=args.data or ["toy"], langs=args.langs, encoding=args.encoding)
    if args.quick and not (args.data or args.langs):  # the whole toy takes seconds
        pairs = [(x.english, x.french) for x in islice(toy.generate(seed=0), 500)]
        corpus = Corpus("toy", ("en", "fr"), pairs, [], [])
    else:
        corpus = load_corpus(data.data, data.langs, data.encoding)
    title = f"{corpus.title}, {' to '.join(corpus.langs)}"
    name = re.sub(r"[^\w-]+", "-", "-".join([corpus.name, *corpus.langs]))
    home = args.out / f"history{'-quick' * args.quick}" / name
    shared, settings = shared_plan(args, data, corpus)
    if args.quick:
        short = sorted(corpus.train[:500], key=lambda pair: len(pair[0]))[:100]
        part = short[2::3], short[::12], short[1::12]
        shared, corpus = on_a_part(shared, corpus, *part)
    elif data.data == ["toy"]:
        part = corpus.train[:TOY_PAIRS], corpus.val[:200], corpus.test
        shared, corpus = on_a_part(shared, corpus, *part)
    shared = shared.with_fingerprint(corpus)

    systems = [name for name in SYSTEMS if name != "t5"]
    notes: list[str] = []
    real = published.translator(args, corpus.langs, notes, usual=data.data != ["toy"])
    try:
        require_english_to_french(*corpus.langs)
    except InputError:
        systems.remove("rules")
        notes.append("rules is left out: it is written for English to French only.")
    if data.data == ["toy"] and "rules" in systems:
        notes.append("rules has the very dictionary that the toy is generated from.")
    plans = make_plans(systems, shared, settings, args.seeds)
    places = [folder_for(plan, home) for plan in plans]  # said before any work begins
    entries = [
        tested(trained(plan, folder, corpus), corpus.test)
        for plan, folder in zip(plans, places, strict=True)
    ]
    if real:
        entries.append(Entry.of_published(real))
        entries[-1].translate(corpus.test)
        entries[-1].score(corpus.test)
    rows = comparison.in_rows(entries)

    budget = f"{shared.budget} at {shared.batch_tokens:,} target tokens a batch"
    if settings:
        listed = " ".join(f"{key}={value}" for key, value in settings.items())
        notes.append(
            f"Settings, for each system that has them: {listed}. What suits one system "
            "may hold another back, above all on a small budget."
        )
    notes += [
        f"BLEU is {entries[0].figures['signature']}. p compares it with the row above, "
        "between the first seeds, by approximate randomisation. It allows for the "
        "choice of test sentences, and not for the luck of a seed.",
        *comparison.cautions(entries),
        *side_by_side(rows, corpus.test),
        f"Runs: {home}",
    ]
    heading = (
        f"{title}: {len(corpus.train):,} pairs to train on, {len(corpus.test):,} to "
        f"test. Each neural model has {budget}."
    )
    return Result([table(heading, rows, corpus.test)], draw(rows, title, budget), notes)


def shared_plan(
    args: argparse.Namespace, data: Plan, corpus: Corpus
) -> tuple[Plan, Settings]:
    """The budget that every neural model gets, and the settings that differ."""
    steps, settings = STEPS, {}
    batch = usual_batch_tokens(len(corpus.train))
    if args.quick:
        steps, batch, settings = 2, TOY_BATCH, QUICK
    elif data.data == ["toy"]:
        steps, batch, settings = TOY_STEPS, TOY_BATCH, TOY
    budget = choose_budget(steps=args.steps, minutes=args.minutes)
    batch = within("--batch-tokens", args.batch_tokens, 1, 1_000_000) or batch
    budget = budget or Budget("steps", steps)
    return replace(data, budget=budget, batch_tokens=batch), settings | args.set


def on_a_part(plan: Plan, corpus: Corpus, *splits: list[Pair]) -> tuple[Plan, Corpus]:
    """These pairs as a corpus of their own, of which each run keeps a copy."""
    part = dict(zip(("train", "val", "test"), splits, strict=True))
    plan = replace(plan, data=[], langs=list(corpus.langs), encoding=None)
    return plan, load_corpus(part, corpus.langs)


def make_plans(
    systems: list[str], shared: Plan, settings: Settings, seeds: int
) -> list[Plan]:
    """A plan for each run. A setting goes to every system that has it."""
    plans, unused = [], set(settings)
    for name in systems:
        cls = MODELS[name]
        known = settings_of(cls) | kind_of(cls, {}).recipe
        unused -= known.keys()
        own = {key: value for key, value in settings.items() if key in known}
        plan, _ = with_settings(replace(shared, model=name), cls, own)
        if plan.recipe:
            plans += [replace(plan, seed=seed) for seed in range(seeds)]
        else:
            plans.append(replace(plan, budget=Budget("steps", 0), batch_tokens=0))
    if unused:
        raise InputError(
            f"No system has the setting {min(unused)!r}. "
            "`tinyattn train --model NAME --help` lists those of each."
        )
    return plans


def folder_for(plan: Plan, home: Path) -> Path:
    """The folder that holds this very plan, or else the first that is free."""
    name = f"{plan.model}-seed{plan.seed}" if plan.recipe else plan.model
    wanted = conditions(plan)
    for file in sorted(home.glob(f"{name}*/{storage.PLAN}")):
        found = conditions(Plan.read(file.parent))
        if found == wanted:
            say(f"{file.parent} has this plan, so it is used.")
            return file.parent
        keys = [key for key in wanted | found if wanted.get(key) != found.get(key)]
        if "seed" not in keys:
            say(
                f"{file.parent} is left alone, because it differs in {', '.join(keys)}."
            )
    for number in count(1):
        folder = home / (name if number == 1 else f"{name}-{number}")
        if not (folders.has_work(folder) or (folder / storage.PLAN).exists()):
            break
    say(f"{folder} will be trained.")
    return folder


def trained(plan: Plan, folder: Path, corpus: Corpus) -> Entry:
    if not ((folder / storage.MODEL).exists() and Entry.read(folder).finished):
        say(f"\n{folder.name}:")
        resume = (folder / storage.PLAN).exists()
        stepping: dict[str, Any] = {}
        if plan.recipe:
            stepping = {"seed": plan.seed, "batch_tokens": plan.batch_tokens}
            stepping[plan.budget.unit] = plan.budget.amount
        fit(
            plan.model,
            plan.data or corpus,
            langs=plan.langs,
            encoding=plan.encoding,
            out=folder,
            settings={} if resume else plan.settings | plan.recipe,
            resume=resume,
            evaluate=False,
            **stepping,
        )
    return replace(Entry.read(folder), name=folder.name)


def tested(entry: Entry, test: list[Pair]) -> Entry:
    """With its translations, which are kept beside the run until the model changes."""
    folder = entry.run.path
    cache = folder.with_name(f"{folder.name}.test.json")
    model = hashlib.sha256(entry.run.file.read_bytes()).hexdigest()
    with suppress(OSError, ValueError, KeyError, TypeError):  # then they are made again
        kept = json.loads(cache.read_bytes())
        if kept["model"] == model and len(kept["outputs"]) == len(test):
            entry.outputs = kept["outputs"]
    if not entry.outputs:
        entry.translate(test)
        kept = {"model": model, "outputs": entry.outputs}
        storage.write(cache, json.dumps(kept).encode())
    entry.score(test)
    say(f"{entry.name}: test BLEU {entry.figures['bleu']:.1f}")
    return entry


def table(heading: str, rows: list[Row], test: list[Pair]) -> Table:
    cells: list[list[Cell]] = []
    for above, row in zip([None, *rows], rows, strict=False):
        name = row[0].plan.model
        idea, date, _ = SYSTEMS[name]
        keys = "parameters", "target_tokens", "train_seconds"
        costs = [typical(row, key) for key in keys]
        scores = values(row, "bleu"), values(row, "chrf")
        p = comparison.p_value(above[0], row[0], test) if above else None
        name = name if row[0].has_data else row[0].name.rpartition("/")[2]
        cells.append([name, f"{idea} ({date})", *costs, *scores, p])
    columns = ["System", "Idea", "Parameters", "Tokens seen", "Seconds"]
    return Table(heading, [*columns, "BLEU", "chrF", "p"], cells, [".1f"] * 7 + [".3f"])


def side_by_side(rows: list[Row], test: list[Pair]) -> list[str]:
    """Three sentences, chosen by their length alone, whatever their translations."""
    by_length = sorted(range(len(test)), key=lambda i: len(test[i][0]))
    samples = []
    for percentile in (10, 50, 90):
        i = by_length[len(test) * percentile // 100]
        texts = {"source": test[i][0], "reference": test[i][1]}
        texts |= {row[0].plan.model: row[0].outputs[i] for row in rows}
        lines = [f"    {name:13}{text}" for name, text in texts.items()]
        about = f"The test sentence at the {percentile}th percentile of length:\n"
        samples.append("\n".join([about, *lines]))
    return samples


def draw(rows: list[Row], title: str, budget: str) -> Figure:
    figure = plots.new_figure(9.6, 3.9)
    figure.suptitle(title, **plots.as_typed(title))
    bars, curves = figure.subplots(1, 2)
    labels = []
    for y, row in enumerate(rows):
        name, bleu = row[0].plan.model, values(row, "bleu")
        _, date, colour = SYSTEMS[name]
        labels.append(f"{name}, {date}")
        mean = statistics.fmean(bleu)
        spread = statistics.stdev(bleu) if len(bleu) > 1 else None
        bar = bars.barh(y, mean, 0.7, xerr=spread, color=colour)
        bars.bar_label(bar, [f"{mean:.1f}"], padding=3)
        for seed, entry in enumerate(row):
            style = {"color": colour, "label": None if seed else name}
            comparison.draw_curves(curves, [entry], "val_bleu", marker=".", **style)
    bars.set_yticks(range(len(rows)), labels)
    bars.tick_params(axis="y", length=0)
    bars.invert_yaxis()
    bars.margins(x=0.1)
    bars.set(xlabel="test BLEU", xlim=(0, None))
    bars.set_title("Each system on the test set", fontsize="medium")
    curves.set(ylabel="validation BLEU (greedy)", xlim=(0, None), ylim=(0, None))
    curves.set_title(budget, fontsize="medium")
    curves.legend(frameon=False, fontsize="small")
    for panel in (bars, curves):
        panel.spines[["top", "right"]].set_visible(False)
    return figure


QUESTION = "How well does each system translate, given one corpus and one budget?"
EXPERIMENT = Experiment("history", QUESTION, measure, flags, seeds=1)

if __name__ == "__main__":
    raise SystemExit(EXPERIMENT.main())
