"""The docs are true: their code runs and prints what they show, and all that they cite
exists.

A `python` block followed at once by a `text` block must print that text. The book's
code is run by book/test_chapters.py.
"""

import ast
import contextlib
import functools
import inspect
import io
import json
import pkgutil
import re
import runpy

import numpy as np
import pytest

from chapters import CHAPTERS
from docstrings import MODULES
from support import ROOT, optional
from support.docs import comparable
from tinyattn.models.symbols import OURS
from tinyattn.train import cli
from tinyattn.train.data import toy
from tinyattn.train.systems.catalog import MODELS
from tinyattn.train.track import stages
from tinyattn.train.trainer import checks

DOCS = ROOT / "docs"
NOTEBOOK = DOCS / "quickstart.ipynb"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md")), NOTEBOOK]
RUNNABLE = [ROOT / "README.md"]
RUNNABLE += [DOCS / name for name in ("engine.md", "models.md", "pytorch.md")]
RUNNABLE += [DOCS / "pictures.md", DOCS / "scripts.md", DOCS / "inside.md"]

BLOCK = re.compile(r"^```python\n(.*?)^```\n+(?:```text\n(.*?)^```)?", re.S | re.M)
FILE = r"\b(?:tinyattn|models|train|tests|benchmarks|docs)/[\w/-]+\.(?:py|md|ipynb)\b"
FLAG = r"(?<![\w-])--[a-z][a-z-]*"


def each(pages):
    names = [page.relative_to(ROOT).as_posix() for page in pages]
    return pytest.mark.parametrize("page", pages, ids=names)


def cells(kind):
    found = json.loads(NOTEBOOK.read_text("utf-8"))["cells"]
    return ["".join(cell["source"]) for cell in found if cell["cell_type"] == kind]


def text_of(page):
    return "\n".join(cells("markdown")) if page == NOTEBOOK else page.read_text("utf-8")


def prose(page):
    return re.sub(r"^```.*?^```", "", text_of(page), flags=re.S | re.M)


def spans(text):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)]


@functools.cache
def printed_by(*words):
    """The output of a tinyattn command that must succeed."""
    with contextlib.redirect_stdout(io.StringIO()) as out:
        try:
            status = cli.main(words)
        except SystemExit as stop:  # as after --help
            status = stop.code
    assert status == 0, words
    return out.getvalue()


def exercises():
    return [row["name"] for row in json.loads(printed_by("exercise", "list", "--json"))]


# The code


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs blocks one after another. A block whose output is shown runs as written. In
    the others, every `fit` is cut to two steps on a few pairs.

    As a notebook does, it gives back the value of a block's last line.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(checks, "check_first", lambda *_: None)  # slow, and tested
    monkeypatch.setattr(toy, "TRAIN_PAIRS", 100)
    monkeypatch.setattr(toy, "HELD_OUT_PAIRS", 2)
    namespace = {"__name__": "docs"}

    def run(code, whole=False):
        if "import torch" in code:
            optional("torch")
        tree = ast.parse(code if whole else re.sub(r"steps=\d+", "steps=2", code))
        last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, "<docs>", "exec"), namespace)
        return last and eval(compile(ast.Expression(last), "<docs>", "eval"), namespace)

    with np.printoptions():  # put back afterwards
        yield run


@each(RUNNABLE)
def test_the_code_runs_and_prints_what_is_shown(page, run, capsys):
    blocks = BLOCK.findall(text_of(page))
    assert blocks
    for code, shown in blocks:
        run(code, whole=bool(shown))
        printed = capsys.readouterr().out
        if shown:
            assert comparable(printed) == comparable(shown)


def test_the_notebook_runs_and_its_pictures_show_themselves(run):
    values = [run(re.sub(r"%pip .*", "pass", cell)) for cell in cells("code")]
    displays = ("_repr_png_", "_repr_html_", "_repr_mimebundle_")
    pictures = [x for x in values if any(hasattr(x, name) for name in displays)]
    assert len(pictures) == 2  # the graph and the attention
    [translation] = values[-1]
    assert isinstance(translation, str)


# What is cited


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@each(PAGES)
def test_links_anchors_and_cited_files_exist(page):
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"\s]+)', prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
    for name in re.findall(FILE, text_of(page)):
        assert (ROOT / name).exists(), name


@each(PAGES)
def test_dotted_names_exist(page):
    dotted = r"(?<![\w./])(?:tinyattn|ta|nn|optim|fused)(?:\.\w+)+"
    pytorchs = {"nn.Transformer"}
    for name in set(re.findall(dotted, text_of(page))) - pytorchs:
        if not name.endswith((".py", ".zip")):
            pkgutil.resolve_name(re.sub(r"^(ta\.|tinyattn\.)?", "tinyattn.", name))


def names_in(code):
    """What the code defines or uses, and its strings, but no word of its comments."""
    fields = ("name", "id", "attr", "arg", "value")
    nodes = list(ast.walk(ast.parse(code)))
    found = (getattr(node, field, None) for node in nodes for field in fields)
    return {name for name in found if isinstance(name, str)}


@functools.cache
def names_in_library():
    files = [*ROOT.glob("tinyattn/**/*.py"), *ROOT.glob("models/*.py")]
    return set().union(*(names_in(file.read_text("utf-8")) for file in files))


