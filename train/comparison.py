"""Runs side by side: what each cost, what it scores, and where that is unfair."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, TypeAlias

import numpy as np

from .console import say
from .data import Pair, scores
from .data.significance import sentences_p_value
from .errors import InputError
from .loading import load
from .store.folder import read_model
from .systems import likelihood
from .systems.catalog import code_of, is_recorded, name_of
from .systems.run import Run
from .systems.translating import Search, is_tokenized, outputs
from .trainer.plan import Plan
from .trainer.settings import Build

COSTS = {
    "parameters": "Parameters",
    "steps": "Steps",
    "target_tokens": "Tokens seen",
    "train_seconds": "Seconds",
}
SCORES = {"bleu": "BLEU", "chrf": "chrF", "exact_match": "Exact"}
BITS = "bits_per_byte"
LOSSES = {"block_size": "Block", "loss": "Nats per token", BITS: "Bits per byte"}
NEARLY_EQUAL = 1.05


class Entry:
    """A run and what it cost. `test` fills in its translations and scores."""

    def __init__(self, name: str, run: Run, log: Any = (), summary: Any = ()) -> None:
        self.name, self.run, self.log = name, run, log
        self.plan = plan = run.plan
        self.label = ""  # the user's, for its row
        self.outputs: list[str] = []
        self.figures: dict[str, Any] = dict.fromkeys(COSTS) | dict(summary)
        self.figures["parameters"] = run.system.count_parameters()
        if log:  # a model without its folder has none, so its costs are unknown
            self.figures.update(steps=log[-1]["step"], train_seconds=log[-1]["seconds"])
            self.figures["target_tokens"] = log[-1]["target_tokens"]
        self.has_budget = bool(plan.budget.amount)
        self.has_data = bool(plan.hashes)  # a published model has none
        # Nothing tells one lambda from another, or one schedule= from another.
        self.unknown_code = plan.model == "own:lambda" or "schedule" in plan.functions

    @staticmethod
    def read(path: str | Path, device: str = "cpu", own: Any = ()) -> "Entry":
        """Open a stored run. `own` has the user's models, of which it may need one."""
        _, plan, _, record, _ = read_model(path)
        run = load(path, device if plan.recipe else "cpu", own_model(plan, own))
        return Entry(str(path), run, run.history, record.get("summary", {}))

    @cached_property
    def finished(self) -> bool:
        """A neural run ends with a validation, once its budget is spent."""
        if not self.log:
            return not self.has_budget
        last = self.log[-1]
        seconds = last["seconds"] + 0.01  # the log rounds them
        spent = self.plan.budget.spent(last["step"], seconds, steps_per_epoch=1)
        folder = self.plan.budget.unit == "epochs" and self.run.folder
        if folder and (saved := folder.last_save()):  # the log has no epochs
            spent = saved[1].get("progress", {}).get("validated_share", 0)
        return spent >= 1 and "loss" not in last

    def test(self, pairs: list[Pair], beam: Any = None, like: Any = None) -> None:
        """Translate, unless that is done, and score in the same way as entry `like`."""
        if not self.outputs:
            say(f"Translating {len(pairs):,} sentences with {self.name}...")
            system = self.run.able("search")
            how = Search(beam if system.takes_beam else None)
            self.outputs = outputs(system, pairs, how)
        tokenized = is_tokenized((like or self).run.system, pairs)
        self.figures |= scores.score(self.outputs, [t for _, t in pairs], tokenized)

    def test_language(self, pairs: list[Pair]) -> None:
        say(f"Scoring {self.name}...")
        system = self.run.able("opening")
        self.figures |= likelihood.measure(system, pairs)
        self.figures["block_size"] = None if pairs[0][0] else system.window or None


Row: TypeAlias = list[Entry]  # runs that differ only in their seed


def own_model(plan: Plan, given: Sequence[Build]) -> Build | None:
    """Which of the user's models the run was made with. Several may share a name."""
    found = [b for b in given if plan.model in (name_of(b), "own:lambda")]
    same_text = [b for b in found if code_of(b).get("hash") == plan.code.get("hash")]
    found = same_text or [b for b in found if is_recorded(plan, b)] or found
    if len({code_of(build).get("hash") for build in found}) > 1:
        raise InputError(
            f"Several files have a {plan.model[4:]}, and a run does not say which is "
            "its own. Score each run alone, with tinyattn evaluate."
        )
    return found[0] if found else None


