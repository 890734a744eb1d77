"""Finding exercises, ours and a teacher's, and the one that a file answers."""

import ast
import inspect
import re
import runpy
import traceback
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..data.formats.text import unicode_encoding
from ..errors import InputError
from .properties import Property

COURSE = Path(__file__).parent / "course"
FORMAT = "An exercise is a folder with a task.py and a check.py; see docs/teaching.md."


@dataclass(frozen=True)
class Exercise:
    folder: Path
    chapter: str = ""

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def title(self) -> str:
        """The first line of the task's docstring."""
        try:
            task = ast.get_docstring(ast.parse(read_code(self.folder / "task.py")))
        except (SyntaxError, ValueError) as error:
            raise InputError(f"Fix {self.folder / 'task.py'}: {error}.") from None
        return (task or "").split("\n")[0]

    def handout(self) -> str:
        """The learner's file. Its first line survives any renaming."""
        return (
            f"# exercise: {self.name}\n"
            "# Keep the line above. To grade this file: tinyattn exercise check FILE\n"
            + read_code(self.folder / "task.py")
        )

    @cached_property
    def check(self) -> dict[str, Any]:
        """What check.py defines."""
        file = str(self.folder / "check.py")
        try:
            return runpy.run_path(file)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            where = [f", line {f.lineno}" for f in frames if f.filename == file]
            raise InputError(
                f"Fix {file}{''.join(where[-1:])}: {type(error).__name__}: {error}"
            ) from None

    @cached_property
    def properties(self) -> list[Property]:
        found = [value for value in self.check.values() if isinstance(value, Property)]
        sizes = [n for p in found for n in p.largest.values()]
        if not found or not all(isinstance(n, int) and n > 0 for n in sizes):
            raise InputError(
                f"{self.folder / 'check.py'} needs functions under @marks(n) that take "
                "`work`, `random`, and then only sizes with defaults, such as B=3."
            )
        for banned in self.check.get("FORBIDDEN", []):
            if not (inspect.isfunction(banned) or inspect.ismodule(banned)):
                raise InputError(
                    f"In {self.folder / 'check.py'}, FORBIDDEN lists functions and "
                    f"modules, not {banned!r}. For a layer, list its `forward`."
                )
        return sorted(found, key=lambda p: p.last)


def exercises(own: str | None = None) -> dict[str, Exercise]:
    """The course's in reading order, then a teacher's, which win a clash of names."""
    return below(COURSE) | (below(Path(own).expanduser()) if own else {})


def below(root: Path) -> dict[str, Exercise]:
    """The exercises at any depth. A folder between them and the root is a chapter."""
    found: dict[str, Exercise] = {}
    for task in sorted(root.resolve().rglob("task.py")):
        folder = task.parent
        if not (folder / "check.py").is_file():
            raise InputError(f"{folder} has no check.py. {FORMAT}")
        if folder.name in found:
            raise InputError(f"{root} has two exercises {folder.name}. Rename one.")
        chapter = "/".join(folder.relative_to(root.resolve()).parts[:-1])
        found[folder.name] = Exercise(folder, chapter)
    if not found:
        raise InputError(f"There is no exercise in {root}. {FORMAT}")
    return {
        e.name: e for e in sorted(found.values(), key=lambda e: (e.chapter, e.title))
    }


def answered_by(file: Path, known: dict[str, Exercise]) -> Exercise:
    """The exercise that the file's first line names or, failing that, its own name."""

    def words(text: str) -> str:
        return re.sub(r"[\W_]+", " ", f" {text.casefold()} ")

    if line := re.search(r"^#\s*exercise:\s*(\S.*?)\s*$", read_code(file), re.M):
        if line[1] not in known:
            raise InputError(
                f"{file.name} answers {line[1]!r}, which is not in `exercise list`. If "
                "it is a teacher's own, add --exercises FOLDER."
            )
        return known[line[1]]
    names = [name for name in known if words(name) in words(file.name)]
    if not names:
        raise InputError(
            f"{file.name} does not say which exercise it answers. Make its first line "
            "`# exercise: NAME`, as `exercise start` does."
        )
    return known[max(names, key=len)]


def read_code(file: Path) -> str:
    """However it was saved. A byte that is not Unicode can only spoil a comment."""
    encoding = unicode_encoding(file.read_bytes()) or "utf-8"
    return file.read_text(encoding, errors="replace").lstrip("\ufeff")
