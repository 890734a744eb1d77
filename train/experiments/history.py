"""How well does each system translate, given one corpus and one budget?

The runs are ordinary ones, kept in OUT/history/DATA-SRC-TGT/. The name of each ends in
a fingerprint of its data, settings, budget and code. So a later call reuses or resumes
a run only if all of those are the same, and it touches no other run.

    tinyattn experiment history --data multi30k-tok --steps 2000
"""

import inspect
import json
import re
from argparse import ArgumentParser
from contextlib import suppress
from hashlib import sha256
from itertools import islice, pairwise
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from tinyattn import nn, ops, optim
from tinyattn.train import InputError, comparison, fit
from tinyattn.train.comparison import Entry, Row, values
from tinyattn.train.console import say
from tinyattn.train.data import Corpus, Pair, load_corpus, toy
from tinyattn.train.experiments.kit import Args, Report, harness, main, published
from tinyattn.train.planning import recipe_settings
from tinyattn.train.systems.catalog import MODELS, kind_of
from tinyattn.train.systems.classic import require_english_to_french
from tinyattn.train.trainer.settings import defaults, parse, settings_of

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
SEEDS, STEPS = 1, 2000
# The toy must take five minutes in all, so everything about it is made smaller.
TOY_STEPS, TOY_BATCH, TOY_PAIRS = 500, 512, 5000
TOY: dict[str, Any] = {"width": 64, "hidden": 96, "ffn": 128, "dropout": 0, "lr": 0.01}
TOY |= {"warmup": 100, "validations": 5, "tokenizer": "word", "tune_on": 0, "beam": 5}
QUICK: dict[str, Any] = {"width": 8, "hidden": 8, "ffn": 8, "heads": 1, "layers": 1}
QUICK |= {"tokenizer": "word", "tune_on": 0}


def flags(parser: ArgumentParser) -> None:
    harness.add_budget(parser, f"{STEPS} steps, or {TOY_STEPS} on the toy")
    parser.add_argument("--batch-tokens", type=int, metavar="N", help="target tokens")
    published.add_flag(parser)


def measure(args: Args, report: Report) -> None:
    is_toy = args.data in (None, ["toy"])
    whole, corpus, settings = setting_up(args, is_toy)
    name = re.sub(r"[^\w-]+", "-", "-".join([whole.name, *whole.langs]))
    home = args.out / f"history{'-quick' * args.quick}" / name
    systems = settings_by_system(settings)
    try:
        require_english_to_french(*corpus.langs)
        if is_toy:
            report.note("rules has the very dictionary that the toy is generated from.")
    except InputError:
        del systems["rules"]
        report.note("rules is left out: it is written for English to French only.")
    wanted = args.published or not is_toy
    t5 = published.translator(args, report, corpus.langs) if wanted else None

    rows: list[Row] = []
    for system, own in reversed(systems.items()):  # so a bad budget is refused at once
        seeds = range(args.seeds) if issubclass(MODELS[system], nn.Module) else [None]
        folders = [trained(args, home, corpus, system, own, seed) for seed in seeds]
        rows.insert(0, [tested(folder, corpus.test) for folder in folders])
    title, plan = f"{whole.title}, {' to '.join(whole.langs)}", rows[-1][0].plan
    budget = f"{plan.budget} at {plan.batch_tokens:,} target tokens a batch"
    if t5:
        rows.append([Entry(t5.system.name, t5)])
        rows[-1][0].test(corpus.test)

    sizes = f"{len(corpus.train):,} pairs to train on, {len(corpus.test):,} to test"
    heading = f"{title}: {sizes}. Each neural model has {budget}."
    show(report, heading, rows, corpus.test)
    if listed := " ".join(f"{key}={value}" for key, value in settings.items()):
        report.note(
            f"Settings, for each system that has them: {listed}. What suits one system "
            "may hold another back, above all on a small budget."
        )
    report.note(f"Runs: {home}")
    draw(report, rows, title, budget)


def setting_up(args: Args, is_toy: bool) -> tuple[Corpus, Corpus, dict[str, Any]]:
    """The corpus, the part of it to use, and the settings. It completes `args` too."""
    if args.quick and not (args.data or args.langs):  # the whole toy takes seconds
        pairs = [(x.english, x.french) for x in islice(toy.generate(seed=0), 500)]
        whole = Corpus("toy", ("en", "fr"), pairs, [], [])
    else:
        whole = load_corpus(args.data or ["toy"], args.langs, args.encoding)
    if args.steps is None and args.minutes is None:
        args.steps = 2 if args.quick else TOY_STEPS if is_toy else STEPS
    if not (args.quick or is_toy):
        return whole, whole, args.set
    train, val, test = whole.train[:TOY_PAIRS], whole.val[:200], whole.test
    if args.quick:
        short = sorted(train[:500], key=lambda pair: len(pair[0]))[:100]
        train, val, test = short[2::3], short[::12], short[1::12]
    part = load_corpus({"train": train, "val": val, "test": test}, whole.langs)
    args.data, args.langs, args.encoding = part, whole.langs, None
    args.batch_tokens = TOY_BATCH if args.batch_tokens is None else args.batch_tokens
    return whole, part, (QUICK if args.quick else TOY) | args.set


