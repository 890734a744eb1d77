"""From a table to pairs: pick two columns, and report what is left out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from ...console import listing
from ...errors import InputError
from . import cells as kinds
from . import languages, legacy
from .describe import Column, coded_columns, describe_columns, in_order
from .headers import take_header
from .tables import ALIGNED, Row, Table

Pair = tuple[str, str]

MAX_CHARACTERS = 10_000  # in one sentence


@dataclass
class Part:
    """The pairs of one table, and how it was understood."""

    name: str
    form: str
    encoding: str
    columns: list[str]
    langs: tuple[str, str]
    pairs: list[Pair]
    notes: list[str]


def read_part(table: Table, langs: Sequence[str] | None) -> Part:
    rows = [(line, cells) for line, cells in table.rows if any(cells)]
    labels = table.labels
    if labels is None:
        labels, rows = take_header(table, rows, langs)
    columns = describe_columns(table, labels, rows)
    if langs and (selected := select_by_codes(table, columns, rows, langs)):
        (source, target), rows = selected
    else:
        chosen = asked(table, columns, langs) if langs else default(table, columns)
        source, target = chosen
        note_doubts(table, columns, chosen)
    drops_errors = not legacy.is_on()
    pairs = []
    dropped = defaultdict(list)
    extra = []
    for line, cells in rows:
        padded = cells + [""] * len(labels)
        pair = padded[source.index], padded[target.index]
        overfull = any(cells[len(labels) :])
        if not all(pair):
            dropped["with one side missing"].append(line)
        elif drops_errors and (kinds.is_error(*pair) or kinds.is_error(*pair[::-1])):
            dropped["with an error value such as #N/A or NaN"].append(line)
        elif max(map(len, pair)) > MAX_CHARACTERS:
            dropped[f"with over {MAX_CHARACTERS:,} characters"].append(line)
        elif overfull and table.form.startswith("CSV"):
            dropped["with too many cells, perhaps for want of quotes"].append(line)
        elif table.labels is None and pair == (source.label, target.label):
            dropped["repeating the header"].append(line)
        else:
            pairs.append(pair)
            extra += [line] * overfull
    for why, lines in dropped.items():
        count = f"{len(lines):,} pair" + "s" * (len(lines) > 1)
        table.note(f"dropped {count} {why} ({table.where(lines)}).")
    if extra:
        table.note(f"ignored extra cells ({table.where(extra)}).")
    notes = table.notes
    if not pairs:
        raise InputError("\n".join([*notes, f"{table.name} has no usable pair."]))
    names = (
        language_name(table, source, "source"),
        language_name(table, target, "target"),
    )
    titles = [str(source), str(target)]
    return Part(table.name, table.form, table.encoding, titles, names, pairs, notes)


def language_name(table: Table, column: Column, role: str) -> str:
    """A file's suffix is believed before a guess, unless it is .in or .out."""
    label = column.label.rpartition(".")[2]
    is_suffix = table.form == ALIGNED and label not in ("in", "out", "xx", "yy")
    if not column.named and column.is_text and (is_suffix or label == "id"):
        return languages.code(label) or column.language or role
    return column.language or role


def select_by_codes(
    table: Table, columns: list[Column], rows: list[Row], langs: Sequence[str]
) -> tuple[list[Column], list[Row]] | None:
    """Where the languages change from row to row, the rows that --langs asks for."""
    coded = coded_columns(columns)
    if not any(len(set(code.sample)) > 1 for code, _ in coded):
        return None
    (code_a, a), (code_b, b) = coded
    tags = {cell.casefold() for cell in code_a.sample + code_b.sample}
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
        return None
    a.language, b.language = (languages.code(lang) for lang in langs)
    table.note(f"kept the {len(kept):,} of {len(rows):,} rows in these two languages.")
    return [a, b], kept