@each(CHAPTERS)
def test_a_chapter_names_only_what_exists(page):
    own = names_in("".join(code for code, _ in BLOCK.findall(text_of(page))))
    known = {*own, *names_in_library(), *MODELS, *cli.experiment.SCRIPTS, *exercises()}
    known |= set(stages.NAMES)
    named = {s for s in spans(prose(page)) if re.fullmatch(r"[A-Za-z_][\w-]*", s)}
    assert named - known <= {"None", "if", "for", "dx"}


def test_the_book_sets_every_exercise_stage_and_experiment():
    text = "".join(map(text_of, CHAPTERS))
    term = text_of(DOCS / "book/plans.md").partition("## A term")[2]
    for part in (text, term):
        assert sorted(re.findall(r"([\w-]+)/task\.py", part)) == sorted(exercises())
        assert sorted(re.findall(r'build\.md "(\w+)"', part)) == sorted(stages.NAMES)
    assert re.findall(r'build\.md "(\w+)"', term) == stages.NAMES
    assert set(re.findall(r"tinyattn experiment (\S+)", text)) == set(
        cli.experiment.SCRIPTS
    )


def commands(page):
    """Each tinyattn command in a block or between backticks, less that first word."""
    lines = re.findall(r"^ {4}.*", text_of(page).replace("\\\n", ""), re.M)
    for block in re.findall(r"^```sh\n(.*?)^```", text_of(page), re.S | re.M):
        lines += block.splitlines()
    for line in lines + spans(prose(page)):
        line = re.sub(r'"[^"]*"', "TEXT", line).split("#")[0]
        if found := re.search(r"(?<!import )(?<![\w/.])tinyattn ([a-z][^|>]*)", line):
            yield found[1].split()


@each(PAGES)
def test_commands_use_real_flags_models_settings_experiments_and_exercises(page):
    for words in commands(page):
        line, asked = " ".join(words), words[:1]
        if name := re.match(r"experiment ([a-z][\w-]*)", line):
            assert name[1] in cli.experiment.SCRIPTS, line
            asked.append(name[1])
        if name := re.match(r"exercise start ([a-z][\w-]*)", line):
            assert name[1] in exercises() or "--exercises" in words, line
        flags = re.findall(FLAG, printed_by(*asked, "--help"))
        assert set(re.findall(FLAG, line)) <= set(flags), line

        model = re.search(r"--model (\S+)|$", line)[1] or "bahdanau"
        if model.islower() and ":" not in model:  # not NAME, nor a class of one's own
            assert model in MODELS, line
            if words[0] == "train":
                settings = printed_by("train", "--model", model, "--help")
                for key in re.findall(r" ([a-z_]+)=", line):
                    assert re.search(rf"^ +{key}\b", settings, re.M), line


def test_a_flag_that_is_cited_alone_belongs_to_some_command_or_script():
    scripts = [*ROOT.glob("train/**/*.py"), *ROOT.glob("benchmarks/*.py")]
    source = "".join(file.read_text("utf-8") for file in scripts)
    for page in PAGES:
        for span in spans(prose(page)):
            for flag in re.findall(FLAG, span) if span.startswith("--") else []:
                assert f'"{flag}"' in source, (page.name, flag)


def test_installing_an_extra_keeps_the_clone_editable():
    """Without -e, pip installs a copy, and the reader's edits stop having an effect."""
    for file in [*PAGES, *ROOT.glob("train/**/*.py"), *ROOT.glob("benchmarks/*.py")]:
        assert 'install ".[' not in file.read_text("utf-8"), file


# The reference


def reference():
    """For each module or class with a heading, the first column of its table."""
    parts = re.split(r"^##+ `(.+)`\n", text_of(DOCS / "api.md"), flags=re.M)
    return {
        owner: spans("".join(re.findall(r"^\| (.*?) \|", body, re.M)))
        for owner, body in zip(parts[1::2], parts[2::2], strict=True)
    }


@pytest.mark.parametrize("module", MODULES)
def test_the_reference_lists_exactly_the_public_names(module):
    listed = [entry.split("(")[0] for entry in reference()[module]]
    assert sorted(listed) == sorted(pkgutil.resolve_name(module).__all__)


def parameters(f):
    found = inspect.signature(f).parameters.values()
    return [(p.name, p.kind, p.default) for p in found if p.name != "self"]


def test_the_reference_gives_the_real_signatures():
    for owner, entries in reference().items():
        for entry in entries:
            name, _, arguments = entry.partition("(")
            real = getattr(pkgutil.resolve_name(owner), name)
            if arguments:
                written = eval(f"lambda {arguments[:-1]}: None", {"OURS": OURS})
                assert parameters(written) == parameters(real), f"{owner}.{entry}"


def test_the_size_counts_code_alone_and_in_files_that_exist():
    size = runpy.run_path(str(ROOT / "benchmarks" / "size.py"))
    source = '"""A\n\nB"""\n\n# C\ndef f():\n    """D"""\n    return (\n1)  # E\n'
    assert size["code_lines"](source) == 3
    assert all(map(size["files"], [*size["TEXTBOOK"].split(), size["REFERENCE"]]))
