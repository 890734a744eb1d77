"""How long it takes to grade a class of synthetic students.

    python benchmarks/grading.py canvas            # three exercises each
    python benchmarks/grading.py moodle --build    # all the stages each

They hand in files, notebooks, zips and second versions. A third of their answers are
mutants of the solutions, and one student has an endless loop. The sandbox is prepared
before the clock starts.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import classes
from support.answers import STAGES, solution
from support.mutants import mutants
from tinyattn.train import cli
from tinyattn.train.exercises.sandbox import Sandbox

WEEK = ["lstm-cell", "graph-walk", "bleu"]


def work_of(number, wrong, is_build):
    draw, files = random.Random(number), {}
    for name in wrong:
        text = (
            draw.choice(wrong[name]).text if draw.random() < 1 / 3 else solution(name)
        )
        files[f"{name}.py"] = f"# exercise: {name}\n" * (not is_build) + text
    first = next(iter(files))
    if number == 0:
        files[first] += "\nwhile True: pass\n"
    if number % 4 == 1:
        return {"work.zip": classes.zipped({f"my/{k}": x for k, x in files.items()})}
    if number % 4 == 2:
        cells = [f"%%writefile {k}\n" * is_build + x for k, x in files.items()]
        return {"work.ipynb": classes.notebook(*cells)}
    if number % 4 == 3:
        return files | {first: "", first.replace(".py", "-1.py"): files[first]}
    return files


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("system", choices=["canvas", "moodle"])
    parser.add_argument("--build", action="store_true")
    parser.add_argument("--students", type=int, default=100)
    parser.add_argument("--trust", action="store_true", help="without the sandbox")
    args = parser.parse_args()
    if not args.trust:
        Sandbox()
    wrong = {name: mutants(name) for name in (STAGES if args.build else WEEK)}
    students = {
        f"student{n}": work_of(n, wrong, args.build) for n in range(args.students)
    }
    with tempfile.TemporaryDirectory() as folder:
        export = classes.write(
            f"{folder}/e.zip", getattr(classes, args.system)(students)
        )
        command, start = "build" if args.build else "exercise", time.perf_counter()
        flags = ["--trust"] * args.trust
        with redirect_stdout(StringIO()):
            cli.main([command, "check", export, "--out", f"{folder}/book.csv", *flags])
        rows = classes.sheet(f"{folder}/book-students.csv")
        answers = classes.gradebook(f"{folder}/book.csv").values()
    seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4])
    totals = [int(row["total"]) for row in rows.values()]
    endless = sum("Still running" in answer["feedback"] for answer in answers)
    print(f"{len(rows)} of {len(students)} students in the sheet, in {seconds:.0f} s")
    print(f"Processor time: {cpu:.0f} s. Files that ran out of time: {endless}")
    print(f"Marks: {sum(totals)} in all, from {min(totals)} to {max(totals)} each")


if __name__ == "__main__":
    main()
