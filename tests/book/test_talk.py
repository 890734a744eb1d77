"""Published models in the page, with tiny random weights from a local server.

benchmarks/talk.py does the same with the real files.
"""

import sys
from threading import Event

import pytest

from support import ROOT
from support.hub import Talking, pinned, send, serving
from support.site import SITE
from support.track_models import tiny_smollm2, tiny_t5
from tinyattn.train.exercises.code import MINE, Code, Package
from tinyattn.train.track.running import Assistant, Translator
from tinyattn.train.track.stages import STAGES
from weights import DEMOS, MODELS, USED

pytestmark = pytest.mark.slow

PAGE, WEIGHTS = "book/talk.html", "model.safetensors"
FILES = ["config.json", "tokenizer.json", WEIGHTS]
REFERENCE = {name: stage.reference for name, stage in STAGES.items()}
MARKUP = "<img src=x onerror=alert(1)><b>bold</b> &amp;"


def changed(stage, old, new):
    assert REFERENCE[stage].count(old) == 1
    return REFERENCE[stage].replace(old, new)


# A model with random weights may never end its answer.
BRIEF = changed("chat", "temperature), limit)", "temperature), 8)")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return {"smollm2": tiny_smollm2(folder / "a"), "t5": tiny_t5(folder / "b")}


@pytest.fixture(scope="module")
def server(folders):
    with serving(folders, {k: pinned(MODELS[k], folders[k]) for k in MODELS}) as hub:
        yield hub


@pytest.fixture
def hub(server, page):
    with server.used_by(page):
        yield server


def opened(page, model="smollm2"):
    page.visit(PAGE)
    return Talking(page, model)


