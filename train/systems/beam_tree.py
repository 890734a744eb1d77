"""A beam search that remembers what it kept and what it dropped."""

from typing import Any

from tinyattn.models import search
from tinyattn.models.fused.beam import Candidate, Prefix, beam_search

from ..pictures.view import Branch, Tree
from .neural import Neural


def searched(
    system: Neural, source: list[int], beam: int, given: list[int] | None = None
) -> tuple[list[int], Tree]:
    """The best translation's ids, and the tree.

    Of the dropped candidates, the tree holds each prefix's likeliest, and the one at
    which the `given` translation leaves the beam.
    """
    model, piece = system.model, system.tokenizer.piece
    BOS, EOS = model.special.bos, model.special.eos
    steps: list[list[Branch]] = []
    places: dict[tuple[int, ...], int] = {(BOS,): 0}  # each prefix's, in its step
    own: list[int] = []  # the given translation, from BOS to EOS
    if given is not None:
        own, own_log_p = [BOS, *given, EOS], search.force(model, source, given)[0]

    def watch(live: list[Prefix], ranked: list[Candidate], room: int) -> None:
        best_dropped = {row: (x, row, token) for x, row, token in ranked[room:][::-1]}
        kept, dropped = ranked[:room], [*best_dropped.values()]
        for row, prefix in enumerate(live):
            t, shown = len(prefix.ids), [way[1:] for way in kept + dropped]
            if own[:t] == prefix.ids and (row, own[t]) not in shown:
                dropped.append((prefix.log_p + float(own_log_p[t - 1]), row, own[t]))
        steps.append([])
        for i, (log_p, row, token) in enumerate(kept + sorted(dropped, reverse=True)):
            ids = [*live[row].ids, token]
            fate: Any = "dropped" if i >= room else "ended" if token == EOS else "kept"
            parent, is_given = places[tuple(ids[:-1])], own[: len(ids)] == ids
            steps[-1].append(Branch(parent, piece(token), log_p, fate, is_given))
            places[tuple(ids)] = i

    [found] = beam_search(model, [source], beam, watch=watch)
    return found[0].ids, Tree(steps, beam, search.length_limit(model, source))
