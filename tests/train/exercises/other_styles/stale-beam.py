# exercise: stale-beam
import numpy as np


def beam_search(step, state, width, length):
    beam = [([2], 0.0, state)]
    for _ in range(length):
        found = []
        for tokens, total, own in beam:
            log_p, after = step(own, np.array(tokens[-1:]))
            found += [([*tokens, v], total + p, after) for v, p in enumerate(log_p[0])]
        beam = sorted(found, key=lambda entry: -entry[1])[:width]
    return [[tuple(tokens[1:]), total] for tokens, total, _ in beam]
