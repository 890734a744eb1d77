"""A user's own model, as it was written for the first release."""

from tinyattn import nn
from tinyattn.models import Luong


class Scaled(Luong):
    """`freeze` became a setting of training later, and must still be this class's."""

    def __init__(self, vocab_size, scale=1.5, freeze=True, **settings):
        super().__init__(vocab_size, **settings)
        self.scale = nn.Parameter(scale)
        self.W_c.weight.requires_grad = not freeze

    def embed(self, ids):
        return super().embed(ids) * self.scale
