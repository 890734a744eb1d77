# exercise: coverage-penalty
import tinyattn as ta


def coverage_penalty(weights, source_mask, target_mask, beta):
    rows = []
    for w, source, target in zip(weights, source_mask, target_mask, strict=True):
        coverage = w[target][:, source].sum(axis=0)
        plain = coverage.numpy()
        inside = (plain > 1e-6) & (plain < 1)
        rows.append(ta.log(ta.where(inside, coverage, plain.clip(1e-6, 1))).sum())
    return ta.stack(rows) * beta
