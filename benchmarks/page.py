"""How long the attention page takes to open in Chromium, for a sentence of 30 words.

pip install -e ".[hub,test]"
python benchmarks/page.py
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from tinyattn.train import load

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.browser import Browser

SENTENCE = (
    "The committee, which met on Tuesday after a long and difficult summer, decided to "
    "postpone the vote until every member had read the report and its three annexes "
    "with care."
)
MODELS = {
    "hf:google-t5/t5-small": ("en", "fr"),
    "hf:HuggingFaceTB/SmolLM2-135M-Instruct": None,
}
ADDRESSES = {"a word": "#map=cross&row=5", "all heads": "#map=cross&panel=heads"}
PAINTED = """new Promise(done => requestAnimationFrame(
    () => requestAnimationFrame(() => done(performance.now() / 1000))))"""


def seconds(browser, address):
    browser.open("about:blank")
    browser.open(address)
    return browser.run(PAINTED)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        browser, file = Browser(Path(folder, "profile")), Path(folder, "a.html")
        for name, langs in MODELS.items():
            load(name, langs=langs).attention(SENTENCE).save(file)
            print(f"{name}: {file.stat().st_size / 1e6:.0f} MB")
            for title, ending in ADDRESSES.items():
                times = [seconds(browser, file.as_uri() + ending) for _ in range(5)]
                print(f"  {title}: {median(times):.2f} s, at most {max(times):.2f}")
        browser.close()
