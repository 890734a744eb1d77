"""What `exercise` and `build` share: their flags, and grading many students."""

import argparse
import json
import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from ..console import printable
from ..errors import InputError
from ..exercises.autograder import write_autograder
from ..exercises.catalog import found_in
from ..exercises.classroom import Output, books_at, write_books, write_gradescope
from ..exercises.grader import BROKEN
from ..exercises.process import Conditions, Worker
from ..exercises.report import Grade
from ..exercises.sandbox import Sandbox
from ..trainer.machine import cores

TIME_LIMIT = 30.0

Job = TypeVar("Job")


def flags(parser: argparse.ArgumentParser, out: str = "") -> None:
    """`out` is the start of the help text for --out."""
    add = parser.add_argument
    out += "check: a gradebook; export: the zip; autograder: its folder"
    add("--out", metavar="FILE", help=out)
    add("--only", nargs="+", metavar="NAME", help="check: grade these and no others")
    add("--seed", type=int, metavar="N", help="check: show the same examples again")
    add("--time-limit", type=float, metavar="SECONDS", help="check: for each file")
    add("--gradescope", metavar="FILE", help="check: write one student's results.json")
    add("--trust", action="store_true", help="check: run the code without the sandbox")
    add(
        "--students",
        nargs="+",
        default=[],
        metavar="PATTERN",
        help='check: where the students are, such as "*/*" for a folder of sections',
    )


def seed_and_limit(args: argparse.Namespace) -> tuple[int, float]:
    seed = random.randrange(100_000) if args.seed is None else args.seed
    limit = TIME_LIMIT if args.time_limit is None else args.time_limit
    if seed < 0:
        raise InputError(f"--seed is {seed}; it must be 0 or more.")
    if not 0 < limit <= 86_400:
        raise InputError(f"--time-limit is {limit:g}; give seconds, up to a day.")
    return seed, limit


def conditions(args: argparse.Namespace, is_own: bool) -> Conditions:
    """`is_own` for one file or one package, which runs as `python` would run it."""
    seed, limit = seed_and_limit(args)
    sandbox = None if is_own or args.trust else Sandbox()
    return Conditions(
        seed, limit, sandbox, as_nobody=bool(args.gradescope and not sandbox)
    )


@contextmanager
def always_a_result(args: argparse.Namespace) -> Iterator[None]:
    """If grading fails, Gradescope must still get a file that says why."""
    try:
        yield
    except Exception as error:
        if args.gradescope:
            failure = Grade("The submission", 0, error=f"Tell your teacher: {error}")
            write_gradescope(Output(Path(args.gradescope)), [failure], {})
        raise


def autograder(
    args: argparse.Namespace, command: str, names: list[str], own: str | None = None
) -> None:
    folder = Path(args.out or "autograder").expanduser()
    _, limit = seed_and_limit(args)
    words = [command, "check", "submission", "--only", *names]
    words += ["--seed", str(args.seed or 0), "--time-limit", str(limit)]
    archive = write_autograder(folder, words, own)
    if args.json:
        print(json.dumps({"folder": str(folder), "zip": str(archive)}))
    else:
        print(f"Wrote {folder}/ and {archive}. Upload the zip to Gradescope.")


def grade_all(
    args: argparse.Namespace,
    students: Sequence[Job],
    grade_student: Callable[[Job, Worker], list[Grade]],
    worth: dict[str, int],
    is_class: bool,
    is_own: bool,
) -> int:
    """Grade the students in parallel, each in their own process. Returns the exit code.

    `worth` has the full marks of each exercise or stage.
    """
    shared = conditions(args, is_own)
    wants_books = args.out or (is_class and not args.gradescope)
    books = books_at(args.out) if wants_books else None

    def work(student: Job) -> list[Grade]:
        with closing(Worker(shared)) as worker:
            return grade_student(student, worker)

    def show(grade: Grade) -> None:
        if not args.json:
            text = (
                grade.summary()
                if books
                else "\n" * (grade is not grades[0]) + str(grade)
            )
            print(printable(text), flush=True)

    grades: list[Grade] = []
    pool = ThreadPoolExecutor(min(cores(), 8))
    try:
        for grade in (g for found in pool.map(work, students) for g in found):
            grades.append(grade)
            if not grade.blames_check:
                show(grade)
    finally:
        shared.cancelled.set()
        pool.shutdown(cancel_futures=True)
    if getattr(args, "exercises", None):
        refuse_broken_checks(grades, Path(args.exercises).expanduser())
    for grade in grades:
        if grade.blames_check:
            show(grade)

    passed = all(grade.passed for grade in grades)
    if args.json:
        book, rows = books and str(books.main), [g.as_json() for g in grades]
        print(json.dumps({"passed": passed, "gradebook": book, "files": rows}))
    if books:
        write_books(books, grades, worth)
    if args.gradescope:
        write_gradescope(Output(Path(args.gradescope)), grades, worth)
    return 0 if passed else 1


def refuse_broken_checks(grades: list[Grade], folder: Path) -> None:
    """A teacher's mistake must cost no marks. A property that anyone passes works."""
    own = found_in(folder)
    marks = [(g, mark) for g in grades if g.exercise in own for mark in g.properties]
    working = {(g.exercise, mark.property) for g, mark in marks if mark.marks}
    for g, mark in marks:
        if mark.hint == BROKEN and (g.exercise, mark.property) not in working:
            raise InputError(f"{mark.message} (It failed on {g.file}.)")
