"""A chapter prints and draws what it shows, and quotes the source as it is."""

import ast
import re

import numpy as np
import pytest

import diagrams
from chapters import BLOCK, CHAPTERS, QUOTED, REFERENCE, ROOT, results
from support.docs import comparable
from tinyattn.train.data import practice

each_chapter = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
NUMBER = r"\d+\.?\d*"


@pytest.mark.slow
@each_chapter
def test_the_code_prints_and_draws_what_is_shown(chapter):
    figures = 0
    for block, printed, svg in results(chapter.read_text("utf-8")):
        assert comparable(printed) == comparable(block["printed"] or ""), block["code"]
        assert bool(svg) == bool(block["figure"]), block["code"]
        if svg:
            shown = (chapter.parent / block["figure"]).read_text("utf-8")
            new, old = ([*map(float, re.findall(NUMBER, x))] for x in (svg, shown))
            assert new == pytest.approx(old, abs=0.2)  # of a pixel
            figures += 1
    assert figures


@pytest.mark.parametrize(("number", "text"), [(1, "vache"), (3, "la"), (5, "0,5; 0,3")])
def test_a_box_that_needs_two_things_says_so(number, text):
    source = CHAPTERS[number - 1].read_text("utf-8")
    [code] = [x["code"] for x in BLOCK.finditer(source) if "Try your own" in x["code"]]
    with pytest.raises(AssertionError, match="Give two"):
        exec(re.sub('".*"', repr(text), code, count=1), {"practice": practice})


def definitions(source):
    """Each function and class, without its docstrings and types."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            node.body = node.body[bool(ast.get_docstring(node)) :]
        node.returns = node.annotation = None
        for i, x in enumerate(node.body if isinstance(node, ast.FunctionDef) else []):
            if isinstance(x, ast.AnnAssign):
                node.body[i] = ast.Assign([x.target], x.value, lineno=0)
    return {ast.unparse(node) for node in tree.body}


@each_chapter
def test_a_quotation_is_what_its_file_holds(chapter):
    for block in BLOCK.finditer(chapter.read_text("utf-8")):
        if quoted := QUOTED.match(code := block["code"]):
            source = (ROOT / quoted[1]).read_text("utf-8")
            if quoted[1].startswith(REFERENCE):
                assert definitions(code) <= definitions(source)
            else:
                assert code[quoted.end() :] in source


@each_chapter
def test_a_chapter_has_a_diagram_an_equation_and_links_to_listed_papers(chapter):
    text = chapter.read_text("utf-8")
    assert "](diagrams/" in text and "\n$$\n" in text
    listed = (chapter.parent / "reading.md").read_text("utf-8")
    assert not [
        link for link in re.findall(r"\(https:.*?\)", text) if link not in listed
    ]


def test_the_diagrams_are_what_their_script_draws_and_every_picture_is_used():
    for draw in diagrams.DIAGRAMS:
        saved = diagrams.FOLDER / f"{draw.__name__}.svg"
        assert draw().svg() == saved.read_text("utf-8")
    text = "".join(chapter.read_text("utf-8") for chapter in CHAPTERS)
    for file in ROOT.glob("docs/book/*/*.svg"):
        assert f"({file.parent.name}/{file.name})" in text


def test_the_numpy_page_gives_the_real_results():
    text = (ROOT / "docs/book/numpy.md").read_text("utf-8")
    rows = re.findall(r"^\| `(.*?)` \| `(\[.*?)` \|", text, re.M)
    assert len(rows) > 20
    names = {"np": np, "x": np.array([[1, 2, 3], [4, 5, 6]])}
    for code, result in rows:
        assert np.array_equal(eval(code, names), eval(result)), code
