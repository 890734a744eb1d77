import re

import pytest

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_links_and_cited_files_exist(page):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    folders = "tinyattn|models|train|tests|benchmarks|docs"
    for name in re.findall(rf"\b(?:{folders})/[\w/]+\.(?:py|md)\b", text):
        assert (ROOT / name).exists(), name


@pytest.mark.parametrize("name", ["README.md", "docs/engine.md", "docs/models.md"])
def test_the_code_runs(name, tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / name).read_text("utf-8"), re.S)
    assert blocks
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "docs"}
    for block in blocks:
        exec(re.sub(r"steps=\d+", "steps=2", block), namespace)
