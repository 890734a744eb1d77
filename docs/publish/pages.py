"""The site's pages as Markdown: the book, the manual, tasks, source and reference."""

import importlib
import inspect
import re
import textwrap
import zlib
from pathlib import Path

from chapters import (
    BLOCK,
    CHAPTERS,
    INSTALLED,
    QUOTED,
    ROOT,
    outside_code,
    runs_in_page,
)
from tinyattn.train.exercises.catalog import exercises
from tinyattn.train.track.stages import NAMES, STAGES

AFTERWORDS = ["numpy", "glossary", "reading", "plans"]
PUBLIC = "nn nn.init optim optim.lr_scheduler models train train.exercises"
MODULES = ["tinyattn", *(f"tinyattn.{name}" for name in PUBLIC.split())]
TEXTBOOK = "tinyattn/*.py tinyattn/ops/*.py tinyattn/nn/*.py models/*.py"

LINK = re.compile(r'(\]\(|src=")(?!https?:|#)([^)"\s#]+)(#[^)"\s]*)?(?: "(\w+)")?')
NEEDS = '<p class="installed">This needs the installed package.</p>\n\n'


class Pages:
    def __init__(self):
        self.texts = {}  # by each page's path in the site, without its ending
        self.files = {}  # the pictures and downloads, likewise
        self.sources = {file for glob in TEXTBOOK.split() for file in ROOT.glob(glob)}

        book = [*CHAPTERS, *(ROOT / f"docs/book/{name}.md" for name in AFTERWORDS)]
        listed = re.findall(
            r"^\| \[.*?\]\((docs/\w+\.md)\)", read(ROOT / "README.md"), re.M
        )
        manual = [ROOT / "README.md", *(ROOT / name for name in listed)]
        for file in [ROOT / "docs/book/README.md", *book, *manual]:
            self.texts[page_of(file)] = self.converted(file)
        self.add_tasks()
        self.add_reference()
        self.add_sources()
        parts = {
            "The book": [*map(page_of, book)],
            "Practice": ["stages/index", "exercises/index"],
            "Manual": [*map(page_of, manual), "reference/index", "source/index"],
        }
        for caption, pages in parts.items():
            self.texts["index"] += contents(pages, ":hidden:", f":caption: {caption}")

    def converted(self, file):
        def target(link):
            path = (file.parent / link[2]).resolve()
            if link[4]:  # the title of a link to a stage is its name
                return f"{link[1]}/stages/{link[4]}.md"
            return f"{link[1]}/{self.linked(path)}{link[3] or ''}"

        def block(found):
            code = found["code"]
            if file in CHAPTERS and runs_in_page(code):
                key = f"{file.stem}/{zlib.crc32(code.encode())}"
                return f'<div data-block="{key}">\n\n{found[0]}\n</div>\n'
            is_clear = QUOTED.match(code) or code.startswith(INSTALLED)
            return NEEDS * (not is_clear) + found[0]

        text = BLOCK.sub(block, read(file))
        text = outside_code(lambda prose: LINK.sub(target, prose), text)
        text = re.sub(r"^```sh$", f"{NEEDS}```sh", text, flags=re.M)
        if file in CHAPTERS:
            link = (
                f'<a href="{file.stem}.ipynb" download>This chapter as a notebook</a>'
            )
            text = text.replace("\n", f"\n\n<p>{link}</p>\n", 1)
        return text

    def linked(self, path):
        """The page or the file in the site that stands for this one."""
        if path.is_dir():
            return "exercises/index.md" if path.name == "course" else "source/index.md"
        if path.name == "task.py":
            return f"exercises/{path.parent.name}.md"
        if path.suffix == ".py":
            self.sources.add(path)
        if path.suffix in (".md", ".py"):
            return f"{page_of(path)}.md"
        name = f"files/{path.parent.name}/{path.name}"
        self.files[name] = path
        return name

    def add_tasks(self):
        rows = []
        for name, exercise in exercises().items():
            about = (
                "Write your answer below, and press Check. Your work stays in this "
                "browser. Download gives the file for `tinyattn exercise check`."
            )
            editor = (
                f'<div data-task="{name}">\n\n{python(exercise.handout())}\n</div>\n'
            )
            chapter = f"[Back to the chapter](/book/{exercise.chapter}.md)"
            self.add(f"exercises/{name}", name, f"{about}\n\n{editor}\n{chapter}")
            rows.append(f"- [{name}]({name}.md). {exercise.title}")
        self.texts["exercises/index"] = "# Exercises\n\n" + "\n".join(rows) + "\n"

        about = (
            "Replace each `raise NotImplementedError` with your own code, and press "
            "Check. It runs on your earlier stages, or on ours where you have not "
            "begun one. Your work stays in this browser. The demo at the end "
            "needs [the installed package](/manual/build.md)."
        )
        for number, (name, stage) in enumerate(STAGES.items(), 1):
            opening = f'<div data-task="{name}" data-stages="{" ".join(NAMES)}">'
            editor = f"{opening}\n\n{python(stage.handout())}\n</div>\n"
            self.texts[f"stages/{name}"] = (
                f"# Stage {number}: {name}\n\n{about}\n\n{editor}"
            )
        about = "Write your own engine and translators, in twelve stages."
        self.texts["stages/index"] = (
            f"# Build it yourself\n\n{about}\n{contents(NAMES)}"
        )

    def add_reference(self):
        for name in MODULES:
            module = importlib.import_module(name)
            entries = [
                self.entry(key, getattr(module, key), 2) for key in module.__all__
            ]
            self.add(f"reference/{name}", f"`{name}`", "\n".join(entries))
        links = "\n".join(f"- [`{name}`]({name}.md)" for name in MODULES)
        about = "Every public name, with the docstring that it has in the source."
        self.texts["reference/index"] = f"# Docstrings\n\n{about}\n\n{links}\n"

    def entry(self, name, thing, level):
        text = f"{'#' * level} `{name}`\n\n"
        if not callable(thing):
            return text + ("A module.\n" if inspect.ismodule(thing) else f"`{thing}`\n")
        thing = inspect.unwrap(thing)
        if not getattr(thing, "__module__", "").startswith("tinyattn"):
            return f"{text}This is NumPy's `{thing.__name__}`.\n"
        text += python(
            textwrap.fill(name + signature(thing), 80, subsequent_indent="    ")
        )
        if thing.__doc__:
            text += python(inspect.cleandoc(thing.__doc__) + "\n", "text")
        file = Path(inspect.getsourcefile(thing))
        if level == 2:
            text += f"\nIt is in [{file.name}](/{self.linked(file)}).\n\n"
        for key, method in vars(thing).items() if inspect.isclass(thing) else []:
            if inspect.isfunction(method) and key[0] != "_":
                text += self.entry(f"{name}.{key}", method, 3)
        return text

    def add_sources(self):
        links = []
        for file in sorted(self.sources):
            name = file.relative_to(ROOT).as_posix()
            code = f"````{{code-block}} python\n:linenos:\n\n{read(file)}````\n"
            self.add(page_of(file), f"`{name}`", code)
            links.append(f"- [`{name}`](/{page_of(file)}.md)")
        self.texts["source/index"] = "# Source files\n\n" + "\n".join(links) + "\n"

    def add(self, page, title, body):
        """A page that the menu does not list."""
        self.texts[page] = f"---\norphan: true\n---\n# {title}\n\n{body}\n"


def page_of(file):
    name = file.relative_to(ROOT).as_posix()
    if file.suffix == ".py":
        return f"source/{name}"
    special = {"README.md": "manual/install", "docs/book/README.md": "index"}
    folder = "book" if file.parent.name == "book" else "manual"
    return special.get(name, f"{folder}/{file.stem}")


def signature(thing):
    try:
        found = inspect.signature(thing).parameters.values()
    except ValueError:  # an exception has none
        return ""
    bare = [p.replace(annotation=p.empty) for p in found if p.name != "self"]
    return re.sub(r"<function (\w+) at \w+>", r"\1", str(inspect.Signature(bare)))


def python(code, language="python"):
    return f"````{language}\n{code.rstrip()}\n````\n"


def contents(pages, *options):
    return "\n".join(["\n```{toctree}", ":maxdepth: 1", *options, "", *pages, "```\n"])


def read(file):
    return file.read_text("utf-8")
