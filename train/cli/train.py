"""`tinyattn train`: fit, then show the model at work and what to try next."""

import argparse
import json

from ..command import add_shared
from ..console import program, quoted
from ..data import toy
from ..errors import InputError
from ..fitting import fit
from ..store.folder import ATTENTION
from ..systems.catalog import MODELS
from ..systems.run import Run
from ..systems.translating import outputs
from ..trainer.cluster import Cluster
from ..trainer.presets import PRESETS
from ..trainer.settings import pairs_of
from .evaluate import describe

ABOUT = "Train a model."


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
    add(
        "--init",
        metavar="RUN",
        help="start from that run's weights, or hf:OWNER/MODEL's",
    )


def main(args: argparse.Namespace) -> None:
    try:
        run = trained(args)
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
        print(
            f"{demonstration(run, samples)}\n\nTest{synthetic}: {describe(run.summary)}"
        )
    pictures = " and ".join(sorted(path.name for path in run.path.glob("*.png")))
    print(
        f"Saved in {run.path}; see {pictures}." if pictures else f"Saved in {run.path}."
    )
    commands = [
        f"{program()} {line}" for line in next_commands(run, args.model, samples)
    ]
    print("\nNext:", *commands, sep="\n  ")


def trained(args: argparse.Namespace) -> Run:
    return fit(
        args.model,
        args.data,
        langs=args.langs,
        encoding=args.encoding,
        out=args.out,
        minutes=args.minutes,
        epochs=args.epochs,
        steps=args.steps,
        batch_tokens=args.batch_tokens,
        settings=pairs_of(args.set),
        seed=args.seed,
        workers=args.workers,
        device=args.device,
        plain=args.plain,
        evaluate=not args.no_eval,
        resume=args.resume,
        init=args.init,
        preset=args.preset,
    )


def samples_of(run: Run) -> list[str]:
    """A few sentences that it has not been trained on."""
    if run.plan.data == ["toy"] and run.plan.languages == ["en", "fr"]:
        return list(toy.SHOWCASE)
    sources = dict.fromkeys(source for source, _ in run.corpus.val)
    return [source for source in sources if 0 < run.system.length(source) <= 40][:4]


def demonstration(run: Run, samples: list[str]) -> str:
    if run.can("search"):
        found = outputs(run.system, [(text, "") for text in samples], None)
        shown = "".join(
            f"\n\n  {a}\n  {b}" for a, b in zip(samples, found, strict=True)
        )
        return shown and f"\nIts own translations, mistakes and all:{shown}"
    if run.system.published:
        texts = run.generate([""] * 3, seed=0, max_tokens=30)
    else:
        texts = [run.generate(seed=seed) for seed in range(5)]
    return "".join(f"\n  {' '.join(text.split())}" for text in texts)


def first_command(run: Run, text: str) -> str:
    if run.can("search"):
        explain = " --explain" * run.can("explain")
        return f"translate {quoted(run.path)} {quoted(text)}{explain}"
    asked = quoted(text) if run.system.published else "--next 10"
    return f"generate {quoted(run.path)} {asked}"


def draw_attention(run: Run, sentence: str) -> None:
    try:
        attention = run.attention(sentence)
    except InputError:  # this model has none
        return
    attention.save(run.path / ATTENTION, show="alignment")


def next_commands(run: Run, model: str | None, samples: list[str]) -> list[str]:
    folder = quoted(run.path)
    own = f" --model {quoted(model)}" if model and ".py:" in model else ""
    text = min(samples, key=len, default="a sentence")
    lines = [first_command(run, text) + own]
    if (run.path / ATTENTION).exists():
        lines.append(f"attention {folder} {quoted(text)} --out attention.png{own}")
    if run.plan.data == ["toy"]:
        other = "luong" if run.plan.model == "transformer" else "transformer"
        lines.append(f"train --model {other}")
        lines.append("train --data multi30k-tok --minutes 10")
    return lines
