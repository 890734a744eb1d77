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
from docstrings import MODULES, described
from listings import Listings
from markup import contents, page_of, read, unlisted
from practice import PRACTICE, practice_pages

AFTERWORDS = ["numpy", "glossary", "reading", "plans"]
TEXTBOOK = "tinyattn/*.py tinyattn/ops/*.py tinyattn/nn/*.py models/*.py"

LINK = re.compile(r'(\]\(|src=")(?!https?:|#)([^)"\s#]+)(#[^)"\s]*)?(?: "(\w+)")?')
# Where the book's Markdown links to the manual, the site has the thing itself.
IN_SITE = {"../build.md": "stages/index", "../site.md#your-work": "progress"}
NEEDS = '<p class="installed">This needs the installed package.</p>\n\n'
# On the front page, the first picture gives way to the translator itself.
TRANSLATOR = """<div data-translator>

\\g<0>
</div>
<script type="module" src="_static/front.js"></script>
"""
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
        others = [ROOT / f"docs/book/{name}.md" for name in ("README", "talk")]
        for file in [*others, *book, *manual]:
            self.texts[page_of(file)] = self.converted(file)
        self.texts |= practice_pages()
        self.add_reference()
        self.add_sources()
        parts = {
            "The book": [*map(page_of, book)],
            "Practice": PRACTICE,
            "Manual": [*map(page_of, manual), "reference/index", "source/index"],
        }
        for caption, pages in parts.items():
            self.texts["index"] += contents(pages, ":hidden:", f":caption: {caption}")

    def converted(self, file):
        def target(link):
            path = (file.parent / link[2]).resolve()
            if link[4]:  # the title of a link to a stage is its name
                return f"{link[1]}/stages/{link[4]}.md"
            if page := IN_SITE.get(link[2] + (link[3] or "")):
                return f"{link[1]}/{page}.md"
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
        text = outside_code(lambda prose: LINK.sub(target, prose), text)
        if page_of(file) == "index":
            text = re.sub(r"^!\[.*\n", TRANSLATOR, text, count=1, flags=re.M)
        return Listings(page_of(file), self.linked).markdown(text)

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

    def add_reference(self):
        for name in MODULES:
            text = described(name, Listings(f"reference/{name}", self.linked).address)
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
            code = Listings(page_of(file), self.sources.__contains__).source(file)
            self.add(page_of(file), f"`{name}`", code)
            links.append(f"- [`{name}`](/{page_of(file)}.md)")
        self.texts["source/index"] = "# Source files\n\n" + "\n".join(links) + "\n"

    def add(self, page, title, body):
        self.texts[page] = unlisted(title, body)
