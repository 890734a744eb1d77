"""`tinyattn train`: fit, then show the model at work and what to try next."""

import argparse
import json

from ..command import add_shared
from ..console import program, quoted
from ..data.toy import SHOWCASE
from ..errors import InputError
from ..fitting import fit
from ..store.plan import read_corpus
from ..systems.catalog import MODELS
from ..systems.neural import LanguageRun, NeuralRun
from ..systems.run import Run
from ..trainer.cluster import Cluster
from ..trainer.settings import pairs_of
from .evaluate import describe

ABOUT = "Train a model."


def flags(parser: argparse.ArgumentParser) -> None:
    add = add_shared(parser, "--data --langs --encoding --set --device")
    names = f"{', '.join(MODELS)}, or FILE.py:CLASS"
    add("--model", metavar="NAME", help=f"{names} (default: bahdanau)")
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
    add("--init", metavar="RUN", help="start from that run's weights and tokeniser")


def main(args: argparse.Namespace) -> None:
    run = fit(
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
    )
    if Cluster().rank > 0:
        return
    samples = [] if args.no_eval else sample_sentences(run)
    if samples and isinstance(run, NeuralRun):
        draw_attention(run, max(samples, key=len))
    if args.json:
        print(json.dumps(run.summary))
        return
    if not args.no_eval:
        show_at_work(run, samples)
    pictures = " and ".join(sorted(path.name for path in run.path.glob("*.png")))
    print(
        f"Saved in {run.path}; see {pictures}." if pictures else f"Saved in {run.path}."
    )
    commands = [
        f"{program()} {line}" for line in next_commands(run, args.model, samples)
    ]
    print("\nNext:", *commands, sep="\n  ")


def show_at_work(run: Run, samples: list[str]) -> None:
    if isinstance(run, LanguageRun):
        print("", *(run.generate(seed=seed) for seed in range(5)), sep="\n  ")
    else:
        if samples:
            print("\nIts own translations, mistakes and all:")
        for sentence, translation in zip(samples, run.translate(samples), strict=True):
            print(f"\n  {sentence}\n  {translation}")
    synthetic = " (synthetic)" if run.plan.data == ["toy"] else ""
    print(f"\nTest{synthetic}: {describe(run.summary)}")


def sample_sentences(run: Run) -> list[str]:
    plan = run.plan
    if isinstance(run, LanguageRun):
        return []
    if plan.data == ["toy"] and plan.languages == ["en", "fr"]:
        return list(SHOWCASE)
    corpus = read_corpus(type(run.model), plan.data, plan.langs, plan.encoding)
    sources = dict.fromkeys(source for source, _ in corpus.val)
    return [source for source in sources if run.length(source) <= 40][:4]


def draw_attention(run: Run, sentence: str) -> None:
    try:
        attention = run.attention(sentence)
    except InputError:  # this model has none
        return
    attention.save(run.path / "attention.png", show="alignment")


def next_commands(run: Run, model: str | None, samples: list[str]) -> list[str]:
    folder = quoted(run.path)
    own = f" --model {quoted(model)}" if model and ".py:" in model else ""
    if isinstance(run, LanguageRun):
        return [f"generate {folder} --next 10{own}"]
    text = quoted(min(samples, key=len, default="a sentence"))
    lines = [f"translate {folder} {text}{own}"]
    if (run.path / "attention.png").exists():
        lines.append(f"attention {folder} {text} --out attention.png{own}")
    if not isinstance(run, NeuralRun):
        lines[0] += " --explain"
    if run.plan.data == ["toy"]:
        other = "luong" if run.plan.model == "transformer" else "transformer"
        lines.append(f"train --model {other}")
        lines.append("train --data multi30k-tok --minutes 10")
    return lines
