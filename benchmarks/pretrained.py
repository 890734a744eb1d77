"""The published models beside the transformers library: results, speed and memory.

    pip install -e ".[hub]" torch transformers peft
    python benchmarks/pretrained.py agree [NAME...]   # logits and greedy texts
    python benchmarks/pretrained.py speed [NAME...]   # in turn, on all the cores
    python benchmarks/pretrained.py start [NAME...]   # the first word, and peak memory
    python benchmarks/pretrained.py export [NAME...]  # tuned models, there and back

`start` needs Linux or macOS. All of it is in float32.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import workloads

from tinyattn import train
from tinyattn.fused.process import keep_freed_memory
from tinyattn.models import pad
from tinyattn.models.pretrained import T5
from tinyattn.train import load
from tinyattn.train.published.checkpoint import Checkpoint, shapes_of

NAMES = [
    "google-t5/t5-small",
    "google/flan-t5-small",
    "distilbert/distilgpt2",
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
]
SENTENCES = [
    "Where did you put my keys?",
    "Hello!",
    "The animal didn't cross the street because it was too tired.",
    "We paid $1,234.50 for 3 tickets on 12 March 2019.",
    "Zoë's café is the best in São Paulo.",
    "STOP THE TRAIN",
    "what time is it",
    'She said, "I will never go back there."',
    "Water boils at a lower temperature in the mountains, since the air is thinner.",
    "Two dogs are playing in the snow.",
    "If I had known that you were coming, I would have baked a cake.",
    "The committee, which met on Tuesday after a long and difficult summer, decided to "
    "postpone the vote until every member had read the report and its three annexes.",
]
OTHERS = [
    "def mean(xs):\n    return",
    "  two spaces,\ta tab",
    "猫が好きです。",
    "I love it 😀!!!",
    "1, 2, 3, 4,",
    "Wie geht es dir?",
    "Name three colours.",
    "Once upon a time",
]
AGREED_TOKENS, TIMED_TOKENS = 16, 48


class Peer:
    def __init__(self, name, run, adapter=False):
        import peft
        import torch
        import transformers

        self.torch, self.prefix = torch, run.tokenizer.prefix
        self.is_t5 = isinstance(run.model, T5)
        kind = "ModelForSeq2SeqLM" if self.is_t5 else "ModelForCausalLM"
        library, auto = (peft, "AutoPeft") if adapter else (transformers, "Auto")
        opener = getattr(library, auto + kind).from_pretrained
        self.model = opener(name, dtype=torch.float32)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def ids(self, text):
        if self.tokenizer.chat_template:
            turn = [{"role": "user", "content": text}]
            options = {"add_generation_prompt": True, "tokenize": False}
            text = self.tokenizer.apply_chat_template(turn, **options)
        return self.tokenizer(self.prefix + text, return_tensors="pt").input_ids

    def generate(self, text, tokens):
        ids, end = self.ids(text), self.tokenizer.eos_token_id
        options = {"max_new_tokens": tokens, "do_sample": False, "pad_token_id": end}
        mask = self.torch.ones_like(ids)
        written = self.model.generate(ids, attention_mask=mask, **options)[0]
        start = ids.shape[1] if self.tokenizer.chat_template else 0
        marks = end, self.tokenizer.pad_token_id  # <unk> and T5's blanks stay
        return self.tokenizer.decode([i for i in written[start:] if i not in marks])

    def translate(self, texts):
        batch = self.tokenizer(
            [self.prefix + t for t in texts], padding=True, return_tensors="pt"
        )
        written = self.model.generate(
            **batch, num_beams=4, max_new_tokens=100, early_stopping=True
        )
        return self.tokenizer.batch_decode(written, skip_special_tokens=True)


def opened(name):
    langs = ("en", "fr") if "t5" in name else None
    run = load(f"hf:{name}", langs=langs)
    return run, Peer(name, run)


def logit_gap(run, peer, text):
    model, ids = run.model, peer.ids(text)
    with model.evaluating(), peer.torch.no_grad():
        if peer.is_t5:
            source, target = (
                ids.numpy(),
                pad([run.system.ids(text)], special=model.special),
            )
            features, _ = model(source, target)
            theirs = peer.model(input_ids=ids, labels=peer.torch.tensor(target)).logits
        else:
            features, theirs = (
                model.decode(None, ids.numpy())[0],
                peer.model(ids).logits,
            )
        return np.abs(model.output(features).numpy() - theirs.numpy()).max()


def agree(name):
    run, peer = opened(name)
    texts = SENTENCES + OTHERS
    gap = max(logit_gap(run, peer, text) for text in texts)
    options = {"temperature": 0, "max_tokens": AGREED_TOKENS}
    theirs = np.array([peer.generate(text, AGREED_TOKENS) for text in texts])
    alone = np.array([run.generate(text, **options) for text in texts])
    batched = np.array(run.generate(texts, **options))
    print(
        f"{name}: logits within {gap:.1e}; of {len(texts)} greedy texts, the same "
        f"alone: {sum(alone == theirs)}, batched: {sum(batched == theirs)}"
    )
    for mine, other in zip([*alone, *batched], [*theirs, *theirs], strict=True):
        if mine != other:
            print(f"  ours {mine!r}, theirs {other!r}")


def speed(name):
    run, peer = opened(name)
    race = partial(workloads.race, rounds=3, pause=0.3)
    text, few = SENTENCES[-1], SENTENCES[::3]
    race(
        f"{name}, greedy generation",
        lambda: run.generate(text, temperature=0, max_tokens=TIMED_TOKENS),
        lambda: peer.generate(text, TIMED_TOKENS),
    )
    if peer.is_t5:
        race(
            f"{name}, beam 4, one by one",
            lambda: [run.translate([sentence], beam=4) for sentence in few],
            lambda: [peer.translate([sentence]) for sentence in few],
        )
        race(
            f"{name}, beam 4, {len(SENTENCES) - 1} together",
            lambda: run.translate(SENTENCES[:-1], beam=4),
            lambda: peer.translate(SENTENCES[:-1]),
        )


def start(name):
    words = ["generate", f"hf:{name}", "What is attention?", "--max-tokens", "20"]
    if "t5" in name:
        words = ["translate", f"hf:{name}", "--langs", "en", "fr", SENTENCES[0]]
    else:  # a prompt is shown with the first token after it
        words += ["--temperature", "0"]
    waits, peaks = [], []
    for _ in range(4):
        started = time.perf_counter()
        line = [sys.executable, "-m", "tinyattn", *words]
        process = subprocess.Popen(
            line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        assert process.stdout.read(1), f"{' '.join(line)} failed"
        waits.append(time.perf_counter() - started)
        peaks.append(os.wait4(process.pid, 0)[2].ru_maxrss)
    peak = max(peaks) * (1 if sys.platform == "darwin" else 1024)
    checkpoint = Checkpoint(f"hf:{name}")  # not loaded: a child's peak counts ours too
    size = 4 * sum(
        map(math.prod, shapes_of(checkpoint.blank(checkpoint.settings)).values())
    )
    print(
        f"{name}: first word after {median(waits[1:]):.1f} s; {peak / 1e6:.0f} MB at "
        f"the peak, {peak / size:.2f} times its {size / 1e6:.0f} MB of weights"
    )


def export(name):
    """Tune here and open there; then tune with peft, and open here."""
    import peft

    base, peer = opened(name)
    texts, langs = SENTENCES[:4], base.plan.languages
    pairs = [(text * peer.is_t5, text.upper()) for text in texts]
    data = {"train": pairs, "val": pairs[:1], "test": pairs[:1]}

    def report(what, run, peer):
        gap, moved = (max(logit_gap(x, peer, t) for t in texts) for x in (run, base))
        print(f"{name}, {what}: logits within {gap:.1e}; tuning moved them {moved:.1f}")

    with tempfile.TemporaryDirectory() as folder:
        options = {"steps": 4, "settings": {"lora": 8, "lr": 0.003}, "evaluate": False}
        options |= {"init": f"hf:{name}", "langs": langs, "out": Path(folder, "run")}
        run = train.fit(data=data, **options)
        for library, adapter in [("transformers", False), ("peft", True)]:
            train.export(run, out := Path(folder, library), adapter=adapter)
            other = Peer(out, run, adapter)
            report(f"exported for {library}", run, other)
            for text in texts + OTHERS:
                read = run.system.ids if peer.is_t5 else run.system.opening
                ids = read(text) + [run.model.special.eos] * peer.is_t5
                assert other.tokenizer(text).input_ids == ids, text

        config = peft.LoraConfig(r=4, lora_alpha=8, target_modules="all-linear")
        peer.model = peft.get_peft_model(peer.model, config)
        optimizer = peer.torch.optim.Adam(peer.model.parameters(), 0.003)
        for ids in map(peer.ids, texts):
            optimizer.zero_grad()
            peer.model(input_ids=ids, labels=ids).loss.backward()
            optimizer.step()
        peer.model.eval().save_pretrained(out := Path(folder, "theirs"))
        report("trained by peft", load(out, langs=langs), peer)


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (agree, speed, start, export)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("task", choices=tasks)
    parser.add_argument("names", nargs="*", metavar="NAME")
    args = parser.parse_args()
    keep_freed_memory()  # as every command does; it serves PyTorch too
    for name in args.names or NAMES:
        tasks[args.task](name)
