"""The build track's last stages, on the published vocabularies and weights.

    pip install -e ".[class]" torch transformers
    python benchmarks/stages.py tokens    # the tokenisers beside `tokenizers`
    python benchmarks/stages.py answers   # greedy texts beside transformers
    python benchmarks/stages.py pyodide   # speed and memory in Pyodide, without a page

`answers` and `pyodide` use stages 1 to 12 as release 088ecb4 had them, if you add
--released. `tokens` downloads Tatoeba's French and Chinese.
"""

import argparse
import collections
import json
import random
import subprocess
import sys
import tempfile
import unicodedata
from pathlib import Path

from tinyattn.train import load_corpus
from tinyattn.train.exercises.code import Code, Package
from tinyattn.train.exercises.sandbox import Sandbox
from tinyattn.train.track import published, running
from tinyattn.train.track.published import SMOLLM2, T5_SMALL, download
from tinyattn.train.track.reference import bpe, unigram
from tinyattn.train.track.stages import STAGES

ROOT = Path(__file__).resolve().parents[1]
QUESTIONS = ["What is attention?", "Say it in five words.", "Répondez: 2 + 2 = ? 🙂"]
SENTENCES = [
    ("I wrote this translator myself, and it works.", "French"),
    ("Where did you put my keys?", "German"),
    ("The café opened in 1998, and it has served the same soup ever since.", "French"),
]


def varied_lines(count=250):
    """Eight kinds of line. Emoji, digits and spaces are put in at random."""
    draw = random.Random(0)
    french = draw.sample(load_corpus("tatoeba", ("en", "fr")).train, 20 * count)
    chinese = draw.sample(load_corpus("tatoeba", ("en", "cmn")).train, count)
    english = [line for line, _ in french]
    accents = [line for _, line in french if not line.isascii()]
    files = sorted(Path(json.__file__).parent.glob("*.py"))
    code = [x for f in files for x in f.read_text("utf-8").splitlines() if x.strip()]
    emoji = [*map(chr, range(0x1F600, 0x1F650)), "❤️", "👍🏽", "🇫🇷", "👩‍💻", "1️⃣", "™️"]
    numbers = [
        "1998",
        "3.14",
        "1,000,000",
        "x²",
        "½",
        "٤٢",
        "４２",
        "10:30",
        "1e-5",
        "Ⅷ",
    ]
    spaces = ["  ", "     ", "\t", " \t ", "\n", "\r\n\n", "\xa0", "\u3000", "\u200b"]
    scripts = [(0x370, 0x3FF), (0x400, 0x4FF), (0x5D0, 0x6FF), (0x900, 0x97F)]
    scripts += [(0xE01, 0xE5B), (0x2010, 0x21FF), (0x3041, 0x30FF), (0xAC00, 0xD7A3)]

    def mixed(extras):
        words = ["", *draw.choice(english).split()]
        return "".join(x + draw.choice([" ", draw.choice(extras)]) for x in words)

    def random_characters():
        first, last = draw.choice(scripts)
        return "".join(
            chr(draw.randint(first, last)) for _ in range(draw.randint(1, 5))
        )

    forms = ["NFC", "NFD"] * count  # an accent may be a character of its own
    return {
        "English": english[:count],
        "accents": list(map(unicodedata.normalize, forms, accents[:count])),
        "Chinese": [line for _, line in chinese],
        "code": draw.sample(code, count),
        "emoji": [mixed(emoji + [f" {x} " for x in emoji]) for _ in range(count)],
        "digits": [mixed(numbers + [f" {x} " for x in numbers]) for _ in range(count)],
        "runs of spaces": [mixed(spaces) for _ in range(count)],
        "other scripts": [mixed([random_characters()]) for _ in range(count)],
    }


def tokens(_):
    from tokenizers import Tokenizer

    lines = [(kind, line) for kind, some in varied_lines().items() for line in some]
    t5, smollm2 = (download(m, published.TOKENIZER) for m in (T5_SMALL, SMOLLM2))
    for name, folder, ours in [
        ("BPE", smollm2, bpe.load(smollm2)),
        ("Unigram", t5, unigram.Unigram(*published.read_unigram(t5))),
    ]:
        theirs = Tokenizer.from_file(str(folder / published.TOKENIZER))
        different = collections.defaultdict(list)
        for kind, line in lines:
            ids = theirs.encode(line, add_special_tokens=False).ids
            if ours.encode(line) != ids or ours.decode(ids) != theirs.decode(ids):
                different[kind].append(line)
        count = len(lines) - sum(map(len, different.values()))
        print(f"{name}: the same ids and text on {count:,} of {len(lines):,} lines")
        for kind, some in different.items():
            print(f"  {kind}: {len(some)} differ, such as {min(some, key=len)!a}")


