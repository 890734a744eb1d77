"""Build: one step of beam search.

The beam holds K prefixes of a translation. Prefix k has the log probability totals[k],
and the model gives the log probability log_p[k, v] that token v comes next.

Each prefix with each token is a candidate, whose probability is the product of the two.
But a prefix that has ended cannot grow. It is one candidate, with the token PAD and the
total that it had, and its row of log_p means nothing.

Keep the `width` likeliest candidates, the likeliest first, or all of them if there are
fewer. Ties may fall either way.

    totals (K,)     log_p (K, V)     ended (K,), boolean

Use NumPy alone.
"""

import numpy as np

PAD = 0


def beam_step(
    totals: np.ndarray, log_p: np.ndarray, ended: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each candidate kept: its prefix k, its token v, and its log probability."""
    raise NotImplementedError
