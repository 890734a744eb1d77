"""Runs side by side: what each cost, what it scores, and where that is unfair."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from .console import say
from .data import Pair, scores
from .errors import InputError
from .loading import load, model_file
from .store import storage
from .store.plan import Plan
from .systems.run import Run

COSTS = ("parameters", "steps", "target_tokens", "train_seconds")
RESAMPLES = 1000
NEARLY_EQUAL = 1.05


@dataclass
class Entry:
    """A run and what it cost. `translate` and `score` fill in the rest."""

    name: str
    run: Run
    plan: Plan
    log: list[dict[str, Any]]
    figures: dict[str, Any]  # the costs are None for a model without its folder
    outputs: list[str] = field(default_factory=list)

    @staticmethod
    def read(
        path: Path, device: str = "cpu", own_models: Sequence[str] = ()
    ) -> "Entry":
        file = model_file(path)
        record = storage.read(file)[1]
        plan = Plan.from_record(record, file)
        classes = {f"own:{spec.rpartition(':')[2]}": spec for spec in own_models}
        run = load(file, device if plan.recipe else "cpu", classes.get(plan.model))
        log = run.history if (run.path / storage.PLAN).exists() else []
        if log:
            plan = run.plan = Plan.read(run.path)  # which knows of later changes
        figures = dict.fromkeys(COSTS) | record.get("summary", {})
        figures["parameters"] = run.count_parameters()
        if log:
            figures["steps"] = log[-1]["step"]
            figures["target_tokens"] = log[-1]["target_tokens"]
            figures["train_seconds"] = log[-1]["seconds"]
        return Entry(str(path), run, plan, log, figures)

    @property
    def has_budget(self) -> bool:
        return bool(self.plan.budget.amount)

    @property
    def finished(self) -> bool:
        """A neural run ends with a validation, once its budget is spent."""
        if not self.log:
            return not self.has_budget
        last = self.log[-1]
        seconds = last["seconds"] + 0.01  # the log rounds them
        spent = self.plan.budget.spent(last["step"], seconds, steps_per_epoch=1)
        return spent >= 1 and "val_perplexity" in last

    def translate(self, pairs: list[Pair], beam: int | None = None) -> None:
        say(f"Translating {len(pairs):,} sentences with {self.name}...")
        sources = [source for source, _ in pairs]
        self.outputs = self.run.translate(
            sources, beam if self.run.takes_beam else None
        )

    def score(self, pairs: list[Pair]) -> None:
        references = [target for _, target in pairs]
        self.figures |= scores.score(self.outputs, references, self.plan.tokenized)


Row: TypeAlias = list[Entry]  # runs that differ only in their seed


def shared_pairs(entries: Sequence[Entry], split: str) -> list[Pair]:
    """The sentences that every one of the runs holds out."""
    first, plan = entries[0], entries[0].plan
    for entry in entries:
        entry.run.translate([])  # which a language model refuses
        if entry.plan.hashes[split] != plan.hashes[split]:
            raise InputError(
                f"{first.name} and {entry.name} have different {split} sets, so their "
                "scores do not compare. Train both with the same --data and --langs, "
                "or score each on one file with `tinyattn evaluate RUN --data FILE`."
            )
    corpus = first.run.corpus
    if corpus.hashes()[split] != plan.hashes[split]:
        raise InputError(
            f"The {split} set of {corpus.name} has changed since {first.name} was "
            "trained, and may now hold its training pairs. Put the old data back."
        )
    return corpus.val if split == "val" else corpus.test


def conditions(plan: Plan) -> dict[str, Any]:
    """All that decides what a run learns. Paths, workers and `best_by` do not."""
    basics = {"model": plan.model, "data": plan.hashes, "budget": plan.budget}
    return basics | plan.fixed() | {"best_by": None}


def in_rows(entries: Sequence[Entry]) -> list[Row]:
    """A repeated seed or an unfinished run would falsify a spread, so stands apart."""

    def belongs(entry: Entry, other: Entry) -> bool:
        mine, theirs = conditions(entry.plan), conditions(other.plan)
        another_seed = mine.pop("seed") != theirs.pop("seed")
        return another_seed and mine == theirs and entry.finished and other.finished

    rows: list[Row] = []
    for entry in entries:
        for row in rows:
            if all(belongs(entry, other) for other in row):
                row.append(entry)
                break
        else:
            rows.append([entry])
    return rows


def p_value(baseline: Entry, other: Entry, pairs: list[Pair]) -> float:
    """How often the mere choice of test sentences gives such a gap (Koehn 2004)."""
    from sacrebleu.significance import PairedTest

    if baseline.figures["bleu"] == other.figures["bleu"]:
        return 1.0  # sacrebleu counts only larger gaps, and would call this significant
    references = [target for _, target in pairs]
    metric = scores.bleu_metric(other.outputs, references, baseline.plan.tokenized)
    systems: Any = [("baseline", baseline.outputs), ("other", other.outputs)]
    test = PairedTest(systems, {"BLEU": metric}, [references], "bs", RESAMPLES)
    result: Any = test()[1]["BLEU"][1]
    return float(result.p_value)


def seeds_p_value(a: list[float], b: list[float]) -> float | None:
    """How often the luck of the seeds alone gives such a gap (Welch's t-test, 1947)."""
    if min(len(a), len(b)) < 2:
        return None
    gap = abs(statistics.fmean(a) - statistics.fmean(b))
    va, vb = statistics.variance(a) / len(a), statistics.variance(b) / len(b)
    if va + vb == 0:
        return float(gap == 0)
    freedom = (va + vb) ** 2 / (va**2 / (len(a) - 1) + vb**2 / (len(b) - 1))
    # With t = √freedom tan θ, Student's density is cos θ to the power freedom - 1.
    angles = (np.arange(100_000) + 0.5) / 100_000 * math.pi / 2
    density = np.cos(angles) ** (freedom - 1)
    beyond = angles > math.atan(gap / math.sqrt((va + vb) * freedom))
    return float(density[beyond].sum() / density.sum())


def cautions(entries: Sequence[Entry]) -> list[str]:
    """Every way in which the comparison is not like with like."""
    neural = [entry for entry in entries if entry.has_budget]
    timed = [entry for entry in neural if entry.log]

    def budget(entry: Entry) -> str:
        return f"{entry.plan.budget} at {entry.plan.batch_tokens:,} tokens a batch"

    found = []
    tokens = [entry.figures["target_tokens"] for entry in timed if entry.finished]
    if listed := differences(neural, budget):
        found.append(f"Unequal budgets: {listed}.")
    elif tokens and max(tokens) > NEARLY_EQUAL * min(tokens):
        found.append(
            f"The same budget bought unequal training: from {min(tokens):,} to "
            f"{max(tokens):,} target tokens."
        )
    if listed := differences(entries, lambda entry: entry.plan.hashes["train"][:6]):
        found.append(f"Different training pairs, by their fingerprints: {listed}.")
    if listed := differences(timed, lambda entry: str(entry.plan.workers)):
        found.append(f"The times do not compare, because the workers differ: {listed}.")
    for entry in neural:
        if not entry.log:
            found.append(f"{entry.name} has no log, so its cost and curve are unknown.")
        elif not entry.finished:
            found.append(
                f"Unequal budgets: {entry.name} is unfinished, at step "
                f"{entry.figures['steps']:,} of {entry.plan.budget}."
            )
        if entry.plan.init:
            found.append(
                f"{entry.name} began from another run, whose training is not counted."
            )
    if any(e.plan.functions or e.plan.model == "own:lambda" for e in entries):
        found.append(
            "Some runs were made with your own functions, whose code is not recorded. "
            "Check that the runs in each row had the same ones."
        )
    if neural and len(neural) < len(entries):
        found.append(
            "Rules and statistical systems have no budget. Their parameters are the "
            "numbers in their tables, and their tokens the words that they counted."
        )
    return found


def differences(entries: Sequence[Entry], value: Callable[[Entry], str]) -> str:
    """Who has which value, or "" if all have the same."""
    names: dict[str, list[str]] = {}
    for entry in entries:
        names.setdefault(value(entry), []).append(entry.name)
    parts = [f"{text} for {', '.join(who)}" for text, who in names.items()]
    return "; ".join(parts) if len(parts) > 1 else ""


def values(row: Row, key: str) -> list[float]:
    """One figure of each seed."""
    return [float(entry.figures[key]) for entry in row]


def typical(row: Row, key: str) -> int | None:
    """A count's mean over the seeds."""
    known = row[0].figures[key] is not None
    return round(sum(values(row, key)) / len(row)) if known else None


def draw_curves(axes: Any, row: Row, key: str, **style: Any) -> None:
    """A line for each seed: `key` of the log against the tokens seen, in millions."""
    for entry in row:
        points = [(x["target_tokens"] / 1e6, x[key]) for x in entry.log if key in x]
        if points:
            axes.plot(*zip(*points, strict=True), **style)
    axes.set_xlabel("target tokens seen (millions)")
