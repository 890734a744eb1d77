import tinyattn as ta


def coverage_penalty(weights, source_mask, target_mask, beta):
    coverage = (weights * target_mask[:, :, None]).sum(axis=1)
    clipped = ta.maximum(ta.minimum(coverage, 1), 1e-6)
    return beta * (ta.log(clipped) * source_mask).sum(axis=1)


WRONG = [
    (
        "FLOOR is added",
        "ta.maximum(ta.minimum(coverage, 1), 1e-6)",
        "ta.minimum(coverage + 1e-6, 1)",
    ),
    ("earns a reward", "ta.minimum(coverage, 1)", "coverage"),
    ("logarithm of 0", "1e-6", "0"),
    ("punished for being skipped", " * source_mask", ""),
    ("counts as coverage", " * target_mask[:, :, None]", ""),
    (
        "wiped to 0",
        "ta.log(clipped) * source_mask",
        "ta.log(ta.where(source_mask, clipped, 1e-6))",
    ),
]