def shared_pairs(entries: Sequence[Entry], split: str) -> list[Pair]:
    """The sentences that every one of the runs holds out."""
    entries = [entry for entry in entries if entry.has_data]
    if not entries:
        raise InputError("Published models have no test set of their own. Give --data.")
    first = entries[0]
    for entry in entries:
        if entry.plan.hashes[split] != first.plan.hashes[split]:
            raise InputError(
                f"{first.name} and {entry.name} have different {split} sets, so their "
                "scores do not compare. Train both with the same --data and --langs "
                "(and both with a block_size, or neither), or give --data here."
            )
    run = max(entries, key=lambda e: e.plan.data is not None).run
    if not (pairs := held_out(run, split)):
        raise InputError(f"{run.path} held nothing out to score. Give --data.")
    return pairs


def common_text(entries: Sequence[Entry], pairs: list[Pair], size: int) -> list[Pair]:
    """What all the language models can score. Running text is read in windows.

    Each model keeps its own block size, and one that has none gets `size`.
    """
    for entry in entries if size and not pairs[0][0] else ():
        system = entry.run.able("opening")
        with naming(entry):
            entry.run.system = system.in_windows(system.window or size)
    kept = pairs
    for entry in entries:
        with naming(entry):
            kept = [pair for pair in kept if entry.run.able("opening").examples([pair])]
    if not kept:
        raise InputError("No line suits all of the models. Give --block-size.")
    if left := len(pairs) - len(kept):
        say(f"Lines left out for all, as too long for one of the models: {left:,}.")
    return kept


@contextmanager
def naming(entry: Entry) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{entry.name}: {error}") from None


def held_out(run: Run, split: str) -> list[Pair]:
    if run.corpus.hashes()[split] != run.plan.hashes.get(split):
        raise InputError(
            f"The {split} set of {run.corpus.name} has changed since {run.path} was "
            "trained, and may now hold its training pairs. Put the old data back."
        )
    return run.corpus.val if split == "val" else run.corpus.test


def in_rows(entries: Sequence[Entry]) -> list[Row]:
    """A repeated seed or an unfinished run gets its own row, or it would distort ±."""

    def conditions(plan: Plan) -> list[Any]:
        """All else that decides what a run learns. Paths and workers do not."""
        fixed = plan.fixed() | {"seed": None, "best_by": None}
        return [plan.model, plan.hashes, plan.budget, fixed, plan.code.get("hash")]

    def belongs(a: Entry, b: Entry) -> bool:
        alike = conditions(a.plan) == conditions(b.plan) and not a.unknown_code
        alike = alike and a.label == b.label
        return alike and a.plan.seed != b.plan.seed and a.finished and b.finished

    rows: list[Row] = [[] for _ in entries]
    for entry in entries:  # it joins the first row that it fits, which may be empty
        next(row for row in rows if all(belongs(entry, x) for x in row)).append(entry)
    return [row for row in rows if row]


def labelled(entries: Sequence[Entry], labels: Sequence[str]) -> list[Row]:
    """The rows. There may be a label for each run, or for each row."""
    groups = [[e] for e in entries] if len(labels) == len(entries) else in_rows(entries)
    if labels and len(labels) != len(groups):
        raise InputError(
            f"Give --labels one label for each run ({len(entries)}), or one for each "
            f"row of the table ({len(groups)}); it has {len(labels)}."
        )
    for group, label in zip(groups, labels, strict=False):
        for entry in group:
            entry.label = label
    return in_rows(entries)


def title_of(row: Row) -> str:
    return row[0].label or row[0].name


def p_value(baseline: Entry, other: Entry, pairs: list[Pair]) -> float:
    references = [target for _, target in pairs]
    tokenized = is_tokenized(baseline.run.system, pairs)
    return sentences_p_value(baseline.outputs, other.outputs, references, tokenized)


