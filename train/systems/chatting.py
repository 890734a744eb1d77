"""A conversation that goes on. The model reads each turn once, and keeps its cache."""

from collections.abc import Callable
from typing import Any

from tinyattn.models import sampling

from ..console import say
from ..data.conversations import Turns
from . import writing
from .language import Language


class Chat:
    def __init__(
        self, system: Language, opening: Turns, drawing: dict[str, Any], max_tokens: int
    ) -> None:
        self.system, self.max_tokens = system, max_tokens
        self.opening = opening  # the system's turn, which is never left out
        self.turns: Turns = []  # the user's and the assistant's, by turns
        self.forgotten = 0  # how many of them the model no longer reads
        # A tuned model mixes up its answers if it reads more turns than it learned.
        self.most_questions = system.plan.questions  # 0 stands for any number
        self.reader = sampling.Reader(system.model, system.window)
        question = self.fitting({"role": "user", "content": ""})  # refuse mistakes now
        self.choose = writing.chooser(system.generation, drawing, [question])
        writing.length_limit({}, question, max_tokens)

    def ask(self, text: str, stream: Callable[[str], object]) -> None:
        """After Ctrl-C, the answer stays in the conversation as far as it was shown."""
        system, question = self.system, {"role": "user", "content": text}
        prompt, shown = self.fitting(question), []

        def show(part: str) -> None:
            shown.append(part)
            stream(part)

        system.name_unknown_words([text])
        try:
            most, reader = self.max_tokens, self.reader
            writing.write(system, [text], [prompt], self.choose, most, show, reader)
        finally:
            if answer := "".join(shown):
                self.turns += [question, {"role": "assistant", "content": answer}]

    def fitting(self, question: dict[str, str]) -> writing.Prompt:
        """The prompt, with as many of the earlier turns as leave room for an answer."""
        system, start = self.system, self.forgotten
        prompt = system.prompt([*self.opening, question], True)  # it must fit alone
        most = self.most_questions
        if most and len(self.turns) - start > 2 * (most - 1):
            start = len(self.turns) - 2 * (most - 1)
            system.say_once(
                "This model was tuned on shorter conversations, so it does not read "
                "older turns. To give it all that fit, add --all-turns."
            )
        size, needed = system.window or system.context, start
        while start < len(self.turns):
            turns = [*self.opening, *self.turns[start:], question]
            if len(system.asking(turns)) + min(self.max_tokens, size // 4) <= size:
                prompt = system.prompt(turns, chat=True)
                break
            start += 2
        if start > needed:
            say(f"{start - needed} old turns no longer fit, so they are left out.")
        self.forgotten = start
        return prompt
