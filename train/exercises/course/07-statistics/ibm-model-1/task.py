"""Build: IBM Model 1, which learns a dictionary from sentence pairs.

t[e, f] is the probability that the English word e is translated as the French word f.
Nobody says which word translates which. So the EM algorithm guesses, and improves its
guess in rounds (Brown et al. 1993). One round has two steps:

1. In each pair, share every French word f among the pair's English words e, in
   proportion to t[e, f]. Add each share to count[e, f]. A word that stands twice in a
   sentence takes part twice.
2. The new t[e] is count[e], divided by its sum. If an English word is in no pair, its
   row stays as it was.

Words are ids, and a pair is (English ids, French ids). All of t (E, F) is above 0. We
leave out the paper's empty word. Use NumPy alone.
"""

import numpy as np


def em_round(t: np.ndarray, pairs: list[tuple[list[int], list[int]]]) -> np.ndarray:
    """Returns the new t."""
    raise NotImplementedError
