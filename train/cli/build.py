"""Build your own engine and translators, stage by stage."""

import argparse
import shutil
import sys
import textwrap
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

from ..command import print_result
from ..console import printable, program, quoted
from ..errors import InputError
from ..exercises.code import NEVER_OWN, as_code
from ..exercises.handins import PACKAGE, RECORD, Handin, by_student, read
from ..exercises.process import Worker
from ..exercises.report import Grade, listed
from ..track import stages
from ..track.marking import (
    Project,
    Verdict,
    counted,
    own_marks,
    stage_and_origin,
    verdict,
)
from . import grading
from .exporting import export


def flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", choices=["start", "check", "skip", "unskip", "export", "autograder"])
    add("names", nargs="*", metavar="[STAGE ...] FOLDER", help="check also takes a zip")
    grading.flags(parser)


def main(args: argparse.Namespace) -> int:
    actions = {f.__name__: f for f in (start, check, skip, unskip, export, autograder)}
    with grading.always_a_result(args):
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
    first = next((x for x in written if x.stem in stages.STAGES), folder / "scalar.py")
    print_result(
        args,
        {"folder": str(folder), "files": list(map(str, written))},
        f"Wrote {len(written)} files in {folder}. Any that were there are unchanged.",
        f"Begin with {first}. To grade your work:",
        f"  {program()} build check {quoted(folder)}",
    )


def stages_and_folder(args: argparse.Namespace) -> tuple[list[stages.Stage], Path]:
    """All names are checked before anything is written."""
    if len(args.names) < 2:
        raise InputError(
            f"`build {args.action}` takes stages and then a folder, as in: "
            f"build {args.action} scalar tensor my"
        )
    *names, last = args.names
    chosen, folder = [*dict.fromkeys(map(stages.find_stage, names))], Path(last)
    if not any((folder.expanduser() / f"{name}.py").is_file() for name in stages.NAMES):
        raise InputError(
            f"{folder} has no stage in it. `build start` makes the folder."
        )
    return chosen, folder.expanduser()


def skip(args: argparse.Namespace) -> None:
    chosen, folder = stages_and_folder(args)
    paths = {stage.name: stages.skip(stage, folder) for stage in chosen}
    rows = [{"name": name, "file": str(path)} for name, path in paths.items()]
    print_result(
        args,
        rows[0] | {"stages": rows},
        *(f"Your later stages now use {path}." for path in paths.values()),
        "That is marked as not your own work. Your own files are unchanged. To undo:",
        f"  {program()} build unskip {' '.join(paths)} {quoted(folder)}",
    )


def unskip(args: argparse.Namespace) -> None:
    chosen, folder = stages_and_folder(args)
    rows, lines = [], []
    for stage in chosen:
        copy, kept = folder / stages.SKIPPED / f"{stage.name}.py", None
        if not copy.exists():
            lines.append(f"{stage.name} was not skipped.")
            continue
        if as_code(copy.read_bytes()) == stages.NOT_OWN + stage.reference:
            copy.unlink()
        else:
            free = (copy.with_name(f"{stage.name}-changed-{n}.txt") for n in count(1))
            kept = copy.rename(next(path for path in free if not path.exists()))
            lines.append(f"{copy} differed from ours, so it is kept as {kept}.")
        lines.append(f"Your later stages now use your own {folder / copy.name}.")
        rows.append({"name": stage.name, "kept": kept and str(kept)})
    print_result(args, {"stages": rows}, *lines)


def autograder(args: argparse.Namespace) -> None:
    wanted = args.names or args.only or stages.NAMES
    names = [stages.find_stage(name).name for name in wanted]
    grading.autograder(args, "build", names)