def settings_by_system(given: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Every setting of each system. One that is given goes to all that have it."""
    found = {}
    for name in filter(lambda name: name != "t5", SYSTEMS):
        known = settings_of(MODELS[name]) | recipe_settings(kind_of(MODELS[name], {}))
        own = {key: value for key, value in given.items() if key in known}
        found[name] = defaults(known) | parse(own, known)
    if unused := set(given).difference(*found.values()):
        fix = "`tinyattn train --model NAME --help` lists those of each."
        raise InputError(f"No system has the setting {min(unused)!r}. {fix}")
    return found


def trained(
    args: Args, home: Path, corpus: Corpus, system: str, settings: Any, seed: int | None
) -> Path:
    """The folder of a finished run. Only a neural system has a seed and a budget."""
    name, how = system, {"settings": settings}
    if seed is not None:
        name = f"{system}-seed{seed}"
        how |= {"seed": seed, "batch_tokens": args.batch_tokens}
        how |= {"steps": args.steps, "minutes": args.minutes}
    made_of = json.dumps([corpus.hashes(), how, source_code(system)], sort_keys=True)
    out = home / f"{name}-{sha256(made_of.encode()).hexdigest()[:8]}"
    if not ((out / "model.safetensors").exists() and Entry.read(out).finished):
        say(f"\n{out.name}:")
        how |= {"langs": args.langs, "encoding": args.encoding, "resume": out.exists()}
        fit(system, args.data, out=out, evaluate=False, **how)
    return out


def source_code(system: str) -> list[str]:
    """The system's own file, and those that the systems share."""
    own = inspect.getfile(MODELS[system])
    others = {inspect.getfile(cls) for cls in MODELS.values()} - {own}
    folders = [Path(x).parent for x in (own, nn.__file__, ops.__file__, optim.__file__)]
    files = [file for folder in folders for file in sorted(folder.glob("*.py"))]
    return [file.read_text("utf-8") for file in files if str(file) not in others]


def tested(folder: Path, test: list[Pair]) -> Entry:
    """Its translations are kept beside the run, in a file that is never replaced."""
    entry, file = Entry.read(folder), folder.with_suffix(".test.json")
    entry.name = folder.name
    model = sha256((folder / "model.safetensors").read_bytes()).hexdigest()
    with suppress(OSError, ValueError, KeyError, TypeError):  # then they are made again
        kept = json.loads(file.read_bytes())
        if kept["model"] == model and len(kept["outputs"]) == len(test):
            entry.outputs = kept["outputs"]
    entry.test(test)
    with suppress(FileExistsError), file.open("x", encoding="utf-8") as new:
        json.dump({"model": model, "outputs": entry.outputs}, new)
    say(f"{entry.name}: test BLEU {entry.figures['bleu']:.1f}")
    return entry


def show(report: Report, title: str, rows: list[Row], test: list[Pair]) -> None:
    firsts = [row[0] for row in rows]
    names = [e.plan.model if e.has_data else e.name.rpartition("/")[2] for e in firsts]
    ideas = ["{} ({})".format(*SYSTEMS[entry.plan.model]) for entry in firsts]
    found = comparison.columns(rows, without=("Steps", "Exact"))
    p = [None, *(comparison.p_value(a, b, test) for a, b in pairwise(firsts))]
    columns = {"System": names, "Idea": ideas, **found, "p": p}
    report.table(title, columns, [".1f"] * 7 + [".3f"])
    report.rank("BLEU", dict(zip(names, found["BLEU"], strict=True)))
    report.note(
        f"BLEU is {firsts[0].figures['signature']}. p compares it with the row above, "
        "between the first seeds, by approximate randomisation. It allows for the "
        "choice of test sentences, and not for the luck of a seed.",
        *comparison.cautions([entry for row in rows for entry in row]),
    )
    by_length = sorted(range(len(test)), key=lambda i: len(test[i][0]))
    for percentile in (10, 50, 90):  # by length alone, whatever the translations
        i = by_length[len(test) * percentile // 100]
        texts = {"source": test[i][0], "reference": test[i][1]}
        about = f"The test sentence at the {percentile}th percentile of length:"
        report.sample(texts | {e.plan.model: e.outputs[i] for e in firsts}, about)


def draw(report: Report, rows: list[Row], title: str, budget: str) -> None:
    bars, curves = report.panels(2, (9.6, 3.9), title)
    for row in rows:
        name, bleu = row[0].plan.model, values(row, "bleu")
        _, date, colour = SYSTEMS[name]
        spread = stdev(bleu) if len(bleu) > 1 else None
        bar = bars.barh(f"{name}, {date}", fmean(bleu), 0.7, xerr=spread, color=colour)
        bars.bar_label(bar, [f"{fmean(bleu):.1f}"], padding=3)
        comparison.draw_curves(curves, row, "val_bleu", name, marker=".", color=colour)
    bars.tick_params(axis="y", length=0)
    bars.invert_yaxis()
    bars.margins(x=0.1)
    bars.set(xlabel="test BLEU", xlim=(0, None))
    bars.set_title("Each system on the test set", fontsize="medium")
    curves.set(ylabel="validation BLEU (greedy)", xlim=(0, None), ylim=(0, None))
    curves.set_title(budget, fontsize="medium")
    curves.legend(frameon=False, fontsize="small")


if __name__ == "__main__":
    main()
