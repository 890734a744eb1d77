"""Running a chapter's blocks, in ways that must not change their results."""

import random

from .docs import comparable

# An edit that leaves traces everywhere: in variables, in modules, and in a generator.
SPOILER = """
import builtins, numpy
from tinyattn.train.track.reference import layers
layers.random.normal(size=7)
layers.Linear.__call__ = layers.Tensor.tanh = numpy.tanh = None
numpy.set_printoptions(precision=7)
builtins.round = None
"""
OUTPUTS = "[data-block] .panel:not(.box) .output"
# What a block has printed, and the text of its pictures.
RESULTS = f"""Promise.all([...document.querySelectorAll('{OUTPUTS}')].map(async e => {{
    const text = async image => (await fetch(image.src)).text();
    const svgs = await Promise.all([...e.querySelectorAll('img')].map(text));
    return [e.textContent.trim(), svgs];
}}))"""


def run(page, block):
    """That block's output. The blocks above it run first, if they have to."""
    page.click("[data-block] .run", block)
    page.outputs()
    return page.run(RESULTS)[block][0]


def reset(page, block):
    page.click("[data-block] .reset", block)


def spoil_and_reset(page, block):
    page.write(f"{page.code()[block]}\n{SPOILER}print('spoilt')", block)
    assert run(page, block).endswith("spoilt")
    reset(page, block)


def type_into_box(page, text, box=0):
    page.click(".box input", box)
    page.run("document.activeElement.select()")
    page.ask("Input.insertText", text=text)


def try_sentence(page, text, box=0):
    """What the box shows for it."""
    type_into_box(page, text, box)
    page.press("Enter")
    page.outputs()
    return page.each(".box .output")[box]


def faults_of_chapter(page, name):
    """Runs it after an edit and a Reset, and then each block again, in any order."""
    page.visit(f"book/{name}.html")
    book = page.run(RESULTS)
    last = len(book) - 1
    spoil_and_reset(page, 0)
    run(page, last)
    first = page.run(RESULTS)
    faults = [
        f"block {i + 1} differs from the book: {ours}"
        for i, ((ours, _), (shown, _)) in enumerate(zip(first, book, strict=True))
        if comparable(ours) != comparable(shown)
    ]

    def compare(when):
        pairs = enumerate(zip(page.run(RESULTS), first, strict=True), 1)
        faults.extend(
            f"block {i} differs {when}: {a[0]}" for i, (a, b) in pairs if a != b
        )

    for block in random.Random(name).sample(range(len(book)), len(book)):
        run(page, block)
        compare(f"after block {block + 1} has run again")

    spoil_and_reset(page, last - 1)
    run(page, last)
    compare("after an edit and a Reset")

    for box, example in enumerate(page.each(".box input", "e.value")):
        shown = try_sentence(page, example, box).strip()
        if shown not in [printed for printed, _ in first]:
            faults.append(f"box {box + 1} differs from its block: {shown}")
    return faults
