"""`tinyattn exercise`: list the exercises, start one, or grade files."""

import argparse
import difflib
import json
import random
from pathlib import Path

from ..console import program, quoted, say
from ..errors import InputError
from ..exercises.catalog import Exercise, answered_by, exercises
from ..exercises.process import grade_apart
from ..exercises.report import Grade, gradebook

TIME_LIMIT = 30.0

ABOUT = "List, start and grade exercises."


def flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", choices=["list", "start", "check"])
    add("names", nargs="*", metavar="NAME|FILE", help="check also takes folders")
    add("--out", metavar="FILE", help="start: the file to write; check: a gradebook")
    add("--exercises", metavar="FOLDER", help="a teacher's own exercises")
    add("--seed", type=int, metavar="N", help="check: grade on the same inputs again")
    add("--time-limit", type=float, metavar="SECONDS", help="check: for each file")


def main(args: argparse.Namespace) -> int:
    action = {"list": show, "start": start, "check": check}[args.action]
    return action(args, exercises(args.exercises)) or 0


def show(args: argparse.Namespace, known: dict[str, Exercise]) -> None:
    if args.names:
        raise InputError("`exercise list` takes no name. `exercise start NAME` does.")
    if args.json:
        rows = [
            {"name": e.name, "chapter": e.chapter, "title": e.title}
            for e in known.values()
        ]
        print(json.dumps(rows))
        return
    chapter = None
    for exercise in known.values():
        if exercise.chapter != chapter:
            chapter = exercise.chapter
            print(chapter or args.exercises)
        print(f"  {exercise.name:20} {exercise.title}")
    say(f"\nBegin one with: {program()} exercise start NAME{own(args)}")


def start(args: argparse.Namespace, known: dict[str, Exercise]) -> None:
    if len(args.names) != 1:
        raise InputError("`exercise start` takes one name from `exercise list`.")
    [name] = args.names
    if name not in known:
        close = difflib.get_close_matches(name.lower(), known, 1)
        advice = f"Did you mean {close[0]}?" if close else "`exercise list` names them."
        raise InputError(f"There is no exercise {name!r}. {advice}")
    path = Path(args.out or ".").expanduser()
    if path.is_dir() or args.out.endswith(("/", "\\")):
        path /= f"{name}.py"
    handout = known[name].handout()
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(handout)
    except FileExistsError:
        raise InputError(
            f"{path} exists, and is left as it is. For a fresh copy, add --out FILE."
        ) from None
    if args.json:
        print(json.dumps({"name": name, "file": str(path)}))
    else:
        print(f"Wrote {path}. The task is at its top. To grade it:")
        print(f"  {program()} exercise check {quoted(path)}{own(args)}")


def own(args: argparse.Namespace) -> str:
    return f" --exercises {quoted(args.exercises)}" if args.exercises else ""


def check(args: argparse.Namespace, known: dict[str, Exercise]) -> int:
    seed = random.randrange(100_000) if args.seed is None else args.seed
    limit = TIME_LIMIT if args.time_limit is None else args.time_limit
    if seed < 0:
        raise InputError(f"--seed is {seed}; it must be 0 or more.")
    if not 0 < limit <= 86_400:
        raise InputError(f"--time-limit is {limit:g}; give seconds, up to a day.")
    paths = [Path(name).expanduser() for name in args.names]
    files = submissions(paths)
    book = gradebook_path(args.out, paths)

    # Whatever the user must fix is found before the first slow grading.
    answers: dict[str, Exercise | str] = {}
    for label, file in files.items():
        try:
            answers[label] = exercise = answered_by(file, known)
        except (InputError, OSError) as error:
            if len(files) == 1 and not book:
                raise
            answers[label] = str(error)  # one stray file must not stop a class
        else:
            _ = exercise.properties  # loading them tells of a broken check.py

    grades = []
    for label, answer in answers.items():
        if isinstance(answer, str):
            grades.append(Grade(label, seed, error=answer))
        else:
            marks = grade_apart(answer, files[label], seed, limit)
            grades.append(Grade(label, seed, answer.name, marks))
        if not args.json:
            gap = "\n" if len(grades) > 1 else ""
            print(grades[-1].summary() if book else f"{gap}{grades[-1]}", flush=True)

    passed = all(grade.passed for grade in grades)
    if args.json:
        rows = [grade.as_json() for grade in grades]
        print(
            json.dumps(
                {"passed": passed, "gradebook": book and str(book), "files": rows}
            )
        )
    if book:
        book.write_bytes(gradebook(grades))
        say(f"Wrote {book}.")
    return 0 if passed else 1


def submissions(paths: list[Path]) -> dict[str, Path]:
    """The files to grade, by the names that their grades will bear."""
    if not paths:
        raise InputError("`exercise check` needs a file, or a folder of them.")
    files = {}
    for path in paths:
        if path.is_dir():
            for file in python_files(path):
                label = file.relative_to(path) if len(paths) == 1 else file
                files[label.as_posix()] = file
        elif not path.is_file():
            meant = Path(f"{path}.py")
            advice = "Name the file that `exercise start` wrote."
            advice = f"Did you mean {meant}?" if meant.is_file() else advice
            raise InputError(f"There is no file {path}. {advice}")
        elif path.suffix == ".ipynb":
            raise InputError(
                f"{path} is a notebook. Begin the answer's cell with %%writefile "
                "NAME.py, run it, and check that file."
            )
        else:
            files[path.as_posix()] = path
    return files


def python_files(folder: Path) -> list[Path]:
    """At any depth. Other files are named, so that no hand-in is lost in silence."""
    found = []
    for file in sorted(folder.rglob("*")):
        parts = file.relative_to(folder).parts
        litter = any(p[0] == "." or p in ("__MACOSX", "__pycache__") for p in parts)
        if litter or not file.is_file() or file.suffix == ".csv":
            continue
        if file.name.lower().endswith((".py", ".py.txt")):  # Notepad adds the .txt
            found.append(file)
        else:
            say(f"Skipped {file}: it is not a .py file.")
    if not found:
        raise InputError(f"There is no .py file in {folder}. Unpack any archive first.")
    return found


def gradebook_path(out: str | None, paths: list[Path]) -> Path | None:
    """Unless it is named, a gradebook never replaces one that may have been edited."""
    if out:
        book = Path(out).expanduser()
        if book.suffix.lower() != ".csv":
            raise InputError(f"A gradebook is CSV: --out {out} must end in .csv.")
    elif any(path.is_dir() for path in paths):
        book, number = Path("gradebook.csv"), 1
        while book.exists():
            number += 1
            book = Path(f"gradebook-{number}.csv")
    else:
        return None
    try:
        book.parent.mkdir(parents=True, exist_ok=True)
        existed = book.exists()
        book.open("ab").close()
        if not existed:
            book.unlink()
    except OSError as error:
        raise InputError(
            f"Cannot write {book}: {error.strerror}. Close it in the spreadsheet, or "
            "change --out."
        ) from None
    return book
