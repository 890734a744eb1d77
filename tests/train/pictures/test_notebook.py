"""The quick-start in a real JupyterLab, seen through a real browser."""

import json
import re
import subprocess
import sys

import pytest

from support import ROOT, optional
from support.browser import Browser
from support.runs import environment

nbformat = optional("nbformat")
optional("jupyterlab")

OUTPUT = ".jp-OutputArea-output"
LOADED = "e.checkVisibility() && e.naturalWidth"
# All cells are drawn at once, and the server asks nobody for news.
OPTIONS = [
    *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--ServerApp.port_retries=200"),
    *(
        "--expose-app-in-browser",
        "--LabApp.news_url=",
        "--LabApp.extension_manager=readonly",
    ),
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]
SETTINGS = "@jupyterlab/notebook-extension/tracker.jupyterlab-settings"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Opens a notebook that is saved under a new name, and so is not trusted."""
    home = tmp_path_factory.mktemp("lab")
    chromium = Browser(tmp_path_factory.mktemp("profile"))
    settings = home / "config/lab/user-settings" / SETTINGS
    settings.parent.mkdir(parents=True)
    settings.write_text('{"windowingMode": "none"}', "utf-8")
    folders = {
        f"JUPYTER_{x.upper()}_DIR": str(home / x) for x in ("config", "data", "runtime")
    }
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *OPTIONS],
        cwd=home,
        env=environment(IPYTHONDIR=str(home / "ipython"), **folders),
    )

    def started():
        assert server.poll() is None, "JupyterLab did not start"
        files = home.glob("runtime/jpserver-*.json")
        return [json.loads(text) for f in files if (text := f.read_text("utf-8"))]

    def open_notebook(name, notebook):
        nbformat.write(notebook, home / f"{name}.ipynb")
        place = f"lab/workspaces/{name}/tree/{name}.ipynb?token={about['token']}"
        chromium.resize(1200, 1000)
        # Or JupyterLab would ask whether to leave the notebook before.
        chromium.run("void window.jupyterapp?.shell.currentWidget.dispose()")
        chromium.open("about:blank")
        chromium.open(about["url"] + place)
        chromium.until(
            lambda: "Idle" in "".join(chromium.each(".jp-StatusBar-TextItem"))
        )
        chromium.until(lambda: chromium.each(".jp-CodeCell"))
        return chromium

    try:
        [about] = chromium.until(started)
        yield open_notebook
    finally:
        chromium.close()
        server.terminate()
        server.wait(60)


def command(page, name):
    page.run(f"void jupyterapp.commands.execute({name!r})")


def content(page):
    return nbformat.from_dict(page.run("jupyterapp.shell.currentWidget.model.toJSON()"))


@pytest.mark.slow
def test_the_quick_start_shows_the_bar_the_curve_and_the_page(lab):
    text = (ROOT / "docs/quickstart.ipynb").read_text("utf-8")
    small = (
        "steps=60, batch_tokens=200, settings=dict(width=8, hidden=8), evaluate=False"
    )
    assert text.count("steps=500") == 1
    page = lab("quick", nbformat.reads(text.replace("steps=500", small), 4))
    command(page, "notebook:run-all-cells")
    page.until(
        lambda: "model.safetensors" in "".join(page.each(OUTPUT)) or errors(page)
    )

    assert errors(page) == []
    assert page.each(f"{OUTPUT} progress", "e.value") == [1]
    assert "100%, step 60" in "".join(page.each(OUTPUT))
    assert all(page.each("img[alt='The loss by step']", LOADED) or [False])
    [curve] = page.each("img[alt='The loss by step']", "atob(e.src.split(',')[1])")
    assert "training" in curve and "validation" in curve
    frame = page.each("iframe", "e.title").index("Attention")
    page.until(lambda: page.each("#rows button, #grid td", frame=frame))
    page.click("#rows button, #grid td", frame=frame)
    assert "attends most to" in page.each("#said", frame=frame)[0]
    assert page.each("#computation table", frame=frame)
    assert page.each("img[alt^=Alignment]", LOADED) == [False]

    saved = content(page)
    page = lab("received", saved)
    page.until(lambda: any(page.each("img[alt^=Alignment]", LOADED)))
    assert page.each("iframe") == [] and any(page.each("img[alt$=step]", LOADED))
    run_new_cell(page, "import tinyattn.train as t; t.draw_attention([[1.0]])")
    page.until(lambda: page.each("iframe"))  # which is trusted, and brings its style
    assert any(page.each("img[alt^=Alignment]", LOADED))


def run_new_cell(page, code):
    command(page, "notebook:insert-cell-below")
    cell = "jupyterapp.shell.currentWidget.content.activeCell"
    page.until(lambda: page.run(f"{cell}.model.sharedModel.source") == "")
    page.run(f"{cell}.model.sharedModel.setSource({json.dumps(code)})")
    command(page, "notebook:run-cell")


def errors(page):
    """Tracebacks and stderr, which JupyterLab shows in red."""
    return page.each("[data-mime-type='application/vnd.jupyter.stderr']")


@pytest.mark.slow
def test_an_interrupt_gives_advice_in_python(lab):
    code = """
from tinyattn.train import fit
pairs = [(f"a {i}", f"b {i}") for i in range(40)]
fit("luong", pairs, minutes=30, settings={"width": 8, "hidden": 8}, out="long")
"""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [nbformat.v4.new_code_cell(code)]
    page = lab("long", nbformat.v4.new_notebook(cells=cells, metadata=kernel))
    command(page, "notebook:run-all-cells")
    page.until(lambda: " left" in "".join(page.each(f"{OUTPUT} div")))
    assert page.each(f"{OUTPUT} progress", "e.value < 1") == [True]
    command(page, "notebook:interrupt-kernel")
    page.until(lambda: errors(page))
    [advice] = re.findall("To go on: (.*)", "".join(page.each(OUTPUT)))
    assert advice == "run = fit(out='long', resume=True)"
