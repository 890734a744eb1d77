"""The last stages on tiny files of the published kinds, beside other libraries."""

import hashlib
import io
import sys
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import islice, product

import numpy as np
import pytest
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from support import ROOT
from support.classes import write
from support.runs import in_new_process
from support.track_models import tiny_smollm2, tiny_t5
from tinyattn.models import search
from tinyattn.train import InputError, load
from tinyattn.train.exercises.code import Code, Package
from tinyattn.train.track import published, running, stages
from tinyattn.train.track.reference import bpe, chat, gpt, layers, llama, unigram

OURS = {name: stage.reference for name, stage in stages.STAGES.items()}
RELEASED, OTHER_STYLE = (
    OURS
    | {x: (ROOT / folder / f"{x}.py").read_text("utf-8") for x in stages.NAMES[:12]}
    for folder in ("tests/release/coursework/my", "tests/train/track/other_style")
)
LINES = [
    "the black cat's  goat",
    " it's  42\n\n x²½\t",
    "la chèvre 猫犬 🙂!",
    "I'LL 'll",
    "",
]


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    return tiny_t5(tmp_path_factory.mktemp("t5"))


@pytest.fixture(scope="module")
def smollm2(tmp_path_factory):
    return tiny_smollm2(tmp_path_factory.mktemp("smollm2"))


def test_the_weights_are_those_that_safetensors_reads(t5, smollm2):
    for folder in (t5, smollm2):
        got, want = (
            published.read_weights(folder),
            load_file(folder / published.WEIGHTS),
        )
        assert got.keys() == want.keys()
        for name, array in got.items():
            np.testing.assert_array_equal(array, want[name].astype("f"), strict=True)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_file_is_named(name, tmp_path):
    whole = (tiny_smollm2(tmp_path) / name).read_bytes()
    for content in [b"", whole[:-10], b"<html>Please log in.</html>", b"[1]", b"{}"]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=f"{name} is missing or damaged"):
            running.Assistant(Package(Code(OURS)), tmp_path)


def test_the_tokenisers_give_the_ids_of_the_tokenizers_library(t5, smollm2):
    for folder, ours in [
        (smollm2, bpe.load(smollm2)),
        (t5, unigram.Unigram(*published.read_unigram(t5))),
    ]:
        theirs = Tokenizer.from_file(str(folder / "tokenizer.json"))
        for line in LINES:
            line = published.normalize(line) if folder == t5 else line
            ids = theirs.encode(line).ids
            assert (ours.encode(line), ours.decode(ids)) == (ids, theirs.decode(ids))
        assert not {0, 1} & {*ours.encode("<pad></s><|im_start|>")}


def test_words_are_cut_where_the_tokenizers_library_cuts_them(smollm2):
    cut = Tokenizer.from_file(str(smollm2 / "tokenizer.json")).pre_tokenizer
    for line in map("".join, product("s猫 '\n\xa0\x1c1²_\u0301", repeat=3)):
        want = [line[start:end] for _, (start, end) in cut.pre_tokenize_str(line)]
        assert published.split_words(line) == want


def test_the_merges_are_those_worked_out_by_hand():
    merges = [(b"l", b"o"), (b"lo", b"w"), (b" ", b"low"), (b" low", b"e")]
    assert bpe.learn("low lower lowest", 4) == merges


def test_llama_is_the_librarys_token_by_token_and_keeps_float32(smollm2):
    model, ids = llama.load(smollm2), [2, *range(40, 50)]
    (logits, cache), log_p = model(ids[:4], model.empty_cache), []
    for i in ids[4:]:
        log_p.append(logits[i] - np.logaddexp.reduce(logits))
        logits, cache = model([i], cache)
    want, _ = search.force(load(smollm2).model, [], ids[1:])
    np.testing.assert_allclose(log_p, want[3:-1], atol=1e-3)
    weight = model.weights["model.norm.weight"]
    assert model.weight("model.norm").data is weight and weight.dtype == np.float32


def test_gpt_learns_to_continue_a_text():
    layers.seed(0)
    text, model = np.tile([0, 1, 2, 0, 3], 9), gpt.GPT(4, 8, 2, 1, context=4)
    adam = layers.Adam(layers.parameters(model))
    for _ in range(60):
        gpt.text_loss(model, text, np.arange(5)).backward()
        adam.step(0.02)
    assert [*islice(gpt.generate(model.next_logits, [0, 1], 0), 20)] == [*text[2:22]]


@pytest.mark.parametrize("files", [RELEASED, OTHER_STYLE], ids=["released", "other"])
def test_the_translator_gives_the_stages_own_greedy_text(files, t5):
    package = Package(Code(files))
    translator = running.Translator(package, t5)
    plain = package.t5.T5(published.read_weights(t5), 2, 2)
    for english in ["the cat runs", "the cat runs but my dog sings", "the fox runs"]:
        source = translator.tokenizer.encode(f"translate English to French: {english}")
        source = np.array([[*source, 1]])
        [ids] = package.seq2seq.greedy(plain, source, 4, 0, 1)
        text = "".join(translator.translate(english, limit=4))
        assert text and text == translator.tokenizer.decode(ids)
        previous = np.array([[0, *ids]])
        got, want = translator.model(source, previous)[0], plain(source, previous)[0]
        np.testing.assert_allclose(got.data, want.data, atol=1e-8)


