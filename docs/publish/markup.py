"""Pieces of Markdown that all kinds of page share."""

from chapters import ROOT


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


def unlisted(title, body):
    """A page that the menu does not list."""
    return f"---\norphan: true\n---\n# {title}\n\n{body}\n"
