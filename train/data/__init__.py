"""Sentences from files, and token ids from sentences. docs/data.md is the manual."""

from .corpus import MAX_TOKENS, Corpus, load_corpus, load_lines, load_pairs, load_text
from .formats.columns import Langs, Pair
from .formats.text import normalize, read_lines
from .given import Data, Given, as_data
from .tokenizers import Tokenizer, tokenizer_from_bytes
from .vocabulary import train_tokenizer
from .words import join_words, split_words
