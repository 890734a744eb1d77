"""What the user names as data: one file, two files, a folder or a named corpus."""

import re

from ..console import listing
from ..errors import InputError
from . import named
from .formats import languages
from .formats.columns import Part, read_part
from .formats.files import File, find_files
from .formats.tables import ONE_LANGUAGE_EACH, aligned_table, single_table
from .given import Data, Langs, as_part

SPLITS = {
    "train": re.compile(r"train(ing)?(set)?"),
    "val": re.compile(r"val|valid|validation|(news)?dev(set)?|development"),
    "test": re.compile(r"(news|dev)?test(ing|set)?|tst"),
}
TABLE_SUFFIXES = (".tsv", ".csv", ".json", ".jsonl")


def read_parts(sources: Data, langs: Langs, encoding: str | None) -> dict[str, Part]:
    """The parts of a corpus by split. One without splits has one part, called "all"."""
    if langs and (len(langs) != 2 or langs[0] == langs[1]):
        raise InputError("--langs takes two different languages, as in --langs en fr.")
    if isinstance(sources, dict):
        return {split: as_part(split, pairs, langs) for split, pairs in sources.items()}
    if len(sources) == 1 and sources[0] in named.NAMES:
        return named.read_named(sources[0], langs)
    found = [find_files(source) for source in sources]
    if len(found) == 1:
        return read_folder(sources[0], found[0], langs, encoding)
    if [len(files) for files in found] != [1, 1]:
        raise InputError(
            "Give one file, two aligned files, or one folder with train, val and "
            f"test files; not {' '.join(sources) or 'nothing'}."
        )
    files = [file for (file,) in found]
    if len({split_of(file) for file in files} - {None}) > 1 and not all(
        map(side, files)
    ):
        raise InputError(f"{' and '.join(sources)} are two splits. {ONE_LANGUAGE_EACH}")
    labels = [side(file) or "" for file in files]
    if labels[0] == labels[1] or set(labels) & set(languages.ROLES):
        labels = ["", ""]  # the order in which they were given decides
    return {"all": read_part(aligned_table(files, labels, encoding), langs)}


def read_folder(
    name: str, files: list[File], langs: Langs, encoding: str | None
) -> dict[str, Part]:
    groups = {split: [f for f in files if split_of(f) == split] for split in SPLITS}
    if len(files) == 1 or not (groups["train"] or (groups["val"] and groups["test"])):
        return {"all": read_group(name, files, langs, encoding, strict=True)}
    parts = {
        split: read_group(name, group, langs, encoding, strict=split == "train")
        for split, group in groups.items()
        if group
    }
    orders = {part.langs for part in parts.values()}
    if any(a != b and (b, a) in orders for a, b in orders):
        raise InputError(
            f"{name}: the files order their languages differently. Give --langs."
        )
    if ignored := [file.inner for file in files if split_of(file) is None]:
        next(iter(parts.values())).notes.append(
            f"{name}: ignored {listing(ignored)}, not named train, val or test."
        )
    return parts


def read_group(
    name: str,
    files: list[File],
    langs: Langs,
    encoding: str | None,
    strict: bool,
) -> Part:
    """Read one split. Of several candidates, take the first unless `strict`."""
    sides = {side(file) for file in files if side(file)}
    if len(sides) < 2:
        used, rivals = files[:1], files[1:]
    else:
        wanted = choose_sides(name, sorted(filter(None, sides)), langs)
        matches = [[file for file in files if side(file) == s] for s in wanted]
        used = [found[0] for found in matches]
        rivals = [file for found in matches for file in found[1:]]
    if rivals and strict:
        raise InputError(
            f"{name} holds {listing([file.inner for file in files])}. Name the file "
            "or the two files to read, or call them train.en, train.fr, val.en, ..."
        )
    if len(used) == 1:
        part = read_part(single_table(used[0], encoding), langs)
    else:
        part = read_part(aligned_table(used, wanted, encoding), langs)
        if not langs and strict and wanted[0] != "source":
            part.notes.append(f"{name}: {wanted[0]} to {wanted[1]}; --langs chooses.")
    if rivals:
        others = listing([file.inner for file in rivals])
        part.notes.append(f"Read {part.name}, and not {others}.")
    return part


def choose_sides(name: str, sides: list[str], langs: Langs) -> list[str]:
    wanted = [languages.labelled(lang) or lang.lower() for lang in langs or ()]
    if wanted and set(wanted) <= set(sides):
        return wanted
    if len(sides) == 2:
        return sorted(sides, key=lambda s: s != "en")
    raise InputError(f"{name} has {listing(sides)}. Choose two of them with --langs.")


def split_of(file: File) -> str | None:
    for word in reversed(languages.name_words(file.inner)):
        for split, pattern in SPLITS.items():
            if pattern.fullmatch(word):
                return split
    return None


def side(file: File) -> str | None:
    """The one language in a file such as train.de-en.de, src-val.txt or en/test.txt."""
    name = file.inner.removesuffix(".txt")
    if name.endswith(TABLE_SUFFIXES):
        return None
    suffix = re.search(r"\.([a-z]{2,3})$", name)
    if suffix and (len(suffix[1]) == 2 or suffix[1] in languages.CODES):
        return languages.CODES.get(suffix[1], suffix[1])
    codes = languages.in_name(name.rpartition("/")[2]) or languages.in_name(name)
    return codes[0] if len(codes) == 1 else None
