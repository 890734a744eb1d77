"""Build: BLEU, the usual score for translations (Papineni et al. 2002).

An n-gram is a run of n neighbouring words. For n = 1, 2, 3 and 4, the precision p_n is
the number of the outputs' n-grams that match, divided by the number of all of them.
Both numbers are summed over all the sentences before the division.

An n-gram matches only in its own sentence's reference, and only as often as it occurs
there. So "the the the" has one match in "the cat", and not three.

A very short output could have a high precision, so there is a penalty. If the outputs
have c words in all, and the references have r, it is exp(1 - r / c) for c < r, and
otherwise 1.

    BLEU = 100 · penalty · (p_1 p_2 p_3 p_4)^(1/4)

If for some n there is no match at all, BLEU is 0. A sentence is a list of words, and
may be empty. Do not use tinyattn or sacrebleu.
"""


def bleu(outputs: list[list[str]], references: list[list[str]]) -> float:
    raise NotImplementedError
