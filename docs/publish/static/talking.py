"""Runs a published model in the page, on the reader's stages. talk.js asks for it.

The page holds the conversation, and sends all of it with each question. So nothing is
lost when Python has to start again.
"""

import functools
import json
import sys
from pathlib import Path

import runner
from tinyattn.train.exercises.code import MINE, Code, Package
from tinyattn.train.published import raw
from tinyattn.train.track import published, running

FILES = Path("/files")  # where worker.js puts the model's files

# In tokens. With these, the page stays below 1.5 GB of memory.
LONGEST_CONVERSATION, LONGEST_ANSWER, LONGEST_WITH_ANSWER = 1000, 500, 1200
LONGEST_SOURCE, LONGEST_TRANSLATION = 100, 200
AT_ONCE = 64  # a long prompt is read in parts, which saves memory and shows progress

CUT = "The answer was cut off at {} tokens."


def start():
    """Importing this module is all that it takes."""
    return {}


@functools.cache
def loaded(kind, work_as_json):
    """It stays loaded for as long as the page asks with the same `session`."""
    runner.tell_page(told={"status": "Reading the model's files..."})
    work = json.loads(work_as_json)
    for module, text in work.items():
        runner.register(MINE + module, module, text)
    ours = runner.references(work)
    return kind(Package(Code(ours | work, lent=list(ours))), FILES)


def send(pieces):
    """Gives the page each piece of the answer as it comes, and returns their number."""
    count = 0
    for count, piece in enumerate(pieces, 1):  # noqa: B007
        runner.tell_page(told={"piece": "" + piece})  # anything but text is an error
    return count


def reply(work, question, earlier):
    """`earlier` has the messages before this question, without the system's."""
    assistant = loaded(running.Assistant, json.dumps(work))
    chat = assistant.chat
    chat.messages[1:] = earlier
    messages = [*chat.messages, {"role": "user", "content": question}]
    prompt = assistant.stages.chat.template(messages, assistant.tokenizer)
    if len(prompt) > LONGEST_CONVERSATION:
        fix = "Press New conversation." if earlier else "Ask a shorter question."
        return too_long("conversation", prompt, LONGEST_CONVERSATION, fix)

    for end in range(AT_ONCE, len(prompt), AT_ONCE):
        if chat.read[:end] != prompt[:end]:
            tell_reading(end - AT_ONCE, prompt)
            chat.next_logits(prompt[:end])
    runner.tell_page(told={"status": "Computing the answer..."})
    limit = min(LONGEST_ANSWER, LONGEST_WITH_ANSWER - len(prompt))
    send(assistant.reply(question, limit))
    is_cut = len(chat.read) + 1 >= len(prompt) + limit
    return {"note": CUT.format(limit) if is_cut else ""}


def tell_reading(count, prompt):
    status = f"Reading the conversation: {count} of {len(prompt)} tokens..."
    runner.tell_page(told={"status": status})


def translate(work, english, language):
    translator = loaded(running.Translator, json.dumps(work))
    ids = translator.tokenizer.encode(english)
    if len(ids) > LONGEST_SOURCE:
        return too_long("text", ids, LONGEST_SOURCE, "Give one sentence at a time.")
    runner.tell_page(told={"status": "Computing the translation..."})
    count = send(translator.translate(english, language, LONGEST_TRANSLATION))
    return {"note": CUT.format(count) if count == LONGEST_TRANSLATION else ""}


def too_long(what, ids, limit, fix):
    said = f"This {what} has {len(ids):,} tokens, and the page takes {limit:,}."
    return {"error": f"{said} {fix}"}


class NotKept(BaseException):
    """A demo has asked for files that the reader has not agreed to download."""


def run_demo(name, work, repository):
    """A stage's demo. It gets the files that the page keeps, and downloads nothing."""

    def kept(model, *names):
        if model.repository != repository:
            sys.exit(f"This stage's page has the files of {repository} only.")
        names = names or [file.name for file in model.files]
        if not all((FILES / name).exists() for name in names):
            raise NotKept
        return FILES

    def kept_t5(_):
        """For the t5.py that the earlier site gave its readers."""
        folder = kept(published.T5_SMALL)
        return published.read_weights(folder), running.t5_tokenizer(folder, "my")

    published.download, raw.weights_and_tokenizer = kept, kept_t5
    if name == "chat":  # whose demo would otherwise wait for a keyboard
        sys.argv[1:] = ["What is attention?"]
        print(">", sys.argv[1])
    try:
        return runner.run_stage(name, work)
    except NotKept:
        return {"needs_files": True}