def check(args: argparse.Namespace) -> int:
    if not args.names:
        raise InputError("`build check` takes your folder, as in: build check my")
    names = [stages.find_stage(name).name for name in args.only or []]
    paths = [Path(name).expanduser() for name in args.names]
    if len(paths) == 1 and paths[0].suffix == ".py":
        raise InputError(
            f"`build check` takes the whole folder. Write: build check "
            f"{quoted(paths[0].parent)} --only {paths[0].stem}"
        )
    if len(paths) == 1 and (paths[0] / RECORD).is_file():  # an unpacked export
        paths[0] /= PACKAGE
    files = read(paths[0], args.trust, PACKAGE)
    is_alone = len(paths) == 1 and is_package(files)
    is_own = is_alone and paths[0].is_dir()
    if args.gradescope:  # all the files are one student's
        students = [[h for path in paths for h in read(path, args.trust, PACKAGE)]]
    elif is_alone:  # Python would not import a stage from any other subfolder
        files = read(paths[0], is_trusted=True) if is_own else files
        students = [[h for h in files if not (stage_of(h) and h.is_in_folder)]]
    else:
        students = by_student(paths, stage_of, args.students, args.trust, PACKAGE)
        students = [own for own in students if is_hand_in(own)]
    found = [handin for own in students for handin in own]
    if not any(h.module in stages.STAGES for h in found):
        raise InputError(
            f"{paths[0]} has no stage in it. `build start` makes a folder."
        )
    names = names or counted(*students)
    if len(students) > 1 or found[0].student.id or args.out or args.gradescope:
        worth, grade = dict.fromkeys(names, stages.MARKS), partial(grade_student, names)
        return grading.grade_all(args, students, grade, worth, True, is_own)

    project, results = Project.of(found), []
    with closing(Worker(grading.conditions(args, is_own))) as worker:
        for name in names:
            results.append(verdict(project, stages.STAGES[name], worker.grade))
            if not args.json:
                number = stages.NAMES.index(name) + 1
                print(f"{number:2}  {name:12} {results[-1].status()}", flush=True)
    lines = map(printable, advice(results, paths[0], worker.conditions.seed))
    print_result(args, [result.as_json() for result in results], "", *lines)
    return 0 if all(result.passed for result in results) else 1


def is_package(files: list[Handin]) -> bool:
    """A class's folder may have a stage in it too, beside the students' folders."""
    top = {h.module for h in files if len(h.own_path.parts) == 1}
    below = [h for h in files if len(h.own_path.parts) > 1 and stage_of(h)]
    return bool(top & stages.STAGES.keys()) and ("__init__" in top or not below)


def stage_of(handin: Handin) -> list[str]:
    name, is_ours = stage_and_origin(handin)
    return [name] if name in stages.STAGES and not is_ours else []


def is_hand_in(own: list[Handin]) -> bool:
    """A loose file, such as a roster, is a student only if it may hold stages."""
    return any(not h.is_loose or h.file.problem or stage_of(h) for h in own)


def grade_student(names: list[str], own: list[Handin], worker: Worker) -> list[Grade]:
    student, late = own[0].student, any(handin.late for handin in own)
    grade = partial(Grade, seed=worker.conditions.seed, student=student, late=late)
    grades = [grade(h.label, error=h.file.problem) for h in own if h.file.problem]
    project = Project.of(own)
    for name in names:
        marks = own_marks(project, stages.STAGES[name], worker.grade)
        note = "" if name in project.own else "not handed in"
        note = "skipped: not your own work" if name in project.skipped else note
        label = project.labels.get(name, f"{student.name}: {name}.py")
        grades.append(grade(label, exercise=name, properties=marks, note=note))
    return grades


def advice(results: list[Verdict], folder: Path, seed: int) -> list[str]:
    """What to do next."""
    lines = [
        f"Your own {v.stage.name}.py passes now. To use it:\n"
        f"  {program()} build unskip {v.stage.name} {quoted(folder)}"
        for v in results
        if v.skipped and v.own_is_right
    ]
    first = next((v for v in results if not v.passed), None)
    done = results[: results.index(first)] if first else results
    if done and folder.is_dir():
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
        return [*lines, f"Next: {file} has been changed. Unskip it, and skip again."]
    elif not first.started:
        return [*lines, f"Next: write {file}. Its subject: {first.stage.title}"]
    elif first.stage.earlier:
        lines.append(f"The fault is in {file}, and not in an earlier stage:")
    else:
        lines.append(f"The fault is in {file}:")
    lines.append(textwrap.indent(listed(first.evidence or first.marks), "  "))
    lines.append(f"\nNext: fix {file}. To see these examples again, add --seed {seed}.")
    if folder.is_dir():
        command = f"{program()} build skip {first.fault_in} {quoted(folder)}"
        lines.append(f"If you are stuck: {command}")
    return lines
