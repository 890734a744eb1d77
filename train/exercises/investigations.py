"""The two properties with which every investigation ends."""

from collections.abc import Mapping

from .properties import Failure, Property, Random, marks
from .submission import Work

LEAST_WORDS = 25


def conclusion(right: str, why_not: Mapping[str, str]) -> Property:
    """`why_not` says, for each wrong letter, what in the figure speaks against it."""

    def test(work: Work, random: Random) -> None:
        """ANSWER is the statement that the figure supports."""
        letter = str(work.ANSWER).lower().strip(" .()")
        if letter != right:
            hint = why_not.get(letter, "Set it to one of the letters.")
            raise Failure(f"ANSWER is {letter[:20]!r}.", hint)

    return marks(2)(test)


@marks(1)
def explanation(work: Work, random: Random) -> str:
    """EXPLANATION is written. The grader only counts its words; a teacher reads it."""
    text = " ".join(str(work.EXPLANATION).split())
    if (count := len(text.split())) < LEAST_WORDS:
        raise Failure(f"It has {count} words.", f"Write {LEAST_WORDS} words or more.")
    return text[:2000]
