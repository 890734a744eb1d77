"""Word links: which word of a sentence translates which, and how to score them."""

from collections.abc import Iterable, Sequence

Link = tuple[int, int]  # (source position, target position), counted from 0
Links = set[Link]
Alignment = list[int]  # each source word's target position, from 1; 0 stands for NULL


def as_links(alignment: Alignment) -> Links:
    return {(j, i - 1) for j, i in enumerate(alignment) if i > 0}


def flip(links: Iterable[Link]) -> Links:
    """The same links, seen from the other language."""
    return {(i, j) for j, i in links}


def symmetrise(forward: Links, backward: Links) -> Links:
    """Merge the links of two models that were trained in opposite directions.

    An IBM model gives each word one link at most, so "playing field" can point at
    "Spielfeld" in one direction only. This is the grow-diag-final-and heuristic:
    trust the links that both models found, grow them into their neighbours, and last
    add the links between words that are both still free. Both arguments hold
    (source, target) positions, so `flip` one model's links first.
    """
    links = forward & backward
    doubtful = sorted(forward ^ backward)

    def free_ends(j: int, i: int) -> int:
        return all(j != y for y, _ in links) + all(i != x for _, x in links)

    size = 0
    while len(links) > size:
        size = len(links)
        for j, i in doubtful:
            touches = any(abs(j - y) <= 1 and abs(i - x) <= 1 for y, x in links)
            if touches and free_ends(j, i) >= 1:
                links.add((j, i))
    for j, i in doubtful:
        if free_ends(j, i) == 2:
            links.add((j, i))
    return links


def parse_gold(line: str) -> tuple[Links, Links]:
    """The sure and the possible links in a line like "1-1 2p3", which counts from 1."""
    sure: Links = set()
    possible: Links = set()
    for link in line.split():
        j, _, i = link.replace("p", "-").partition("-")
        if not (j.isdecimal() and i.isdecimal() and int(j) and int(i)):
            raise ValueError(
                f"{link!r} is not a gold link; write 3-4 (sure) or 3p4 (possible), "
                "counting words from 1."
            )
        (possible if "p" in link else sure).add((int(j) - 1, int(i) - 1))
    return sure, possible | sure


def alignment_error_rate(
    found: Sequence[Links], gold: Sequence[tuple[Links, Links]]
) -> float:
    """AER = 1 - (|A ∩ S| + |A ∩ P|) / (|A| + |S|), each count summed over the corpus.

    A is the links found; `gold` holds each sentence's sure links S and possible links
    P. A system must find the sure ones and may find the possible ones. 0 is perfect.
    """
    if len(found) != len(gold):
        raise ValueError(
            f"There are links for {len(found):,} sentences but gold links for "
            f"{len(gold):,}; the two must match sentence by sentence."
        )
    hits = total = 0
    for links, (sure, possible) in zip(found, gold, strict=True):
        hits += len(links & sure) + len(links & (possible | sure))
        total += len(links) + len(sure)
    return 1 - hits / total if total else 0.0
