"""A beam search that remembers what it kept and what it dropped."""

from typing import Any

from tinyattn.models.fused.beam import Candidate, Prefix, beam_search

from ..pictures.view import Branch, Tree
from .neural import Neural

DROPPED = 3  # how many of each step's dropped candidates are shown


def searched(system: Neural, source: list[int], beam: int) -> tuple[list[int], Tree]:
    """The best translation's ids, and the tree."""
    model, piece = system.model, system.tokenizer.piece
    steps: list[list[Branch]] = []
    # Each prefix's place among the branches of its step.
    places: dict[tuple[int, ...], int] = {(model.special.bos,): 0}

    def watch(live: list[Prefix], ranked: list[Candidate], room: int) -> None:
        steps.append([])
        for i, (log_p, row, token) in enumerate(ranked[: room + DROPPED]):
            ids, ends = tuple(live[row].ids), token == model.special.eos
            fate: Any = "dropped" if i >= room else "ended" if ends else "kept"
            steps[-1].append(Branch(places[ids], piece(token), log_p, fate))
            places[(*ids, token)] = i

    [found] = beam_search(model, [source], beam, watch=watch)
    return found[0].ids, Tree(steps, beam)