def note_doubts(table: Table, columns: list[Column], chosen: list[Column]) -> None:
    spare = [c for c in columns if c.is_text and c.has_sentences and c not in chosen]
    for column in chosen:
        if column.holds == kinds.LISTS:
            raise InputError(
                f"{table.name}: {column} holds lists, such as {column.sample[0]:.60}. "
                "Give one sentence there, or in JSON a list of its tokens."
            )
        if column.holds or not column.is_text:
            what = f", but like {column.holds}" if column.holds else ""
            table.note(f"{column} does not look like sentences{what}.")
        elif spare and not (column.has_sentences or column.is_certain):
            table.note(f"{column} has single words, and {spare[0]} has sentences.")
    for code, _ in coded_columns(columns):
        if len(names := sorted(set(code.sample))) > 1:
            table.note(f"{code} names several languages: {listing(names)}.")


def candidates(table: Table, columns: list[Column]) -> list[Column]:
    """The columns of sentences, with the best labelled first."""
    # Two columns are both taken as they are: numbers to words is a fair task too.
    texts = [column for column in columns if column.is_text or len(columns) == 2]
    if len(texts) < 2:
        problem = (
            f"{table.name} has fewer than two columns of sentences. Each line needs "
            "a sentence and its translation; or give two aligned files."
        )
        raise InputError("\n".join([*table.notes, problem]))
    return sorted(texts, key=lambda c: (not c.is_certain, not c.named))


def default(table: Table, columns: list[Column]) -> list[Column]:
    """The source and the target column when --langs does not say."""
    texts = candidates(table, columns)
    certain = [str(column) for column in texts if column.is_certain]
    if len(certain) > 2:
        raise InputError(
            f"{table.name} has {', '.join(certain)}. Choose two with --langs."
        )
    source, target = in_order(texts[:2])
    has_keys = table.form.startswith(("JSON", "Parquet"))
    if has_keys and certain[1:] and target.named == "en":
        source, target = target, source  # the order of keys means nothing
    has_roles = (source.named, target.named) == languages.ROLES
    if table.form != ALIGNED and not has_roles:
        table.note(f"read as {table.form}, {source} to {target}; --langs chooses.")
    return [source, target]


def best_answer(columns: list[Column], name: str, other: str) -> Column | None:
    """Text goes before a key with the same label, and a label before a language."""
    matches = [column for column in columns if column.answers_to(name)]
    if not legacy.is_on():
        # Beside a label that is no language, as in --langs id text, id is a label too.
        as_label = any(c.label == other and not c.is_certain for c in columns)
        texts = [c for c in columns if c.is_text and not c.holds]
        if name == "id" and not as_label and len(texts) > 1:
            matches = [column for column in matches if column.is_text]
        matches.sort(
            key=lambda c: (not c.is_text, c.label.casefold() != name.casefold())
        )
    return next(iter(matches), None)


def asked(table: Table, columns: list[Column], langs: Sequence[str]) -> list[Column]:
    """The columns that --langs names, by label, language or number."""
    found = [best_answer(columns, *names) for names in (langs, langs[::-1])]
    if found[0] and found[0] is found[1] and not found[0].is_certain:
        found[1] = None  # the language was only a guess
    chosen: list[Column] = []
    guesses = []
    for name, column in zip(langs, found, strict=True):
        if column is None and not name.isdigit():
            # If no column has this name, take the first whose language is unknown.
            texts = candidates(table, columns)
            texts = in_order(texts[:2]) + texts[2:]
            free = [c for c in texts if not c.is_certain and c not in found + chosen]
            if column := next(iter(free), None):
                column.language = languages.code(name) or name
        if column is None or column in chosen:
            raise InputError(
                f"{table.name} has no column for --langs {name}. Give the labels or "
                f"numbers of two of these: {', '.join(map(str, columns))}."
            )
        label = column.label.casefold()
        by_label = name.isdigit() or name.casefold() in (
            label,
            label.rpartition(".")[2],
        )
        if not (by_label or column.is_certain):
            guesses.append(f"column {column.index + 1} for {name}")
        chosen.append(column)
    if guesses:
        table.note(f"took {' and '.join(guesses)}; --langs also takes column numbers.")
    return chosen
