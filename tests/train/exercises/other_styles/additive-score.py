# exercise: additive-score
import tinyattn as ta


def additive_score(query, memory, W, U, v):
    both = ta.concatenate([W, U], axis=1)
    rows = []
    for b in range(len(query)):
        joined = [ta.concatenate([query[b], h], axis=0) for h in memory[b]]
        rows.append(ta.stack([v @ (2 * ta.sigmoid(2 * both @ j) - 1) for j in joined]))
    return ta.stack(rows)
