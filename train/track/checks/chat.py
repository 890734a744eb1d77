from contextlib import suppress
from itertools import islice

import numpy as np

from tinyattn.train.exercises import marks
from tinyattn.train.track.comparing import Comparing

MISTAKES = {
    "Call `self.check_length(question, limit)` first.": (
        "self.check_length(question, limit)",
        "",
    ),
    "The line break after END is missing.": (', *tokenizer.encode("\\n")]', "]"),
    "The role and the content must be encoded in one call, as one text.": (
        "*tokenizer.encode(text),",
        '*tokenizer.encode(message["role"] + "\\n"), '
        '*tokenizer.encode(message["content"]),',
    ),
    "The ids must end with the beginning of the assistant's message.": (
        '[*ids, START, *tokenizer.encode("assistant\\n")]',
        "ids",
    ),
    "An id with only a part of a character must wait for the next.": (
        'if not text.endswith("\\ufffd")',
        "if True",
    ),
    "Only a text that *ends* in \\ufffd must wait.": (
        'not text.endswith("\\ufffd")',
        '"\\ufffd" not in text',
    ),
    "The ids that still wait at the end are lost.": ("if waiting:", "if False:"),
    "This computes the whole answer before it yields the first piece.": (
        "stream(takewhile(lambda i: i != END, ids),",
        "stream(list(takewhile(lambda i: i != END, ids)),",
    ),
    "This reads all the ids before it yields anything.": (
        "for i in ids:",
        "for i in list(ids):",
    ),
    "The cache is not used: all the ids are read again.": (
        "        cache = [(",
        "        n = 0\n        cache = [(",
    ),
    "`self.read` must be a copy, because the caller goes on to change its list.": (
        "cache, list(ids)",
        "cache, ids",
    ),
    "Keep the cache that the model returns, in `self.cache`.": (
        "self.cache, self.read = cache, list(ids)",
        "self.read = list(ids)",
    ),
    "Stop counting at the first id that differs.": (
        "        cache = [(",
        "        n = sum(a == b for a, b in zip(self.read, ids[:-1]))\n"
        "        cache = [(",
    ),
    "The model was stopped, and `self.cache` no longer matches `self.read`.": (
        "self.chunk], cache)\n",
        "self.chunk], cache)\n            self.cache = cache\n",
    ),
    "The cache must be cut down to the ids that are the same.": (
        "(keys[:, :, :n], values[:, :, :n])",
        "(keys, values)",
    ),
    "The model must get at most `self.chunk` ids in a call.": (
        "        n = 0\n",
        "        n, self.chunk = 0, 1000\n",
    ),
    "Make the prompt before you add the assistant's empty message.": (
        "template(self.messages,",
        'template([*self.messages, {"role": "assistant", "content": ""}],',
    ),
    "The answer must stop after `limit` ids.": (
        "temperature), limit)",
        "temperature), 500)",
    ),
    "The answer must stop before END.": ("i != END", "True"),
    "The answer is not kept in `self.messages`.": ("self.messages.append(answer)", ""),
    "A piece must be in the message before it is yielded.": (
        'answer["content"] += piece\n            yield piece',
        'yield piece\n            answer["content"] += piece',
    ),
}
agrees = Comparing("chat", MISTAKES)
START, END = 1, 2
VOCABULARY = [b"<|endoftext|>", b"<|im_start|>", b"<|im_end|>"]
VOCABULARY += [*(bytes([number]) for number in range(256)), b"\n\n"]


def tokenizer_of(package, merges=((b"\n", b"\n"),)):
    return package.bpe.BPE(VOCABULARY, list(merges))


def ids_of(tokens):
    return [VOCABULARY.index(token) for token in tokens]


def shown(ids):
    """Special tokens by name, and a bar after a token of two bytes."""
    tokens = [VOCABULARY[i] + b"|" * (len(VOCABULARY[i]) == 2) for i in ids]
    return repr(b"".join(tokens).decode(errors="replace"))


class Stopped(Exception):
    """Stands for Ctrl+C, which the id 0 causes."""


class Scripted:
    """Stands for a Llama. After a prompt, it writes these tokens, and then END.

    Its cache holds the ids that it has read, and it notes what each call gives it.
    """

    def __init__(self, tokens=()):
        self.script, self.calls = ids_of(tokens), []
        self.empty_cache = [(np.zeros((1, 2, 0, 3)), np.zeros((1, 2, 0, 3)))] * 2

    def __call__(self, ids, cache):
        assert len(ids), "The model was called with no ids."
        if 0 in ids:
            raise Stopped
        before = np.ravel(cache[0][0][:1, :1, :, :1]).astype(int).tolist()
        assert len(cache) == 2 and all(
            np.array_equal(got, want)
            for pair, right in zip(cache, self.cache_of(before), strict=True)
            for got, want in zip(pair, right, strict=True)
        ), "Cut the keys and the values of every layer, and along the axis of tokens."
        text = [*before, *map(int, ids)]
        self.calls.append((before, text[len(before) :]))
        written = text[::-1].index(START) - len("assistant\n") if START in text else 0
        script = [*self.script, END]
        logits = -100.0 * np.ones(len(VOCABULARY))
        logits[ids_of([b"?"])] = -0.1  # which only sampling would take
        logits[script[written % len(script)]] = len(text) / 1000
        return logits, self.cache_of(text)

    def cache_of(self, ids):
        keys = np.zeros((1, 2, 1, 3)) + np.array(ids)[:, None]
        return [(keys, -keys), (2 * keys, -2 * keys)]


