"""Runs every block of the book, and checks every exercise and stage, in Chromium.

    make book
    python benchmarks/browser.py [NAME ...]    # such as 10-attention, bleu or tensor

A block must print what the book shows, and a solution must pass. A block must also
print and draw the same when it runs again, in any order, and after an edit and a Reset.
"""

import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "tests"), str(ROOT / "docs/publish")]

from chapters import CHAPTERS  # noqa: E402
from support.answers import EXERCISES, STAGES, solution  # noqa: E402
from support.blocks import faults_of_chapter  # noqa: E402
from support.site import reader  # noqa: E402


def check_task(page, name):
    page.visit(f"{'stages' if name in STAGES else 'exercises'}/{name}.html")
    page.write(solution(name))
    printed = page.press_button("check")
    return [] if page.each("[role=status]") == ["Passed."] else [printed]


def main():
    chapters, failed = [chapter.stem for chapter in CHAPTERS], False
    with reader() as page:
        for name in sys.argv[1:] or [*chapters, *EXERCISES, *STAGES]:
            start = time.perf_counter()
            try_it = faults_of_chapter if name in chapters else check_task
            faults = try_it(page, name)
            seconds = time.perf_counter() - start
            print(f"{name:20}{seconds:5.0f} s", *faults or ["ok"], flush=True)
            failed |= bool(faults)
    return failed


if __name__ == "__main__":
    sys.exit(main())
