from collections import defaultdict

ANSWER = "a"
EXPLANATION = """
All that the decoder knows of the source is one vector of a fixed size. A longer
sentence has more words to keep in it, so more of them are lost. A larger vector has
room for more.
"""


def share_by_length(pairs, translations, least):
    groups = defaultdict(list)
    for i, (source, reference) in enumerate(pairs):
        groups[len(source.split())].append(translations[i] == reference)
    return {n: sum(g) / len(g) for n, g in sorted(groups.items()) if len(g) >= least}


WRONG = [
    (
        "the shares",
        "translations[i] == reference",
        "reference.startswith(translations[i])",
    ),
    ("the shares", "== reference", "in dict(pairs).values()"),
    ("in letters", "source.split()", "source"),
    ("French side", "source.split()", "reference.split()"),
    ("must rise", "sorted(groups.items())", "sorted(groups.items())[::-1]"),
]
