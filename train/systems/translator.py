"""A neural translator: text in, text out."""

from functools import cached_property
from itertools import chain
from typing import Any

from tinyattn import nn
from tinyattn.mode import mode
from tinyattn.models import Translator, beam_search, search
from tinyattn.models.symbols import UNK

from ..data import normalize
from ..data.batches import make_batches
from ..data.tokenizers import LABELS
from ..pictures.attention import AttentionMap, of_translation
from ..trainer import twins
from . import beam_tree, translating
from .inside import Reading
from .neural import Neural
from .translating import Cut, Options, Search

BEAM = 5


class Translation(Neural):
    search_tokens = 4000  # source tokens × beam, searched at a time

    @cached_property
    def beam_code(self) -> twins.Code:
        return twins.for_beam()

    def search(self, texts: list[str], how: Search) -> list[Options]:
        width, penalty = how.beam or BEAM, 1.0 if how.penalty is None else how.penalty
        fast = self.may_fuse(self.beam_code)
        find: Any = beam_search if fast else twins.plain_beam_search
        sources = [self.tokenizer.encode(self.tokenizer.prefix + x) for x in texts]
        # With no targets yet, each source stands in for its own, to size the batches.
        batches = make_batches([(s, s) for s in sources], self.search_tokens // width)
        # The slowest come first, so that the cores end together.
        groups = [[source for source, _ in batch] for batch in reversed(batches)]
        beams = self.map_batches(groups, lambda x: find(self.model, x, width, penalty))
        found = dict(zip(map(tuple, chain(*groups)), chain(*beams), strict=True))

        def written(text: str, source: list[int], ids: list[int]) -> str:
            output = self.detokenize(text, ids)
            return (
                Cut(output)
                if len(ids) == search.length_limit(self.model, source)
                else output
            )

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

    def score(self, sentence: str, translation: str) -> float:
        """log p(translation | sentence), in one pass over the whole of each."""
        source = self.ids(self.tokenizer.prefix + sentence)
        with mode.set(fused=self.is_large and self.may_fuse(self.code)):
            log_p, _ = search.force(self.model, source, self.ids(translation))
        self.name_unknown_words([sentence, translation])
        return float(log_p.sum())

    def reading(
        self, sentence: str, translation: str | None, beam: int | None
    ) -> Reading:
        source, text, tree = self.attended_ids(sentence), normalize(sentence), None
        if translation is None and len(self.parts(text)) > 1:
            [[(translation, _), *_]] = translating.find(self, [text], Search(beam))
            beam = None  # one pass over the whole line would leave sentences out
        if translation is None:  # the very ids that it wrote, unknown ones too
            target, tree = self.searched(source, Search(beam))
            rows = self.tokenizer.labels(target)
        else:
            target, rows = self.ids(translation), self.tokenizer.pieces(translation)
            if beam is not None:  # to show what the search makes of this translation
                _, tree = self.searched(source, Search(beam), target)
        end = self.tokenizer.piece(self.model.special.eos)
        columns = [*self.tokenizer.pieces(self.tokenizer.prefix + sentence), end]
        return Reading(source, target, columns, [*rows, end], tree)

    def searched(
        self, source: list[int], how: Search, given: list[int] | None = None
    ) -> Any:
        """The best translation's ids, and the tree, which only the twin can show."""
        fast, width = self.may_fuse(self.beam_code), how.beam or BEAM

        def find(ids: list[int]) -> Any:
            if fast:
                return beam_tree.searched(self, ids, width, given)
            return search.beam_search_one(self.model, ids, width)[0].ids, None

        return self.map_batches([source], find)[0]

    def picture(self, model: Translator, pair: Reading) -> AttentionMap | None:
        _, maps = search.force(model, pair.source, pair.target)
        if "alignment" not in maps:
            return None
        local = [m for m in model.modules() if isinstance(m, nn.LuongAttention)]
        window = local[0].window if local else None
        start = self.tokenizer.piece(model.special.bos)
        return of_translation(pair.columns, pair.rows, start, maps, window)
