"""t5-small and SmolLM2 in Chromium, on a learner's stages, beside transformers.

    make book
    pip install torch transformers psutil
    python benchmarks/talk.py speed answers demos longest [--released]

A fresh profile gets the reference, pasted into each stage's editor. With --released,
stages 1 to 12 are those of release 088ecb4. The files are downloaded by name, and an
imitation of the hub then serves them to the page. The memory is the sum over all of
Chromium's processes, with shared pages counted once (PSS), so this needs Linux.
"""

import argparse
import contextlib
import sys
import threading
import time
from pathlib import Path

import psutil
from huggingface_hub import snapshot_download

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support import browser  # noqa: E402
from support.hub import MODELS, Talking, serving  # noqa: E402
from support.site import reader  # noqa: E402
from tinyattn.train.track.stages import STAGES  # noqa: E402

SENTENCE = "I wrote this translator myself, and it works."
QUESTIONS = ["What is attention?", "Say it in five words."]
browser.PATIENCE = 1800


def downloaded(model):
    names = [file.name for file in model.files]
    given = {"revision": model.revision, "allow_patterns": names}
    return Path(snapshot_download(model.repository, **given))


def expected():
    """What transformers writes: the translation, and the conversation's answers."""
    import torch
    import transformers

    def opened(kind, model):
        name, given = model.repository, {"revision": model.revision}
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **given)
        return kind.from_pretrained(name, dtype=torch.float32, **given), tokenizer

    model, tokenizer = opened(transformers.AutoModelForSeq2SeqLM, MODELS["t5"])
    source = tokenizer(f"translate English to French: {SENTENCE}", return_tensors="pt")
    [ids] = model.generate(**source, max_new_tokens=200)
    texts = {SENTENCE: tokenizer.decode(ids, skip_special_tokens=True)}

    model, tokenizer = opened(transformers.AutoModelForCausalLM, MODELS["smollm2"])
    messages = []
    for question in QUESTIONS:
        messages.append({"role": "user", "content": question})
        prompt = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        )
        [ids] = model.generate(**prompt, max_new_tokens=500, do_sample=False)
        new = ids[prompt["input_ids"].shape[1] :]
        texts[question] = tokenizer.decode(new, skip_special_tokens=True)
        messages.append({"role": "assistant", "content": texts[question]})
    return texts


