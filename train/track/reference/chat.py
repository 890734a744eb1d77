"""Stage 17: an assistant, on code that you wrote.

A language model can only continue a text. So a conversation is written as one text, in
a fixed form that is called its *template*. Two special tokens mark each message:

    <|im_start|>system
    You are a helpful AI assistant ...<|im_end|>
    <|im_start|>user
    What is attention?<|im_end|>
    <|im_start|>assistant

SmolLM2 was trained further on many such texts, so it continues this one with an answer,
and then with <|im_end|>. The model remembers nothing by itself. For the next question,
it is given the whole conversation again.

A message is a dictionary, such as {"role": "user", "content": "What is attention?"}.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, takewhile

import numpy as np

from tinyattn.train.track import published

from . import bpe, llama
from .gpt import generate

START, END = 1, 2  # the ids of <|im_start|> and <|im_end|>
SYSTEM = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"


def template(messages: list[dict[str, str]], tokenizer: bpe.BPE) -> list[int]:
    r"""The ids of the conversation, up to the place where the next answer begins.

    Each message is START, the text "ROLE\nCONTENT" encoded in one call, END, and the
    encoded text "\n". After them all come START and the encoded text "assistant\n".
    START and END are put in as ids, so nothing that a user types can turn into them.
    """
    ids = []
    for message in messages:
        text = message["role"] + "\n" + message["content"]
        ids += [START, *tokenizer.encode(text), END, *tokenizer.encode("\n")]
    return [*ids, START, *tokenizer.encode("assistant\n")]


def stream(ids: Iterable[int], tokenizer: bpe.BPE) -> Iterator[str]:
    r"""Yield the text of each id as soon as it arrives. `ids` may be a generator.

    An id may hold only some of a character's bytes, and its text then ends in "\ufffd".
    In that case let it wait, and decode it together with the next ids, until their text
    does not end so. If ids are still waiting at the end, yield their text as it is.
    """
    waiting = []
    for i in ids:
        waiting.append(i)
        text = tokenizer.decode(waiting)
        if not text.endswith("\ufffd"):
            yield text
            waiting = []
    if waiting:
        yield tokenizer.decode(waiting)


class TooLong(Exception):
    pass


class Chat:
    def __init__(self, model: llama.Llama, tokenizer: bpe.BPE) -> None:
        self.model, self.tokenizer = model, tokenizer
        self.messages = [{"role": "system", "content": SYSTEM}]
        self.read: list[int] = []  # the ids whose keys and values are in the cache
        self.cache = model.empty_cache
        self.chunk = 64  # T ids need T² scores, so a long text is read in parts
        self.context = 8192  # SmolLM2 has never been trained on a longer text

    def check_length(self, question: str, limit: int) -> None:
        messages = [*self.messages, {"role": "user", "content": question}]
        length = len(template(messages, self.tokenizer)) + limit
        if length > self.context:
            raise TooLong(
                f"The conversation and its answer may need {length:,} tokens, but the "
                f"model takes {self.context:,}. Ask something shorter, or start again."
            )

    def next_logits(self, ids: list[int]) -> np.ndarray:
        """The logits (V,) of the token after all these ids. Nothing is read twice.

        Count how many ids at the beginning are the same in `self.read` and in `ids`.
        Never count the last of `ids`, because the logits come from reading it. Cut
        every array (1, G, S, d) of the cache down to that many tokens. Then give the
        model the rest of the ids, `self.chunk` of them in each call, or fewer in the
        last. Each call gets the cache that the call before it returned.

        Keep the last cache in `self.cache`, and a copy of `ids` in `self.read`. Set the
        two together at the end, so that they still match if Ctrl+C stops the model.
        """
        n = 0
        while n < min(len(self.read), len(ids) - 1) and self.read[n] == ids[n]:
            n += 1
        cache = [(keys[:, :, :n], values[:, :, :n]) for keys, values in self.cache]
        for start in range(n, len(ids), self.chunk):
            logits, cache = self.model(ids[start : start + self.chunk], cache)
        self.cache, self.read = cache, list(ids)
        return logits

    def reply(
        self, question: str, limit: int = 500, temperature: float = 0
    ) -> Iterator[str]:
        """Yield the answer piece by piece, as `stream` does.

        Call `self.check_length` first. Then add the user's message to `self.messages`,
        and make the prompt with `template`. The answer's ids come from `generate`, with
        the function `self.next_logits` and this temperature. `islice(ids, limit)` ends
        them after `limit` ids, and `takewhile(lambda i: i != END, ids)` before END. Do
        not make a list of them, or nothing is shown until the whole answer is written.

        Add the assistant's message too, and add each piece to its content *before* you
        yield the piece. Then the conversation can go on even if an answer is stopped.
        """
        self.check_length(question, limit)
        self.messages.append({"role": "user", "content": question})
        prompt = template(self.messages, self.tokenizer)
        answer = {"role": "assistant", "content": ""}
        self.messages.append(answer)
        ids = islice(generate(self.next_logits, prompt, temperature), limit)
        for piece in stream(takewhile(lambda i: i != END, ids), self.tokenizer):
            answer["content"] += piece
            yield piece


def show(pieces: Iterable[str]) -> int:
    # Prints an answer as it comes. Returns 2, as an exit status, if there is none.
    try:
        for piece in pieces:
            print(piece, end="", flush=True)
    except KeyboardInterrupt:  # Ctrl+C stops only this answer
        pass
    except TooLong as error:
        print(error, file=sys.stderr)
        return 2
    print()
    return 0


def demo() -> None:
    """Talk to SmolLM2, or write one question after the command. It is often wrong.

    The first time, this downloads 271 MB.
    """
    folder = published.download(published.SMOLLM2)
    chat = Chat(llama.load(folder), bpe.load(folder))
    if sys.argv[1:]:
        if status := show(chat.reply(" ".join(sys.argv[1:]))):
            sys.exit(status)
        return
    print("Ask a question. Ctrl+C stops an answer. At the > sign, it ends the chat.")
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            if question := input("> ").strip():
                show(chat.reply(question))


if __name__ == "__main__":
    demo()
