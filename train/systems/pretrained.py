"""How published models differ from ours, whether fine-tuned or not."""

import copy
import re
from typing import Any

import numpy as np

from tinyattn.models import Translator
from tinyattn.models.translator import Ids

from ..console import say
from ..data import Pair, normalize, split_words
from ..data.batches import Example
from ..errors import InputError
from ..published import generation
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

    def prompt(self, text: str, chat: bool) -> Prompt:
        source = self.ids(self.tokenizer.prefix + text)
        if self.plan.languages and len(self.parts(normalize(text))) > 1:
            raise InputError("For several sentences, use translate and not generate.")
        return Prompt(source, [self.model.special.bos], is_question=True)


class PublishedLanguage(Language):
    published = True
    tokenizer: PublishedTokenizer

    def opening(self, text: str) -> list[int]:
        """As its own tokeniser begins a text; or, once tuned, as its lines began."""
        start = [self.model.special.bos]
        if self.name:
            return self.tokenizer.opening(text) or start
        return start + self.tokenizer.encode(text)

    def examples(self, pairs: list[Pair]) -> list[Example]:
        """The source is the token that is read first, and so is not predicted."""
        lines = (self.opening(line) for _, line in pairs)
        most = self.tokenizer.most_tokens
        return [(ids[:1], ids[1:]) for ids in lines if len(ids) - 1 <= most]

    def reader(self, source: list[int] | Ids) -> Translator:
        """GPT-2 has no start token: each text's first token takes that place."""
        model = copy.copy(self.model)  # which shares the layers
        first: Any = np.array(source)[..., :1]
        model.special = model.special._replace(bos=first)
        return model

    def prompt(self, text: str, chat: bool) -> Prompt:
        """A tuned model has learned plain lines, so it is never asked as a chat."""
        asked = bool(chat and self.name and self.tokenizer.template)
        if text.endswith(" ") and text.strip() and not asked:
            say(
                "Warning: the text ends in a space. This model's tokens begin with "
                "their space, so it goes on much better without it."
            )
        ids = self.tokenizer.question(text) if asked else self.opening(text)
        if len(ids) > (context := self.plan.settings["context"]):
            raise InputError(
                f"The prompt has {len(ids):,} tokens, and this model reads at most "
                f"{context:,}. Shorten it."
            )
        return Prompt([], ids, asked, room=context - len(ids) + 1)