def hold_halfway(hub):
    """The weights stop halfway, until the event is set."""

    def answer(handler, content):
        send(handler, content[: len(content) // 2], len(content))
        go_on.wait(60)
        handler.wfile.write(content[len(content) // 2 :])

    go_on, hub.instead[WEIGHTS] = Event(), answer
    return go_on


def test_the_page_names_the_stages_that_really_run_and_the_demos_that_download(folders):
    stages = Package(Code(REFERENCE))
    answers = {
        "smollm2": Assistant(stages, folders["smollm2"]).reply("the cat", 2),
        "t5": Translator(stages, folders["t5"]).translate("the cat", limit=2),
    }
    for model, pieces in answers.items():
        called = set()
        sys.setprofile(lambda frame, *_, to=called: to.add(frame.f_code.co_filename))
        try:
            list(pieces)
        finally:
            sys.setprofile(None)
        assert " ".join(name for name in STAGES if MINE + name in called) == USED[model]
    assert [k for k in STAGES if "published.download" in REFERENCE[k]] == [*DEMOS]


def test_the_real_sizes_and_host_are_shown_and_the_page_is_linked(page):
    for name in ["index", "progress", "stages/t5", "stages/chat"]:
        menu, _, article = (
            (SITE / f"{name}.html").read_text("utf-8").partition("<article")
        )
        assert PAGE in menu
        assert PAGE in article.partition("</article>")[0]
    page.visit("book/19-assistant.html")
    talk = Talking(page, "smollm2")
    assert "271 MB from huggingface.co" in talk.seen(".consent .about")[0]
    assert talk.seen(".consent button") == ["Download 271 MB", "Choose files"]


def test_files_are_fetched_after_consent_once_and_can_be_deleted(page, hub):
    talk = opened(page)
    assert talk.ask("Hello?") == []
    assert talk.finish() == "The model's files are needed first."
    page.until(lambda: page.each(".consent .about:focus"))
    assert hub.requests == []

    page.run("document.cookie = 'secret=1'")
    assert talk.download() == "Done."
    assert hub.fetched() == FILES
    for method, _, headers in hub.requests:
        assert method == "GET"
        assert not {"Referer", "Range", "Cookie"} & {*headers}

    page.keep("stage/heads", "mine")
    page.open("about:blank")
    talk = opened(page)
    assert "are kept in this browser" in talk.seen(".consent .about")[0]
    talk.click(".delete")
    page.until(lambda: talk.seen(".download"))
    assert page.run("caches.keys()") == []
    assert page.work()["stage/heads"]["text"] == "mine"
    assert hub.fetched() == FILES


def test_a_failed_download_names_its_cause_and_keeps_only_whole_files(page, hub):
    talk = opened(page)
    for answer, message in [
        (lambda x, all: send(x, all[:999], len(all)), "connection was cut"),
        (lambda x, all: send(x, all[:-2] + b"no"), "is not the published file"),
        (lambda x, all: send(x, all + b"?"), "is not the published file"),
        (lambda x, all: send(x, b"<p>Log in to the network</p>"), "too short"),
        (lambda x, all: send(x, b"", status=429), "answered 429"),
        (lambda x, all: x.connection.close(), "could not be reached"),
    ]:
        hub.instead[WEIGHTS] = answer
        assert message in talk.download()
        assert talk.seen(".consent .about a") == [WEIGHTS]

    go_on = hold_halfway(hub)
    talk.click(".download")
    page.until(lambda: 0.1 < page.each("progress", "e.value")[0] < 0.51)
    talk.click(".cancel")
    assert talk.transferred() == "Cancelled."
    assert talk.seen(".consent .about a") == [WEIGHTS]
    go_on.set()
    assert talk.download() == "Done."
    assert hub.fetched().count("tokenizer.json") == 1


def test_two_tabs_share_one_download(page, hub):
    go_on = hold_halfway(hub)
    talk, first = opened(page), page.session
    talk.click(".download")
    page.until(lambda: WEIGHTS in hub.fetched())
    page.new_tab()
    opened(page).click(".download")
    page.until(lambda: "another tab" in "".join(talk.seen(".consent [role=status]")))
    go_on.set()
    assert talk.transferred() == "Done."
    assert hub.fetched() == FILES
    talk.click(".delete")
    page.session = first
    page.until(lambda: talk.seen(".download"))


def test_files_from_disk_are_checked_whatever_their_names(page, hub, folders, tmp_path):
    talk, folder = opened(page), folders["smollm2"]
    content = (folder / WEIGHTS).read_bytes()
    (damaged := tmp_path / "<b>weights").write_bytes(content[:-2] + b"no")
    said = talk.choose(damaged, folder / "config.json", folders["t5"] / WEIGHTS)
    assert "<b>weights differs from the published file." in said
    assert f"{WEIGHTS} is not one of the files of SmolLM2" in said
    assert said.endswith(f"Still missing: tokenizer.json, {WEIGHTS}.")

    (renamed := tmp_path / "model (1).safetensors").write_bytes(content)
    assert talk.choose(renamed, folder / "tokenizer.json") == "Done."
    assert "are kept in this browser" in talk.seen(".consent .about")[0]
    assert hub.requests == []


REFUSE = "Promise.reject(new DOMException('', '{}'))"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("navigator.storage.estimate = async () => ({quota: 9e6})", "no room"),
        (
            "Cache.prototype.put = () => " + REFUSE.format("QuotaExceededError"),
            "no room",
        ),
        ("caches.open = () => " + REFUSE.format("SecurityError"), "refuses to keep"),
    ],
    ids=["full", "fills up", "refused"],
)
def test_without_a_store_the_files_on_disk_still_serve(
    page, hub, folders, script, message
):
    talk = opened(page)
    page.run(f"void ({script})")
    assert message in talk.download()
    assert talk.choose(*folders["smollm2"].iterdir()) == "Done."
    assert "are read from your disk" in talk.seen(".consent .about")[0]


def test_the_models_answer_on_the_readers_code(page, hub, folders):
    """One test, because each start of Python takes seconds."""

    def expected(work, *questions):
        model = Assistant(Package(Code(REFERENCE | work)), folders["smollm2"])
        return ["".join(model.reply(question)) for question in questions]

    talk = opened(page)
    talk.download()
    assert talk.seen(".whose")[0].startswith("Our code runs for tensor, layers")
    page.keep("stage/chat", BRIEF)
    assert talk.seen(".whose")[0].startswith("Your code runs for chat. Our code")

    # It remembers, also when Python has started again, and a long prompt is read whole.
    questions = ["the cat", "the dog sleeps " * 12 + "now", MARKUP]
    talk.ask(questions[0])
    talk.ask(questions[1])
    page.keep("stage/luong", "# It is not used, but Python must start again.")
    right = talk.ask(questions[2])
    assert right == expected({"chat": BRIEF}, *questions)
    assert talk.seen(".speaker")[-1].endswith("on your code for 1 of 9 stages")

    unscaled = changed("heads", " / q.shape[-1] ** 0.5", "")
    page.keep("stage/heads", unscaled)
    wrong = talk.ask("the cat")[3:]
    assert "a new conversation begins" in talk.seen(".divider")[0]
    talk.click(".new")
    assert wrong == expected({"chat": BRIEF, "heads": unscaled}, "the cat") != right[:1]

    # A failure names the line, and gives the question back.
    for code, advice in [
        (STAGES["heads"].handout() + "\n", "You have not finished your heads.py"),
        (
            changed("heads", "k.swapaxes(-1, -2)", "k"),
            "raised in your heads.py, line 26",
        ),
        ("def f(:\n", "raised in your heads.py, line 1."),
    ]:
        page.keep("stage/heads", code)
        assert talk.ask("a fox") == []
        assert advice in talk.seen(".advice")[0]
        assert page.each(".talk .box input", "e.value")[0] == "a fox"
    assert page.each(".advice a", "e.href")[0].endswith("stages/heads.html#line-1")
    page.keep("stage/heads", REFERENCE["heads"])
    talk.ask("猫" * 600)
    assert "the page takes 1,000. Ask a shorter question." in talk.seen(".error")[0]

    # The answer streams as text, beside what the code prints, and Stop keeps it.
    endless = (
        f"print('mine')\n        yield {MARKUP!r}\n        while True: pass\n        "
    )
    page.keep("stage/chat", changed("chat", "ids = islice", endless + "ids = islice"))
    talk.begin(MARKUP)
    page.until(lambda: talk.seen(".answer")[-1:] == [MARKUP])
    talk.click(".talk .stop")
    line = REFERENCE["chat"].partition("ids = islice")[0].count("\n") + 3
    assert talk.finish() == f"Stopped in line {line} of your chat.py."
    assert talk.seen(".answer")[-1] == talk.seen(".question")[-1] == MARKUP
    assert talk.seen(".talk .output") == ["mine\n"]
    assert not page.each(".talk img, .talk b")

    talk = Talking(page, "t5")
    talk.download()
    page.keep("stage/unigram", "1 / 0")
    talk.click(".talk .about label")  # our code for every stage
    page.each(".talk select", "e.value = 'German'")
    talk.begin("the cat")
    page.until(lambda: talk.seen(".answer"))
    talk.click(".talk .stop")
    talk.finish()
    model = Translator(Package(Code(REFERENCE)), folders["t5"])
    assert "".join(model.translate("the cat", "German")).startswith(
        *talk.seen(".answer")
    )
    assert talk.seen(".speaker")[-1] == "t5-small, on our code"

    talk.click(".talk .about label")
    page.keep("stage/unigram", "bytes(2**31 - 99), bytes(2**31 - 99)")
    talk.ask("the cat")
    assert "not enough memory" in talk.seen(".talk .error")[0]

    page.resize(360, 700, mobile=True)
    page.run((ROOT / ".venv/axe/node_modules/axe-core/axe.min.js").read_text("utf-8"))
    for theme in ["light", "dark"]:
        page.use_theme(theme)
        assert (
            page.run("axe.run('article').then(r => r.violations.map(v => v.id))") == []
        )
    assert page.run("document.documentElement.scrollWidth") <= 360


def test_a_demo_leads_to_the_consent_and_then_runs(page, hub, folders):
    page.visit("stages/chat.html")
    files = Talking(page)
    page.write(BRIEF)
    assert "needs the files below" in page.press_button("run")
    page.until(lambda: page.each(".consent .about:focus"))
    assert hub.requests == []
    files.download()
    model = Assistant(Package(Code(REFERENCE)), folders["smollm2"])
    answer = "".join(model.reply("What is attention?", 8))
    assert page.press_button("run") == f"> What is attention?\n{answer}\n"

    page.visit("stages/unigram.html")
    Talking(page).download()
    assert hub.fetched() == [*FILES, "tokenizer.json"]


def test_a_page_that_was_ended_for_its_memory_says_so_next_time(page):
    page.visit("progress.html")
    path = page.run("new URL('book/talk.html', location).pathname")
    page.run(f"sessionStorage.setItem('tinyattn model running in {path}', '')")
    assert "for lack of memory" in opened(page).seen(".error")[0]
