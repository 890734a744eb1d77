"""Sentences from files, and token ids from sentences. docs/data.md is the manual."""

from .corpus import MAX_TOKENS, Corpus, load_corpus, load_pairs, load_text
from .formats.columns import Pair
from .formats.text import normalize, read_lines
from .given import Data, Given, as_data
from .tokenizers import Tokenizer, tokenizer_from_bytes, train_tokenizer
from .words import join_words, split_words

# For the library's own use. The public ones are those that `tinyattn.train` exports.
__all__ = [
    "MAX_TOKENS",
    "Corpus",
    "Data",
    "Given",
    "Pair",
    "Tokenizer",
    "as_data",
    "join_words",
    "load_corpus",
    "load_pairs",
    "load_text",
    "normalize",
    "read_lines",
    "split_words",
    "tokenizer_from_bytes",
    "train_tokenizer",
]
