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

from ..errors import InputError
from .code import as_code, named_exercises
from .properties import Property

COURSE = Path(__file__).parent / "course"
FORMAT = "An exercise is a folder with a task.py and a check.py; see docs/teaching.md."


@dataclass(frozen=True)
class Checks:
    """A file of properties: an exercise's check.py, or a stage's of the build track."""

    file: Path

    @cached_property
    def text(self) -> str:
        return as_code(self.file.read_bytes())

    @cached_property
    def defined(self) -> dict[str, Any]:
        """What the file defines."""
        file = str(self.file)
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
        found = [
            value for value in self.defined.values() if isinstance(value, Property)
        ]
        sizes = [n for p in found for n in p.largest.values()]
        if not found or not all(isinstance(n, int) and n > 0 for n in sizes):
            raise InputError(
                f"{self.file} needs functions under @marks(n) that take "
                "`work`, `random`, and then only sizes with defaults, such as B=3."
            )
        for banned in self.defined.get("FORBIDDEN", []):
            if not (inspect.isfunction(banned) or inspect.ismodule(banned)):
                raise InputError(
                    f"In {self.file}, FORBIDDEN lists functions and "
                    f"modules, not {banned!r}. For a layer, list its `forward`."
                )
        return sorted(found, key=lambda p: p.last)


@dataclass(frozen=True)
class Exercise:
    folder: Path
    chapter: str = ""

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def task(self) -> str:
        return as_code((self.folder / "task.py").read_bytes())

    @cached_property
    def title(self) -> str:
        """The first line of the task's docstring."""
        try:
            task = ast.get_docstring(ast.parse(self.task))
        except (SyntaxError, ValueError) as error:
            raise InputError(f"Fix {self.folder / 'task.py'}: {error}.") from None
        return (task or "").split("\n")[0]

    def handout(self) -> str:
        """The learner's file. Its first line names the exercise, even if renamed."""
        return (
            f"# exercise: {self.name}\n"
            "# Keep the line above. To grade this file: tinyattn exercise check FILE\n"
            + self.task
        )

    @cached_property
    def checks(self) -> Checks:
        return Checks(self.folder / "check.py")


def exercises(own: str | None = None) -> dict[str, Exercise]:
    """Ours in reading order, then a teacher's, which replace any of the same name."""
    return found_in(COURSE) | (found_in(Path(own).expanduser()) if own else {})


def found_in(root: Path) -> dict[str, Exercise]:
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


def answered_by(name: str, text: str, known: dict[str, Exercise]) -> list[Exercise]:
    """The exercises that the text names, or else the one in the file's name."""

    def words(text: str) -> str:
        return re.sub(r"[\W_]+", " ", f" {text.casefold()} ")

    said = named_exercises(text)
    if unknown := [title for title in said if title not in known]:
        raise InputError(
            f"{name} answers {unknown[0]!r}, which is not in `exercise list`. If it is "
            "a teacher's own, add --exercises FOLDER."
        )
    fitting = [title for title in known if words(title) in words(name)]
    if not (said or fitting):
        raise InputError(
            f"{name} does not say which exercise it answers. Make its first line "
            "`# exercise: NAME`, as `exercise start` does."
        )
    return [known[title] for title in said or [max(fitting, key=len)]]
