"""Learning from conversations, and holding one."""

import csv
import io
import json
import sys
from unittest import mock

import numpy as np
import pytest

from support import optional, runs
from support.published import publish
from tinyattn.train import fit, load
from tinyattn.train.cli import chat as chat_command
from tinyattn.train.data import load_text
from tinyattn.train.errors import InputError
from tinyattn.train.systems.chatting import Chat

FACTS = [(f"Who is {en}?", f"Le {fr},\n  oui.") for en, fr in runs.ANIMALS.items()]


def said(*texts, system=None):
    roles = ["user", "assistant"] * len(texts)
    turns = [{"role": r, "content": x} for r, x in zip(roles, texts, strict=False)]
    return [{"role": "system", "content": system}] * bool(system) + turns


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def table(rows, **options):
    csv.writer(file := io.StringIO(), **options).writerows(rows)
    return file.getvalue()


def tune(out, **options):
    with runs.no_frills():
        return fit(**{"out": out, "steps": 1, "workers": 1} | options)


@pytest.mark.parametrize(
    "content",
    [
        json_lines({"id": 1, "messages": said(*fact)} for fact in FACTS),
        json_lines(said(*fact) for fact in FACTS),
        json.dumps([{"messages": said(*fact)} for fact in FACTS], indent=1),
        json_lines({"completion": a, "prompt": q} for q, a in FACTS),
        table([("id", "Questions", "Answers"), *((1, *fact) for fact in FACTS), ()]),
        table([("answer", "question"), *(fact[::-1] for fact in FACTS)], delimiter=";"),
        table([("Our facts",), (), ("prompt", "completion"), *FACTS], delimiter="\t"),
        json_lines({"prompt": said(q), "completion": said(q, a)[1:]} for q, a in FACTS),
        table([("id", "messages"), *((1, json.dumps(said(*x))) for x in FACTS)]),
    ],
    ids=range(9),
)
def test_every_form_gives_the_same_answers_and_few_are_all_trained_on(
    tmp_path, content
):
    (tmp_path / "data").write_text(content, "utf-8-sig", newline="")
    corpus = load_text([str(tmp_path / "data")])
    assert (corpus.train, corpus.val, corpus.test) == (FACTS, [], [])


def test_parquet_and_excel_give_the_same_answers_and_tell_what_is_left_out(tmp_path):
    arrow, parquet = optional("pyarrow"), optional("pyarrow.parquet")
    columns = {"topic": ["x"] * 4, "messages": [said(*fact) for fact in FACTS]}
    parquet.write_table(arrow.table(columns), tmp_path / "a.parquet")
    book = optional("openpyxl").Workbook()
    for row in ("topic", "question", "answer"), *(("x", *fact) for fact in FACTS):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    for path in tmp_path.iterdir():
        corpus = load_text([str(path)])
        assert corpus.train == FACTS and "left out the columns topic" in corpus.notes[0]
    book.active.append(("x", "Who?", "#N/A"))
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="row 6, has the error value #N/A"):
        load_text([str(tmp_path / "a.xlsx")])


@pytest.mark.parametrize("wrap", [list, lambda x: {"a": "A", "b": "B", "messages": x}])
def test_conversations_are_never_read_as_a_translators_pairs(tmp_path, capsys, wrap):
    path = tmp_path / "chats.jsonl"
    path.write_text(json_lines(wrap(said(*fact)) for fact in FACTS), "utf-8")
    assert "--model lm" in runs.refusal(capsys, "data", path)
    out, _ = runs.command(capsys, "data", path, "--model", "lm")
    assert "answers    4" in out and "\n".join(FACTS[0]) in out


def test_the_answers_of_one_conversation_stay_in_one_split(tmp_path):
    records = ({"messages": said(f"q{i}", f"{i}", "And?", f"{i}")} for i in range(100))
    (tmp_path / "data").write_text(json_lines(records), "utf-8")
    corpus = load_text([str(tmp_path / "data")])
    found = [{a for _, a in x} for x in (corpus.train, corpus.val, corpus.test)]
    assert list(map(len, found)) == [80, 10, 10] and len(corpus.train) == 160


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"messages": "Hello"}, "list of turns"),
        ({"messages": [{"from": "human", "value": "Hello"}]}, "list of turns"),
        ({"text": "Hello"}, "list of turns"),
        ({"messages": said("Hello")}, "an assistant's after it"),
        ({"messages": said("Hello", " ")}, "no text for the assistant"),
        ({"messages": said("a", "b") + said("a", "c")[1:]}, "no question before it"),
        ({"messages": [{"role": "bot", "content": "Hi"}]}, "role 'bot'"),
    ],
)
def test_a_malformed_conversation_is_refused_by_its_line(tmp_path, record, message):
    path = tmp_path / "chats.jsonl"
    path.write_text(json_lines([{"messages": said(*FACTS[0])}, record]), "utf-8")
    with pytest.raises(InputError, match=f"line 2, .*{message}"):
        load_text([str(path)])


