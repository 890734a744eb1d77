"""A language model: its pairs have an empty source, and it continues a text."""

from typing import Any, ClassVar

from tinyattn.models import LanguageModel, Translator, search
from tinyattn.models.classic.ngram import NGram

from ..console import quoted, say
from ..data import Corpus, Data, Langs, Pair, load_text
from ..data.batches import as_examples
from ..data.corpus import load_lines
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

    @classmethod
    def read_corpus(cls, data: Data, langs: Langs, encoding: str | None) -> Corpus:
        refuse_langs(langs)
        return load_text(data, encoding)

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
        lines, notes = load_lines(sources, encoding, split)
        for note in notes:
            say(note)
        return lines

    def measure(
        self, pairs: list[Pair], beam: int | None, length_penalty: float | None = None
    ) -> dict[str, Any]:
        if beam is not None or length_penalty is not None:
            raise InputError("A language model is scored with no search, so no beam.")
        count = len(as_examples(pairs, self.tokenizer))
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
        ids, words = self.attended_ids(sentence), self.tokenizer.pieces(sentence)
        special = self.model.special
        start, end = map(self.tokenizer.piece, (special.bos, special.eos))
        return Reading([], ids, [start, *words], [*words, end])

    def attention(
        self, sentence: str, translation: str | None = None, beam: int | None = None
    ) -> AttentionMap:
        """Where each word of the text looks among those before it."""
        text = self.reading(sentence, translation, beam)

        def picture_of(model: Translator) -> AttentionMap:
            _, maps = search.force(model, [], text.target)
            if "self 1" not in maps:
                return Run.attention(self, sentence)
            return of_text(text.columns, maps)

        return self.detailed(text, picture_of)

    def prompt(self, text: str, chat: bool) -> Prompt:
        return Prompt([], [self.model.special.bos, *self.ids(text)], is_question=False)
