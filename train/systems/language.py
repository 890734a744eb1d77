"""A language model: its pairs have an empty source, and it continues a text."""

import math

from tinyattn.models import Translator, search
from tinyattn.models.blocks import ROWS
from tinyattn.models.classic.ngram import NGram

from ..console import say
from ..data import MAX_TOKENS, Corpus, Data, Langs, Pair, load_lines, load_text
from ..errors import InputError
from ..pictures.attention import AttentionMap, of_text
from ..trainer.plan import Plan
from .inside import Reading
from .neural import Neural
from .writing import Prompt


def refuse_langs(langs: Langs) -> None:
    if langs:
        raise InputError("A language model reads plain text, so leave out --langs.")


class Language(Neural):
    """A published tokeniser has ids for every kind of space, so it gets exact lines."""

    @classmethod
    def read_corpus(cls, data: Data, plan: Plan) -> Corpus:
        refuse_langs(plan.langs)
        return load_text(data, plan.encoding, cls.published)

    def read_pairs(
        self, sources: Data, split: str, langs: Langs, encoding: str | None
    ) -> list[Pair]:
        refuse_langs(langs)
        lines, notes = load_lines(sources, encoding, split, self.published)
        say(*notes)
        return lines

    def trigram_perplexity(self, corpus: Corpus) -> float:
        """A baseline with a fixed window, on the very same tokens."""
        seen, unseen = (
            [list(map(str, target)) for _, target in self.examples(pairs)]
            for pairs in (corpus.train, corpus.test)
        )
        return NGram(3).fit(seen).perplexity(unseen)

    def reading(
        self, sentence: str, translation: str | None, beam: int | None
    ) -> Reading:
        if translation is not None or beam is not None:
            raise InputError("A language model has no translation or beam: give text.")
        self.attended_ids(sentence)
        first, *ids = self.opening(sentence)
        labels = self.tokenizer.labels([first, *ids])
        typed = iter(self.tokenizer.unknown_words(sentence))
        labels = [next(typed, x) if x == "<unk>" else x for x in labels]
        end = self.tokenizer.piece(self.model.special.eos)
        return Reading([first], ids, labels, [*labels[1:], end])

    def picture(self, model: Translator, pair: Reading) -> AttentionMap | None:
        _, maps = search.force(model, [], pair.target)
        return of_text(pair.columns, maps) if "self 1" in maps else None

    def opening(self, text: str) -> list[int]:
        """The ids of a text, which begin as each line did in training."""
        return [self.model.special.bos, *self.ids(text)]

    def prompt(self, text: str, chat: bool) -> Prompt:
        ids = self.opening(text)
        is_learned = self.plan.settings.get("positions") == "learned"
        return Prompt([], ids, room=ROWS - len(ids) + 1 if is_learned else math.inf)

    def score(self, sentence: str, translation: str) -> float:
        """log p that a prompt goes on with this text. The line need not end there."""
        prompt = self.prompt(sentence, chat=False)
        more = self.tokenizer.continuation(sentence, translation)
        if len(more) >= (room := min(prompt.room, MAX_TOKENS + 1)):
            raise InputError(f"{len(more):,} tokens are too many; {room - 1} at most.")
        self.name_unknown_words([sentence, translation])
        log_p = self.forced(prompt.ids[:1], prompt.ids[1:] + more)
        return float(log_p[len(prompt.ids) - 1 : -1].sum())
