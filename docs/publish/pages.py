"""The site's pages as Markdown: the book, the manual, tasks, source and reference."""

import re
import zlib

from chapters import (
    BLOCK,
    CHAPTERS,
    ROOT,
    outside_code,
    runs_in_page,
)
from docstrings import MODULES, described, fenced
from tinyattn.train.exercises.catalog import exercises
from tinyattn.train.track.stages import NAMES, STAGES

AFTERWORDS = ["numpy", "glossary", "reading", "plans"]
TEXTBOOK = "tinyattn/*.py tinyattn/ops/*.py tinyattn/nn/*.py models/*.py"

LINK = re.compile(r'(\]\(|src=")(?!https?:|#)([^)"\s#]+)(#[^)"\s]*)?(?: "(\w+)")?')
NEEDS = '<p class="installed">This needs the installed package.</p>\n\n'
INSTALLING = """# Install and run

If you have no clone, download <a href="../tinyattn.zip">the source</a>. Then unpack it,
or install it with `pip install tinyattn.zip`.
"""


class Pages:
    def __init__(self):
        self.texts = {}  # by each page's path in the site, without its ending
        self.files = {}  # the pictures and downloads, likewise
        self.sources = {file for glob in TEXTBOOK.split() for file in ROOT.glob(glob)}

        book = [*CHAPTERS, *(ROOT / f"docs/book/{name}.md" for name in AFTERWORDS)]
        listed = re.findall(
            r"^\| \[.*?\]\(([\w/]+\.md)\)", read(ROOT / "README.md"), re.M
        )
        manual = [ROOT / name for name in ["README.md", *listed] if "book" not in name]
        for file in [ROOT / "docs/book/README.md", *book, *manual]:
            self.texts[page_of(file)] = self.converted(file)
        self.add_exercises()
        self.add_stages()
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
            if not runs_in_page(code):
                return found[0]
            # So that a reader's edit of an older block cannot hide a corrected one.
            key = f"{file.stem}/{zlib.crc32(code.encode())}"
            return f'<div data-block="{key}">\n\n{found[0]}\n</div>\n'

        text = read(file)
        if file in CHAPTERS:
            text = BLOCK.sub(block, text).replace("```sh\n", f"{NEEDS}```sh\n")
            link = (
                f'<a href="{file.stem}.ipynb" download>This chapter as a notebook</a>'
            )
            text = text.replace("\n", f"\n\n<p>{link}</p>\n", 1)
            text = text.partition("\nNext: ")[0]  # the theme has such a link too
        elif file == ROOT / "README.md":
            text = text.replace("# tinyattn\n", INSTALLING, 1)
        return outside_code(lambda prose: LINK.sub(target, prose), text)

    def linked(self, path):
        """The page or the file in the site that stands for this one."""
        if path.is_dir():
            self.sources.update(path.glob("*.py"))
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

    def add_exercises(self):
        about = (
            "Write your answer below, and press Check. Run runs the file itself. For "
            "an investigation it draws the figure here, which can take a minute. Your "
            "work stays in this browser. Download gives the file to hand in."
        )
        index = "# Exercises\n"
        for chapter in CHAPTERS:
            link = f"[{title_of(chapter)}](/{page_of(chapter)}.md)"
            chosen = [e for e in exercises().values() if e.chapter == chapter.stem]
            if chosen:
                index += f"\n## {title_of(chapter)}\n\n"
            for exercise in chosen:
                name, code = exercise.name, fenced(exercise.handout())
                editor = f'<div data-task="{name}">\n\n{code}\n</div>\n'
                body = f"{exercise.title} This belongs to chapter {link}.\n\n{about}"
                self.add(
                    f"exercises/{name}", f"Exercise: {name}", f"{body}\n\n{editor}"
                )
                index += f"- [{name}]({name}.md). {exercise.title}\n"
        self.texts["exercises/index"] = index

    def add_stages(self):
        about = (
            "Replace each `raise NotImplementedError` with your own code, and press "
            "Check. It runs on your earlier stages, or on ours where you have not "
            "begun one. Your work stays in this browser. The demo at the end "
            "needs [the installed package](/manual/build.md)."
        )
        for number, (name, stage) in enumerate(STAGES.items(), 1):
            opening = f'<div data-task="{name}" data-stages="{" ".join(NAMES)}">'
            editor = f"{opening}\n\n{fenced(stage.handout())}\n</div>\n"
            [chapter] = [file for file in CHAPTERS if f'.md "{name}"' in read(file)]
            link = f"[{title_of(chapter)}](/{page_of(chapter)}.md)"
            body = f"{about} Chapter {link} explains it.\n\n{editor}"
            self.texts[f"stages/{name}"] = f"# Stage {number}: {name}\n\n{body}"
        about = "Write your own engine and translators, in twelve stages."
        self.texts["stages/index"] = f"# Build stages\n\n{about}\n{contents(NAMES)}"

    def add_reference(self):
        for name in MODULES:
            text = described(name, lambda file: f"/{self.linked(file)}")
            self.add(f"reference/{name}", f"`{name}`", text)
        links = "\n".join(f"- [`{name}`]({name}.md)" for name in MODULES)
        about = (
            "These pages are made from the source. [The reference](/manual/api.md) "
            "says which methods will keep working in later releases."
        )
        self.texts["reference/index"] = f"# Docstrings\n\n{about}\n\n{links}\n"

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


def title_of(chapter):
    return read(chapter).partition("\n")[0].removeprefix("# ")


def contents(pages, *options):
    return "\n".join(["\n```{toctree}", ":maxdepth: 1", *options, "", *pages, "```\n"])


def read(file):
    return file.read_text("utf-8")
