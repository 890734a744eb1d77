"""What the names of files say: their split, their language, and which go together."""

import re
from collections import defaultdict
from collections.abc import Sequence

from . import languages
from .files import File

SPLITS = {
    "train": re.compile(r"train(ing)?(set)?"),
    "val": re.compile(r"val|valid|validation|(news)?dev(set)?|development"),
    "test": re.compile(r"(news|dev)?test(ing|set)?|tst"),
}
TABLE_SUFFIXES = (".tsv", ".csv", ".json", ".jsonl", ".parquet", ".xlsx", ".tmx")
# What toolkits and OPUS put beside the sentences.
NOT_A_LANGUAGE = re.compile(
    r"tsv|csv|jsonl?|parquet|xlsx|tmx|xml|zip|ids|scores?|align|gold|wa|vocab|model|"
    r"bak|log|info|meta|ya?ml|pdf|html?"
)
WRAPPER = re.compile(r"\.(txt|sgml?|xml)$")
SHARD = re.compile(r"\d+(?=-of-\d+)|\d+(?=\.parquet$)")
PREPARED = re.compile(r"raw|(de)?tok(enized)?|bpe|spm?|lc|tc|true|norm|clean(ed)?|tags")


def split_of(file: File) -> str | None:
    for word in reversed(languages.name_words(file.inner)):
        for split, pattern in SPLITS.items():
            if pattern.fullmatch(word):
                return split
    return None


def by_split(files: Sequence[File]) -> tuple[dict[str, list[File]], list[File]]:
    """The files of each split that has any, and the files that name no split."""
    groups = {split: [f for f in files if split_of(f) == split] for split in SPLITS}
    others = [file for file in files if split_of(file) is None]
    return {split: group for split, group in groups.items() if group}, others


def side(file: File) -> str | None:
    """The one language in a file such as train.de-en.de, src-val.txt or en/test.txt."""
    name = file.inner.removesuffix(".txt")
    if name.endswith(TABLE_SUFFIXES):
        return None
    ending = re.search(r"\.([a-z]{2,3})$", WRAPPER.sub("", name))
    if ending and (len(ending[1]) == 2 or ending[1] in languages.CODES):
        return languages.CODES.get(ending[1], ending[1])
    codes = languages.in_name(name.rpartition("/")[2]) or languages.in_name(name)
    return codes[0] if len(codes) == 1 else None


def suffix(file: File) -> str | None:
    """The twi of train.twi, train.twi.txt or train.twi.sgm."""
    found = re.search(r"\.([\w-]+)$", WRAPPER.sub("", file.inner))
    return found[1] if found and not NOT_A_LANGUAGE.fullmatch(found[1]) else None


def paired_suffixes(files: Sequence[File]) -> list[str]:
    """The suffixes of those files that differ from another only in their suffix."""
    by_stem = defaultdict(set)
    for file in files:
        if ending := suffix(file):
            name = WRAPPER.sub("", file.inner).rpartition(".")[0]
            by_stem[stem(name, [])].add(ending)
    return sorted({s for found in by_stem.values() if len(found) > 1 for s in found})


def stem(name: str, sides: Sequence[str]) -> tuple[str, ...]:
    """The words that the two files of a pair share: not their languages or roles."""
    own = {*sides, *languages.ROLES, "ref"}
    words = re.findall(r"[^\W_]+", name)
    return tuple(word for word in words if languages.CODES.get(word, word) not in own)


def pair_up(
    sources: Sequence[File], targets: Sequence[File], sides: Sequence[str]
) -> list[list[File]]:
    """Pairs by stem. WMT has a src and a ref file in both languages."""

    def shared(file: File) -> tuple[str, ...]:
        name = WRAPPER.sub("", file.inner)
        return stem(name.rpartition(".")[0] if suffix(file) in sides else name, sides)

    left, right = defaultdict(list), defaultdict(list)
    for file in sorted(sources, key=is_reference):
        left[shared(file)].append(file)
    for file in sorted(targets, key=lambda file: not is_reference(file)):
        right[shared(file)].append(file)
    return [[left[key][0], right[key][0]] for key in left if key in right]


def is_reference(file: File) -> bool:
    return "ref" in languages.name_words(file.inner)


def are_versions(files: Sequence[File]) -> bool:
    """Whether the files may be one text at several stages, as train and train.bpe."""
    words = [languages.name_words(file.inner) for file in files]
    return len({tuple(filter(PREPARED.fullmatch, name)) for name in words}) > 1


def shards(files: Sequence[File]) -> list[File]:
    """The first file, and the other parts of it: train-00001-of-00004.parquet."""
    whole = [re.sub(r"-[\da-f]{16}\.", ".", SHARD.sub("#", f.inner)) for f in files]
    return [file for file, name in zip(files, whole, strict=True) if name == whole[0]]