@pytest.mark.parametrize("name", ["gpt2", "llama"])
def test_the_loss_is_that_of_the_answers_in_transformers(tmp_path, name):
    torch, transformers = optional("torch"), optional("transformers")
    folder, turns = publish(tmp_path / name, name), said("The", "Le", "cat", "chat")
    turns = said(system="A") + turns
    run, total, count = load(folder), 0, 0
    theirs = transformers.AutoModelForCausalLM.from_pretrained(folder).eval()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json"),
        bos_token="<start>",
        eos_token="<end>",
        chat_template=run.system.template,
    )
    for i in 2, 4:
        given = tokenizer.apply_chat_template(turns[:i], add_generation_prompt=True)
        given, answer = (
            given["input_ids"],
            [
                *tokenizer.backend_tokenizer.encode(
                    turns[i]["content"], add_special_tokens=False
                ).ids,
                1,
            ],
        )
        labels = torch.tensor([[-100] * len(given) + answer])
        with torch.no_grad():
            found = theirs(torch.tensor([given + answer]), labels=labels)
        total, count = total + found.loss.item() * len(answer), count + len(answer)
        np.testing.assert_allclose(
            run.logits(turns[:i]), found.logits[0, : len(given)], atol=1e-4
        )
    scores = run.evaluate([turns])
    assert (scores["loss"], scores["tokens"]) == (
        pytest.approx(total / count, 1e-5),
        count,
    )


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    """An lm that learned synthetic running text, and then the facts."""
    folder = tmp_path_factory.mktemp("student")
    text = {"train": [*map(" ".join, runs.PAIRS), "Who is? oui,"] * 3}
    shape = {"block_size": 40, "tokenizer": "char", "width": 32, "layers": 1, "ffn": 64}
    base = tune(folder / "base", model="lm", data=text, settings=shape, steps=30)
    options = {"data": FACTS, "steps": 200, "settings": {"lr": 0.02}}
    return tune(folder / "tuned", init=base.path, **options)


def typing(monkeypatch, *lines):
    text = "".join(f"{line}\n" for line in lines)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def test_a_students_own_model_answers_every_question_of_one_chat(
    student, capsys, monkeypatch
):
    typing(monkeypatch, *(question for question, _ in FACTS))
    out, err = runs.command(capsys, "chat", student.path)
    assert out == "".join(f"{answer}\n" for _, answer in FACTS)
    assert err.count("does not read older turns") == 1
    alone = load(student.path / "model.safetensors")
    assert alone.generate([FACTS[0][0], said(FACTS[1][0])]) == [a for _, a in FACTS[:2]]


def test_a_run_without_held_out_answers_says_so(student, capsys, tmp_path):
    assert "val_loss" not in student.summary
    assert "held nothing out" in runs.refusal(capsys, "evaluate", student.path)
    with runs.no_frills():
        words = "train", "--init", student.path, "--steps", 1, "--out", tmp_path
        assert "no held-out score" in runs.command(capsys, *words)[0]


def test_an_example_longer_than_the_context_is_refused(student, tmp_path):
    with pytest.raises(InputError, match="'Who is cat.'.* at most 40.*block_size"):
        tune(tmp_path / "run", init=student.path, data=[(FACTS[0][0], "Le chat " * 5)])
    data = {"train": FACTS, "val": FACTS, "test": [(FACTS[0][0], "Le chat " * 5)]}
    with pytest.raises(InputError, match="at most 40"):
        tune(tmp_path / "run", init=student.path, data=data)
    assert not (tmp_path / "run" / "run.json").exists()


def test_a_whole_conversation_can_be_scored_and_looked_into(student):
    (question, answer), turns = FACTS[0], said(*FACTS[0])
    *_, end = log_p = [x for _, x in student.log_probs(turns)]
    expected = student.score(said(question), answer) + end
    assert sum(log_p[-len(answer) - 1 :]) == pytest.approx(expected, abs=1e-4)
    assert len(student.attention(turns).weights) == len(student.logits(turns))


