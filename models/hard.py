"""Hard attention (Xu et al. 2015, section 4.1): `luong` with `attention=hard`.

Before: soft attention blends all the source words, which is what makes it
differentiable. But a person looks at one word at a time.

The idea: treat the weights as probabilities, and draw one position s. No gradient
passes through a draw, but the *expected* cost has one (REINFORCE, Williams 1992):

    ∇ E[cost] = E[∇ cost + (cost - b) ∇ log p(s)]

for any b that does not depend on s. A b near the usual cost makes it far less noisy.

Departures: the paper captions images. Translation takes the likeliest position instead
of a draw. As in the paper, training uses soft attention half the time. Here that random
choice is made for each step of each sentence.
"""

import numpy as np

import tinyattn as ta
from tinyattn import Tensor, nn, noise

from .symbols import PAD
from .translator import Ids, Translator


class HardChoice(nn.Module):
    """The step after the softmax, and the loss that trains it.

    With `reinforce=1` the gradient is unbiased. The defaults are those of Xu et al.
    """

    def __init__(
        self, reinforce: float = 0.1, entropy: float = 0.002, soft_share: float = 0.5
    ) -> None:
        self.reinforce, self.entropy, self.soft_share = reinforce, entropy, soft_share
        self.baseline = nn.Parameter(0.0, requires_grad=False)  # b, for one token

    def forward(self, weights: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The context (B, D), and the choice (B, S): one-hot, or zeros where soft."""
        choice = self.choose(weights.detach())
        mix = choice + weights * (1 - choice.sum(axis=1, keepdims=True))
        return (mix[:, None] @ memory)[:, 0], choice

    def choose(self, weights: Tensor) -> Tensor:
        drawn = np.ones((len(weights), 1), bool)
        if self.training:
            # Let each position wait a random time, at its weight's rate. The chance
            # that it comes first is exactly its weight.
            waits = noise.generator().exponential(size=weights.shape)
            weights = weights / waits.astype(weights.dtype)
            drawn = noise.generator().random(drawn.shape) >= self.soft_share
        one_hot = weights.argmax(axis=1)[:, None] == np.arange(weights.shape[1])
        return (one_hot & drawn).astype(self.baseline.dtype)

    def loss(
        self, model: Translator, source: Ids, target: Ids, label_smoothing: float
    ) -> Tensor:
        """A number with the loss's value and the estimator above as its gradient."""
        loss, log_p, entropy = self.terms(model, source, target, label_smoothing)
        cost = loss - self.entropy * entropy  # entropy is rewarded, to keep exploring
        advantage = cost.detach() - self.baseline * (target != PAD).sum(axis=1)
        estimator = (cost + self.reinforce * advantage * log_p).sum()
        return estimator - estimator.detach() + loss.sum().detach()

    def terms(
        self, model: Translator, source: Ids, target: Ids, label_smoothing: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Per sentence, given its draws: the loss, log p(draws) and the entropy."""
        features, maps = model(source, target)
        logits = model.output(features)
        losses = nn.cross_entropy(logits, target, PAD, label_smoothing, "none")
        a = maps["alignment"]  # (B, T, S)
        log_a = ta.log(a + 1e-20) * (target != PAD)[:, :, None]  # 0 log 0 counts as 0
        log_p = (maps["choice"] * log_a).sum(axis=(1, 2))
        return losses.sum(axis=1), log_p, -(a * log_a).sum(axis=(1, 2))

    def after_step(self, loss: float) -> None:
        """Update the baseline: b ← 0.9 b + 0.1 loss. The trainer calls this."""
        self.baseline.data = (0.9 * self.baseline + 0.1 * loss).data
