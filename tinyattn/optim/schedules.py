"""A schedule gives the share of the peak learning rate.

Steps count from 1, and `progress` is the share of the training budget that is spent.
"""

import math


def inverse_sqrt(step: int, warmup: int) -> float:
    """Rise to 1 over `warmup` steps, then fall as 1 / √step (Vaswani et al. 2017)."""
    warmup = max(warmup, 1)
    return min(step / warmup, math.sqrt(warmup / max(step, 1)))


def trapezoid(step: int, warmup: int, progress: float, decay: float = 0.8) -> float:
    """Rise over `warmup` steps, hold, and fall to 0 in the last share `decay`."""
    left = max(1 - progress, 0)  # a budget in minutes can be overrun
    return min(step / max(warmup, 1), 1.0, left / decay if decay else 1.0)


def halving(progress: float, start: float = 0.5, times: int = 5) -> float:
    """Hold until `start`, then halve at even intervals (Luong et al. 2015)."""
    return 0.5 ** max(0, math.floor((progress - start) / (1 - start) * times) + 1)
