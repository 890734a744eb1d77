"""A neural translator: text in, text out."""

from collections.abc import Callable
from functools import cached_property
from itertools import chain

from tinyattn import nn
from tinyattn.models import Translator, beam_search, search
from tinyattn.models.symbols import UNK

from ..data import normalize
from ..data.batches import Batch, make_batches
from ..data.tokenizers import LABELS
from ..errors import InputError
from ..pictures.attention import AttentionMap, of_translation
from ..trainer import twins
from . import beam_tree, translating
from .inside import Reading
from .neural import Neural
from .translating import Cut, Options

BEAM = 5


class Translation(Neural):
    search_tokens = 4000  # source tokens × beam, searched at a time

    @cached_property
    def beam_code(self) -> twins.Code:
        return twins.for_beam()

    def search(
        self, texts: list[str], beam: int | None, length_penalty: float | None
    ) -> list[Options]:
        width = beam or BEAM
        penalty = 1.0 if length_penalty is None else length_penalty
        if not 0 <= penalty <= 10:
            raise InputError(f"The length penalty is {penalty}; give from 0 to 10.")

        fast = self.may_fuse(self.beam_code)
        find: Callable[..., list[list[search.Hypothesis]]]
        find = beam_search if fast else twins.plain_beam_search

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

    def score(self, sentence: str, translation: str) -> float:
        """log p(translation | sentence), in one pass over the whole of each."""
        source = self.ids(self.tokenizer.prefix + sentence)
        log_p = self.forced(source, self.ids(translation))
        self.name_unknown_words([sentence, translation])
        return float(log_p.sum())

    def reading(
        self, sentence: str, translation: str | None, beam: int | None
    ) -> Reading:
        source, tree = self.attended_ids(sentence), None
        if translation is None and len(self.parts(normalize(sentence))) > 1:
            [[(translation, _), *_]] = translating.find(
                self, [normalize(sentence)], beam
            )
            beam = None  # one pass over the whole line would leave sentences out
        if translation is None:  # the very ids that it wrote, unknown ones too
            translating.check_beam(beam)
            fast, piece = self.may_fuse(self.beam_code), self.tokenizer.piece
            [(target, tree)] = self.map_batches(
                [source],
                lambda ids: beam_tree.searched(
                    self.model, ids, beam or BEAM, piece, fast
                ),
            )
            rows = list(map(piece, target))
        elif beam is None:
            target, rows = self.ids(translation), self.tokenizer.pieces(translation)
        else:
            raise InputError("Give a translation or a beam to find one, not both.")
        end = self.tokenizer.piece(self.model.special.eos)
        columns = [*self.tokenizer.pieces(self.tokenizer.prefix + sentence), end]
        return Reading(source, target, columns, [*rows, end], tree)

    def picture(self, model: Translator, pair: Reading) -> AttentionMap | None:
        _, maps = search.force(model, pair.source, pair.target)
        if "alignment" not in maps:
            return None
        local = [m for m in model.modules() if isinstance(m, nn.LuongAttention)]
        window = local[0].window if local else None
        start = self.tokenizer.piece(model.special.bos)
        return of_translation(pair.columns, pair.rows, start, maps, window)
