"""What the names of files say: their split, their language, and which go together."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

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
    """The last word in its path that names a split decides."""
    words = reversed(languages.name_words(file.inner))
    return next(
        (s for word in words for s in SPLITS if SPLITS[s].fullmatch(word)), None
    )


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
    found = {(stem(file), ending) for file in files if (ending := suffix(file))}
    counts = Counter(shared for shared, _ in found)
    return sorted({ending for shared, ending in found if counts[shared] > 1})


def stem(file: File, sides: Collection[str] = ()) -> tuple[str, ...]:
    """The words that the two files of a pair share: not their languages or roles."""
    name, own = WRAPPER.sub("", file.inner), {*sides, *languages.ROLES, "ref"}
    if not sides or suffix(file) in sides:
        name = name.rpartition(".")[0]
    words = re.findall(r"[^\W_]+", name)
    return tuple(word for word in words if languages.CODES.get(word, word) not in own)


def pair_up(sides: dict[str, list[File]]) -> list[list[File]]:
    """Pairs by stem. WMT has src and ref in both languages, and ref is the target."""
    sources, targets = sides.values()
    best_last = sorted(targets, key=lambda file: not is_reference(file))[::-1]
    free = {stem(file, sides): file for file in best_last}
    stems = [(file, stem(file, sides)) for file in sorted(sources, key=is_reference)]
    return [[file, free.pop(shared)] for file, shared in stems if shared in free]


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
