"""From a table to pairs: pick two columns, and report what is left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TypeAlias

from ...console import listing
from ...errors import InputError
from . import cells as kinds
from . import languages
from .describe import Column, coded_columns, describe_columns, in_order
from .headers import take_header
from .tables import ALIGNED, Row, Table

Pair: TypeAlias = tuple[str, str]
Langs: TypeAlias = Sequence[str] | None

MAX_CHARACTERS = 10_000  # in one sentence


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
    rows = [(line, cells) for line, cells in table.rows if any(cells)]
    labels = table.labels
    if labels is None:
        labels, rows = take_header(table, rows, langs)
    columns = describe_columns(table, labels, rows)
    if selected := select_by_codes(table, columns, rows, langs):
        chosen, rows = selected
    else:
        chosen = asked(table, columns, langs) if langs else default(table, columns)
        check_choice(table, columns, chosen)
    source, target = chosen
    pairs = []
    for line, cells in rows:
        padded = cells + [""] * len(labels)
        pair = padded[source.index], padded[target.index]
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
        raise refusal(table, "has no usable pair.")
    names = language(table, source) or "source", language(table, target) or "target"
    return Part(
        table.name, table.form, pairs, names, table.all_notes(), [*map(str, chosen)]
    )


def fault_of(pair: Pair) -> str | None:
    if not all(pair):
        return "with one side missing"
    if kinds.is_error(*pair) or kinds.is_error(*pair[::-1]):
        return "with an error value such as #N/A or NaN"
    is_long = max(map(len, pair)) > MAX_CHARACTERS
    return f"with over {MAX_CHARACTERS:,} characters" if is_long else None


def refusal(table: Table, problem: str) -> InputError:
    """The notes come first, since they may explain it."""
    return InputError("\n".join([*table.all_notes(), f"{table.name} {problem}"]))


def language(table: Table, column: Column) -> str | None:
    """A file's suffix is believed before a guess, unless it is .in or .out."""
    is_suffix = table.form == ALIGNED and column.key not in ("in", "out", "xx", "yy")
    if not column.named and column.is_text and (is_suffix or column.key == "id"):
        return languages.code(column.key) or column.language
    return column.language


def select_by_codes(
    table: Table, columns: list[Column], rows: list[Row], langs: Langs
) -> tuple[list[Column], list[Row]] | None:
    """Where the languages change from row to row, the rows that --langs asks for."""
    coded = coded_columns(columns)
    if not any(len(set(code.sample)) > 1 for code, _ in coded):
        return None
    (code_a, a), (code_b, b) = coded
    tags = {cell.casefold() for cell in code_a.sample + code_b.sample}
    if not langs:
        names = listing(sorted(tags))
        raise refusal(table, f"has rows in {names}. Choose two with --langs.")
    exact = all(lang.casefold() in tags for lang in langs)  # zho_Hans is not zho_Hant
    simplify = str.casefold if exact else cache(languages.code)
    wanted = [simplify(lang) for lang in langs]
    kept: list[Row] = []
    for line, cells in rows:
        cells = cells + [""] * (len(columns) - len(cells))
        found = [simplify(cells[code.index]) for code in (code_a, code_b)]
        if found == wanted[::-1]:
            cells[a.index], cells[b.index] = cells[b.index], cells[a.index]
        if found in (wanted, wanted[::-1]):
            kept.append((line, cells))
    if not (kept and all(wanted)):
        if not all(any(c.is_called(lang) for c in columns) for lang in langs):
            raise refusal(table, f"has no row in {' and '.join(langs)}. Check --langs.")
        return None  # --langs names two columns, and so asks for every row
    a.language, b.language = (languages.code(lang) for lang in langs)
    table.note(f"kept the {len(kept):,} of {len(rows):,} rows in these two languages.")
    return [a, b], kept


def check_choice(table: Table, columns: list[Column], chosen: list[Column]) -> None:
    spare = [c for c in columns if c.is_text and c.has_sentences and c not in chosen]
    for column in chosen:
        if column.holds == kinds.LISTS:
            advice = "Give one sentence there, or in JSON a list of its tokens."
            raise refusal(table, f"holds lists in {column}. {advice}")
        if column.holds or not column.is_text:
            what = f", but like {column.holds}" if column.holds else ""
            table.note(f"{column} does not look like sentences{what}.")
        elif spare and not (column.has_sentences or column.is_certain):
            table.note(f"{column} has single words, and {spare[0]} has sentences.")


def candidates(table: Table, columns: list[Column]) -> list[Column]:
    """The columns of sentences. The two best labelled come first, in their order."""
    # Two columns are both taken as they are: numbers to words is a fair task too.
    texts = [column for column in columns if column.is_text or len(columns) == 2]
    if len(texts) < 2:
        advice = "Give a sentence and its translation in each row, or two files."
        raise refusal(table, f"has fewer than two columns of sentences. {advice}")
    texts.sort(key=lambda c: (not c.is_certain, not c.named))
    return in_order(texts[:2]) + texts[2:]


def default(table: Table, columns: list[Column]) -> list[Column]:
    """The source and the target column when --langs does not say."""
    source, target, *_ = texts = candidates(table, columns)
    certain = [str(column) for column in texts if column.is_certain]
    if len(certain) > 2:
        raise refusal(table, f"has {', '.join(certain)}. Choose two with --langs.")
    has_keys = table.form.startswith(("JSON", "Parquet"))
    if has_keys and certain[1:] and target.named == "en":
        source, target = target, source  # the order of keys means nothing
    if table.form != ALIGNED and (source.named, target.named) != languages.ROLES:
        table.note(f"read as {table.form}, {source} to {target}; --langs chooses.")
    return [source, target]


def best_answer(columns: list[Column], name: str, other: str) -> Column | None:
    """Text goes before a key with the same label, and a label before a language."""
    matches = [c for c in columns if c.is_called(name) or c.is_in(name)]
    # Beside a label that is no language, as in --langs id text, id is a label too.
    as_label = any(c.label == other and not c.is_certain for c in columns)
    texts = [c for c in columns if c.is_text and not c.holds]
    if name == "id" and not as_label and len(texts) > 1:
        matches = [column for column in matches if column.is_text]
    matches.sort(key=lambda c: (not c.is_text, c.label.casefold() != name.casefold()))
    return next(iter(matches), None)


def asked(table: Table, columns: list[Column], langs: Sequence[str]) -> list[Column]:
    """The columns that --langs names, by label, language or number."""
    found = [best_answer(columns, *names) for names in (langs, langs[::-1])]
    if found[0] and found[0] is found[1] and not found[0].is_certain:
        found[1] = None  # the language was only a guess
    chosen: list[Column] = []
    for name, column in zip(langs, found, strict=True):
        if column is None and not name.isdigit():
            # If no column has this name, take the first whose language is unknown.
            free = (c for c in candidates(table, columns) if c not in found + chosen)
            if column := next((c for c in free if not c.is_certain), None):
                column.language = languages.code(name) or name
        if column is None or column in chosen:
            advice = f"Give two labels or numbers of: {', '.join(map(str, columns))}."
            raise refusal(table, f"has no column for --langs {name}. {advice}")
        if not (column.is_called(name) or column.is_certain):
            guess = f"took column {column.index + 1} for {name}"
            table.note(f"{guess}; --langs also takes column numbers.")
        chosen.append(column)
    return chosen