def test_a_changed_model_is_saved_as_a_new_run_and_replaces_none(tmp_path):
    options = {"init": publish(tmp_path / "gpt2", "gpt2"), "settings": {"lora": 2}}
    run = load(tune(tmp_path / "old", data=FACTS, **options).path)
    before = run.logits(said("a"))
    for p in run.model.parameters():
        p.data += 0.1 * p.requires_grad
    run.save(tmp_path / "new")
    with pytest.raises(InputError, match="holds a run already"):
        run.save(run.path)
    old, new = load(run.path), load(tmp_path / "new")
    np.testing.assert_array_equal(old.logits(said("a")), before)
    np.testing.assert_allclose(new.logits(said("a")), run.logits(said("a")), atol=1e-5)
    assert np.abs(new.logits(said("a")) - before).max() > 0.01
    assert new.corpus.train == FACTS


def test_a_tuning_on_conversations_resumes_exactly(tmp_path):
    options = {"init": publish(tmp_path / "gpt2", "gpt2"), "settings": {"lora": 2}}
    options |= {"data": [said("a", "b", "c", "d"), *FACTS]}
    options["settings"] |= {"schedule": "constant"}
    whole = tune(tmp_path / "whole", steps=4, **options)
    tune(tmp_path / "part", steps=2, **options)
    resumed = runs.resume(tmp_path / "part", steps=4)
    np.testing.assert_array_equal(resumed.logits(said("a")), whole.logits(said("a")))
    assert resumed.plan.template == whole.plan.template != ""


def test_the_cached_chat_equals_the_uncached_and_reads_each_token_once(tmp_path):
    run, read = load(publish(tmp_path / "llama", "llama")), []
    run.model.special = run.model.special._replace(
        not_drawn=tuple(
            i for i in range(320) if run.tokenizer.piece(i) not in [*"0123"]
        )
    )  # so that an answer is cut into the same tokens when it is read again
    chat, decode = Chat(run.system, said(system="Be brief."), {}, 5), run.model.decode
    run.model.decode = lambda state, ids: read.append(ids.size) or decode(state, ids)
    for question in "The cat", "Le <end> chien", "A fox":
        chat.ask(question, lambda _: None)
    turns, count = chat.opening + chat.turns, sum(read)
    assert count == len(run.logits(turns[:-1])) + 4
    for i in 2, 4, 6:
        assert run.generate(turns[:i], max_tokens=5) == turns[i]["content"]


def test_a_chat_survives_ctrl_c_an_overlong_turn_and_a_full_context(
    tmp_path, capsys, monkeypatch
):
    folder, shown = publish(tmp_path / "llama", "llama", max_position_embeddings=90), []

    def interrupted_once(text):
        shown.append(text)
        if len(shown) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(chat_command, "show", interrupted_once)
    typing(monkeypatch, "The cat", "dog " * 200, *["The fox"] * 4)
    words = "chat", folder, "--max-tokens", 4, "--system", "Le"
    out, err = runs.command(capsys, *words, status=2)
    assert out == "\n" * 6 and len(shown) > 4
    assert "Stopped" in err and "at most 90" in err and "no longer fit" in err


def test_a_second_ctrl_c_ends_a_chat_that_reads_a_pipe(student, capsys, monkeypatch):
    monkeypatch.setattr(chat_command, "show", mock.Mock(side_effect=KeyboardInterrupt))
    typing(monkeypatch, *(question for question, _ in FACTS))
    _, err = runs.command(capsys, "chat", student.path, status=130)
    assert err.count("The conversation goes on") == 1


def test_what_is_no_conversation_is_refused(tmp_path):
    folder = publish(tmp_path / "llama", "llama")
    strict = "{{ raise_exception('No system role') if messages[0].role == 'system' }}"
    (folder / "chat_template.jinja").write_text(strict, "utf-8")
    for turns, message in [
        (said("Hi", system="Be brief."), "refuses that: No system role"),
        (said("Hi", "Hello"), "end with a turn of the user"),
        (said("Hi")[0], "list of turns"),
        ([*said("Hi"), "Hello"], "list of turns"),
    ]:
        with pytest.raises(InputError, match=message):
            load(folder).generate(turns)
    with pytest.raises(InputError, match="Only a language model"):
        tune(tmp_path / "run", model="luong", data=[said("a", "b", "c", "d")])


def test_a_tuned_model_reads_as_many_turns_as_it_learned(tmp_path, capsys, monkeypatch):
    folder = publish(tmp_path / "llama", "llama")
    run = tune(tmp_path / "run", init=folder, data=[said("a", "b", "c", "d")])
    for flags, first in ([], 2), (["--all-turns"], 0):
        typing(monkeypatch, "The cat", "A fox", "Le chien")
        words = "chat", run.path, "--json", "--max-tokens", 6, *flags
        turns = json.loads(runs.command(capsys, *words)[0])
        answers = [run.generate(turns[i:5], max_tokens=6) for i in (first, 2 - first)]
        assert turns[5]["content"] == answers[0] != answers[1]
