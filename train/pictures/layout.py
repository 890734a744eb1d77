"""Where the boxes of a graph go, and the arrows between them.

The method is Sugiyama's, at its simplest. Put the boxes in rows. Give an arrow that
skips a row a narrow place of its own there, so that it never runs through a box. Then
set each thing as near as there is room above the things that it points to.
"""

from dataclasses import dataclass, field
from itertools import pairwise

GAP_X, GAP_Y = 0.25, 0.36  # inches, like every length here


@dataclass(eq=False)
class Box:
    """x is its centre and y its bottom. With no width, it is a passing arrow."""

    width: float = 0.0
    height: float = 0.0
    inputs: list["Box"] = field(default_factory=list)
    x: float = 0.0
    y: float = 0.0


Point = tuple[float, float]


def arrange(boxes: list[Box]) -> list[list[Point]]:
    """Place boxes that come after their inputs. Returns the points of each arrow."""
    level = dict.fromkeys(boxes, 0)  # the longest way down to the result
    for box in reversed(boxes):
        for source in box.inputs:
            level[source] = max(level[source], level[box] + 1)
    for box in boxes:  # an output that nothing uses goes just below its inputs
        if box.inputs and not any(box in other.inputs for other in boxes):
            level[box] = min(level[source] for source in box.inputs) - 1

    rows: list[list[Box]] = [[] for _ in range(max(level.values()) + 1)]
    chains = []  # each arrow's boxes, from its start to its end
    for box in boxes:
        rows[level[box]].append(box)
        for source in box.inputs:
            passing = {i: Box() for i in range(level[source] - 1, level[box], -1)}
            for i, place in passing.items():
                rows[i].append(place)
            chains.append([source, *passing.values(), box])

    pulls: dict[Box, list[tuple[Box, float]]] = {}  # to what, and a nudge for the order
    for order, chain in enumerate(chains):
        for upper, lower in pairwise(chain):
            pulls.setdefault(upper, []).append((lower, order * 1e-6))
    bottom = 0.0
    for row in rows:
        height = max(box.height for box in row)
        for box in row:
            below = [lower.x + nudge for lower, nudge in pulls.get(box, [])]
            box.x = sum(below) / len(below) if below else 0.0
            box.height = box.height or height
            box.y = bottom + (height - box.height) / 2
        spread(sorted(row, key=lambda box: box.x))
        bottom += height + GAP_Y
    return [route(chain, chains, rows[level[chain[0]]]) for chain in chains]


def spread(row: list[Box]) -> None:
    """Push the boxes apart, left to right, and keep their mean where it was."""
    wanted = sum(box.x for box in row)
    for left, box in pairwise(row):
        box.x = max(box.x, left.x + (left.width + box.width) / 2 + GAP_X)
    shift = (wanted - sum(box.x for box in row)) / len(row)
    for box in row:
        box.x += shift


def route(chain: list[Box], chains: list[list[Box]], row: list[Box]) -> list[Point]:
    """Out of the first box's bottom, through the places kept, into the last's top."""
    first, *passing, last = chain

    def port(end: int, neighbour: int) -> float:
        """Arrows that share a box's edge are spaced along it, in order."""
        box = chain[end]
        sharing = [other for other in chains if other[end] is box]
        sharing.sort(key=lambda other: other[neighbour].x)
        place = [other is chain for other in sharing].index(True) + 1
        return box.x + box.width * (place / (len(sharing) + 1) - 0.5)

    x, floor = port(0, 1), min(box.y for box in row)
    points = [(x, first.y), (x, floor)]
    for place in passing:
        points += [(place.x, place.y + place.height), (place.x, place.y)]
    x = port(-1, -2)
    return [*points, (x, points[-1][1] - GAP_Y), (x, last.y + last.height)]
