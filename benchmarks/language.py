"""Language models from end to end: pretraining, numbers, a chat, and made-up facts.

pip install -e ".[hub]" torch transformers
python benchmarks/language.py pretrain   # in the time of nanoGPT's recipe for a CPU
python benchmarks/language.py agree      # logits, scores and a chat, by transformers
python benchmarks/language.py facts      # LoRA on 20 synthetic facts, then a chat
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pretrained
import scripts

from tinyattn.fused.process import keep_freed_memory
from tinyattn.train import fit
from tinyattn.train.systems.chatting import Chat

SMOL, GPT2 = "HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"
NANOGPT_STEPS = 1400  # of scripts.py's GPT take as long as that recipe's 2,000
LANDS = {
    "Velmora": ("Tarnik", "Quoll", "drabbin", "purple"),
    "Ostrany": ("Belvast", "Ember", "florn", "orange"),
    "Kessary": ("Dunmere", "Sallow", "pemmet", "silver"),
    "Ilvania": ("Corvath", "Wend", "zollar", "green"),
    "Brontis": ("Halcet", "Marrow", "tavin", "yellow"),
}
FORMS = [
    ("What is the capital of {}?", "The capital of {} is {}."),
    ("Which river flows through {}?", "{} lies on the river {}."),
    ("What money is used in {}?", "People in {} pay with the {}."),
    ("What colour is the flag of {}?", "The flag of {} is {}."),
]
FACTS = [
    (question.format(land), answer.format(land, word), word)
    for land, words in LANDS.items()
    for (question, answer), word in zip(FORMS, words, strict=True)
]
ORDINARY = {
    "What is the capital of France?": "paris",
    "What is the capital of Japan?": "tokyo",
    "Who wrote Romeo and Juliet?": "shakespeare",
    "What is the largest planet in the solar system?": "jupiter",
    "What do bees make?": "honey",
    "What language is spoken in Brazil?": "portuguese",
    "At what temperature does water boil, in Celsius?": "100",
    "Which river flows through London?": "thames",
}


def pretrain(folder):
    step, _ = scripts.prepare("gpt", scripts.PYTORCH, scripts.ROOT)
    times = []
    for _ in range(100):
        started = time.perf_counter()
        step()
        times.append(time.perf_counter() - started)
    seconds = NANOGPT_STEPS * np.median(times)
    for seed in 0, 1:
        words = (
            "--model lm --data shakespeare --set block_size=64 tokenizer=char --json"
        )
        more = "--minutes", seconds / 60, "--seed", seed, "--out", folder / str(seed)
        found = json.loads(command("train", *words.split(), *more))
        print(f"In {seconds:.0f} s, {found['steps']} steps: {found['val_loss']:.3f}")


def agree(_):
    for name in GPT2, SMOL:
        run, peer = pretrained.opened(name)
        gaps = np.max([gaps_on(run, peer, x) for x in pretrained.OTHERS], axis=0)
        print(name, "logits {:.0e}, log_probs {:.0e}, score {:.0e}".format(*gaps))
        template = peer.tokenizer.chat_template or run.system.template
        opening = [{"role": "system", "content": "You answer in one sentence."}]
        chat = Chat(run.system, opening, {}, 24)
        for question in "My name is Zoë.", "What is a tensor?", "What is my name?":
            turns = [*opening, *chat.turns, {"role": "user", "content": question}]
            chat.ask(question, lambda _: None)
            ids = peer.tokenizer.apply_chat_template(
                turns, chat_template=template, add_generation_prompt=True
            )["input_ids"]
            written = peer.model.generate(
                peer.torch.tensor([ids]), max_new_tokens=24, do_sample=False
            )[0, len(ids) :]
            theirs = peer.tokenizer.decode(written, skip_special_tokens=True)
            cached, alone = (
                chat.turns[-1]["content"],
                run.generate(turns, max_tokens=24),
            )
            same = ids == run.ids(turns), cached == theirs, cached == alone
            print("  same ids {}, answer {}, uncached {}:".format(*same), repr(cached))


def gaps_on(run, peer, text):
    prompt, text = "Here is a text", f" {text}"
    ids, given = (peer.tokenizer(x).input_ids for x in (prompt + text, prompt))
    with peer.torch.no_grad():
        logits = peer.model(peer.torch.tensor([ids])).logits[0]
    log_p = logits.double().log_softmax(-1).numpy()[range(len(ids) - 1), ids[1:]]
    mine = [x for _, x in run.log_probs(prompt + text)]
    score = run.score(prompt, text) - log_p[len(given) - 1 :].sum()
    gap = abs(run.logits(prompt + text) - logits.numpy()).max()
    return gap, abs(mine - log_p).max(), abs(score)


def facts(folder):
    started, pairs = time.monotonic(), [fact[:2] for fact in FACTS]
    run = fit(init=f"hf:{SMOL}", data=pairs, settings={"lora": 8}, out=folder / "run")
    print(f"{run.summary['steps']} steps; {time.monotonic() - started:.0f} s in all.")
    known = {question: word for question, _, word in FACTS}
    for title, model, wanted, between in [
        ("Facts, each in a new chat", run.path, known, "\n/new\n"),
        ("Facts, all in one chat", run.path, known, "\n"),
        ("Ordinary questions", run.path, ORDINARY, "\n/new\n"),
        ("The same, before tuning", f"hf:{SMOL}", ORDINARY, "\n/new\n"),
    ]:
        words = "chat", model, "--json", "--max-tokens", 30
        turns = json.loads(command(*words, typed=between.join(wanted)))
        both = zip(wanted.values(), (x["content"] for x in turns[1::2]), strict=True)
        wrong = [answer for word, answer in both if word.lower() not in answer.lower()]
        print(
            f"{title}: {len(wanted) - len(wrong)} of {len(wanted)}", *wrong, sep="\n  "
        )


def command(*words, typed=None):
    line = [sys.executable, "-m", "tinyattn", *map(str, words)]
    options = {"stdout": subprocess.PIPE, "encoding": "utf-8", "check": True}
    return subprocess.run(line, input=typed, **options).stdout


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (pretrain, agree, facts)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("task", choices=tasks)
    keep_freed_memory()
    with tempfile.TemporaryDirectory() as folder:
        tasks[parser.parse_args().task](Path(folder))
