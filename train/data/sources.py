"""What the user names as data: one file, two files, a folder or a named corpus."""

from ..console import listing
from ..errors import InputError
from . import named
from .conversations import NOT_PAIRS
from .formats import languages, names
from .formats.columns import Langs, Part, read_part
from .formats.files import File, find_files
from .formats.names import side, split_of, suffix
from .formats.readers import aligned_table, both_languages
from .formats.tables import Table, join_tables
from .given import Data, as_part


def read_parts(sources: Data, langs: Langs, encoding: str | None) -> dict[str, Part]:
    """The parts of a corpus by split. One without splits has one part, called "all"."""
    if langs and (len(langs) != 2 or langs[0] == langs[1]):
        raise InputError("--langs takes two different languages, as in --langs en fr.")
    if isinstance(sources, dict):
        return {split: as_part(split, pairs, langs) for split, pairs in sources.items()}
    if len(sources) == 1 and sources[0] in named.NAMES:
        return named.read_named(sources[0], langs)
    files = [file for source in sources for file in find_files(source, encoding)]
    if len(sources) == 1:
        return read_folder(sources[0], files, langs)
    are_splits = len({*map(split_of, files)} - {None}) > 1 and not all(map(side, files))
    if len(files) != 2 or are_splits:
        raise InputError(
            "Give one file, two aligned files with one language each, or one folder "
            f"with train, val and test files; not {' '.join(sources)}."
        )
    labels = [side(file) or "" for file in files]
    if labels[0] == labels[1] or set(labels) & set(languages.ROLES):
        labels = ["", ""]  # the order in which they were given decides
    suffixes = [suffix(file) or "" for file in files]
    if sorted(suffixes) == sorted(lang.lower() for lang in langs or ()):
        labels = suffixes
    return {"all": read_sets("", [files], labels, langs)}


def read_folder(name: str, files: list[File], langs: Langs) -> dict[str, Part]:
    groups, others = names.by_split(files)
    notes = []
    held_out = names.paired_suffixes(groups.get("val", []) + groups.get("test", []))
    alike = set(held_out).intersection(names.paired_suffixes(others))
    if "train" not in groups and len(alike) > 1:
        groups, others = {"train": others} | groups, []
        notes.append(f"{name}: took the files not named val or test for train.")
    if len(files) == 1 or not ("train" in groups or len(groups) == 2):
        groups, others = {"all": files}, []
    parts: dict[str, Part] = {}
    usual, is_many = list(langs or ()), False  # the later splits follow the first
    for split, group in groups.items():
        is_main = split in ("all", "train")
        sides = two_sides(name, group, usual, is_main)
        sets = choose_sets(name, group, sides, is_main or is_many)
        parts[split] = part = read_sets(name, sets, list(sides), langs)
        if unused := [f.inner for f in group if not any(f in used for used in sets)]:
            part.notes.append(f"Read {part.name}, and not {listing(unused)}.")
        if sides and not usual and "source" not in sides:
            notes.append(f"{name}: {' to '.join(sides)}; --langs chooses.")
        usual = list(sides) or usual
        is_many |= is_main and bool(sides) and len(sets) > 1
    orders = {part.langs for part in parts.values()}
    if any(a != b and (b, a) in orders for a, b in orders):
        raise InputError(f"{name}: the files differ in their direction. Give --langs.")
    if ignored := listing([file.inner for file in others]):
        notes.append(f"{name}: ignored {ignored}, not named train, val or test.")
    next(iter(parts.values())).notes += notes
    return parts


def two_sides(
    name: str, files: list[File], langs: list[str], is_main: bool
) -> dict[str, list[File]]:
    """The files of the source and of the target. A folder of tables has neither.

    Files are told apart by their suffix, or else by a language anywhere in the name.
    """
    known = sorted(set(filter(None, map(side, files))))
    ways = {suffix: names.paired_suffixes(files), side: known}
    for label, found in ways.items():
        chosen = [matching(found, lang) for lang in langs]
        if len(set(chosen) - {""}) == 2:
            return {s: [file for file in files if label(file) == s] for s in chosen}
    label = suffix if is_main and len(known) < 2 else side
    chosen = sorted(ways[label], key=lambda s: languages.base(s) != "en")
    if len(chosen) > 2:
        raise InputError(f"{name} has {listing(chosen)}. Choose two with --langs.")
    return {s: [f for f in files if label(f) == s] for s in chosen if chosen[1:]}


def matching(labels: list[str], lang: str) -> str:
    """pt_br is meant by pt_BR, and by pt if no other file is in Portuguese."""
    code = languages.code(lang)
    alike = [label for label in labels if code and languages.code(label) == code]
    if lang.lower() in labels:
        return lang.lower()
    return alike[0] if len(alike) == 1 else ""


def choose_sets(
    name: str, files: list[File], sides: dict[str, list[File]], needs_all: bool
) -> list[list[File]]:
    """The tables of one split, or its pairs of aligned files.

    A val or test split with several candidates takes the first, as they are usually
    the test sets of different years. It takes all if the training files are many too.
    """
    if not sides:
        sets = [[file] for file in names.shards(files)]
        is_clear = len(sets) == len(files)
    else:
        sources, targets = sides.values()
        pairs = names.pair_up(sides)
        are_versions = names.are_versions([source for source, _ in pairs])
        is_clear = len(sources + targets) == 2 or bool(pairs and not are_versions)
        sets = (pairs if needs_all else pairs[:1]) or [[sources[0], targets[0]]]
    if needs_all and not is_clear:
        raise InputError(
            f"{name} holds {listing([file.inner for file in files])}. Name the file "
            "or the two files to read, or call them train.en, train.fr, val.en, ..."
        )
    return sets


def read_sets(
    name: str, sets: list[list[File]], sides: list[str], langs: Langs
) -> Part:
    def table(files: list[File]) -> Table:
        return aligned_table(files, sides) if sides else both_languages(files[0])

    used = [file for files in sets for file in files]
    if len(sets) == 1:
        whole = table(used)
    else:
        whole = join_tables(name, ((files[0].inner, table(files)) for files in sets))
        whole.note(
            f"read {len(used):,} files as one: {listing([f.inner for f in used])}."
        )
    labels = set(whole.labels or ())
    if not langs and ("messages" in labels or labels >= {"role", "content"}):
        raise InputError(NOT_PAIRS)
    part = read_part(whole, langs)
    part.encoding = " and ".join(dict.fromkeys(f.encoding or "utf-8" for f in used))
    return part
