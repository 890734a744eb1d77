"""All of a learner's work as one zip. The page and the command line both use this file.

    exercises/          each exercise that is begun
    my/                 the build track's package
    tinyattn-work.json  every piece of work, with its earlier versions and their marks

A piece has the form that docs/publish/static/piece.js describes. If a file has been
edited since the record was written, the file counts. Grading never reads the record.
"""

import io
import json
import re
import tempfile
import time
import zipfile
import zlib
from base64 import b64encode
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..exercises.answers import of_student
from ..exercises.catalog import exercises
from ..exercises.code import imported, named_exercises
from ..exercises.handins import EXERCISES, PACKAGE, RECORD, Handin, read
from ..exercises.unpacking import MB
from . import stages
from .marking import Project

NAME = "tinyattn-work.zip"
FORMAT = 1
LARGEST_RECORD = 50 * MB

Piece = dict[str, Any]
Pieces = dict[str, Piece]  # by key

UNTOUCHED: Piece = {"text": None, "time": 0, "skipped": False, "versions": []}
KEY = r"(exercise|stage|file|block/[\w-]+)/[\w-]+"
RESULT = {"marks": int, "out_of": int, "passed": bool, "time": int}
VERSION = {"text": str, "time": int, "why": str, "result": dict | None}
PIECE = {"text": str | None, "time": int, "skipped": bool, "versions": list}


def now() -> int:
    """In milliseconds, as in the page."""
    return int(time.time() * 1000)


def texts(pieces: Pieces, kind: str) -> dict[str, str]:
    """The code of each piece of that kind that is begun, by its name."""
    return {
        key.partition("/")[2]: piece["text"]
        for key, piece in pieces.items()
        if key.startswith(f"{kind}/") and piece["text"] is not None
    }


def with_modules(files: dict[str, str], modules: dict[str, str]) -> dict[str, str]:
    """The files, and those modules that they import, even indirectly."""
    names = {name for text in files.values() for name in imported(text)}
    more = {name: modules[name] for name in names & modules.keys() - files.keys()}
    return with_modules(files | more, modules) if more else files


