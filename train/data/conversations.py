"""Conversations for a language model, as a pair for each answer.

The target is the answer. The source is the first question, and if more than that was
said before the answer, it goes on with a separator and all those turns as JSON.
"""

import json
from collections.abc import Mapping
from typing import Any, TypeAlias

from ..errors import InputError
from .formats.columns import Pair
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


def checked(turns: Any, where: str = "The conversation") -> Turns:
    for turn in turns if isinstance(turns, list) and turns else [turns]:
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


def read_conversations(file: File) -> list[Pair]:
    """Those in a file of `messages`, or of questions and answers; otherwise none."""
    table = structured_table(file) or delimited_table(file, 0.4)
    if table and table.form.startswith("JSON"):
        found = [(f"line {n}", x) for n, x in values_in(WRAPPING.sub("", file.text))]
        whole = found[0][1] if len(found) == 1 else None
        if isinstance(whole, list) and any(map(is_conversation, whole)):
            found = [(f"record {n}", x) for n, x in enumerate(whole, 1)]
        if any(is_conversation(x) for _, x in found):
            return [p for at, x in found for p in pairs_in(x, f"{file.name}, {at},")]

    return answers_in(table) if table else []


def answers_in(table: Table) -> list[Pair]:
    """A table's header may stand below a title."""
    rows = [(0, table.labels), *table.rows] if table.labels else table.rows
    for i, (_, header) in enumerate(rows[:10]):
        labels = [normalize(label).lower().removesuffix("s") for label in header]
        columns = next((both for both in HEADERS if set(both) <= set(labels)), None)
        if columns and "text" not in labels:
            rows = [row for row in rows[i + 1 :] if any(map(normalize, row[1]))]
            break
    else:
        return []
    pairs = []
    for n, cells in rows:
        where = f"{table.name}, {table.unit} {n},"
        if any(cells[len(labels) :]):
            raise InputError(f"{where} has too many cells. Put quotes around its text.")
        row = dict(zip(labels, cells, strict=False))
        said = zip(ROLES, (row.get(x, "") for x in ("system", *columns)), strict=True)
        turns = [{"role": r, "content": x} for r, x in said if x or r != "system"]
        pairs += pairs_in(turns, where)
    return pairs
