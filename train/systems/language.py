"""A language model: its pairs have an empty source, and it continues a text."""

from typing import Any, ClassVar

from tinyattn.models import LanguageModel, Translator, search
from tinyattn.models.blocks import ROWS
from tinyattn.models.classic.ngram import NGram

from ..console import quoted, say
from ..data import MAX_TOKENS, Corpus, Data, Langs, Pair, load_lines, load_text
from ..data.batches import as_examples
from ..errors import InputError
from ..pictures.attention import AttentionMap, of_text
from .inside import Reading
from .run import Run
from .writing import Prompt, WritingRun


def refuse_langs(langs: Langs) -> None:
    if langs:
        raise InputError("A language model reads plain text, so leave out --langs.")


class LanguageRun(WritingRun):
    models = {"lm": LanguageModel}
    base: ClassVar[Any] = LanguageModel
    translates = False
    reads_exactly = False  # whether its tokeniser has ids for every kind of space

    @classmethod
    def read_corpus(cls, data: Data, langs: Langs, encoding: str | None) -> Corpus:
        refuse_langs(langs)
        return load_text(data, encoding, cls.reads_exactly)

    def demonstration(self) -> str:
        return "".join(f"\n  {self.generate(seed=seed)}" for seed in range(5))

    def next_command(self, sentence: str) -> str:
        return f"generate {quoted(self.path)} --next 10"

    def search(
        self, texts: list[str], beam: int | None, length_penalty: float | None
    ) -> list[list[tuple[str, float]]]:
        raise InputError(
            "A language model does not translate, and has no BLEU. Use tinyattn "
            "generate, or tinyattn evaluate for its perplexity."
        )

    def read_pairs(
        self, sources: Data, split: str, langs: Langs, encoding: str | None
    ) -> list[Pair]:
        refuse_langs(langs)
        lines, notes = load_lines(sources, encoding, split, self.reads_exactly)
        for note in notes:
            say(note)
        return lines

    def measure(
        self, pairs: list[Pair], beam: int | None, length_penalty: float | None = None
    ) -> dict[str, Any]:
        if beam is not None or length_penalty is not None:
            raise InputError("A language model is scored with no search, so no beam.")
        count = len(self.examples(pairs))
        return self.measure_perplexity(pairs) | {"sentences": count}

    def test(self) -> dict[str, Any]:
        """Beside the model, a baseline with a fixed window, on the very same tokens."""
        seen, unseen = (
            [list(map(str, target)) for _, target in as_examples(pairs, self.tokenizer)]
            for pairs in (self.corpus.train, self.corpus.test)
        )
        baseline = NGram(3).fit(seen).perplexity(unseen)
        return super().test() | {"trigram_perplexity": baseline}

    def reading(
        self, sentence: str, translation: str | None, beam: int | None
    ) -> Reading:
        if translation is not None or beam is not None:
            raise InputError("A language model has no translation or beam: give text.")
        self.attended_ids(sentence)
        first, *ids = self.opening(sentence)
        labels = list(map(self.tokenizer.piece, [first, *ids]))
        typed = iter(self.tokenizer.unknown_words(sentence))
        labels = [next(typed, x) if x == "<unk>" else x for x in labels]
        end = self.tokenizer.piece(self.model.special.eos)
        return Reading([first], ids, labels, [*labels[1:], end])

    def picture(self, pair: Reading) -> AttentionMap:
        """Where each word of the text looks among those before it."""

        def picture_of(model: Translator) -> AttentionMap:
            _, maps = search.force(model, [], pair.target)
            if "self 1" not in maps:
                return Run.attention(self, "")
            return of_text(pair.columns, maps)

        return self.detailed(pair, picture_of)

    def opening(self, text: str) -> list[int]:
        """The ids of a text, which begin as each line did in training."""
        return [self.model.special.bos, *self.ids(text)]

    def prompt(self, text: str, chat: bool) -> Prompt:
        return Prompt([], self.opening(text), is_question=False)

    def room(self, prompt: Prompt) -> float:
        is_learned = self.plan.settings.get("positions") == "learned"
        return ROWS - len(prompt.ids) + 1 if is_learned else super().room(prompt)

    def score(self, sentence: str, translation: str) -> float:
        """log p that a prompt goes on with this text. The line need not end there."""
        prompt = self.prompt(sentence, chat=False)
        more = self.tokenizer.continuation(sentence, translation)
        if len(more) >= (room := min(self.room(prompt), MAX_TOKENS + 1)):
            raise InputError(f"{len(more):,} tokens are too many; {room - 1} at most.")
        self.name_unknown_words([sentence, translation])
        log_p = self.forced(prompt.ids[:1], prompt.ids[1:] + more)
        return float(log_p[len(prompt.ids) - 1 : -1].sum())
