"""Where the boxes of a graph go, and the arrows between them.

The method is Sugiyama's, at its simplest. Put the boxes in rows. Give an arrow that
skips a row a narrow place of its own there, so that it never runs through a box. Then
set each thing as near as there is room above the things that it points to.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

GAP_X, GAP_Y = 24, 40  # pixels, like every length here


@dataclass(eq=False)
class Box:
    """x is its centre and y its top. With no width, it is a passing arrow."""

    width: float = 0.0
    height: float = 0.0
    inputs: list["Box"] = field(default_factory=list)
    x: float = 0.0
    y: float = 0.0


def arrange(boxes: list[Box]) -> list[Box]:
    """Place boxes that come after their inputs. Returns them and the passing arrows."""
    level = dict.fromkeys(boxes, 0)  # the longest way down to the result
    for box in reversed(boxes):
        for source in box.inputs:
            level[source] = max(level[source], level[box] + 1)
    for box in boxes:  # an output that nothing uses goes just below its inputs
        if box.inputs and not any(box in other.inputs for other in boxes):
            level[box] = min(level[source] for source in box.inputs) - 1
    rows = [[b for b in boxes if level[b] == n] for n in range(max(level.values()) + 1)]

    spread(rows[0])
    for row, above in pairwise(rows):
        for box in row:
            box.inputs = [x if x in above else Box(inputs=[x]) for x in box.inputs]
            above += [x for x in box.inputs if x not in above]
        for source in above:  # adding its index keeps the inputs of a box in order
            below = [b.x + b.inputs.index(source) for b in row if source in b.inputs]
            source.x = fmean(below or [0])
        spread(above)
    for row, lower in pairwise(reversed(rows)):
        for box in lower:
            box.y = max(other.y + other.height for other in row) + GAP_Y
    return [box for row in rows for box in row]


def spread(row: list[Box]) -> None:
    """Push the boxes apart, left to right, and keep their mean where it was."""
    wanted = fmean(box.x for box in row)
    for left, box in pairwise(sorted(row, key=lambda box: box.x)):
        box.x = max(box.x, left.x + (left.width + box.width) / 2 + GAP_X)
    shift = wanted - fmean(box.x for box in row)
    for box in row:
        box.x += shift


def arrows_to(box: Box) -> list[list[tuple[float, float]]]:
    """Each goes down to the foot of its row, and then to its own place on the box."""
    arrows, inputs = [], sorted(box.inputs, key=lambda source: source.x)
    for i, source in enumerate(inputs, 1):
        x = box.x + box.width * (i / (len(inputs) + 1) - 0.5)
        start = [(source.x, source.y + source.height), (source.x, box.y - GAP_Y)]
        arrows.append([*start, (x, box.y - GAP_Y / 4), (x, box.y)])
    return arrows
