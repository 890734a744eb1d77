"""From a table to pairs: find the header, pick two columns, and keep the good rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TypeAlias

from ...console import listing
from . import languages
from .describe import CODES, LISTS, NUMBERS, TEXT, Column, describe_columns, is_sentence
from .headers import take_header
from .tables import ALIGNED, Table

Pair: TypeAlias = tuple[str, str]
Langs: TypeAlias = Sequence[str] | None

MAX_CHARACTERS = 10_000  # in one sentence
# What a spreadsheet, pandas or a database writes where it has no value.
ERROR = re.compile(
    r"#(N/A|NV|(DIV/0|NULL|NUM|REF|VALUE|VALEUR|WERT|BEZUG|SPILL|CALC|ERROR)!|"
    r"(NAME|NOM)\?|#{2,})|Err:\d{3}|NaN|NaT|<NA>|\\N"
)


@dataclass
class Part:
    """The pairs of one split, and how they were understood."""

    name: str
    form: str
    pairs: list[Pair]
    langs: tuple[str, str]
    notes: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    encoding: str = "utf-8"


def read_part(table: Table, langs: Langs) -> Part:
    table.rows = [(line, cells) for line, cells in table.rows if any(cells)]
    labels = take_header(table, langs) if table.labels is None else table.labels
    for _, cells in table.rows:
        cells += [""] * (len(labels) - len(cells))
    if not table.rows:
        raise table.refusal("is empty, or has no usable pair.")
    source, target = chosen = choose(table, describe_columns(table, labels), langs)
    pairs = []
    for line, cells in table.rows:
        pair = cells[source.index], cells[target.index]
        is_overfull, why = any(cells[len(labels) :]), fault_of(pair)
        if is_overfull and table.form.startswith("CSV"):
            why = why or "with too many cells, perhaps for want of quotes"
        if table.labels is None and pair == (source.label, target.label):
            why = why or "repeating the header"
        if why:
            table.mark("dropped {pairs} " + why, line)
        else:
            pairs.append(pair)
            if is_overfull:
                table.mark("ignored extra cells", line)
    if not pairs:
        raise table.refusal("has no usable pair.")
    names = language(table, source) or "source", language(table, target) or "target"
    columns = [str(column) for column in chosen]
    return Part(table.name, table.form, pairs, names, table.all_notes(), columns)


def fault_of(pair: Pair) -> str | None:
    if not all(pair):
        return "with one side missing"
    # "nan" is a word in some languages, but it does not translate a sentence.
    is_nan = "nan" in pair and any(map(is_sentence, pair))
    if is_nan or any(map(ERROR.fullmatch, pair)):
        return "with an error value such as #N/A or NaN"
    is_long = max(map(len, pair)) > MAX_CHARACTERS
    return f"with over {MAX_CHARACTERS:,} characters" if is_long else None


def language(table: Table, column: Column) -> str | None:
    """A file's suffix is believed before a guess, unless it is .in or .out."""
    is_suffix = table.form == ALIGNED and column.key not in ("in", "out", "xx", "yy")
    if not column.named and column.holds == TEXT and (is_suffix or column.key == "id"):
        return languages.code(column.key) or column.language
    return column.language


def choose(table: Table, columns: list[Column], langs: Langs) -> list[Column]:
    """The source and the target column."""
    texts = candidates(columns)
    codes = in_order([c for c in columns if c.holds == CODES and c not in texts])
    are_labels = langs and all(any(c.is_called(x) for c in columns) for x in langs)
    if len(codes) == len(texts) == 2:  # the codes say which language each text has
        if not any(len(set(code.sample)) > 1 for code in codes):
            for code, text in zip(codes, texts, strict=True):
                if not text.is_certain:
                    text.language = languages.code(code.sample[0]) or text.language
        elif not are_labels:
            return select_rows(table, codes, texts, langs)
    if len(texts) < 2 and not are_labels:
        advice = "Give a sentence and its translation in each row, or two files."
        raise table.refusal(f"has fewer than two columns of sentences. {advice}")
    chosen = asked(table, columns, langs) if langs else default(table, texts)
    spare = [c for c in texts if c.has_sentences and c not in chosen]
    for column in chosen:
        if column.holds == LISTS:
            advice = "Give one sentence there, or in JSON a list of its tokens."
            raise table.refusal(f"holds lists in {column}. {advice}")
        if column.holds != TEXT:
            table.note(
                f"{column} does not look like sentences, but like {column.holds}."
            )
        elif spare and not (column.has_sentences or column.is_certain):
            table.note(f"{column} has single words, and {spare[0]} has sentences.")
    return chosen


