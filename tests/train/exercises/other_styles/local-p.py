# exercise: local-p
import tinyattn as ta


def position(h, W, v, lengths):
    rows = zip(h, lengths, strict=True)
    return ta.stack([int(n) / (1 + ta.exp(-(v @ ta.tanh(W @ x)))) for x, n in rows])


def local_weights(scores, p, lengths, window):
    rows = []
    for b, n in enumerate(lengths):
        middle = int(p[b].item())
        low, high = max(0, middle - window), min(n, middle + window + 1)
        w = ta.softmax(scores[b, low:high])
        row = [ta.Tensor(0.0, dtype=w.dtype)] * scores.shape[1]
        for s in range(low, high):
            row[s] = w[s - low] * ta.exp(-2 * ((p[b] - s) / window) ** 2)
        rows.append(ta.stack(row))
    return ta.stack(rows)