def answers(files):
    import torch
    import transformers

    def opened(kind, model):
        given = {"revision": model.revision}
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            model.repository, **given
        )
        given["dtype"] = torch.float32
        return kind.from_pretrained(model.repository, **given), tokenizer

    def report(what, got, want):
        print(f"{'the same' if got == want else 'DIFFERENT'}: {what} -> {got[:50]!r}")
        return got == want

    stages, results = Package(Code(files)), []
    model, tokenizer = opened(transformers.AutoModelForSeq2SeqLM, T5_SMALL)
    translator = running.Translator(stages, download(T5_SMALL))
    for english, language in SENTENCES:
        text = f"translate English to {language}: {english}"
        [ids] = model.generate(**tokenizer(text, return_tensors="pt"), max_length=200)
        want = tokenizer.decode(ids, skip_special_tokens=True)
        results += [
            report(text, "".join(translator.translate(english, language)), want)
        ]

    model, tokenizer = opened(transformers.AutoModelForCausalLM, SMOLLM2)

    def answer(messages, limit):
        prompt = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        )
        [ids] = model.generate(**prompt, max_new_tokens=limit, do_sample=False)
        new = ids[prompt["input_ids"].shape[1] :]
        return tokenizer.decode(new, skip_special_tokens=True)

    assistant, messages = running.Assistant(stages, download(SMOLLM2)), []
    for question in QUESTIONS:  # one conversation
        messages.append({"role": "user", "content": question})
        messages.append({"role": "assistant", "content": answer(messages, 40)})
        got = "".join(assistant.reply(question, 40))
        results += [report(question, got, messages[-1]["content"])]

    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "my").mkdir()
        for name, text in files.items():
            Path(scratch, "my", f"{name}.py").write_text(text, "utf-8")
        command = [sys.executable, "-X", "utf8", "-m", "my.chat", QUESTIONS[0]]
        got = subprocess.check_output(command, cwd=scratch, encoding="utf-8")
    want = answer(messages[:1], 500)
    results += [report(f"my.chat, {len(got.split())} words", got, want + "\n")]

    wrong = files["heads"].replace(" / q.shape[-1] ** 0.5", "")
    stages = Package(Code(files | {"heads": wrong}))
    got = "".join(running.Assistant(stages, SMOLLM2.folder).reply(QUESTIONS[0], 12))
    print(f"With no division by √d in heads.py: {got!r}")
    return not all(results) or want.startswith(got)


IN_PYODIDE = """
import sys, time
from pathlib import Path
sys.path += ["/numpy", "/library"]
import freeing
from tinyattn.train.exercises.code import Code, Package
from tinyattn.train.track import running

times = [now()]
model = running.{kind}(Package(Code({files!r})), Path("/model"))
times.append(now())
text = ""
for piece in model.{call}:
    text += piece
    times.append(now())
print(repr(text))
begun, loaded, first, *rest = times
print(f"  loading {{loaded - begun:.1f}} s, first word {{first - loaded:.1f}} s,",
      f"then {{len(rest) / (rest[-1] - first):.1f}} tokens a second")
"""
IN_DENO = """
import process from "node:process";
const [pyodide, folder, library, model, script] = Deno.args;
const python = await (await import(pyodide)).loadPyodide({ indexURL: folder });
python.mountNodeFS("/numpy", `${folder}/numpy`);
python.mountNodeFS("/library", `${folder}/${library}`);
python.mountNodeFS("/model", model);
python.globals.set("now", () => process.cpuUsage().user / 1e6);
python.runPython(Deno.readTextFileSync(script));
const heap = Math.round(python._module.HEAPU8.length / 1e6);
const whole = Math.round(1024 * process.resourceUsage().maxRSS / 1e6);
console.log(`  heap ${heap} MB, process ${whole} MB`);
"""


def pyodide(files):
    """The times are CPU times, so other programs change them little."""
    sandbox = Sandbox()
    for model, kind, call in [
        (T5_SMALL, "Translator", f"translate{SENTENCES[0]}"),
        (SMOLLM2, "Assistant", f"reply({QUESTIONS[0]!r}, 30)"),
    ]:
        with tempfile.TemporaryDirectory() as scratch:
            script, main = Path(scratch, "run.py"), Path(scratch, "run.mjs")
            code = IN_PYODIDE.format(kind=kind, call=call, files=files)
            script.write_text(code, "utf-8")
            main.write_text(IN_DENO, "utf-8")
            words = [sandbox.deno, "run", "--allow-read", "--allow-sys", main]
            words += [(sandbox.folder / "pyodide.mjs").as_uri(), sandbox.folder]
            print(model.repository, flush=True)
            subprocess.run(
                [*words, sandbox.library, download(model), script], check=True
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("part", choices=["tokens", "answers", "pyodide"])
    parser.add_argument("--released", action="store_true")
    args = parser.parse_args()
    files = {name: stage.reference for name, stage in STAGES.items()}
    for name in list(files)[:12] if args.released else []:
        path = ROOT / "tests/release/coursework/my" / f"{name}.py"
        files[name] = path.read_text("utf-8")
    return {"tokens": tokens, "answers": answers, "pyodide": pyodide}[args.part](files)


if __name__ == "__main__":
    sys.exit(main())
