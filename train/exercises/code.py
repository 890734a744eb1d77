"""A learner's files as text, and running them without touching the disk."""

import ast
import builtins
import contextlib
import functools
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import CodeType, ModuleType
from typing import Any

from ..data.formats.text import unicode_encoding
from .properties import Borrowed

MINE = "<submission>"  # how the file name of each of the learner's frames begins
NOTEBOOK = "# The code cells of a notebook.\n"
# These names always mean the library, never a file or a folder of the learner's.
NEVER_OWN = {*sys.stdlib_module_names, "numpy", "tinyattn"}
DEFINITION = ast.FunctionDef | ast.ClassDef


@dataclass(frozen=True)
class Code:
    """`files` has each module's text by name. An exercise's own file is named ""."""

    files: Mapping[str, str]
    main: str = ""  # the module that is graded
    lent: Sequence[str] = ()  # modules that are ours, not the learner's
    allowed: Sequence[str] | None = None  # the only libraries that they may import
    optional: Sequence[str] = ()  # libraries that get a `StandIn` if they are missing
    only_definitions: bool = False  # for a notebook in which some cell never ends

    def filename(self, module: str) -> str:
        return ("<reference>" if module in self.lent else MINE) + module

    def quote(self, filename: str, line: int | None) -> str:
        module = filename.removeprefix(MINE)
        lines = self.files.get(module, "").split("\n")
        if module not in self.files or not line or line > len(lines):
            return ""
        where = f"{module}.py, " if module else ""
        return f"{where}line {line}: {lines[line - 1].strip()[:200]}\n"


class StandIn:
    """Takes the place of matplotlib in the sandbox, or of IPython, and does nothing."""

    def __call__(self, *_: Any, **__: Any) -> "StandIn":
        return self

    def __getattr__(self, name: str) -> "StandIn":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator["StandIn"]:
        return iter([self, self])  # as in `figure, axes = plt.subplots()`

    def __exit__(self, *_: Any) -> None:
        """An error in a `with` block is not hidden."""

    __getitem__ = __setitem__ = __enter__ = __call__


class Package:
    """The modules of a `Code`. Each runs when it is first asked for, as an attribute.

    They import each other through `importing`, so two packages never share a module.
    """

    def __init__(self, code: Code) -> None:
        self._code = code
        self._lacks_library = False
        self._ignored: list[BaseException] = []  # the errors that the modules outlived

    def __getattr__(self, name: str) -> Any:
        if name not in self._code.files:
            raise ModuleNotFoundError(f"There is no file {name}.py.")
        # What is under `if __name__ == "__main__"` does not run, as in any import.
        module = sys.modules["submission"] = ModuleType("submission")
        given = {
            "__import__": self.importing,
            "get_ipython": StandIn(),
            "display": print,
        }
        vars(module)["__builtins__"] = vars(builtins) | given
        setattr(self, name, module)
        text, filename = self._code.files[name], self._code.filename(name)
        is_notebook = has_cells(text)
        only_definitions = is_notebook and self._code.only_definitions
        for statement in compiled(text, filename, only_definitions):
            try:
                exec(statement, vars(module))
            except (Exception, SystemExit) as error:
                # A notebook goes on after an error, and has cells that only try things.
                # Lines that draw a picture cannot all work without their library.
                self._lacks_library |= self.is_optional(error)
                if not (is_notebook or self._lacks_library):
                    raise
                self._ignored.append(error)
        return module

    def is_optional(self, error: BaseException) -> bool:
        name = isinstance(error, ImportError) and (error.name or "").partition(".")[0]
        return name in self._code.optional

    def importing(
        self, name: str, _: Any = None, __: Any = None, names: Any = (), level: int = 0
    ) -> Any:
        """Replaces `__import__` in the learner's modules."""
        first, last = name.partition(".")[0], name.rpartition(".")[2]
        files, names = self._code.files, names or ()
        if level or (first not in NEVER_OWN and last in files):
            return getattr(self, last) if last and (names or first == last) else self
        if first not in NEVER_OWN and names and set(names) <= files.keys():
            return self  # from my import tensor
        if self._code.allowed is not None and first not in sys.stdlib_module_names:
            within = tuple(f"{library}." for library in self._code.allowed)
            for whole in [f"{name}.{part}" for part in names] or [name]:
                if not f"{whole}.".startswith(within):
                    hint = "Use only NumPy, and what your file imported at the start."
                    raise Borrowed(f"This imports {whole}.", hint)
        try:
            return __import__(name, fromlist=names)
        except ImportError as error:
            if not self.is_optional(error):
                raise
            self._lacks_library = True
            return StandIn()


def named_exercises(text: str) -> list[str]:
    """The exercises that the text names in lines such as `# exercise: adam`."""
    said = re.findall(r"^#\s*exercise:\s*(\S.*)", text, re.M)
    return list(dict.fromkeys(name.strip() for name in said))


def has_cells(text: str) -> bool:
    """Whether it is a notebook, or a file with several answers, which runs like one."""
    return text.startswith(NOTEBOOK) or len(named_exercises(text)) > 1


@functools.lru_cache(maxsize=200)
def compiled(text: str, filename: str, only_definitions: bool) -> list[CodeType]:
    """Each top-level statement by itself, so that the next can run after an error."""
    statements = ast.parse(text, filename).body
    future = [s for s in statements if getattr(s, "module", "") == "__future__"]
    if only_definitions:
        own = {s.name for s in statements if isinstance(s, DEFINITION)}
        statements = [s for s in statements if not may_not_end(s, own)]
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT  # a notebook may have one; it does nothing
    modules = (ast.Module([*future, s], []) for s in statements)
    return [compile(module, filename, "exec", flags) for module in modules]


def may_not_end(node: ast.AST, own: set[str]) -> bool:
    """Whether it has a loop, a call that is a statement, or a call to `own`."""
    if isinstance(node, ast.Call) and ast.unparse(node.func) in own:
        return True
    return not isinstance(node, DEFINITION | ast.Lambda) and (
        isinstance(node, ast.While | ast.For | ast.Expr)
        or any(may_not_end(part, own) for part in ast.iter_child_nodes(node))
    )


def imported(text: str) -> set[str]:
    """Every name in the text's imports that could be a module of the learner's own."""
    found: set[str] = set()
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                found |= {alias.name for alias in node.names}
                found.add(getattr(node, "module", None) or "")
    return {part for name in found for part in name.split(".")} - NEVER_OWN - {""}


def as_code(raw: bytes) -> str:
    """Decode a source file. Invalid bytes, usually in a comment, are replaced."""
    text = raw.decode(unicode_encoding(raw) or "utf-8", "replace").lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")
