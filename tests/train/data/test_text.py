"""What a language model reads: lines, the text in records, and given splits."""

import pytest

from support import runs
from support.files import ENGLISH, PAIRS, joined, json_lines, spreadsheet, zipped
from tinyattn.train import InputError
from tinyattn.train.data import load_text

CHAT = [
    [{"role": "user", "content": e}, {"role": "bot", "content": f}] for e, f in PAIRS
]


def lines(pairs):
    return sorted(line for _, line in pairs)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.jsonl",
            json_lines({"id": 1, "text": text, "by": "A B"} for text in ENGLISH),
        ),
        ("a.txt", json_lines({"sentence": text} for text in ENGLISH)),
        ("a.json", json_lines({"tokens": text.split()} for text in ENGLISH)),
        ("a.csv", spreadsheet([("label", "Text"), *enumerate(ENGLISH)])),
        ("export.txt", spreadsheet([("id", "text"), *enumerate(ENGLISH)])),
        ("b.csv", spreadsheet([text] for text in ["text", *ENGLISH])),
    ],
    ids=lambda value: value[:7],
)
def test_records_give_their_text(save, name, content):
    text = load_text([save(name, content)])
    assert lines(text.train + text.val + text.test) == sorted(ENGLISH)


@pytest.mark.parametrize(
    "content",
    [
        json_lines({"dialogue": turns} for turns in CHAT),
        json_lines({"title": e, "body": f} for e, f in PAIRS),
        joined(PAIRS),
    ],
    ids=["chat", "two texts", "columns"],
)
def test_other_records_are_refused(save, capsys, content):
    words = "train", "--model", "lm", "--data", save("chat", content)
    assert 'the header "text"' in runs.refusal(capsys, *words)


@pytest.mark.parametrize("pattern", ["{}.txt", "wiki.{}.tokens", "{}/part.txt"])
def test_given_splits_are_used_as_they_are(save, tmp_path, pattern):
    texts = {"train": "a\nb\nc", "valid": "d\ne", "test": "f"}
    members = {pattern.format(split): text for split, text in texts.items()}
    paths = [save(f"wiki/{name}", text) for name, text in members.items()]
    ways = [[str(tmp_path / "wiki")], [save("a.zip", zipped(members))]]
    for sources in [*ways, paths]:
        text = load_text(sources)
        splits = text.train, text.val, text.test
        assert ["".join(lines(split)) for split in splits] == ["abc", "de", "f"]


def test_a_test_file_beside_books_is_not_trained_on(save, tmp_path):
    save("emma.txt", "a\nb"), save("ulysses.txt", "c")
    save("test.txt", "d")
    text = load_text([str(tmp_path)])
    assert (lines(text.train + text.val), lines(text.test)) == (["a", "b", "c"], ["d"])
    save("basic training.txt", "e"), save("walden.txt", "f")
    with pytest.raises(InputError, match="most do not"):
        load_text([str(tmp_path)])


def test_a_text_of_any_length_can_be_scored(save, tmp_path):
    run = runs.train(tmp_path / "run", "lm", steps=1)
    two = ["The red cat eats.", "The dog sleeps."]
    found = run.evaluate(save("two.txt", "\n".join(two)))
    assert found["sentences"] == 2 and found == run.evaluate({"test": two})
    assert run.evaluate(save("one.txt", two[0]))["sentences"] == 1
    save("wiki/train.txt", "The cat."), save("wiki/test.txt", "\n".join(two))
    assert run.evaluate(tmp_path / "wiki") == found
    with pytest.raises(InputError, match="no text"):
        run.evaluate(save("none.txt", "\n"))
