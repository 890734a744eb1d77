"""Learn to rewrite dates, character by character: "3 March 1999" becomes 1999-03-03.

The pairs are synthetic, and are never written to a file of yours.

    python -m tinyattn.train.examples.dates [STEPS] [PAIRS]
"""

import random
import sys
from datetime import date, timedelta

from tinyattn.train import Progress, fit

FORMS = ["%d %B %Y", "%B %d, %Y", "%A %d %b %Y", "%d.%m.%Y", "%b %d %Y"]


def watch(progress: Progress) -> None:
    if progress.step % 100 == 0:
        print(f"step {progress.step}: loss {progress.loss:.3f}")


def main(steps: int = 500, count: int = 10_000) -> None:
    draw = random.Random(0)
    days = [date(1950, 1, 1) + timedelta(n) for n in draw.sample(range(36_500), count)]
    pairs = [(day.strftime(draw.choice(FORMS)).lstrip("0"), str(day)) for day in days]

    settings = {"tokenizer": "char", "width": 32, "hidden": 96, "dropout": 0}
    settings |= {"warmup": 50, "lr": 0.01, "validations": 4}
    run = fit("luong", pairs, steps=steps, settings=settings, callback=watch)

    print(run.translate(["3 March 1999", "Jul 20 1969"]))
    print(f"Exact match on unseen dates: {run.summary['exact_match']:.1f}%")
    run.attention("3 March 1999").save(run.path / "attention.png")
    print(f"See where it looks: {run.path / 'attention.png'}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
