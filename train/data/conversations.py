"""Conversations for a language model, as a pair for each answer.

The target is the answer. The source is the first question, and if more than that was
said before the answer, it goes on with a separator and all those turns as JSON.
"""

import ast
import contextlib
import json
from collections.abc import Mapping
from typing import Any, TypeAlias

from ..console import listing
from ..errors import InputError
from .formats.columns import ERROR, Pair
from .formats.delimited import WRAPPING, delimited_table
from .formats.files import File
from .formats.readers import structured_table
from .formats.records import values_in
from .formats.tables import Table
from .formats.text import clean, normalize

Turns: TypeAlias = list[dict[str, str]]

ROLES = "system", "user", "assistant"
HEADERS = ("question", "answer"), ("prompt", "completion"), ("prompt", "response")
SEPARATOR = "\x1e"  # clean text has no control characters
NOT_PAIRS = "Only a language model learns conversations. Try --model lm."


def checked(turns: Any, where: str = "The conversation") -> Turns:
    for turn in turns if isinstance(turns, list | tuple) and turns else [turns]:
        is_turn = isinstance(turn, Mapping) and turn is not turns
        if not (is_turn and isinstance(turn.get("content"), str) and "role" in turn):
            raise InputError(
                f"{where} has {turn!r:.80}, but it must be a list of turns such as "
                '{"role": "user", "content": "Hello"}.'
            )
        if role_of(turn) not in ROLES:
            raise InputError(
                f"{where} has the role {turn['role']!r:.40}. Use {', '.join(ROLES)}."
            )
    return [{"role": role_of(turn), "content": turn["content"]} for turn in turns]


def role_of(turn: Mapping[str, Any]) -> str:
    return str(turn["role"]).strip().lower()


def pairs_in(conversation: Any, where: str) -> list[Pair]:
    """From a list of turns, or a record that has them under "messages"."""
    if isinstance(conversation, Mapping):
        conversation = conversation.get("messages", conversation)
    turns, pairs, question = checked(conversation, where), [], ""
    for i, turn in enumerate(turns):
        turn["content"] = text = clean(turn["content"]).strip()
        if not text and turn["role"] != "system":
            raise InputError(f"{where} has no text for the {turn['role']}. Add some.")
        if turn["role"] == "user":
            question = question or text
        elif turn["role"] == "assistant" and question:
            if turns[i - 1]["role"] != "user":
                raise InputError(f"{where} has an answer with no question before it.")
            before = SEPARATOR + json.dumps(turns[:i], ensure_ascii=False)
            pairs.append((question + before * (i > 1), text))
    if not pairs:
        raise InputError(f"{where} needs a user's turn, and an assistant's after it.")
    return pairs


def turns_of(source: str) -> Turns:
    question, _, turns = source.partition(SEPARATOR)
    return json.loads(turns) if turns else [{"role": "user", "content": question}]


def first_question(source: str) -> str:
    return source.partition(SEPARATOR)[0]


def spoken(source: str) -> str:
    return " ".join(turn["content"] for turn in turns_of(source))


def is_conversation(item: object) -> bool:
    if isinstance(item, Mapping):
        return "messages" in item
    return isinstance(item, list) and any(
        isinstance(x, Mapping) and "role" in x for x in item
    )


def read_conversations(file: File, notes: list[str]) -> list[Pair]:
    """Those in a file of `messages`, or of questions and answers; otherwise none."""
    table = structured_table(file) or delimited_table(file, 0.4)
    if table and table.form.startswith("JSON"):
        found = [(f"line {n}", x) for n, x in values_in(WRAPPING.sub("", file.text))]
        whole = found[0][1] if len(found) == 1 else None
        if isinstance(whole, list) and any(map(is_conversation, whole)):
            found = [(f"record {n}", x) for n, x in enumerate(whole, 1)]
        if any(is_conversation(x) for _, x in found):
            return [p for at, x in found for p in pairs_in(x, f"{file.name}, {at},")]
    if table and (pairs := answers_in(table)):
        notes += table.notes
        return pairs
    return []


def answers_in(table: Table) -> list[Pair]:
    """A table's header may stand below a title."""
    rows = [(0, table.labels), *table.rows] if table.labels else table.rows
    for i, (_, header) in enumerate(rows[:10]):
        labels = [normalize(label).lower().removesuffix("s") for label in header]
        known = [("message",)] * ("messages" in header) + [*HEADERS]
        columns = next((x for x in known if set(x) <= set(labels)), None)
        if columns and "text" not in labels:
            rows = [row for row in rows[i + 1 :] if any(map(normalize, row[1]))]
            break
    else:
        return []
    used, pairs = ("system", *columns), []
    if unused := [
        x for x, y in zip(header, labels, strict=True) if y and y not in used
    ]:
        table.note(f"left out the columns {listing(unused)}.")
    for n, cells in rows:
        where = f"{table.name}, {table.unit} {n},"
        if any(cells[len(labels) :]):
            raise InputError(f"{where} has too many cells. Put quotes around its text.")
        row = dict(zip(labels, cells, strict=False))
        turns: list[Any] = []
        for role, label in zip(ROLES, used, strict=False):
            if (cell := row.get(label, "")).startswith("#") and ERROR.fullmatch(cell):
                raise InputError(f"{where} has the error value {cell}. Correct it.")
            turns += turns_in(cell, role) if cell or role != "system" else []
        pairs += pairs_in(turns, where)
    return pairs


def turns_in(cell: str, role: str) -> Any:
    """A cell holds the text of a turn, or a list of turns in JSON or in Python."""
    for parse in (json.loads, ast.literal_eval) if cell.startswith("[{") else ():
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError):
            if is_conversation(turns := parse(cell)):
                return turns
    return [{"role": role, "content": cell}]
