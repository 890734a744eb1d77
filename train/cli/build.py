"""`tinyattn build`: start the build track, grade it, or skip a stage."""

import argparse
import json
import shutil
import sys
import textwrap
from collections import defaultdict
from pathlib import Path

from ..console import printable, program, quoted
from ..errors import InputError
from ..exercises.code import NEVER_OWN
from ..exercises.grader import Grading
from ..exercises.handins import Handin, Student, handins
from ..exercises.process import apart
from ..exercises.report import Grade, listed
from ..track import stages
from ..track.marking import Project, Verdict, own_marks, verdicts
from . import grading

ABOUT = "Build your own engine and translators, stage by stage."


def flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", choices=["start", "check", "skip", "autograder"])
    add("names", nargs="*", metavar="[STAGE] FOLDER", help="check also takes an export")
    grading.flags(parser)


def main(args: argparse.Namespace) -> int:
    actions = {"start": start, "check": check, "skip": skip, "autograder": autograder}
    return actions[args.action](args) or 0


def start(args: argparse.Namespace) -> None:
    if len(args.names) != 1:
        raise InputError("`build start` takes one folder, as in: build start my")
    folder = Path(args.names[0]).expanduser()
    if "." in (name := folder.resolve().name) or name in NEVER_OWN:
        raise InputError(f"Python could not import a package {name!r}. Try my.")
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a new folder.")
    written = stages.start(folder)
    if args.json:
        print(json.dumps({"folder": str(folder), "files": list(map(str, written))}))
        return
    print(f"Wrote {len(written)} files in {folder}. Any that were there are unchanged.")
    print(f"Begin with {folder / 'scalar.py'}. To grade your work:")
    print(f"  {program()} build check {quoted(folder)}")


def skip(args: argparse.Namespace) -> None:
    if len(args.names) != 2:
        raise InputError(
            "`build skip` takes a stage and a folder: build skip tensor my"
        )
    stage = stages.find_stage(args.names[0])
    path = stages.skip(stage, Path(args.names[1]).expanduser())
    if args.json:
        print(json.dumps({"name": stage.name, "file": str(path)}))
    else:
        print(f"Your later stages now use {path}, which is marked as not your own.")
        print(f"Your {stage.name}.py is unchanged. To use it again, delete that copy.")


def autograder(args: argparse.Namespace) -> None:
    wanted = args.names or args.only or stages.NAMES
    names = [stages.find_stage(name).name for name in wanted]
    grading.autograder(args, "build", names)


def check(args: argparse.Namespace) -> int:
    if not args.names:
        raise InputError("`build check` takes your folder, as in: build check my")
    names = [stages.find_stage(name).name for name in args.only or stages.NAMES]
    paths = [Path(name).expanduser() for name in args.names]
    found = handins(paths)
    if len(paths) == 1 and paths[0].suffix == ".py":
        raise InputError(
            f"`build check` takes the whole folder. Write: build check "
            f"{quoted(paths[0].parent)} --only {paths[0].stem}"
        )
    by_student = defaultdict(list)
    # A folder with stage files at its top level is one student's. So is a submission
    # on Gradescope.
    alone = args.gradescope or (len(paths) == 1 and any(map(is_top_stage, found)))
    for handin in found:
        student = Student(paths[0].resolve().name) if alone else handin.student
        by_student[student].append(handin)
    if not (args.gradescope or any(h.module in stages.STAGES for h in found)):
        raise InputError(
            f"{paths[0]} has no stage in it. `build start` makes a folder."
        )
    is_class = len(by_student) > 1 or any(student.id for student in by_student)
    if is_class or args.out or args.gradescope:
        jobs = [(student, own, names) for student, own in sorted(by_student.items())]
        worth = dict.fromkeys(names, stages.MARKS)
        return grading.grade_all(args, jobs, grade_one, worth, is_class=True)

    seed, limit = grading.seed_and_limit(args)
    results = []
    with apart(seed, limit) as grade:
        for verdict in verdicts(Project.of(found), names, grade):
            results.append(verdict)
            if not args.json:
                number = stages.NAMES.index(verdict.stage.name) + 1
                print(
                    f"{number:2}  {verdict.stage.name:12} {verdict.status()}",
                    flush=True,
                )
    if args.json:
        print(json.dumps([verdict.as_json() for verdict in results]))
    else:
        print(printable("\n" + "\n".join(advice(results, paths[0], seed))))
    return 0 if all(verdict.passed for verdict in results) else 1


def is_top_stage(handin: Handin) -> bool:
    return handin.is_top_level and handin.module in stages.STAGES


def grade_one(
    job: tuple[Student, list[Handin], list[str]], grade: Grading, seed: int
) -> list[Grade]:
    student, own, names = job
    late = any(handin.late for handin in own)
    grades = [
        Grade(h.label, seed, error=h.file.problem, student=student, late=late)
        for h in own
        if h.file.problem
    ]
    project = Project.of(own)
    # Of several files for one stage, the one that was graded gives the label.
    ordered = sorted(own, key=lambda h: (h.file.text in project.own.values(), h.order))
    labels = {handin.module: handin.label for handin in ordered}
    for name in names:
        marks = own_marks(project, stages.STAGES[name], grade)
        note = "skipped: not your own work" if name in project.skipped else ""
        note = note if name in labels else "not handed in"
        label = labels.get(name, f"{student.name}: {name}.py")
        grades.append(
            Grade(label, seed, name, marks, student=student, late=late, note=note)
        )
    return grades


def advice(results: list[Verdict], folder: Path, seed: int) -> list[str]:
    """What to do next."""
    lines = [
        f"Your own {v.stage.name}.py passes now. To use it, delete "
        f"{folder / stages.SKIPPED / v.stage.name}.py."
        for v in results
        if v.skipped and v.own_is_right
    ]
    first = next((v for v in results if not v.passed), None)
    done = results[: results.index(first)] if first else results
    if done:
        python = "python" if shutil.which("tinyattn") else quoted(sys.executable)
        above = folder.resolve().parent
        where = "" if above == Path.cwd() else f", in the folder {above}"
        module = quoted(f"{folder.resolve().name}.{done[-1].stage.name}")
        lines.append(f"To see {done[-1].stage.name}.py at work{where}:")
        lines.append(f"  {python} -m {module}\n")
    if not first:
        return [*lines, "Every stage that was checked has passed."]
    file = folder / f"{first.fault_in}.py"
    if first.evidence:
        lines.append(
            f"{first.stage.name}.py passes with our earlier stages. With yours:"
        )
    elif first.skipped:
        file = folder / stages.SKIPPED / file.name
        return [*lines, f"Next: {file} has been changed. Delete it, and skip again."]
    elif not first.started:
        return [*lines, f"Next: write {file}. Its subject: {first.stage.title}"]
    elif first.stage.earlier:
        lines.append(f"The fault is in {file}, and not in an earlier stage:")
    else:
        lines.append(f"The fault is in {file}:")
    lines.append(textwrap.indent(listed(first.evidence or first.marks), "  "))
    lines.append(
        f"\nNext: fix {file}. To grade on these inputs again, add --seed {seed}."
    )
    lines.append(
        f"If you are stuck: {program()} build skip {first.fault_in} {quoted(folder)}"
    )
    return lines
