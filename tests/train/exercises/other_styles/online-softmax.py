# exercise: online-softmax
import numpy as np


def absorb(summary, scores, values):
    B, n, D = values.shape
    log_sum, mean = summary or (np.full(B, -np.inf), np.zeros((B, D)))
    log_sum, mean = log_sum.copy(), mean.copy()
    for b, s in np.ndindex(B, n):
        if scores[b, s] > -np.inf:
            log_sum[b] = np.logaddexp(log_sum[b], scores[b, s])
            mean[b] += np.exp(scores[b, s] - log_sum[b]) * (values[b, s] - mean[b])
    return log_sum, mean


def context(summary):
    return summary[1]
