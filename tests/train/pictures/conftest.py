import itertools

import numpy as np
import pytest

from support.browser import Browser
from support.pages import SOURCE, TARGET
from tinyattn.train.pictures.attention import of_translation


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def show(chromium, tmp_path):
    """Opens a page, which must raise nothing, log nothing and fetch nothing."""
    paths = (tmp_path / f"{i}.html" for i in itertools.count())

    def check():
        assert chromium.seen("Runtime.exceptionThrown") == []
        assert chromium.seen("Log.entryAdded") == []
        for event in chromium.seen("Network.requestWillBeSent"):
            address = event["request"]["url"]
            assert address.startswith("data:") or event["type"] == "Document"

    def show(content, ending=""):
        check()
        path = next(paths)
        if isinstance(content, str):
            path.write_text(f'<!doctype html><meta charset="utf-8">{content}', "utf-8")
        else:
            content.save(path)
        chromium.open(path.as_uri() + ending)
        return chromium

    chromium.resize(800, 1200)
    chromium.use_theme("light")
    chromium.open("about:blank")
    chromium.events.clear()
    yield show
    check()


@pytest.fixture(scope="session")
def maps():
    """Two layers of three heads, all unlike."""
    random = np.random.default_rng(0)
    shapes = {"encoder": (4, 4), "self": (3, 3), "cross": (3, 4)}
    maps = {
        f"{kind} {layer}": random.dirichlet(np.ones(columns), (3, rows))
        for kind, (rows, columns) in shapes.items()
        for layer in (1, 2)
    }
    return maps | {"alignment": maps["cross 2"].mean(axis=0)}


@pytest.fixture
def layered(maps):
    return of_translation(SOURCE, TARGET, "<s>", maps, None)
