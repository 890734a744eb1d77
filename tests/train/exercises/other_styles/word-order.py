# exercise: word-order
def reversed_words(ids):
    result = ids.copy()
    result[ids > 3] = ids[:, ::-1][ids[:, ::-1] > 3]
    return result


ANSWER = "c"
EXPLANATION = """Attention is a weighted sum over a set of words, and a sum has no
order. Without positions a reversed source looks the same to the decoder, so it cannot
tell who did what to whom."""
