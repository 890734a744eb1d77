"""`exercise export` and `build export` write the zip that the site imports."""

import argparse
from contextlib import closing
from pathlib import Path
from typing import Any

from ..command import print_result
from ..console import printable, say
from ..errors import InputError
from ..exercises.catalog import exercises
from ..exercises.code import Code
from ..exercises.grader import Mark, total
from ..exercises.process import Worker
from ..track import archive
from ..track.marking import Project, holds, verdict
from ..track.stages import STAGES
from . import grading


def export(args: argparse.Namespace) -> None:
    if not args.names:
        raise InputError("`export` takes your files and folders, as in: export my *.py")
    paths = [Path(name).expanduser() for name in args.names]
    out = Path(args.out or archive.NAME).expanduser()
    if out.suffix.lower() != ".zip" or out.exists():
        problem = "exists, and is left as it is" if out.exists() else "is no zip"
        raise InputError(f"{out} {problem}. Name a new file with --out FILE.zip.")
    pieces, notes = archive.gather(paths)
    for note in notes:
        say(printable(note))

    is_own = all(path.suffix.lower() != ".zip" for path in paths)
    with closing(Worker(grading.conditions(args, is_own))) as worker:
        results = graded(pieces, worker)
    for key, result in results.items():
        pieces[key] = archive.with_version(pieces[key], "checked", result)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(archive.zipped(pieces))
    lines = [f"{k:32} {r['marks']} of {r['out_of']} marks" for k, r in results.items()]
    wrote = (
        f"Wrote {out}. To go on in a browser, import it on the site's progress page."
    )
    print_result(args, {"file": str(out), "results": results}, *lines, wrote)


def graded(pieces: archive.Pieces, worker: Worker) -> dict[str, dict[str, Any]]:
    """As in the page, our stages stand in for those that are skipped or not begun."""
    modules, begun = archive.texts(pieces, "file"), archive.texts(pieces, "stage")
    results, known = {}, exercises()
    own = {k: text for k, text in begun.items() if not pieces[f"stage/{k}"]["skipped"]}
    for name in (name for name in STAGES if name in begun):
        files = modules | own | {name: begun[name]}
        ours = {k: stage.reference for k, stage in STAGES.items() if k not in files}
        found = verdict(Project(files, ours), STAGES[name], worker.grade)
        results[f"stage/{name}"] = result_of(found.marks, found.passed)
    for name, text in archive.texts(pieces, "exercise").items():
        if name in known:
            marks = worker.grade(known[name].checks, Code(modules | {"": text}))
            results[f"exercise/{name}"] = result_of(marks, holds(marks))
    return results


def result_of(marks: list[Mark], passed: bool) -> dict[str, Any]:
    totals = {"marks": total(marks), "out_of": sum(mark.out_of for mark in marks)}
    return totals | {"passed": passed, "time": archive.now()}