class Meter:
    """The CPU time and the highest memory of all the browser's processes."""

    def __init__(self, page):
        self.browser, self.peak, self.highest = psutil.Process(page.process.pid), 0, 0
        self.seconds = {}  # by thread, so that one which ends still counts
        threading.Thread(target=self.watch, daemon=True).start()

    def each(self, measure):
        values = {}
        for process in [self.browser, *self.browser.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                values[process.pid] = measure(process)
        return values

    def watch(self):
        with contextlib.suppress(psutil.Error):  # the browser has ended
            while True:
                now = sum(self.each(lambda x: x.memory_full_info().pss).values())
                self.peak, self.highest = max(self.peak, now), max(self.highest, now)
                time.sleep(1)

    def clocks(self):
        """The time, and each thread's CPU time."""
        for threads in self.each(psutil.Process.threads).values():
            self.seconds |= {x.id: x.user_time + x.system_time for x in threads}
        return time.perf_counter(), dict(self.seconds)

    def memory(self):
        """Since the last call."""
        peak, self.peak = self.peak, 0
        return f"{peak / 1e6:,.0f} MB"


# The page has a text node for each token. This wait costs the browser no time.
TOKENS = """new Promise((resolve) => {
    const holder = document.querySelector("%s");
    const count = () => holder.querySelectorAll(".answer")[%d]?.childNodes.length ?? 0;
    const isOver = () => holder.querySelector(".talk .stop").hidden;
    const look = () => (count() >= %d || isOver()) && resolve(count());
    const changes = {subtree: true, childList: true, attributes: true};
    new MutationObserver(look).observe(holder, changes);
    look();
})"""


def between(start, end):
    """The busiest thread is Python's. The others compile WebAssembly, for example."""
    used = [seconds - start[1].get(thread, 0) for thread, seconds in end[1].items()]
    return {
        "on the clock": end[0] - start[0],
        "CPU, busiest thread": max(used),
        "CPU, all threads": sum(used),
    }


def timed(talk, meter, question, most=1000):
    """The answer. It is stopped after `most` tokens."""
    turn, start = len(talk.seen(".turn")), meter.clocks()
    talk.begin(question)
    early, first = talk.page.run(TOKENS % (talk.holder, turn, 1)), meter.clocks()
    assert early, talk.seen(".error")
    count = talk.page.run(TOKENS % (talk.holder, turn, most)) - early
    end = meter.clocks()
    if talk.is_running():
        talk.click(".talk .stop")
    print(f"{question[:50]}  [{talk.finish()} {meter.memory()}]", *talk.seen(".error"))
    waiting, writing = between(start, first), between(first, end)
    for clock, wait in waiting.items():
        rate = count / writing[clock]
        print(f"  {clock}: first word {wait:.1f} s, then {rate:.1f} tokens a second")
    text = talk.page.each(f"{talk.holder} .answer")[-1]
    print(f"  {count + early} tokens: {text[:150]!r}", flush=True)
    return text


def opened(page, model):
    """A new page, so that Python's start is part of the first answer's time."""
    page.visit("progress.html")
    page.visit("book/talk.html")
    return Talking(page, model)


def speed(page, meter, work):
    timed(opened(page, "t5"), meter, SENTENCE)
    timed(opened(page, "smollm2"), meter, QUESTIONS[0], most=40)
    return True


def answers(page, meter, work):
    want = expected()
    got = {SENTENCE: timed(opened(page, "t5"), meter, SENTENCE)}
    talk = Talking(page, "smollm2")
    print(*talk.seen(".whose"))
    got |= {question: timed(talk, meter, question) for question in QUESTIONS}
    print("The same as transformers:", [got[key] == want[key] for key in want])

    print("With no division by √d in heads.py:")
    page.visit("stages/heads.html")
    page.write(work["heads"].replace(" / q.shape[-1] ** 0.5", ""))
    wrong = timed(opened(page, "smollm2"), meter, QUESTIONS[0], most=12)
    page.visit("stages/heads.html")
    page.write(work["heads"])
    return got == want and not want[QUESTIONS[0]].startswith(wrong)


def longest(page, meter, work):
    """The memory of a conversation that is nearly as long as the page allows."""
    question = "The cat sat on the mat. " * 135 + "Write a long story about that cat."
    timed(opened(page, "smollm2"), meter, question)
    return True


def demos(page, meter, work):
    results = []
    for name in ["t5", "unigram", "bpe", "llama"]:
        page.visit(f"stages/{name}.html")
        printed = page.press_button("run")
        results.append(page.each("[role=status]")[0] == "Done.")
        print(f"Run of {name}  [{meter.memory()}]\n  {printed[:150]!r}", flush=True)
    return all(results)


def main():
    parts = {part.__name__: part for part in [speed, answers, demos, longest]}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--released", action="store_true")
    args = parser.parse_args()
    work = {name: stage.reference for name, stage in STAGES.items()}
    for name in list(work)[:12] if args.released else []:
        path = ROOT / "tests/release/coursework/my" / f"{name}.py"
        work[name] = path.read_text("utf-8")

    folders = {name: downloaded(model) for name, model in MODELS.items()}
    with serving(folders) as hub, reader() as page, hub.used_by(page):
        meter = Meter(page)
        for name, text in work.items():
            page.visit(f"stages/{name}.html")
            page.write(text)
        print(f"Chromium before any download: {meter.memory()}")
        for name in MODELS:
            print(f"Download of {name}:", opened(page, name).download(), meter.memory())
        results = [parts[name](page, meter, work) for name in args.parts]
        print(f"The highest memory: {meter.highest / 1e6:,.0f} MB")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
