"""Runs side by side: what each cost, what it scores, and where that is unfair."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from .console import say
from .data import Langs, Pair, scores
from .data.significance import sentences_p_value
from .errors import InputError
from .loading import load, model_file
from .published.hub import is_published
from .store import storage
from .store.plan import Plan
from .systems.catalog import code_of, is_recorded, name_of
from .systems.pretrained import PretrainedRun
from .systems.run import Run
from .trainer.settings import Build

COSTS = ("parameters", "steps", "target_tokens", "train_seconds")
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
        path: storage.Location,
        device: str = "cpu",
        own_models: Sequence[Build] = (),
        langs: Langs = None,
    ) -> "Entry":
        if is_published(path):
            return Entry.of_published(load(path, device, langs=langs))
        file = model_file(Path(path))
        record = storage.read(file)[1]
        plan = Plan.from_record(record)
        run = load(file, device if plan.recipe else "cpu", own_model(plan, own_models))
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

    @staticmethod
    def of_published(run: Any) -> "Entry":
        figures = dict.fromkeys(COSTS) | {"parameters": run.count_parameters()}
        return Entry(run.name, run, run.plan, [], figures)

    @property
    def has_budget(self) -> bool:
        return bool(self.plan.budget.amount)

    @property
    def has_data(self) -> bool:
        """A published model has none."""
        return bool(self.plan.hashes)

    @cached_property
    def finished(self) -> bool:
        """A neural run ends with a validation, once its budget is spent."""
        if not self.log:
            return not self.has_budget
        last = self.log[-1]
        seconds = last["seconds"] + 0.01  # the log rounds them
        spent = self.plan.budget.spent(last["step"], seconds, steps_per_epoch=1)
        resume = self.run.path / storage.RESUME
        if (
            self.plan.budget.unit == "epochs" and resume.exists()
        ):  # the log has no epochs
            spent = storage.read(resume)[1]["progress"]["validated_share"]
        return spent >= 1 and "loss" not in last

    def translate(self, pairs: list[Pair], beam: int | None = None) -> None:
        say(f"Translating {len(pairs):,} sentences with {self.name}...")
        self.outputs = self.run.outputs(pairs, beam if self.run.takes_beam else None)

    def score(self, pairs: list[Pair]) -> None:
        references = [target for _, target in pairs]
        tokenized = self.run.scores_words(pairs)
        self.figures = self.figures | scores.score(self.outputs, references, tokenized)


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
    for entry in entries:
        entry.run.translate([])  # which a language model refuses
    entries = [entry for entry in entries if entry.has_data]
    if not entries:
        raise InputError("Published models have no test set of their own. Give --data.")
    first, plan = entries[0], entries[0].plan
    for entry in entries:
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
    return basics | plan.fixed() | {"code": plan.code.get("hash"), "best_by": None}


def in_rows(entries: Sequence[Entry]) -> list[Row]:
    """A repeated seed or an unfinished run gets its own row, or it would distort ±."""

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
    references = [target for _, target in pairs]
    tokenized = baseline.run.scores_words(pairs)
    return sentences_p_value(baseline.outputs, other.outputs, references, tokenized)


def cautions(entries: Sequence[Entry]) -> list[str]:
    """A warning for every way in which the comparison is unfair."""
    neural = [entry for entry in entries if entry.has_budget]
    timed = [entry for entry in neural if entry.log]

    def budget(entry: Entry) -> str:
        return f"{entry.plan.budget} at {entry.plan.batch_tokens:,} tokens a batch"

    found = [
        f"{entry.name} was pretrained on other data, far more of it, and that data "
        "may include these test sentences."
        for entry in entries
        if isinstance(entry.run, PretrainedRun)
    ]
    entries = [entry for entry in entries if entry.has_data]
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
    if any(e.plan.recipe.get("lora") or e.plan.recipe.get("freeze") for e in entries):
        found.append("With lora or freeze, only the trainable parameters are counted.")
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
