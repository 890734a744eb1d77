"""The stages, and the files that a learner is given."""

import ast
import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..errors import InputError
from ..exercises.catalog import Checks

HERE = Path(__file__).parent
NAMES = ["scalar", "tensor", "gradcheck", "layers", "recurrent", "seq2seq"]
NAMES += ["bahdanau", "luong", "search", "heads", "transformer", "t5"]
ADDED = ["unigram", "bpe", "gpt", "llama", "chat"]  # an older package lacks these
NAMES += ADDED
MARKS = 10  # for each stage

# What a learner's files may import, besides each other and Python's own library.
IMPORTS = ["numpy", "matplotlib", "tinyattn.train.data", "tinyattn.train.published.raw"]
IMPORTS += [f"tinyattn.train.draw_{name}" for name in ("attention", "curve")]
IMPORTS += ["tinyattn.train.load_corpus", "tinyattn.train.train_tokenizer"]
IMPORTS += [f"tinyattn.train.track.{x}" for x in ("published", "running.t5_tokenizer")]

# The SHA-256 of a starter file that an earlier release wrote: t5.py with another demo.
OLD_HANDOUT = "bcf406b428abf0bb9771f72e79737cfaffe7bc52ae2336b3c5cdbd5249ecb5f1"

SKIPPED = "skipped"  # the folder for the stages that are filled in
NOT_OWN = "# Not your own work: `tinyattn build skip` copied this from the reference.\n"
INIT = f'''"""Your own autograd engine and models. README.md says how to begin."""

import os

# A file in {SKIPPED}/ is used in place of your own file of the same name.
__path__.insert(0, os.path.join(os.path.dirname(__file__), "{SKIPPED}"))
'''
README = """# Build it yourself

Each file is one stage. Work through them in this order:

{stages}

In each file, replace every `raise NotImplementedError` with your own code. The text
above it says what the code must do. Leave the rest as it is, because the grader uses
those names. You may add functions and files of your own.

Run these commands in the folder that holds `{name}`:

    tinyattn build check {name}             # grades your work, and says what to do next
    python -m {name}.scalar                 # runs the demo at the end of a file
    tinyattn build skip scalar {name}       # if you are stuck, fills one stage in
"""


@dataclass(frozen=True)
class Stage:
    name: str

    @cached_property
    def reference(self) -> str:
        return (HERE / "reference" / f"{self.name}.py").read_text("utf-8")

    @cached_property
    def checks(self) -> Checks:
        return Checks(HERE / "checks" / f"{self.name}.py")

    @property
    def title(self) -> str:
        """The reference's first line, without its "Stage N:"."""
        return self.reference.partition("\n")[0].partition(": ")[2]

    @property
    def earlier(self) -> list[str]:
        return NAMES[: NAMES.index(self.name)]

    def handout(self) -> str:
        """The reference, without the body of each function that has a docstring.

        The other functions, and the demo, are given.
        """
        lines, module = self.reference.split("\n"), ast.parse(self.reference)
        inner = [x for c in module.body if isinstance(c, ast.ClassDef) for x in c.body]
        functions = [x for x in module.body + inner if isinstance(x, ast.FunctionDef)]
        for f in sorted(functions, key=lambda f: -f.lineno):
            if ast.get_docstring(f) and f.name != "demo":
                blank = " " * f.body[0].col_offset + "raise NotImplementedError"
                lines[f.body[0].end_lineno : f.end_lineno] = [blank]
        return "\n".join(lines)

    def is_started(self, text: str) -> bool:
        digest = hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
        return text != self.handout() and digest != OLD_HANDOUT


STAGES = {name: Stage(name) for name in NAMES}


def find_stage(name: str) -> Stage:
    """By its name, its file's name or its number."""
    for number, stage in enumerate(STAGES.values(), 1):
        if name.removesuffix(".py") in (stage.name, str(number)):
            return stage
    raise InputError(f"There is no stage {name!r}. Choose from {', '.join(NAMES)}.")


def start(folder: Path) -> list[Path]:
    """Write the files that the folder lacks, and return them."""
    titles = [
        f"{n}. `{s.name}.py`: {s.title}" for n, s in enumerate(STAGES.values(), 1)
    ]
    readme = README.format(name=folder.resolve().name, stages="\n".join(titles))
    files = {"__init__.py": INIT, "README.md": readme}
    files |= {f"{name}.py": stage.handout() for name, stage in STAGES.items()}
    folder.mkdir(parents=True, exist_ok=True)
    missing = [folder / name for name in files if not (folder / name).exists()]
    for path in missing:
        path.write_text(files[path.name], "utf-8")
    return missing


def skip(stage: Stage, folder: Path) -> Path:
    """Put the reference beside the learner's own file, which stays as it is."""
    path = folder / SKIPPED / f"{stage.name}.py"
    path.parent.mkdir(exist_ok=True)
    if not path.exists():  # it may have been edited since
        path.write_text(NOT_OWN + stage.reference, "utf-8")
    return path
