"""A model's state during a beam search, reordered with as little copying as possible.

After each step, every prefix goes on from the row of the prefix that it grew from. But
much of a state describes only the source, such as the keys of cross-attention. That
part is the same in all the rows of one sentence. So if a new prefix gets a row that its
sentence had already, that part need not be copied.
"""

from typing import Any

import numpy as np

from tinyattn import Tensor
from tinyattn.backend import move
from tinyattn.mode import mode
from tinyattn.nest import Nest, leaves, map_nest


class Rows:
    def __init__(self, state: Nest, count: int) -> None:
        self.state = state
        self.sentences = list(range(count))  # the sentence that each row belongs to
        # The tensors that `encode` made, for as long as `decode` only passes them on.
        self.constant = {x for x in leaves(state) if isinstance(x, Tensor)}
        self.ours = False  # are those our own copies yet, which we may write into?

    def take(self, parents: list[int]) -> list[int]:
        """Make a row from each parent. Returns each new row's index in `parents`."""
        order = self.row_order([self.sentences[row] for row in parents])
        index = np.array([parents[i] for i in order], int)
        before, self.sentences = self.sentences, [self.sentences[row] for row in index]
        keep = self.ours and len(index) <= len(before) and not mode.hooks
        made: dict[Tensor, Tensor] = {}

        def copied(x: Any) -> Any:
            if not isinstance(x, Tensor):
                return x[index]
            if x not in made and not (keep and x in self.constant):
                rows = move(index, x.device)  # `replace` follows ops, so give it one
                made[x] = x[rows] if mode.hooks else Tensor.wrap(x.data[rows])
            return made.get(x, x)

        if index.tolist() == list(range(len(before))):  # as is usual in greedy search
            return order
        self.state = map_nest(copied, self.state)
        if keep:
            moved = np.flatnonzero(np.not_equal(self.sentences, before[: len(index)]))
            for x in self.constant:  # afterwards, because others may be views of it
                if len(moved):
                    x.data[moved] = x.data[index[moved]]
                x.data = x.data[: len(index)]
        else:
            self.constant = {made[x] for x in self.constant if x in made}
        self.ours = not mode.hooks  # `watch` may keep what it has seen
        return order

    def row_order(self, sentences: list[int]) -> list[int]:
        """An order of the new rows, in which few rows change their sentence."""
        waiting: dict[int, list[int]] = {}
        for i in reversed(range(len(sentences))):
            waiting.setdefault(sentences[i], []).append(i)
        owners = self.sentences + [-1] * len(sentences)
        slots = [
            waiting[owner].pop() if waiting.get(owner) else None
            for owner in owners[: len(sentences)]
        ]
        others = [i for queue in waiting.values() for i in queue]
        return [others.pop() if i is None else i for i in slots]