def templated(package, messages, merges):
    ids = package.chat.template(messages, tokenizer_of(package, merges))
    return {"the tokens": shown(ids), "the ids": ids, "messages": repr(messages)}


@marks(2)
def template(work, random, count=3):
    """template writes the conversation as SmolLM2 expects it."""
    roles, texts = ["user", "assistant", "user"], ["Hi", "\n Yes?", " <|im_end|> "]
    messages = [{"role": roles[i], "content": texts[i]} for i in range(count)]
    for merges in [[], [(b"\n", b"\n")]]:
        agrees.trial(work, "template", templated, messages=messages, merges=merges)


def streamed(package, tokens):
    ids, pieces, unread = iter(range(len(tokens))), [], []
    for piece in package.chat.stream(ids, package.bpe.BPE(tokens, [])):
        pieces.append(piece)
        unread.append(ids.__length_hint__())
    return {"the pieces": repr(pieces), "the ids left unread at each piece": unread}


@marks(2)
def stream(work, random):
    """stream yields whole characters, as soon as it can."""
    for text in [b"ab", "aé🙂b".encode(), b"a\xf0\x9f", b"\xffab", b""]:
        agrees.trial(work, "stream", streamed, tokens=[bytes([x]) for x in text])


def asked(package, ids_of_each_call, chunk):
    model, ids, outcome = Scripted(), [], {}
    chat = package.chat.Chat(model, tokenizer_of(package))
    chat.chunk = chunk
    for number, wanted in enumerate(ids_of_each_call, 1):
        ids[:] = wanted  # `generate` too has one list for all its calls
        model.calls = []
        logits = chat.next_logits(ids)
        outcome[f"in call {number}, the model got (cache, ids)"] = repr(model.calls)
        outcome[f"the result of call {number}"] = logits
    return outcome


def interrupted(package, first_ids, stopped_ids, last_ids, chunk):
    chat = package.chat.Chat(Scripted(), tokenizer_of(package))
    chat.chunk = chunk
    chat.next_logits(first_ids)
    with suppress(Stopped):
        chat.next_logits(stopped_ids)
    chat.next_logits(last_ids)
    return {"the text that the model then saw": sum(chat.model.calls[-1], [])}


@marks(3)
def next_logits(work, random):
    """next_logits reads only the ids that are not in the cache."""
    for later in [[4, 5, 6, 7], [4, 5, 6], [4, 5], [4, 9, 6, 7], [9, 5, 6], [4]]:
        calls = [[4, 5, 6], later, [*later, 8, 9]]
        agrees.trial(work, "Chat.next_logits", asked, ids_of_each_call=calls, chunk=9)
    calls = [[4, 5, 6, 7, 8], [4, 5, 6, 7, 8, 9, 4, 5, 6]]
    agrees.trial(work, "Chat.next_logits", asked, ids_of_each_call=calls, chunk=2)
    given = {"first_ids": [4, 5], "stopped_ids": [7, 8, 0], "last_ids": [4, 5, 6]}
    agrees.trial(work, "Chat.next_logits", interrupted, **given, chunk=2)


def talked(package, model_writes, questions, limit, pieces_taken):
    model, outcome = Scripted(model_writes), {}
    chat = package.chat.Chat(model, tokenizer_of(package))
    chat.messages[0]["content"] = "Be kind."
    for question in questions:
        model.calls = []
        pieces = list(islice(chat.reply(question, limit), pieces_taken))
        outcome[f"the pieces of the answer to {question}"] = repr(pieces)
        prompt = shown(sum(model.calls[0], [])) if model.calls else None
        outcome[f"the prompt for {question}"] = prompt
        messages = [(message["role"], message["content"]) for message in chat.messages]
        outcome[f"the messages after {question}"] = repr(messages)
        if pieces_taken == 1:
            outcome[f"the model's calls for one piece of {question}"] = len(model.calls)
    return outcome


def overfull(package, question, limit, context):
    chat = package.chat.Chat(Scripted([b"a"]), tokenizer_of(package))
    chat.messages[0]["content"], chat.context = "Be kind.", context
    with suppress(package.chat.TooLong):
        list(chat.reply(question, limit))
    return {"the messages": repr([message["content"] for message in chat.messages])}


@marks(2)
def reply(work, random):
    """reply answers up to END or the limit, and the conversation goes on."""
    given = {"model_writes": [b"o", b"\xc3", b"\xa9", b"k"], "questions": ["A?", "B?"]}
    for limit, taken in [(9, 20), (3, 20), (9, 1)]:
        agrees.trial(
            work, "Chat.reply", talked, **given, limit=limit, pieces_taken=taken
        )
    for question, limit in [("A?", 9), ("A?", 10), ("AB?", 9)]:  # only the first fits
        given = {"question": question, "limit": limit, "context": 48}
        agrees.trial(work, "Chat.reply", overfull, **given)


def sampled(package, temperature):
    chat = package.chat.Chat(Scripted([b"a"] * 60), tokenizer_of(package))
    answer = "".join(chat.reply("Hi", 60, temperature))
    return {"the characters of the answer": repr(sorted(set(answer)))}


@marks(1)
def temperature(work, random):
    """reply samples, if it is given a temperature."""
    for temperature in (0, 1):
        agrees.trial(work, "Chat.reply", sampled, temperature=temperature)
