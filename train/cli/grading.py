"""What `exercise` and `build` share: their flags, and grading many students."""

import argparse
import json
import random
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from ..console import printable
from ..errors import InputError
from ..exercises.autograder import write_autograder
from ..exercises.classroom import Books, check_writable, write_gradescope
from ..exercises.grader import Grading
from ..exercises.process import apart
from ..exercises.report import Grade
from ..trainer.machine import cores

TIME_LIMIT = 30.0

Job = TypeVar("Job")


def flags(parser: argparse.ArgumentParser, out: str = "") -> None:
    """`out` is the start of the help text for --out."""
    add = parser.add_argument
    add(
        "--out", metavar="FILE", help=f"{out}check: a gradebook; autograder: its folder"
    )
    add("--only", nargs="+", metavar="NAME", help="check: grade these and no others")
    add("--seed", type=int, metavar="N", help="check: grade on the same inputs again")
    add("--time-limit", type=float, metavar="SECONDS", help="check: for each file")
    add("--gradescope", metavar="FILE", help="check: write one student's results.json")


def seed_and_limit(args: argparse.Namespace) -> tuple[int, float]:
    seed = random.randrange(100_000) if args.seed is None else args.seed
    limit = TIME_LIMIT if args.time_limit is None else args.time_limit
    if seed < 0:
        raise InputError(f"--seed is {seed}; it must be 0 or more.")
    if not 0 < limit <= 86_400:
        raise InputError(f"--time-limit is {limit:g}; give seconds, up to a day.")
    return seed, limit


def autograder(
    args: argparse.Namespace, command: str, names: list[str], own: str | None = None
) -> None:
    folder, (_, limit) = (
        Path(args.out or "autograder").expanduser(),
        seed_and_limit(args),
    )
    words = [command, "check", "submission", "--only", *names]
    words += ["--seed", str(args.seed or 0), "--time-limit", str(limit)]
    archive = write_autograder(folder, words, own)
    if args.json:
        print(json.dumps({"folder": str(folder), "zip": str(archive)}))
    else:
        print(f"Wrote {folder}/ and {archive}. Upload the zip to Gradescope.")


def grade_all(
    args: argparse.Namespace,
    jobs: Sequence[Job],
    grade_one: Callable[[Job, Grading, int], list[Grade]],
    worth: dict[str, int],
    is_class: bool,
) -> int:
    """Grade the jobs in parallel, each in its own process, and return the exit code.

    `worth` has the full marks of each exercise or stage.
    """
    seed, limit = seed_and_limit(args)
    wants_books = args.out or (is_class and not args.gradescope)
    books = Books.at(args.out) if wants_books else None
    if args.gradescope:
        check_writable(Path(args.gradescope))

    def work(job: Job) -> list[Grade]:
        with apart(seed, limit) as grade:
            return grade_one(job, grade, seed)

    grades: list[Grade] = []
    pool = ThreadPoolExecutor(min(cores(), 8))
    try:
        for found in pool.map(work, jobs):
            for grade in [] if args.json else found:
                gap = "\n" if grades or grade is not found[0] else ""
                print(
                    printable(grade.summary() if books else f"{gap}{grade}"), flush=True
                )
            grades += found
    finally:
        pool.shutdown(cancel_futures=True)

    passed = all(grade.passed for grade in grades)
    if args.json:
        book, rows = books and str(books.gradebook), [g.as_json() for g in grades]
        print(json.dumps({"passed": passed, "gradebook": book, "files": rows}))
    if books:
        books.write(grades, worth)
    if args.gradescope:
        write_gradescope(Path(args.gradescope), grades, worth)
    return 0 if passed else 1
