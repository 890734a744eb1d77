"""What the user names as data: one file, two files, a folder or a named corpus."""

from collections.abc import Callable
from dataclasses import dataclass

from ..console import listing
from ..errors import InputError
from . import named
from .formats import languages, legacy, names
from .formats.columns import Part, read_part
from .formats.files import File, check_lines, check_size, check_total, find_files
from .formats.names import SPLITS, side, split_of, suffix
from .formats.readers import ONE_LANGUAGE_EACH, aligned_table, single_table
from .formats.tables import Table, join_tables
from .given import Data, Langs, as_part


@dataclass
class Choice:
    """The files of one split that are read: tables, or pairs of aligned files."""

    sets: list[list[File]]
    sides: list[str]  # of aligned files
    by_suffix: bool = False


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
    suffixes = [suffix(file) or "" for file in files]
    is_named = sorted(suffixes) == sorted(lang.lower() for lang in langs or ())
    if is_named and not legacy.is_on():
        labels = suffixes
    return {"all": read_part(aligned_table(files, labels, encoding), langs)}


def read_folder(
    name: str, files: list[File], langs: Langs, encoding: str | None
) -> dict[str, Part]:
    groups = {split: [f for f in files if split_of(f) == split] for split in SPLITS}
    others = [file for file in files if split_of(file) is None]
    notes = []
    held_out = names.paired_suffixes(groups["val"] + groups["test"])
    alike = set(held_out).intersection(names.paired_suffixes(others))
    if not groups["train"] and len(alike) > 1 and not legacy.is_on():
        groups["train"], others = others, []
        notes.append(f"{name}: took the files not named val or test for train.")
    if len(files) == 1 or not (groups["train"] or (groups["val"] and groups["test"])):
        groups, others = {"all": files}, []
    parts: dict[str, Part] = {}
    first = None
    for split, group in groups.items():
        if group:
            choice = choose(name, group, langs, split in ("all", "train"), first)
            parts[split] = read_choice(name, group, choice, langs, encoding)
            first = first or choice
    orders = {part.langs for part in parts.values()}
    if any(a != b and (b, a) in orders for a, b in orders):
        raise InputError(
            f"{name}: the files order their languages differently. Give --langs."
        )
    if first and first.sides and not langs and first.sides[0] != "source":
        notes.append(f"{name}: {' to '.join(first.sides)}; --langs chooses.")
    if ignored := [file.inner for file in others]:
        notes.append(
            f"{name}: ignored {listing(ignored)}, not named train, val or test."
        )
    next(iter(parts.values())).notes += notes
    return parts


def choose(
    name: str, files: list[File], langs: Langs, is_main: bool, first: Choice | None
) -> Choice:
    """Choose the files of one split, in the way that `first` did for its split.

    A val or test split with several candidates takes the first, as they are usually
    the test sets of different years. It takes all if the training files are many too.
    """
    label: Callable[[File], str | None] = side
    sides = sorted(set(filter(None, map(side, files))))
    if first is None:
        suffixes = choose_suffixes(name, files, langs, len(sides) > 1)
    else:
        suffixes = first.sides if first.by_suffix else []
    if suffixes and set(suffixes) <= set(map(suffix, files)):
        label, sides = suffix, suffixes
    elif len(sides) > 1:
        sides = choose_sides(name, sides, langs)
    else:
        parts = files[:1] if legacy.is_on() else names.shards(files)
        if is_main and parts != files:
            raise ambiguous(name, files)
        return Choice([[file] for file in parts], [])

    sources, targets = ([file for file in files if label(file) == s] for s in sides)
    sets = [[sources[0], targets[0]]]
    if len(sources + targets) > 2:
        pairs = names.pair_up(sources, targets, sides)
        if is_main or (first and len(first.sets) > 1):
            if not pairs or names.are_versions([source for source, _ in pairs]):
                raise ambiguous(name, files)
            sets = pairs
        elif pairs and not legacy.is_on():
            sets = pairs[:1]
    return Choice(sets, sides, label is suffix)


def choose_suffixes(
    name: str, files: list[File], langs: Langs, has_sides: bool
) -> list[str]:
    """The two suffixes to read, if the names of languages do not find the files."""
    suffixes = names.paired_suffixes(files)
    if len(suffixes) < 2 or legacy.is_on():
        return []
    wanted = [matching_suffix(suffixes, lang) for lang in langs or ()]
    if wanted and all(wanted) and wanted[0] != wanted[1]:
        is_plain = all(side(f) == suffix(f) for f in files if suffix(f) in wanted)
        return [] if is_plain else wanted
    if has_sides:
        return []
    if len(suffixes) > 2:
        raise several_languages(name, suffixes)
    return sorted(suffixes, key=lambda s: languages.base(s) != "en")


def matching_suffix(suffixes: list[str], lang: str) -> str:
    """pt_br is meant by pt_BR, and by pt if no other file is in Portuguese."""
    if lang.lower() in suffixes:
        return lang.lower()
    code = languages.code(lang)
    alike = [s for s in suffixes if code and languages.code(s) == code]
    return alike[0] if len(alike) == 1 else ""


def choose_sides(name: str, sides: list[str], langs: Langs) -> list[str]:
    wanted = [languages.code(lang) or lang.lower() for lang in langs or ()]
    if wanted and set(wanted) <= set(sides):
        return wanted
    if len(sides) == 2:
        return sorted(sides, key=lambda s: s != "en")
    raise several_languages(name, sides)


def read_choice(
    name: str, files: list[File], choice: Choice, langs: Langs, encoding: str | None
) -> Part:
    used = [file for members in choice.sets for file in members]
    if len(choice.sets) > 1:
        check_total(used, name)
    tables: dict[str, Table] = {}
    rows = size = 0
    for members in choice.sets:
        if choice.sides:
            table = aligned_table(members, choice.sides, encoding)
        else:
            table = single_table(members[0], encoding)
        tables[members[0].inner] = table
        if len(choice.sets) > 1:  # Parquet grows more than its bytes tell
            rows += len(table.rows)
            size += sum(len(cell) for _, cells in table.rows for cell in cells)
            check_lines(rows, name)
            check_size(size, name)
    part = read_part(join_tables(name, tables), langs)
    if len(tables) > 1:
        inner = listing([file.inner for file in used])
        part.notes.append(f"{name}: read {len(used):,} files as one: {inner}.")
    label = suffix if choice.by_suffix else side
    rivals = [f for f in files if not choice.sides or label(f) in (None, *choice.sides)]
    if unused := [file.inner for file in rivals if file not in used]:
        part.notes.append(f"Read {part.name}, and not {listing(unused)}.")
    return part


def ambiguous(name: str, files: list[File]) -> InputError:
    return InputError(
        f"{name} holds {listing([file.inner for file in files])}. Name the file "
        "or the two files to read, or call them train.en, train.fr, val.en, ..."
    )


def several_languages(name: str, sides: list[str]) -> InputError:
    return InputError(f"{name} has {listing(sides)}. Choose two of them with --langs.")