def test_the_answer_comes_from_the_learners_stages(smollm2):
    def answer(files):
        assistant = running.Assistant(Package(Code(files)), smollm2)
        return "".join(assistant.reply("Why?", limit=10))

    wrong = OURS["heads"].replace("x.swapaxes(1, 2).reshape", "x.reshape")
    assert answer(OURS) == answer(RELEASED) == answer(OTHER_STYLE)
    assert answer(OURS) != answer(OURS | {"heads": wrong})


def test_a_conversation_goes_on_after_an_interruption_as_if_it_were_read_anew(smollm2):
    assistant = running.Assistant(Package(Code(OURS)), smollm2)
    next(assistant.reply("Why?"))
    assistant.model.feed_forward = lambda *_: sys.exit()
    with pytest.raises(SystemExit):
        next(assistant.reply("How?"))
    del assistant.model.feed_forward
    before = list(assistant.chat.messages)
    answer = list(assistant.reply("When?", limit=5))
    logits = assistant.chat.next_logits(read := assistant.chat.read)
    assistant.restart()
    np.testing.assert_allclose(assistant.chat.next_logits(read), logits, atol=1e-3)
    assistant.chat.messages = before
    assert list(assistant.reply("When?", limit=5)) == answer


def test_a_question_that_does_not_fit_is_refused_and_the_chat_goes_on(
    smollm2, monkeypatch, capsys
):
    monkeypatch.setattr(published, "download", lambda _: smollm2)
    monkeypatch.setattr(chat.Chat.reply, "__defaults__", (5, 0))

    def said(*lines):
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(lines)))
        chat.demo()
        return capsys.readouterr()

    monkeypatch.setattr(sys, "argv", ["chat"])
    with_it, without = said("Why?", "1" * 8192, "How?"), said("Why?", "", "How?")
    assert with_it.out == without.out and "the model takes 8,192" in with_it.err
    monkeypatch.setattr(sys, "argv", ["chat", "1" * 8192])
    with pytest.raises(SystemExit, match="2"):
        said()


def pinned(model, folder):
    """The model, with the sizes and hashes of the tiny files."""
    contents = {file.name: (folder / file.name).read_bytes() for file in model.files}
    files = [
        published.File(name, len(content), hashlib.sha256(content).hexdigest())
        for name, content in contents.items()
    ]
    return replace(model, files=tuple(files))


def test_a_file_is_fetched_once_and_a_wrong_one_is_not_kept(
    smollm2, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    handler = partial(SimpleHTTPRequestHandler, directory=smollm2)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        host = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(published.Model, "url", lambda _, f: f"{host}/{f.name}")
        with pytest.raises(SystemExit, match="2"):
            published.download(published.SMOLLM2)
        assert "save it as" in capsys.readouterr().err
        model = pinned(published.SMOLLM2, smollm2)
        folder = published.download(model, "tokenizer.json")
        assert [path.name for path in folder.iterdir()] == ["tokenizer.json"]
        (folder / "model.safetensors").write_bytes(b"cut short")
        published.download(model)
        server.shutdown()
    assert pinned(model, published.download(model)) == model


# The demos, with the tiny files in the place of the real ones, and NumPy alone.
DEMOS = """
import runpy, sys
from pathlib import Path
sys.modules.update(dict.fromkeys({absent!r}))
from tinyattn.train.track import published
folders = {{published.T5_SMALL: {t5!r}, published.SMOLLM2: {smollm2!r}}}
published.download = lambda model, *names: Path(folders[model])
from my import chat, t5
chat.Chat.reply.__defaults__ = 5, 0
t5.greedy = lambda *given, limit, greedy=t5.greedy, **ends: greedy(*given, 3, **ends)
t5.demo()
sys.modules["my.unigram"].Unigram.encode = lambda self, text: [5]
sys.modules["my.unigram"].Unigram.decode = lambda self, ids: "by my tokeniser"
t5.demo()
chat.demo()
sys.argv += ["Why?"]
chat.demo()
"""


def test_the_demos_need_numpy_alone(t5, smollm2, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stages.start(tmp_path / "my")
    for name in OURS.keys() - {"unigram"}:
        write(f"my/{name}.py", OURS[name])
    absent = ["tokenizers", "safetensors", "regex", "pooch", "tqdm", "matplotlib"]
    code = DEMOS.format(absent=absent, t5=str(t5), smollm2=str(smollm2))
    done = in_new_process(
        [sys.executable, "-X", "utf8", "-c", code], input=b"Why?\n\nHow?\n"
    )
    assert done.stderr.decode().count("The tokeniser is ours") == 1, (
        done.stderr.decode()
    )
    assistant = running.Assistant(Package(Code(OURS)), smollm2)
    first, second = ("".join(assistant.reply(x, 5)) for x in ("Why?", "How?"))
    out = done.stdout.decode().replace("\r\n", "\n")
    assert "by my tokeniser" in out
    assert out.endswith(f"> {first}\n> > {second}\n> {first}\n")