def candidates(columns: list[Column]) -> list[Column]:
    """The columns that may be read. The two best labelled come first."""
    texts = [c for c in columns if c.holds == TEXT or c.is_certain]
    if len(texts) < 2:  # numbers to words is a fair task too
        varied = [c for c in columns if c.holds != NUMBERS and len(set(c.sample)) > 1]
        texts = [c for c in columns if c in texts + varied or len(columns) == 2]
    texts.sort(key=lambda c: (not c.is_certain, not c.named))
    return in_order(texts[:2]) + texts[2:]


def in_order(columns: list[Column]) -> list[Column]:
    """As in the file, but a source before a target."""
    places = {"source": -1, "target": 1}
    return sorted(columns, key=lambda c: (places.get(c.named or "", 0), c.index))


def default(table: Table, texts: list[Column]) -> list[Column]:
    """The choice when --langs does not say."""
    source, target = texts[:2]
    certain = [str(column) for column in texts if column.is_certain]
    if len(certain) > 2:
        raise table.refusal(f"has {', '.join(certain)}. Choose two with --langs.")
    has_keys = table.form.startswith(("JSON", "Parquet"))
    if has_keys and certain[1:] and target.named == "en":
        source, target = target, source  # the order of keys means nothing
    if table.form != ALIGNED and (source.named, target.named) != languages.ROLES:
        table.note(f"read as {table.form}, {source} to {target}; --langs chooses.")
    return [source, target]


def asked(table: Table, columns: list[Column], langs: Sequence[str]) -> list[Column]:
    """The columns that --langs names, by label, language or number."""
    found = [best_answer(columns, *names) for names in (langs, langs[::-1])]
    if found[0] and found[0] is found[1] and not found[0].is_certain:
        found[1] = None  # the language was only a guess
    # If no column has a name, the first whose language is unknown gets it.
    free = [c for c in candidates(columns) if c not in found and not c.is_certain]
    chosen: list[Column] = []
    for name, column in zip(langs, found, strict=True):
        if column is None and free and not name.isdigit():
            column = free.pop(0)
            column.language = languages.code(name) or name
        if column is None or column in chosen:
            advice = f"Give two labels or numbers of: {', '.join(map(str, columns))}."
            raise table.refusal(f"has no column for --langs {name}. {advice}")
        if not (column.is_called(name) or column.is_certain):
            guess = f"took column {column.index + 1} for {name}"
            table.note(f"{guess}; --langs also takes column numbers.")
        chosen.append(column)
    return chosen


def best_answer(columns: list[Column], name: str, other: str) -> Column | None:
    """Text goes before ids with the same label, and a label before a language."""
    texts, code = candidates(columns), languages.code(name)
    matches = [c for c in texts if code and code in (c.named, c.language)]
    # id means Indonesian, unless it stands beside a label, as in --langs id text.
    is_label = any(c.label == other and not c.is_certain for c in columns)
    pool = texts if name == "id" and texts[1:] and not is_label else columns
    matches += [column for column in pool if column.is_called(name)]
    matches.sort(key=lambda c: (c not in texts, c.label.casefold() != name.casefold()))
    return next(iter(matches), None)


def select_rows(
    table: Table, codes: list[Column], texts: list[Column], langs: Langs
) -> list[Column]:
    """Where the languages change from row to row, keep those that --langs asks for."""
    tags = {cell.casefold() for code in codes for cell in code.sample}
    exact = {lang.casefold() for lang in langs or ()} <= tags  # zho_Hans, not zho_Hant
    simplify = str.casefold if exact else cache(lambda x: languages.code(x) or x)
    wanted, (a, b), kept = [*map(simplify, langs or ())], texts, []
    for line, cells in table.rows:
        found = [simplify(cells[code.index]) for code in codes]
        if found == wanted[::-1]:
            cells[a.index], cells[b.index] = cells[b.index], cells[a.index]
        if found in (wanted, wanted[::-1]):
            kept.append((line, cells))
    if not kept:
        names = listing(sorted(tags))
        raise table.refusal(f"has rows in {names}. Give --langs two that share a row.")
    table.note(
        f"kept the {len(kept):,} of {len(table.rows):,} rows in these languages."
    )
    table.rows, (a.language, b.language) = kept, map(languages.code, wanted)
    return texts