def zipped(pieces: Pieces) -> bytes:
    record = {"format": FORMAT, "pieces": pieces}
    content = io.BytesIO()
    with (
        tempfile.TemporaryDirectory() as scratch,
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        root = Path(scratch)
        stages.start(root / PACKAGE)
        (root / EXERCISES).mkdir()
        for kind, folder in [("stage", PACKAGE), ("exercise", EXERCISES)]:
            files = with_modules(texts(pieces, kind), texts(pieces, "file"))
            for name, text in files.items():
                path = root / folder / f"{name}.py"
                path.write_bytes(text.encode("utf-8", "replace"))
        for name, stage in stages.STAGES.items():
            if pieces.get(f"stage/{name}", UNTOUCHED)["skipped"]:
                stages.skip(stage, root / PACKAGE)
        archive.writestr(RECORD, json.dumps(record, indent=1))
        for file in sorted(root.rglob("*.*")):
            archive.write(file, file.relative_to(root))
    return content.getvalue()


def gather(paths: list[Path]) -> tuple[Pieces, list[str]]:
    """The work in these files, folders and zips, and notes on what is left out."""
    files = [handin for path in paths for handin in read(path, is_trusted=True)]
    records = [record for path in paths for record in records_in(path)]
    if len(records) > 1:
        raise InputError("These files hold several exports. Take one at a time.")
    is_zipped = any(path.suffix.lower() == ".zip" for path in paths)
    work = Gathering(records[0] if records else {}, is_zipped)
    code = [h for h in files if h.file.text is not None or h.file.problem]
    others = [h for h in code if not is_stage(h) and h.module != "__init__"]
    work.take_stages([h for h in code if is_stage(h)], others)
    work.take_exercises(others)
    work.take_modules(others)
    if not work.pieces:
        nothing = f"There is no begun exercise or stage in {paths[0]}."
        raise InputError("\n".join([nothing, *work.notes]))
    return work.pieces, work.notes


class Gathering:
    """Brings the pieces of a record up to date with the files beside it."""

    def __init__(self, pieces: Pieces, is_zipped: bool) -> None:
        self.pieces, self.is_zipped = pieces, is_zipped
        self.modules = set(texts(pieces, "file"))  # the helpers that the work imports
        self.notes: list[str] = []

    def take(self, key: str, handin: Handin, is_begun: bool = True) -> None:
        piece = self.pieces.get(key, UNTOUCHED)
        text = handin.file.text if is_begun else None
        if text == piece["text"]:
            return
        if piece["text"] is not None:
            piece = with_version(piece, "replaced")
        # A zip does not say in which time zone its files were saved.
        saved = now() if self.is_zipped else int(handin.file.time[0] * 1000)
        self.pieces[key] = piece | {"text": text, "time": max(saved, piece["time"] + 1)}

    def take_stages(self, files: list[Handin], others: list[Handin]) -> None:
        helpers = [h for h in others if h.module not in stages.STAGES]
        project = Project.of(files + helpers)
        self.modules |= project.own.keys() - stages.STAGES.keys()
        for h in files:
            stage, text = stages.STAGES[h.module], h.file.text or ""
            key, is_begun = f"stage/{stage.name}", stage.is_started(text)
            if h.label == project.labels.get(stage.name):
                self.take(key, h, is_begun)
            elif is_begun and text != stages.NOT_OWN + stage.reference:
                self.notes.append(f"Left out {h.label}: another version is used.")
            is_skipped = stage.name in project.skipped
            if is_skipped or key in self.pieces:
                piece = self.pieces.get(key, UNTOUCHED)
                self.pieces[key] = piece | {"skipped": is_skipped}

    def take_exercises(self, files: list[Handin]) -> None:
        # An answer in the record is known by its name, whatever its first line says.
        recorded = texts(self.pieces, "exercise").items()
        files = [h for h in files if (h.module, h.file.text) not in recorded]
        for answer in of_student(files, [], exercises()) if files else []:
            h, exercise = answer.handin, answer.exercise
            if exercise and answer.code:
                is_begun = h.file.text != exercise.handout()
                self.take(f"exercise/{exercise.name}", h, is_begun)
                self.modules |= answer.code.files.keys()
                if answer.note:
                    self.notes.append(f"{h.label} is {answer.note}.")
            elif h.module not in self.modules:
                why = answer.error.replace(f"{h.own_path.name} ", "It ", 1)
                self.notes.append(f"Left out {h.label}. {why}")

    def take_modules(self, files: list[Handin]) -> None:
        for h in sorted(files, key=lambda h: h.file.time):
            if h.module in self.modules and h.module.isidentifier() and h.file.text:
                self.take(f"file/{h.module}", h)


def is_stage(handin: Handin) -> bool:
    """An exercise may have the same name as a stage."""
    text, folder = handin.file.text, handin.own_path.parent.name
    is_exercise = text is None or named_exercises(text) or folder == EXERCISES
    return handin.module in stages.STAGES and not is_exercise


def with_version(piece: Piece, why: str, result: dict[str, Any] | None = None) -> Piece:
    """Keep the present text as a version. Each text is kept once."""
    others = [v for v in piece["versions"] if v["text"] != piece["text"]]
    known = [v["result"] for v in piece["versions"] if v["text"] == piece["text"]]
    version = {"text": piece["text"], "time": piece["time"], "why": why}
    version["result"] = result or next(iter(known), None)
    return piece | {"versions": [*others, version]}


def records_in(path: Path) -> list[Pieces]:
    """The record of a folder or a zip. It may lie in a subfolder."""
    if path.is_dir():
        return [checked(file.read_bytes(), path) for file in path.rglob(RECORD)]
    if path.suffix.lower() != ".zip":
        return []
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if Path(name).name == RECORD]
        try:
            raws = [archive.open(name).read(LARGEST_RECORD) for name in names]
        except (zipfile.BadZipFile, zlib.error, RuntimeError):
            raise InputError(f"{path} is damaged. Export it again.") from None
    return [checked(raw, path) for raw in raws]


def checked(raw: bytes, path: Path) -> Pieces:
    """The record's pieces, if they have the right form. The page trusts them."""

    def fits(value: Any, form: dict[str, Any]) -> bool:
        return all(isinstance(value[key], kind) for key, kind in form.items())

    try:
        record = json.loads(raw)
        if record["format"] > FORMAT:
            raise InputError(f"{path} comes from a newer tinyattn. Update this one.")
        pieces = record["pieces"]
        versions = [v for piece in pieces.values() for v in piece["versions"]]
        if (
            all(re.fullmatch(KEY, key) for key in pieces)
            and all(fits(piece, PIECE) for piece in pieces.values())
            and all(fits(version, VERSION) for version in versions)
            and all(v["result"] is None or fits(v["result"], RESULT) for v in versions)
        ):
            return dict(pieces)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise InputError(
        f"The {RECORD} in {path} is damaged. Export again, or delete that file to "
        "keep only the code."
    )


def export_for_page(pieces: Pieces) -> dict[str, str]:
    return {"name": NAME, "zip": b64encode(zipped(pieces)).decode()}


def import_for_page(paths: list[str]) -> dict[str, Any]:
    pieces, notes = gather([Path(path) for path in paths])
    return {"pieces": pieces, "notes": notes}
