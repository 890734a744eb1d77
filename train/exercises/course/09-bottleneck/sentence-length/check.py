import numpy as np

from tinyattn.train.exercises import (
    expect,
    investigations,
    marks,
)


def near(n, i):
    """Wrong translations: too short, too long, and another pair's reference."""
    return ["le chat", f"le chat {n} dort", f"le chat {3 + (n == 3)}"][(n + i) % 3]


def compare(work, random, counts, least):
    """`counts` has, for each length, how many translations are right and wrong."""
    rows = [
        (
            "cat " * (n - 1) + "cat",
            f"le chat {n}",
            f"le chat {n}" if i < right else near(n, i),
        )
        for n, (right, wrong) in counts.items()
        for i in range(right + wrong)
    ]
    rows = [rows[i] for i in random.permutation(len(rows))]
    got = work.share_by_length(
        [row[:2] for row in rows], [row[2] for row in rows], least
    )
    kept = sorted(n for n in counts if sum(counts[n]) >= least)
    mistakes = {
        "The lengths are counted in letters, and not in words.": [
            4 * n - 1 for n in kept
        ],
        "The pairs are grouped by the length of the French side.": [3],
    }
    expect(sorted(got), kept, "the lengths", mistakes)
    expect(list(got), kept, "the lengths", hint="They must rise.")
    shares = np.array([counts[n][0] / sum(counts[n]) for n in kept])
    mistakes = {"The shares go from 0 to 1, and not to 100.": 100 * shares}
    expect(list(got.values()), shares, "the shares", mistakes)


@marks(4)
def shares(work, random, lengths=3):
    """Each length gets the share of its translations that are exactly right."""
    counts = {
        n + 3: (int(random.integers(3)), int(random.integers(3, 5)))
        for n in range(lengths + 1)
    }
    compare(work, random, counts, 1)


@marks(3)
def too_few(work, random, least=3):
    """A length with fewer than `least` pairs is left out."""
    compare(work, random, {3: (least, 0), 4: (1, least), 5: (0, least + 2)}, least + 1)


conclusion = investigations.conclusion(
    "a",
    {
        "b": "Compare the left and the right end of each curve.",
        "c": "Compare the two curves at the same length.",
    },
)
explanation = investigations.explanation
