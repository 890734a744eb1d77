"""A neural translator: text in, text out."""

from collections.abc import Callable
from functools import cached_property
from itertools import chain
from typing import Any, ClassVar

from tinyattn import fused, nn
from tinyattn.models import (
    Bahdanau,
    Cho,
    Luong,
    Sutskever,
    Transformer,
    Translator,
    beam_search,
    search,
)
from tinyattn.models.symbols import UNK

from ..console import say
from ..data import Pair, normalize, scores
from ..data.batches import Batch, make_batches
from ..data.tokenizers import LABELS
from ..errors import InputError
from ..pictures.attention import AttentionMap, of_translation
from ..trainer import checks
from . import beam_tree
from .inside import Reading
from .neural import NeuralRun
from .run import Cut, Run, check_beam

BEAM = 5


class TranslatorRun(NeuralRun):
    models = {
        "sutskever": Sutskever,
        "cho": Cho,
        "bahdanau": Bahdanau,
        "luong": Luong,
        "transformer": Transformer,
    }
    base: ClassVar[Any] = Translator
    gives_nbest = True
    search_tokens = 4000  # source tokens × beam, searched at a time

    @cached_property
    def beam_search(self) -> Callable[..., list[list[search.Hypothesis]]]:
        """The batched search, unless somebody has edited the plain one."""
        if checks.beams_agree():
            return beam_search
        say("The plain beam search and its fast twin differ, so the plain one runs.")
        return lambda model, sources, *options: [
            search.beam_search_one(model, source, *options) for source in sources
        ]

    def search(
        self, texts: list[str], beam: int | None, length_penalty: float | None
    ) -> list[list[tuple[str, float]]]:
        width = beam or BEAM
        penalty = 1.0 if length_penalty is None else length_penalty
        if not 0 <= penalty <= 10:
            raise InputError(f"The length penalty is {penalty}; give from 0 to 10.")

        find = self.beam_search

        def search_batch(batch: Batch) -> list[list[search.Hypothesis]]:
            return find(self.model, [s for s, _ in batch], width, penalty)

        # With no targets yet, each source stands in for its own, to size the batches.
        sources = [
            self.tokenizer.encode(self.tokenizer.prefix + text) for text in texts
        ]
        batches = make_batches([(s, s) for s in sources], self.search_tokens // width)
        batches.reverse()  # the slowest first, so that the cores end together
        searched = (tuple(source) for source, _ in chain(*batches))
        found = dict(
            zip(searched, chain(*self.map_batches(batches, search_batch)), strict=True)
        )

        def written(text: str, source: list[int], ids: list[int]) -> str:
            output = self.detokenize(text, ids)
            return Cut(output) if len(ids) == search.length_limit(source) else output

        return [
            [(written(text, source, ids), score) for ids, score in found[tuple(source)]]
            for text, source in zip(texts, sources, strict=True)
        ]

    def detokenize(self, text: str, ids: list[int]) -> str:
        """As text. For an unknown word, copy the source word attended to (Luong)."""
        if UNK not in ids:
            return self.tokenizer.decode(ids)
        _, maps = search.force(self.model, self.tokenizer.encode(text), ids)
        pieces = self.tokenizer.pieces(text)
        # EOS and the tokeniser's markers are looked at too, but they are no words.
        words = [j for j, piece in enumerate(pieces) if piece not in LABELS.values()]
        if "alignment" not in maps or not words:
            return self.tokenizer.decode(ids)
        looked_at = maps["alignment"][:, words].argmax(axis=1)
        copies = [pieces[words[looked_at[t]]] for t, i in enumerate(ids) if i == UNK]
        return self.tokenizer.decode(ids, copies)

    def val_scores(self, pairs: list[Pair]) -> dict[str, float]:
        outputs = self.outputs(pairs, beam=1)
        references = [target for _, target in pairs]
        return {
            "bleu": scores.bleu(outputs, references, self.plan.tokenized),
            "exact_match": scores.exact_match(outputs, references),
        }

    def measure(
        self, pairs: list[Pair], beam: int | None, length_penalty: float | None = None
    ) -> dict[str, Any]:
        result = super().measure(pairs, beam, length_penalty)
        return result | self.measure_perplexity(pairs)

    def reading(
        self, sentence: str, translation: str | None, beam: int | None
    ) -> Reading:
        source, tree = self.attended_ids(sentence), None
        if translation is None and len(self.parts(normalize(sentence))) > 1:
            [[(translation, _), *_]] = self.find([normalize(sentence)], beam)
            beam = None  # one pass over the whole line would leave sentences out
        if translation is None:  # the very ids that it wrote, unknown ones too
            check_beam(beam)
            with fused.enabled(self.uses_twins()):
                width, piece = beam or BEAM, self.tokenizer.piece
                if self.beam_search is beam_search:
                    target, tree = beam_tree.searched(self.model, source, width, piece)
                else:
                    target = self.beam_search(self.model, [source], width)[0][0].ids
            rows = list(map(self.tokenizer.piece, target))
        elif beam is None:
            target, rows = self.ids(translation), self.tokenizer.pieces(translation)
        else:
            raise InputError("Give a translation or a beam to find one, not both.")
        end = self.tokenizer.piece(self.model.special.eos)
        columns = [*self.tokenizer.pieces(self.tokenizer.prefix + sentence), end]
        return Reading(source, target, columns, [*rows, end], tree)

    def picture(self, pair: Reading) -> AttentionMap:
        local = [m for m in self.model.modules() if isinstance(m, nn.LuongAttention)]
        window = local[0].window if local else None
        start = self.tokenizer.piece(self.model.special.bos)

        def picture_of(model: Translator) -> AttentionMap:
            _, maps = search.force(model, pair.source, pair.target)
            if "alignment" not in maps:
                return Run.attention(self, "")
            return of_translation(pair.columns, pair.rows, start, maps, window)

        return self.detailed(pair, picture_of)
