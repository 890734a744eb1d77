"""How published models differ from ours, whether fine-tuned or not."""

import re

from ..console import say
from ..data import normalize, split_words
from ..data.conversations import Turns
from ..errors import InputError
from ..published import generation
from ..published.chat import PLAIN
from ..published.tokenizer import PublishedTokenizer
from .language import Language
from .translating import Options, Search
from .translator import Translation
from .writing import Prompt


class TextToText(Translation):
    """T5, whose source begins by naming a task."""

    published = True
    tokenizer: PublishedTokenizer
    search_tokens = 1200

    def search(self, texts: list[str], how: Search) -> list[Options]:
        own = self.generation
        generation.require_only(own, generation.IN_TRANSLATE)
        needs_task = self.name and self.tokenizer.pairs() and not self.plan.languages
        if needs_task and not all(map(self.tokenizer.task_in, texts)):
            raise InputError(
                f"Say what to translate: this model knows --langs "
                f"{self.tokenizer.describe_pairs()}. For another task, use generate."
            )
        penalty = own.get("length_penalty") if how.penalty is None else how.penalty
        return super().search(texts, Search(how.beam or own.get("num_beams"), penalty))

    def parts(self, text: str) -> list[str]:
        """T5 learned to translate single sentences, but summarises whole texts."""
        task = self.tokenizer.task_in(text)
        if self.plan.languages:
            return super().parts(text)
        if task in self.tokenizer.pairs().values():
            return [task + part for part in super().parts(text.removeprefix(task))]
        return [text] if text and not self.too_long(text) else []

    def detokenize(self, text: str, ids: list[int]) -> str:
        """A word that it copies, such as a name, gets its unknown letters back."""
        output = self.tokenizer.decode(ids)
        for word in split_words(text) if "<unk>" in output else []:
            read = self.tokenizer.decode(self.tokenizer.encode(word))
            if "<unk>" in read and read != "<unk>":
                whole = rf"(?<![\w>]){re.escape(read)}(?![\w<])"
                output = word.join(re.split(whole, output, maxsplit=1))
        return output

    def prompt(self, text: str | Turns, chat: bool) -> Prompt:
        if not isinstance(text, str):
            raise InputError("T5 takes one text, and holds no conversation.")
        source = self.ids(self.tokenizer.prefix + text)
        if self.plan.languages and len(self.parts(normalize(text))) > 1:
            raise InputError("For several sentences, use translate and not generate.")
        return Prompt(source, [self.model.special.bos], is_question=True)


class PublishedLanguage(Language):
    published = True
    tokenizer: PublishedTokenizer
    plain = PLAIN

    def opening(self, text: str) -> list[int]:
        """As its own tokeniser begins a text, unless it was tuned on plain text."""
        if self.name or self.plan.template:
            return self.tokenizer.opening(text) or [self.model.special.bos]
        return super().opening(text)

    def prompt(self, text: str | Turns, chat: bool) -> Prompt:
        prompt = super().prompt(text, chat)
        if not prompt.is_question and re.search(r"\S +\Z", str(text)):
            say(
                "Warning: the text ends in a space. This model's tokens begin with "
                "their space, so it goes on much better without it."
            )
        return prompt
