"""All that a first try on a real GPU should find out, offline and in eight minutes.

    python benchmarks/gpu.py [--out gpu-report.md]

It compares every model's gradients, a short training and a search with the CPU's, and
then races eager PyTorch. Each part has a process and a time limit of its own, so the
report goes on past any failure, and is written again after every part.

`--emulated` rehearses it on the tests' emulated GPU, without the race.
"""

import argparse
import platform
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import workloads

import tinyattn as ta
from tinyattn.models import LanguageModel, beam_search
from tinyattn.train.systems.catalog import MODELS
from tinyattn.train.trainer import checks
from tinyattn.train.trainer.recipe import Recipe
from tinyattn.train.trainer.sharding import Stepper

HERE = Path(__file__).resolve().parent
SECONDS = 460  # for all the parts together
TOLERANCE = 1e-3  # of the largest number; float32's sums differ with their order
STEPS = 10


def describe_machine():
    cupy = ta.backend.module_for("cuda")
    print(f"Python {platform.python_version()}, NumPy {np.__version__}", end=", ")
    print(f"CuPy {cupy.__version__}, on {platform.platform()}")
    card = cupy.cuda.runtime.getDeviceProperties(0)
    print(card["name"].decode(), f"with {card.get('totalGlobalMem', 0) / 1e9:.0f} GB")


def results(name, settings, device):
    """Gradients without and with the twins, the losses of a training, and a search."""
    model = checks.tiny(MODELS[name], settings).to(device)
    learning, found = [p for p in model.parameters() if p.requires_grad], {}
    for kind, twins in {"plain": False, "twins": True}.items():
        with ta.fused.enabled(twins), ta.noise.seeded(0):
            loss = model.loss(checks.SOURCE, checks.TARGET, 0.1)
        found[kind] = np.concatenate(
            [g.numpy().ravel() for g in ta.grad(loss, learning)]
        )
    batch = [([4, 5, 6, 7], [8, 9, 10]), ([9, 4], [5, 5, 6, 7])]
    stepper = Stepper(model, Recipe())
    found["training"] = np.array(
        [stepper.step(batch, n + 1, 1)[0] for n in range(STEPS)]
    )
    if not isinstance(model, LanguageModel):
        with ta.fused.enabled():
            best = beam_search(model, [source for source, _ in batch], beam=2)
        found["search"] = np.array([hypotheses[0].score for hypotheses in best])
    return found


def compare(name):
    """The largest gap from the CPU's numbers, as a share of the largest of those."""
    wrong = False
    for settings in [{}, *checks.VARIANTS[name]]:
        here, there = (results(name, settings, device) for device in ("cpu", "cuda"))
        gaps = {k: abs(there[k] - x).max() / abs(x).max() for k, x in here.items()}
        wrong |= not all(gap < TOLERANCE for gap in gaps.values())
        listed = ", ".join(f"{kind} {gap:.0e}" for kind, gap in gaps.items())
        print(
            name, *(f"{k}={v}" for k, v in settings.items()), "->", listed, flush=True
        )
    return wrong


def parts(args):
    """Each title, with its command and its most seconds."""
    this = [__file__, *["--emulated"] * args.emulated, "--part"]
    yield "The machine", [*this, "machine"], 60
    for name in args.models or checks.VARIANTS:
        yield f"{name}: the gap from the CPU", [*this, name], 90
    race = [HERE / "speed.py", "--device", "cuda", "--synthetic", "--rounds", "3"]
    for name in workloads.SHAPES:
        if name in (args.models or [name]) and not args.emulated:
            yield f"{name}: speed beside PyTorch", [*race, name], 70


def attempt(words, seconds):
    if seconds < 1:
        return "NOT RUN", "The time was up."
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    try:
        done = subprocess.run([sys.executable, *words], timeout=seconds, **pipes)
    except subprocess.TimeoutExpired as late:
        return "OUT OF TIME", (late.stdout or b"").decode(errors="replace")
    return "FAILED" if done.returncode else "ok", done.stdout.decode(errors="replace")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("models", nargs="*", help="default: all")
    parser.add_argument("--out", type=Path, default="gpu-report.md")
    parser.add_argument("--emulated", action="store_true")
    parser.add_argument("--part", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.part and args.emulated:
        sys.path.append(str(HERE.parent / "tests"))
        from support import emulator

        emulator.install()
    if args.part:
        return describe_machine() if args.part == "machine" else compare(args.part)

    report = [f"# tinyattn on {'an emulated' if args.emulated else 'a'} GPU"]
    deadline, verdicts = time.monotonic() + SECONDS, set()
    for title, words, seconds in parts(args):
        started = time.monotonic()
        verdict, output = attempt(words, min(seconds, deadline - started))
        verdicts.add(verdict)
        heading = f"{title}: {verdict} ({time.monotonic() - started:.0f} s)"
        print(heading, flush=True)
        report += [f"## {heading}", f"```text\n{output.strip()[-3000:]}\n```"]
        args.out.write_text("\n\n".join(report) + "\n", "utf-8")
    print(f"The report is in {args.out}.")
    return verdicts != {"ok"}


if __name__ == "__main__":
    sys.exit(main())
