"""Learning a tokeniser's vocabulary from a corpus."""

import io
import re
from collections import Counter
from typing import get_args

from tinyattn.models.symbols import BOS, EOS, PAD, UNK

from ..errors import InputError
from .corpus import Corpus
from .formats.text import normalize
from .tokenizers import (
    FLIP,
    HIDING,
    LOWER,
    SPECIALS,
    CharTokenizer,
    Kind,
    SpacedWordTokenizer,
    SubwordTokenizer,
    Tokenizer,
    WordTokenizer,
    capitalize,
    marked_words,
    uncapitalize,
)
from .words import split_words


def train_tokenizer(
    corpus: Corpus,
    kind: Kind = "auto",
    size: int = 10_000,
) -> Tokenizer:
    """Learn at most `size` tokens from both sides of the training split."""
    if kind not in get_args(Kind) or size < 10:
        raise InputError(
            f"No {kind} tokeniser with {size} tokens can be made. Choose auto, word, "
            "subword or char, and a size of 10 or more."
        )
    if corpus.form:
        tokenizer = train_running("\n".join(map("\n".join, corpus.texts())), kind, size)
        tokenizer.keeps_spaces = True
        return tokenizer
    sentences = [normalize(s) for pair in corpus.train for s in pair if s]
    if kind == "char":
        characters = by_frequency(Counter("".join(sentences).replace(" ", "")))
        return CharTokenizer([" ", *characters][: size - len(SPECIALS)])
    if kind == "word" or (kind == "auto" and has_few_words(sentences, size)):
        return train_words(sentences, size, corpus.tokenized)
    return train_subwords(sentences, size)


def train_running(text: str, kind: Kind, size: int) -> Tokenizer:
    if kind in ("auto", "subword"):
        lines = re.findall(r".{1,1000}\n?|\n", text + " ")
        return train_subwords(lines, size, keeps_spaces=True)
    cls = CharTokenizer if kind == "char" else SpacedWordTokenizer
    return cls(by_frequency(Counter(cls([]).split(text)))[: size - len(SPECIALS)])


def by_frequency(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda token: (-counts[token], token))


def has_few_words(sentences: list[str], size: int) -> bool:
    """Whether the words fit, and new text is unlikely to bring new ones.

    That chance is about the share of words seen only once (Good 1953).
    """
    chunks = Counter(chunk for sentence in sentences for chunk in sentence.split())
    counts: Counter[str] = Counter()
    for chunk, count in chunks.items():
        for word in split_words(chunk):
            counts[word] += count
    once = sum(count == 1 for count in counts.values())
    return len(counts) < size - len(SPECIALS) and once < counts.total() / 1000


def train_words(sentences: list[str], size: int, tokenized: bool) -> WordTokenizer:
    capitals = sum(s[0].isupper() for s in sentences) > len(sentences) / 2
    lines = [marked_words(sentence, tokenized) for sentence in sentences]
    counts = Counter(
        token.removeprefix(FLIP) if token[-1].isalnum() else token
        for line in lines
        for token in line[1:]
    )
    for first, count in Counter(line[0] for line in lines).items():
        is_name = first in counts and uncapitalize(first) not in counts
        counts[uncapitalize(first) if capitals and not is_name else first] += count
    markers = [FLIP, LOWER] if any(capitalize(s) != s for s in sentences) else [FLIP]
    words = [*markers, *by_frequency(counts)]
    return WordTokenizer(words[: size - len(SPECIALS)], tokenized, capitals)


def train_subwords(
    sentences: list[str], size: int, keeps_spaces: bool = False
) -> SubwordTokenizer:
    from sentencepiece import SentencePieceTrainer

    if size > 10**9:
        raise InputError(f"vocabulary={size} is too large. 10000 is a usual size.")
    model = io.BytesIO()
    try:
        SentencePieceTrainer.train(
            sentence_iterator=(s.translate(HIDING) for s in sentences),
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,  # a small corpus has fewer subwords than that
            character_coverage=1.0,
            normalization_rule_name="identity",
            add_dummy_prefix=not keeps_spaces,
            remove_extra_whitespaces=not keeps_spaces,
            max_sentence_length=1 << 20,
            # It skips text spelled like its own names for these four, so rename them.
            pad_piece=FLIP + "pad",
            unk_piece=FLIP + "unk",
            bos_piece=FLIP + "bos",
            eos_piece=FLIP + "eos",
            pad_id=PAD,
            unk_id=UNK,
            bos_id=BOS,
            eos_id=EOS,
            num_threads=1,
            minloglevel=2,
        )
    except RuntimeError:
        characters = len(set().union(*sentences))
        raise InputError(
            f"A vocabulary of {size:,} cannot hold the corpus's {characters:,} "
            "different characters. Choose a larger one."
        ) from None
    return SubwordTokenizer(model.getvalue())
