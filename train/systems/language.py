"""A language model. It reads lines, running text or conversations, and continues them.

One rule decides how any text begins, and `opening` holds it.
"""

import copy
import math
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from tinyattn.models import LanguageModel, Translator, search
from tinyattn.models.blocks import ROWS

from ..console import say
from ..data import Corpus, Data, Langs, Pair, load_lines, load_text
from ..data.batches import Example, Passage
from ..data.conversations import Turns, checked, turns_of
from ..data.memory import passages
from ..data.tokenizers import label
from ..errors import InputError
from ..pictures.attention import AttentionMap, of_text
from ..published import chat
from ..trainer.plan import Plan
from .inside import Reading
from .neural import Neural
from .writing import MOST_TOKENS, Prompt, words_of


def refuse_langs(langs: Langs) -> None:
    if langs:
        raise InputError("A language model reads plain text, so leave out --langs.")


class Language(Neural):
    """A published tokeniser has ids for every kind of space, so it gets exact lines."""

    plain = chat.MARKED  # the template for a model that has none

    @cached_property
    def window(self) -> int:
        """The block size, if it reads running text."""
        return self.plan.recipe.block_size if self.plan.recipe else 0

    @property
    def context(self) -> int:
        """The most tokens that it can read at once."""
        is_learned = self.plan.settings.get("positions") == "learned"
        rows = ROWS if is_learned else MOST_TOKENS
        return int(self.plan.settings.get("context", rows))

    def opening(self, text: str) -> list[int]:
        """The ids of a text, which begin as its training text did.

        Each line and each conversation had the start token. Running text had none, so
        there only an empty text needs something to go on from: a line break.
        """
        if self.plan.recipe and self.plan.recipe.block_size and not self.plan.template:
            return self.tokenizer.encode(text) or self.tokenizer.encode("\n")
        return [self.model.special.bos, *self.tokenizer.encode(text)]

    def read(self, text: str | Turns) -> list[int]:
        """The ids of a text, or of a conversation, which may wait for an answer."""
        if isinstance(text, str):
            return self.opening(text)
        turns = checked(text)
        if not (self.plan.template or self.tokenizer.template):
            self.say_once("This model has not learned to chat, so expect little.")
        return self.asking(turns, more=turns[-1]["role"] == "user")

    @cached_property
    def start(self) -> list[int]:
        """The start token, if a text gets one."""
        return self.opening("a")[: -len(self.tokenizer.encode("a"))]

    def fitting(self, ids: list[int], what: str, slides: bool = False) -> list[int]:
        most = MOST_TOKENS if slides and self.window else self.window or self.context
        if len(ids) > most:
            fix = ", or train with a larger block_size" * (most == self.window)
            raise InputError(
                f"{what} has {len(ids):,} tokens, and this model reads at most "
                f"{most:,}. Shorten it{fix}."
            )
        return ids

    # Its data

    @classmethod
    def read_corpus(cls, data: Data, plan: Plan) -> Corpus:
        refuse_langs(plan.langs)
        running = bool(plan.recipe and plan.recipe.block_size)
        return load_text(data, plan.encoding, cls.published, running)

    def read_pairs(
        self, sources: Data, split: str, langs: Langs, encoding: str | None
    ) -> list[Pair]:
        refuse_langs(langs)
        running = bool(self.window)
        lines, notes = load_lines(sources, encoding, split, self.published, running)
        say(*notes)
        return lines

    def adopt(self, corpus: Corpus) -> None:
        """Before training: a run keeps the template in which it learns to answer."""
        mine: Any = type(self.model)
        usual = LanguageModel
        has_own = mine.loss is not usual.loss or mine.forward is not usual.forward
        if corpus.form and has_own and mine.text_loss is usual.text_loss:
            raise InputError(
                f"Your model's own loss and forward are not used for {corpus.form}. "
                "Write its text_loss too."
            )
        if corpus.is_conversations:
            asked = [turns_of(source) for source, _ in corpus.train]
            most = max(sum(x["role"] == "user" for x in turns) for turns in asked)
            self.plan = replace(self.plan, template=self.template, questions=most)
            self.examples(corpus.val + corpus.test)  # refuse one now, not at the end
        elif self.window:
            self.require_window(self.window)

    def warn_of(self, pairs: list[Pair]) -> None:
        if pairs[0][0] or not (self.window and self.memory):
            super().warn_of(pairs)
        elif self.memory.count_seen(parts := passages(pairs)) > len(parts) / 10:
            say(
                f"Warning: {self.memory.count_seen(parts) / len(parts):.0%} of this "
                "text is also in train, so it scores better than new text would."
            )

    def require_window(self, size: int) -> None:
        most = self.context - len(self.start)
        if not 1 <= size <= most:
            raise InputError(f"This model's block_size must be from 1 to {most:,}.")
        if not self.tokenizer.keeps_spaces:
            raise InputError(
                "This model learned lines, so it has no token for a line break. Leave "
                "out block_size, or train a new model with it."
            )

    def in_windows(self, size: int) -> Self:
        """The same model, which scores running text in windows of this size."""
        self.require_window(size)
        other = copy.copy(self)
        other.window = size
        return other

    def examples(self, pairs: list[Pair]) -> list[Example]:
        """Overlong lines are left out. An overlong conversation is refused."""
        found: list[Example] = []
        for source, text in pairs:
            if source:
                found.append(self.answered(turns_of(source), text))
            elif size := self.window:
                ids = self.tokenizer.encode(text)
                for i in range(1, len(ids), size):
                    found.append(Passage([*self.start, ids[i - 1]], ids[i : i + size]))
            elif len(ids := self.opening(text)) - 1 <= self.tokenizer.most_tokens:
                line = Passage(ids[:1], [*ids[1:], self.model.special.eos])
                found.append(line if self.name or self.plan.template else ([], ids[1:]))
        return found

    # Conversations

    @property
    def template(self) -> str:
        return self.plan.template or self.tokenizer.template or self.plain

    def asking(self, turns: Turns, more: bool = True) -> list[int]:
        """The ids of a conversation; if `more`, and of the next answer's beginning."""
        return self.tokenizer.conversation(
            turns, lambda said, about: chat.render(self.template, said, about, more)
        )

    def answered(self, turns: Turns, answer: str) -> Passage:
        """Only the answer is predicted, up to the token that ends it."""
        given, special = self.asking(turns), self.model.special
        whole = self.asking([*turns, {"role": "assistant", "content": answer}], False)
        is_same = whole[: len(given)] == given  # a template may rewrite what is past
        ids = whole[len(given) :] if is_same else self.tokenizer.encode(answer)
        ids.append(special.eos)
        end = min(ids.index(i) for i in (special.eos, *special.other_ends) if i in ids)
        self.fitting(given + ids[:end], f"The example {turns[-1]['content']!r:.60}")
        return Passage(given, ids[: end + 1])

    def prompt(self, text: str | Turns, chat: bool) -> Prompt:
        """A text is a question for a model that has learned to answer."""
        answers = self.plan.template or (self.name and self.tokenizer.template)
        if isinstance(text, str) and chat and answers:
            text = [{"role": "user", "content": text}]
        ids, is_question = self.read(text), not isinstance(text, str)
        if is_question and checked(text)[-1]["role"] != "user":
            raise InputError("A conversation must end with a turn of the user.")
        if is_question or not self.window:
            self.fitting(ids, "The prompt")
        room = math.inf if self.window else self.context - len(ids) + 1
        return Prompt([], ids, is_question, room, self.window)

    # Looking inside

    def labelled(self, text: str | Turns) -> tuple[list[int], list[str]]:
        """The ids that it reads, and their labels. Unknown words are named."""
        ids, words = self.read(text), words_of(text)
        self.name_unknown_words([words])
        typed = map(label, self.tokenizer.unknown_words(words))
        pieces = self.tokenizer.labels(ids)
        return ids, [next(typed, x) if x == "<unk>" else x for x in pieces]

    def reader(self, source: list[int]) -> Translator:
        """A text may have no start token. Then its first token takes that place."""
        model = copy.copy(self.model)  # which shares the layers
        model.special = model.special._replace(bos=source[0])
        return model

    def reading(
        self, sentence: str, translation: str | None, beam: int | None
    ) -> Reading:
        if translation is not None or beam is not None:
            raise InputError("A language model has no translation or beam: give text.")
        ids, labels = self.labelled(sentence)
        if not self.ids(words_of(sentence)):
            raise InputError("The sentence is empty. Give some words to attend to.")
        self.fitting(ids, "The text")
        end = self.tokenizer.piece(self.model.special.eos)
        return Reading(ids[:1], ids[1:], labels, [*labels[1:], end])

    def picture(self, model: Translator, pair: Reading) -> AttentionMap | None:
        _, maps = search.force(model, [], pair.target)
        return of_text(pair.columns, maps) if "self 1" in maps else None
