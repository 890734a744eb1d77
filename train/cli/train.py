"""Train a model."""

import argparse
import json
from collections.abc import Iterator

from ..command import add_shared, call
from ..console import printable, program, quoted
from ..data import toy
from ..data.conversations import turns_of
from ..errors import InputError
from ..fitting import fit
from ..store.folder import ATTENTION
from ..systems.catalog import MODELS
from ..systems.run import Run
from ..systems.translating import Search, outputs
from ..systems.writing import words_of
from ..trainer.cluster import Cluster
from ..trainer.presets import PRESETS
from ..trainer.settings import pairs_of
from .evaluate import describe


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "--data --langs --encoding --set --device")
    names = f"{', '.join(MODELS)}, or FILE.py:CLASS"
    add("--model", metavar="NAME", help=f"{names} (default: bahdanau)")
    add("--preset", choices=PRESETS, help="a list of settings, which --set overrides")
    add("--out", metavar="RUN", help="the run's folder (default: runs/MODEL-DATA)")
    add("--minutes", type=float, metavar="N", help="train for so long,")
    add("--epochs", type=float, metavar="N", help="or for so many passes,")
    add("--steps", type=int, metavar="N", help="or for so many updates")
    add("--batch-tokens", type=int, metavar="N", help="target tokens in a batch")
    add("--seed", type=int, metavar="N", help="for weights, order and dropout")
    add("--workers", type=int, metavar="N", help="threads that share each batch")
    add("--plain", action="store_true", help="do not use the fused twins")
    add("--no-eval", action="store_true", help="do not score the test split")
    add("--resume", action="store_true", help="go on with the run in --out")
    add("--init", metavar="RUN", help="start from its weights, or hf:OWNER/MODEL's")


def main(args: argparse.Namespace) -> None:
    try:
        run = call(fit, args, settings=pairs_of(args.set), evaluate=not args.no_eval)
    except BrokenPipeError:  # a user's own code printed; this must not count as success
        raise InputError(
            "The output was closed, so training stopped. Go on with --resume."
        ) from None
    if Cluster().rank > 0:
        return
    samples = [] if args.no_eval else samples_of(run)
    if samples:
        draw_attention(run, max(samples, key=len))
    if args.json:
        print(json.dumps(run.summary))
        return
    if not args.no_eval:
        synthetic = " (synthetic)" if run.plan.data == ["toy"] else ""
        print(demonstration(run, samples))
        split = "Held out" if run.corpus.val == run.corpus.test else "Test"
        none = "It was trained on all of its few examples, so it has no held-out score."
        print(
            f"\n{split}{synthetic}: {describe(run.summary)}"
            if run.corpus.test
            else f"\n{none}"
        )
    pictures = " and ".join(sorted(path.name for path in run.path.glob("*.png")))
    print(f"Saved in {run.path}{pictures and f'; see {pictures}'}.\n\nNext:")
    for command in next_commands(run, args.model, samples):
        print(f"  {program()} {command}")


def samples_of(run: Run) -> list[str]:
    """A few sentences that it has not been trained on."""
    if run.corpus.form:
        return []
    if run.plan.data == ["toy"] and run.plan.languages == ["en", "fr"]:
        return list(toy.SHOWCASE)
    sources = dict.fromkeys(source for source, _ in run.corpus.val)
    return [source for source in sources if 0 < run.system.length(source) <= 40][:4]


def demonstration(run: Run, samples: list[str]) -> str:
    if run.can("search"):
        found = outputs(run.system, [(text, "") for text in samples], Search())
        both = zip(samples, found, strict=True)
        shown = "".join(f"\n\n  {source}\n  {output}" for source, output in both)
        return shown and f"\nIts own translations, mistakes and all:{shown}"
    if run.plan.template:
        asked = [turns_of(s) for s, _ in (run.corpus.val or run.corpus.train)[:3]]
        both = zip(map(words_of, asked), run.generate(asked), strict=True)
        return printable("".join(f"\n> {text}\n{answer}\n" for text, answer in both))
    if run.corpus.form:
        most = 50 if run.system.published else 300
        return printable(f"\n{run.generate(seed=0, temperature=0.8, max_tokens=most)}")
    if run.system.published:
        texts = run.generate([""] * 3, seed=0, max_tokens=30)
    else:
        texts = [run.generate(seed=seed) for seed in range(5)]
    return "".join(f"\n  {' '.join(text.split())}" for text in texts)


def draw_attention(run: Run, sentence: str) -> None:
    try:
        attention = run.attention(sentence)
    except InputError:  # this model has none
        return
    attention.save(run.path / ATTENTION, show="alignment")


def next_commands(run: Run, model: str | None, samples: list[str]) -> Iterator[str]:
    folder, text = quoted(run.path), quoted(min(samples, key=len, default="a sentence"))
    own = f" --model {quoted(model)}" if model and ".py:" in model else ""
    if run.can("search"):
        yield f"translate {folder} {text}{' --explain' * run.can('explain')}{own}"
    elif run.plan.template:
        yield f"chat {folder}{own}"
    elif run.corpus.form:
        yield f"generate {folder} --max-tokens 500{own}"
    else:
        yield f"generate {folder} {text if run.system.published else '--next 10'}{own}"
    if (run.path / ATTENTION).exists():
        yield f"attention {folder} {text} --out attention.png{own}"
    if run.plan.data == ["toy"]:
        other = "luong" if run.plan.model == "transformer" else "transformer"
        yield f"train --model {other}"
        yield "train --data multi30k-tok --minutes 10"
