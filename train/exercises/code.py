"""A learner's files as text, and running them without touching the disk."""

import ast
import builtins
import contextlib
import functools
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import CodeType, ModuleType
from typing import Any

from ..data.formats.text import unicode_encoding
from .properties import Borrowed

MINE = "<submission>"  # how the file name of each of the learner's frames begins
NOTEBOOK = "# The code cells of a notebook.\n"
# These names always mean the library, never a file or a folder of the learner's.
NEVER_OWN = {*sys.stdlib_module_names, "numpy", "tinyattn"}


@dataclass(frozen=True)
class Code:
    """`files` has each module's text by name. An exercise's own file is named ""."""

    files: Mapping[str, str]
    main: str = ""  # the module that is graded
    lent: Sequence[str] = ()  # modules that are ours, not the learner's
    allowed: Sequence[str] | None = None  # the only libraries that they may import

    def filename(self, module: str) -> str:
        return ("<reference>" if module in self.lent else MINE) + module

    def quote(self, filename: str, line: int | None) -> str:
        module = filename.removeprefix(MINE)
        lines = self.files.get(module, "").split("\n")
        if module not in self.files or not line or line > len(lines):
            return ""
        where = f"{module}.py, " if module else ""
        return f"{where}line {line}: {lines[line - 1].strip()[:200]}\n"


class Package:
    """The modules of a `Code`. Each runs when it is first asked for, as an attribute.

    They import each other through `importing`, so two packages never share a module.
    """

    def __init__(self, code: Code) -> None:
        self._code = code

    def __getattr__(self, name: str) -> Any:
        if name not in self._code.files:
            raise ModuleNotFoundError(f"There is no file {name}.py.")
        # What is under `if __name__ == "__main__"` does not run, as in any import.
        module = sys.modules["submission"] = ModuleType("submission")
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self.importing}
        setattr(self, name, module)
        text = self._code.files[name]
        # A notebook goes on after an error, and often has cells that only try things.
        ignored = [Exception] if text.startswith(NOTEBOOK) else []
        for part in compiled(text, self._code.filename(name)):
            with contextlib.suppress(*ignored):
                exec(part, vars(module))
        return module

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
        return __import__(name, fromlist=names)


@functools.lru_cache(maxsize=200)
def compiled(text: str, filename: str) -> list[CodeType]:
    if not text.startswith(NOTEBOOK):
        return [compile(text, filename, "exec")]
    statements = ast.parse(text, filename).body
    return [compile(ast.Module([s], []), filename, "exec") for s in statements]


def imported(text: str) -> set[str]:
    """Every name in the text's imports that could be a module of the learner's own."""
    found: set[str] = set()
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                found |= {alias.name for alias in node.names}
                found.add(getattr(node, "module", None) or "")
    return {name.rpartition(".")[2] for name in found} - NEVER_OWN - {""}


def as_code(raw: bytes) -> str:
    """Decode a source file. Invalid bytes, usually in a comment, are replaced."""
    text = raw.decode(unicode_encoding(raw) or "utf-8", "replace").lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")
