"""What the tests of the attention page share."""

import tempfile
from pathlib import Path
from xml.etree import ElementTree

from . import ROOT

AXE = ROOT / ".venv/axe/node_modules/axe-core/axe.min.js"  # .ci/run installs it
BOX = "e.getBoundingClientRect().toJSON()"
SOURCE, TARGET = ["the", "red", "cat", "</s>"], ["chat", "rouge", "</s>"]
MARKUP = [
    "</script><script>document.title='run'</script>",
    "<img src=a.png onerror=\"document.title='run'\">",
    *("<!--", "<script>", "&amp;", "'\"`${1}\\", "/* page.css */", "$$", "猫", "שלום"),
    "<!-- scripts -->",
]


def printed(numbers):
    """As Python prints them, which is what a reader compares the page with."""
    return [f"{x:.2f}" for x in numbers]


def weights(page, frame=None):
    """Those beside the words, in the panel of lines."""
    return [text for text in page.each(".weight", frame=frame) if text]


def select(page, **menus):
    """A menu's list is drawn by the system, where no test can click."""
    for name, text in menus.items():
        place = page.each(f"#{name} option").index(str(text))
        change = "e.dispatchEvent(new Event('change'))"
        page.each(f"#{name}", f"[e.selectedIndex = {place}, {change}]")


def menus(page):
    """What each visible menu shows."""
    entry = "e.checkVisibility() && [e.id, e.selectedOptions[0].text]"
    return dict(filter(None, page.each("select", entry)))


def parts(svg, tag):
    return ElementTree.fromstring(svg).findall(f".//{{*}}{tag}")


def texts(svg):
    return [text.text for text in parts(svg, "text")]


def saved(page, kind, folder):
    """The file that the button for "svg" or "png" gives."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    page.ask("Page.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
    page.click(f"#{kind}")
    return page.until(lambda: b"".join(map(Path.read_bytes, folder.glob(f"*.{kind}"))))
