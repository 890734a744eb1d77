"""List, start and grade exercises, or export your work."""

import argparse
import difflib
import json
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

from ..command import print_result
from ..console import program, quoted, say
from ..errors import InputError
from ..exercises.answers import Answer, answered, answers
from ..exercises.catalog import Exercise, exercises
from ..exercises.handins import EXERCISES, by_student, holds_files, is_export, read
from ..exercises.process import Worker
from ..exercises.report import Grade
from . import grading
from .exporting import export


def flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", choices=["list", "start", "check", "export", "autograder"])
    add("names", nargs="*", metavar="NAME|FILE", help="or to check, folders and zips")
    add("--exercises", metavar="FOLDER", help="a teacher's own exercises")
    grading.flags(parser, "start: the file to write; ")


def main(args: argparse.Namespace) -> int:
    if args.action == "export":
        export(args)
        return 0
    actions = {"list": show, "start": start, "check": check, "autograder": autograder}
    with grading.always_a_result(args):
        return actions[args.action](args, exercises(args.exercises)) or 0


def find(name: str, known: dict[str, Exercise]) -> Exercise:
    if name not in known:
        close = difflib.get_close_matches(name.lower(), known, 1)
        advice = f"Did you mean {close[0]}?" if close else "`exercise list` names them."
        raise InputError(f"There is no exercise {name!r}. {advice}")
    return known[name]


def show(args: argparse.Namespace, known: dict[str, Exercise]) -> None:
    if args.names:
        raise InputError("`exercise list` takes no name. `exercise start NAME` does.")
    if args.json:
        keys = "name", "chapter", "title"
        print(json.dumps([{k: getattr(e, k) for k in keys} for e in known.values()]))
        return
    for chapter, group in groupby(known.values(), lambda exercise: exercise.chapter):
        print(chapter or args.exercises)
        for exercise in group:
            print(f"  {exercise.name:20} {exercise.title}")
    say(f"\nBegin one with: {program()} exercise start NAME{exercises_flag(args)}")


def start(args: argparse.Namespace, known: dict[str, Exercise]) -> None:
    if len(args.names) != 1:
        raise InputError("`exercise start` takes one name from `exercise list`.")
    [name] = args.names
    handout = find(name, known).handout()
    path = Path(args.out or ".").expanduser()
    if path.is_dir() or args.out.endswith(("/", "\\")):
        path /= f"{name}.py"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(handout)
    except FileExistsError:
        raise InputError(
            f"{path} exists, and is left as it is. For a fresh copy, add --out FILE."
        ) from None
    wrote = f"Wrote {path}. The task is at its top. To grade it:"
    command = f"  {program()} exercise check {quoted(path)}{exercises_flag(args)}"
    print_result(args, {"name": name, "file": str(path)}, wrote, command)


def exercises_flag(args: argparse.Namespace) -> str:
    return f" --exercises {quoted(args.exercises)}" if args.exercises else ""


def autograder(args: argparse.Namespace, known: dict[str, Exercise]) -> None:
    if not (args.names or args.only):
        raise InputError(
            "`exercise autograder` takes the names of the exercises to set."
        )
    names = [find(name, known).name for name in args.names or args.only]
    grading.autograder(args, "exercise", names, args.exercises)


def check(args: argparse.Namespace, known: dict[str, Exercise]) -> int:
    if not args.names:
        raise InputError("`exercise check` needs a file, or a folder or zip of them.")
    grading.seed_and_limit(args)  # refuse a bad flag before any file is read
    paths = [Path(name).expanduser() for name in args.names]
    is_class = any(map(holds_files, paths))
    is_own = len(paths) == 1 and not is_class
    is_trusted = is_own or args.trust
    if args.gradescope:  # all the files are one student's
        students = [[h for path in paths for h in read(path, is_trusted, EXERCISES)]]
    else:
        exercises_of = partial(answered, known=known)
        students = by_student(paths, exercises_of, args.students, is_trusted, EXERCISES)
        if len(students) == 1 and is_export(students[0]):
            is_class = False  # one learner wants a report, and no gradebook
    folders = {path.parent for path in paths if is_trusted and not holds_files(path)}
    modules = [x for f in folders for x in f.glob("*.py") if x.stem.isidentifier()]
    beside = [h for path in modules if path.is_file() for h in read(path, is_trusted)]
    found = answers([own for own in students if own], beside, known)
    every = [answer for own in found for answer in own]
    if not (every or args.gradescope):
        raise InputError(f"There is no .py file or notebook in {paths[0]}.")
    if len(every) == 1 and every[0].error and not (is_class or args.out):
        raise InputError(every[0].error)

    wanted = [find(name, known) for name in args.only or []]
    wanted = wanted or [
        e for e in known.values() if any(a.exercise is e for a in every)
    ]
    # This also loads the checks, so a broken one is reported before grading starts.
    worth = {e.name: sum(p.marks for p in e.checks.properties) for e in wanted}

    def grade_student(own: list[Answer], worker: Worker) -> list[Grade]:
        return [grade_answer(answer, wanted, worker) for answer in own]

    return grading.grade_all(args, found, grade_student, worth, is_class, is_own)


def grade_answer(answer: Answer, wanted: list[Exercise], worker: Worker) -> Grade:
    handin, exercise = answer.handin, answer.exercise
    grade = Grade(
        handin.label, worker.conditions.seed, student=handin.student, late=handin.late
    )
    if not (exercise in wanted and exercise and answer.code):
        error = answer.error or "It answers an exercise that was not set."
        return replace(grade, error=error)
    marks = worker.grade(exercise.checks, answer.code)
    caveat = "" if all(mark.marks for mark in marks) else worker.caveat(answer.code)
    note = "; ".join(filter(None, [answer.note, caveat]))
    return replace(grade, exercise=exercise.name, properties=marks, note=note)