def cautions(everyone: Sequence[Entry]) -> Iterator[str]:
    """A warning for every way in which the comparison is unfair."""
    entries = [entry for entry in everyone if entry.has_data]
    neural = [entry for entry in entries if entry.has_budget]
    timed = [entry for entry in neural if entry.log]
    tokens = [entry.figures["target_tokens"] for entry in timed if entry.finished]

    for entry in everyone:
        if entry.run.system.published:
            data = "other data, far more of it, which may include this test text"
            yield f"{entry.name} was pretrained on {data}."
    budget = "{0.budget} at {0.batch_tokens:,} tokens a batch".format
    if listed := differences(neural, budget):
        yield f"Unequal budgets: {listed}."
    elif tokens and max(tokens) > NEARLY_EQUAL * min(tokens):
        bought = f"from {min(tokens):,} to {max(tokens):,} target tokens"
        yield f"The same budget bought unequal training: {bought}."
    known = [entry for entry in entries if "train" in entry.plan.hashes]
    if listed := differences(known, lambda plan: plan.hashes["train"][:6]):
        yield f"Different training pairs, by their fingerprints: {listed}."
    if listed := differences(timed, lambda plan: str(plan.workers)):
        yield f"The times do not compare, because the workers differ: {listed}."
    for entry in neural:
        if not entry.log:
            yield f"{entry.name} has no log, so its cost and curve are unknown."
        elif not entry.finished:
            where = f"step {entry.figures['steps']:,} of {entry.plan.budget}"
            yield f"Unequal budgets: {entry.name} is unfinished, at {where}."
        if entry.plan.init:
            yield f"{entry.name} began from another run, whose training is not counted."
        if entry.unknown_code:
            yield f"{entry.name} shares no row: the code that made it is not known."
    if any(r and (r.lora or r.freeze) for r in (e.plan.recipe for e in entries)):
        yield "With lora or freeze, only the trainable parameters are counted."
    if neural and len(neural) < len(entries):
        yield (
            "Rules and statistical systems have no budget. Their parameters are the "
            "numbers in their tables, and their tokens the words that they counted."
        )


def differences(entries: Sequence[Entry], value: Callable[[Plan], str]) -> str:
    """Who has which value, or "" if all have the same."""
    names: dict[str, list[str]] = {}
    for entry in entries:
        names.setdefault(value(entry.plan), []).append(entry.name)
    parts = [f"{text} for {', '.join(who)}" for text, who in names.items()]
    return "; ".join(parts) if len(parts) > 1 else ""


def values(row: Row, key: str) -> list[float]:
    """One figure of each seed."""
    return [float(entry.figures[key]) for entry in row]


def figures_of(row: Row) -> dict[str, str]:
    """Their keys, and their names in a table."""
    return COSTS | (SCORES if "bleu" in row[0].figures else LOSSES)


def columns(rows: list[Row], without: Sequence[str] = ()) -> dict[str, list[Any]]:
    """For a table: each cost's mean over the seeds, and each score of each seed."""

    def cell(row: Row, key: str) -> Any:
        if row[0].figures[key] is None:
            return None
        is_whole = key in COSTS or key == "block_size"
        return round(fmean(values(row, key))) if is_whole else values(row, key)

    wanted = {key: x for key, x in figures_of(rows[0]).items() if x not in without}
    return {name: [cell(row, key) for row in rows] for key, name in wanted.items()}


def draw_curves(axes: Any, row: Row, key: str, label: str = "", **style: Any) -> None:
    """`key` of the log against the tokens seen: the seeds' mean, ± their deviation."""
    axes.set_xlabel("target tokens seen (millions)")
    logs = ([(x["target_tokens"], x[key]) for x in e.log if key in x] for e in row)
    if not (curves := [np.transpose(points) for points in logs if points]):
        return
    # Seeds are logged at slightly different places. Use the range that all cover.
    first, last = max(x[0] for x, _ in curves), min(x[-1] for x, _ in curves)
    tokens = np.unique(curves[0][0].clip(first, last))
    y = np.array([np.interp(tokens, *curve) for curve in curves])
    [line] = axes.plot(tokens / 1e6, mean := y.mean(axis=0), label=label, **style)
    if len(y) > 1:
        low, high = mean + np.outer([-1, 1], y.std(axis=0, ddof=1))
        axes.fill_between(tokens / 1e6, low, high, fc=line.get_color(), alpha=0.2)
