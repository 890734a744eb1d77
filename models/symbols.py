"""The token ids that are not words. Each of our vocabularies begins with these four."""

from typing import NamedTuple

PAD = 0  # fills a short sentence up to the length of its batch
UNK = 1  # stands for a word that the vocabulary lacks
BOS = 2  # the decoder's first input
EOS = 3  # ends every source and every target


class Special(NamedTuple):
    """The ids of one model's special tokens. A published model has its own."""

    pad: int = PAD
    bos: int = BOS
    eos: int = EOS
    never: tuple[int, ...] = (PAD, BOS)  # the model never writes these
    not_drawn: tuple[int, ...] = (UNK,)  # and sampling also leaves these out
    other_ends: tuple[int, ...] = ()  # sampling stops at these too


OURS = Special()
