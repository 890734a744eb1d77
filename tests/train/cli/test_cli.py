"""The commands, as a newcomer types them."""

import io
import json
import math
import shlex
import sys
from unittest import mock

import numpy as np
import pytest

from support import real_data
from support.runs import (
    PAIRS,
    as_flags,
    command,
    in_new_process,
    no_frills,
    refusal,
    tiny,
    train,
    write_pairs,
)
from tinyattn.models import search
from tinyattn.models.symbols import UNK
from tinyattn.train import InputError, cli, load
from tinyattn.train.cli import translate
from tinyattn.train.cli.train import draw_attention
from tinyattn.train.console import program
from tinyattn.train.data import toy
from tinyattn.train.pictures import heat

CAT, CHAT = "The red cat sleeps.", "Le chat rouge dort."
LEARN = {"width": 16, "ffn": 16, "dropout": 0, "lr": 0.03, "validations": 1}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The folder of a translator that has learned its little language."""
    out = tmp_path_factory.mktemp("runs") / "run"
    return train(out, "transformer", LEARN, steps=120, batch_tokens=400).path


@pytest.fixture(scope="module")
def lm(tmp_path_factory):
    text = tmp_path_factory.mktemp("runs") / "text.txt"
    text.write_text("".join(f"{english}\n" for english, _ in PAIRS), "utf-8")
    options = {"data": text, "steps": 80, "batch_tokens": 400}
    return train(text.parent / "lm", "lm", LEARN, **options).path


def test_training_ends_with_commands_that_work(tmp_path, capsys, monkeypatch):
    """On 20 pairs, with the default model, tokeniser and folder."""
    monkeypatch.chdir(tmp_path)
    words = ["--data", write_pairs(tmp_path / "a.tsv", PAIRS[:20]), "--steps", 2]
    out, err = command(capsys, "train", *words, "--set", "width=8", "hidden=8")
    assert "Gradient check passed" in err and "fused twins on" in err and "BLEU" in out
    written = {file.name for file in (tmp_path / "runs" / "bahdanau-a").iterdir()}
    assert written - {".lock"} == {  # on Windows, the lock's file is deleted
        *("model.safetensors", "resume.safetensors", "run.json", "metrics.jsonl"),
        *("curve.png", "attention.png", "seen.safetensors"),
    }
    suggested = out.partition("Next:\n")[2].splitlines()
    assert len(suggested) == 2
    for line in suggested:
        assert line.startswith(f"  {program()} ")
        command(capsys, *shlex.split(line.removeprefix(f"  {program()}")))


@pytest.mark.parametrize("flags", [[], ["--no-eval"]])
def test_train_prints_one_json_value(tmp_path, capsys, flags):
    words = ["--data", write_pairs(tmp_path / "a.tsv", PAIRS[::3] + PAIRS[1::3])]
    words += ["--out", tmp_path / "run", "--epochs", 2, *as_flags(tiny("cho")), *flags]
    with no_frills():
        found = json.loads(
            command(capsys, "train", "--model", "cho", "--json", *words)[0]
        )
    assert found["model"] == "cho" and found["steps"] == 2
    assert found["target_tokens"] == 2 * 26 * 6  # four words, a stop and EOS in each
    weights = load(tmp_path / "run").model.parameters()
    assert found["parameters"] == sum(w.size for w in weights)
    assert found["train_seconds"] > 0 and ("bleu" in found) == (not flags)


def test_every_line_in_gives_a_line_out(run, tmp_path, capsys):
    lines = [CAT, "", "   ", "cat " * 600, "x" * 20_000, CAT]
    (file := tmp_path / "in.txt").write_text("\r\n".join(lines), "utf-16", newline="")
    out, err = command(capsys, "translate", run, "--input", file)
    assert out.split("\n") == [CHAT, "", "", "", "", CHAT, ""]
    assert "Line 4 is over" in err and "Line 5 is over" in err
    out, _ = command(capsys, "translate", run, CAT, "--beam", 1, "", "--json")
    assert json.loads(out) == [CHAT, ""]


def test_a_pipe_is_utf8_whatever_the_locale_and_the_console(run):
    line = [sys.executable, "-m", "tinyattn", "translate", str(run)]
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    text = "The red cat runs very fast.\ncafé 猫\n".encode()
    done = in_new_process(line, text, PYTHONIOENCODING="cp1252", **locale)
    assert done.stdout.decode().splitlines()[0] == "Le chat rouge court très vite."
    assert "café, 猫" in done.stderr.decode() and done.returncode == 0


def test_typed_lines_are_answered_one_by_one(run, capsys, monkeypatch):
    class Keyboard(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdin", Keyboard(f"{CAT}\n\ncaf\udcc3\udca9\n"))
    out, err = command(capsys, "translate", run)
    assert out.startswith(f"{CHAT}\n\n") and "not know: café" in err


def test_unknown_words_are_named_whole_even_with_subwords(run, tmp_path, capsys):
    _, err = command(capsys, "translate", run, "The blue cat sings.", "The blue dog.")
    assert err == "This model does not know: blue, sings\n"
    subwords = train(tmp_path / "run", settings={"tokenizer": "subword"}, steps=1)
    assert subwords.system.unknown_words("The cats quiz a café.") == ["quiz", "café"]


def test_an_unknown_word_is_copied_from_the_source_and_a_marker_never(run):
    opened, text = load(run), "the Zorro cat ."
    pieces = opened.tokenizer.pieces(text)
    assert pieces == ["the", "Zorro", "cat", "<gap>", "."]
    ids = [*opened.tokenizer.encode("Le"), UNK, UNK]
    weights = np.zeros((4, 6))  # the last column is EOS
    weights[1, [5, 1]] = weights[2, [3, 2]] = 0.9, 0.1
    with mock.patch.object(search, "force", return_value=(0, {"alignment": weights})):
        assert opened.system.detokenize(text, ids) == "Le Zorro cat"


def test_the_n_best_are_ranked_by_the_scores_that_forcing_gives(run, capsys):
    words = ["translate", run, CAT, "", "--nbest", 3, "--length-penalty", 0]
    *rows, blank = (r.split("\t") for r in command(capsys, *words)[0].splitlines())
    assert [row[0] for row in rows] == ["1"] * 3 and blank == ["2", "nan", ""]
    scores, texts = [float(row[1]) for row in rows], [row[2] for row in rows]
    assert texts[0] == CHAT and len(set(texts)) == 3
    assert scores == sorted(scores, reverse=True)
    assert scores == pytest.approx([load(run).score(CAT, t) for t in texts], abs=1e-3)
    assert list(map(len, json.loads(command(capsys, *words, "--json")[0]))) == [3, 0]


def test_evaluate_scores_all_the_pairs_of_given_files(run, tmp_path, capsys):
    pairs = [(CAT, CHAT), ("The red dog eats.", "Un deux trois quatre cinq")]
    words = ["evaluate", run, "--json"]
    file = write_pairs(tmp_path / "a.tsv", pairs)
    found = json.loads(command(capsys, *words, "--data", file)[0])
    assert found.keys() == {
        "bleu",
        "chrf",
        "exact_match",
        "signature",
        "sentences",
        "perplexity",
    }
    assert found["bleu"] == pytest.approx(50) and found["sentences"] == 2
    assert found["exact_match"] == 50
    log_p = sum(load(run).score(*pair) for pair in pairs)
    assert found["perplexity"] == pytest.approx(math.exp(-log_p / 12), rel=1e-4)
    assert json.loads(command(capsys, *words, "--split", "val")[0])["sentences"] == 4


def test_a_named_corpus_is_read_in_the_direction_of_the_run(tmp_path):
    turned = tmp_path / "a.tsv"
    turned.write_text("fr\ten\n" + "".join(f"{b}\t{a}\n" for a, b in PAIRS), "utf-8")
    opened = train(tmp_path / "run", data=turned, steps=1)
    splits = [[mock.Mock(english=CAT, french=CHAT)]] * 3
    with (
        mock.patch.object(toy, "splits", return_value=splits),
        mock.patch.object(type(opened), "measure") as measure,
    ):
        opened.evaluate("toy")
    assert measure.call_args.args[0] == [(CHAT, CAT)]


def test_attention_has_a_row_for_each_word_of_a_given_translation(run):
    found = load(run).attention(CAT, "Le chien dort.")
    assert found.source == ["the", "red", "cat", "sleeps", ".", "</s>"]
    assert found.target == ["le", "chien", "dort", ".", "</s>"]
    assert found.weights.sum(axis=1) == pytest.approx(np.ones(5), rel=1e-5)


def test_a_language_model_goes_on_from_the_prompt(lm, capsys):
    def generate(*words):
        return json.loads(command(capsys, "generate", lm, *words, "--json")[0])

    lines = generate("The red", "--samples", 6, "--seed", 1)
    assert lines == generate("The red", "--samples", 6, "--seed", 1)
    assert len(set(lines)) > 1 and all(line.startswith("The red ") for line in lines)
    assert generate("--temperature", 0) == generate("--top-k", 1)
    assert generate("--temperature", 0)[0] in dict(PAIRS)
    assert generate("The Zorro")[0].startswith("The Zorro")
    likeliest = dict(generate("The red", "--next", 4))
    assert likeliest.keys() == {"cat", "dog", "fox", "wolf"}
    assert 0.5 < sum(likeliest.values()) <= 1


def test_a_language_model_is_scored_beside_a_trigram(lm, capsys):
    with no_frills():
        out, _ = command(capsys, "train", "--out", lm, "--resume")
    assert "trigram model's perplexity" in out and "tinyattn generate" in out
    assert load(lm).evaluate(lm.parent / "text.txt")["sentences"] == len(PAIRS)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("translate RUN a --beam 101", "from 1 to 100"),
        ("translate RUN a --beam 0", "from 1 to 100"),
        ("translate RUN a --nbest 3 --beam 2", "--nbest must be"),
        ("translate RUN a --length-penalty nan", "from 0 to 10"),
        ("translate RUN a --input b", "not both"),
        ("translate RUN --input absent.txt", "Cannot read absent.txt"),
        ("translate RUN a --explain", "Only rules"),
        ("translate RUN a --model luong", "transformer, not of luong"),
        ("translate absent a", "no run at absent"),
        ("translate LM a", "generate"),
        ("evaluate RUN --langs fr en", "--data"),
        ("evaluate LM --beam 2", "no beam"),
        ("attention RUN '' --out a.png", "empty"),
        ("attention RUN cat --out a.doc", ".png"),
        ("generate RUN", "--model lm"),
        ("generate LM --temperature -1", "temperature"),
        ("generate LM --next 0", "--next is 0"),
        ("gradcheck --model rules", "no gradients"),
        ("gradcheck --fused --order 2", "no second derivatives"),
    ],
)
def test_a_mistake_exits_with_2_and_names_the_fix(run, lm, capsys, line, message):
    words = [{"RUN": run, "LM": lm}.get(word, word) for word in shlex.split(line)]
    assert message in refusal(capsys, *words)


def test_too_much_input_is_refused(run, capsys, monkeypatch):
    monkeypatch.setattr(translate, "MAX_INPUT", 100)
    assert "in parts" in refusal(capsys, "translate", run, "--input", run / "run.json")


def test_a_files_name_is_not_translated_as_a_sentence(run, capsys):
    assert "Write --input" in refusal(capsys, "translate", run, run / "run.json")


def test_python_wants_a_list_of_sentences(run):
    with pytest.raises(InputError, match="list of sentences"):
        load(run).translate(CAT)
    assert load(run).translate([]) == []


def test_no_words_at_all_show_the_help(capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main([])
    assert "translate" in capsys.readouterr().out


def test_the_data_command_reads_the_sonnets(capsys):
    real_data("sonnets")
    report = json.loads(command(capsys, "data", "sonnets", "--json")[0])
    assert report["pairs"] == sum(report["splits"].values()) > 2000
    assert "source" not in command(capsys, "data", "sonnets")[0]


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("train --lr 0.1 --steps 5", "--set lr=0.1"),
        ("train --label-smoothing=0", "--set label_smoothing=0"),
        ("train --model luong --reverse --width 8", "--set reverse=true"),
        ("gradcheck --model transformer --heads", "--set heads=VALUE"),
    ],
)
def test_a_setting_given_as_a_flag_is_told_its_spelling(line, advice, capsys):
    assert refusal(capsys, *line.split()).endswith(advice)


def test_training_ends_by_drawing_the_alignment_alone(tmp_path):
    trained = train(tmp_path / "run", "transformer", steps=1)
    with no_frills(), mock.patch.object(heat, "drawn") as figure:
        draw_attention(trained, CAT)
    assert list(figure.call_args.args[0]) == ["alignment"]


@pytest.mark.parametrize("name", ["notes.html", "photo.png", "logo.svg"])
def test_attention_replaces_only_its_own_pictures(run, tmp_path, capsys, name):
    (mine := tmp_path / name).write_bytes(b"mine")
    words = "attention", run, "The red cat sleeps.", "--layer", 1, "--head", 1, "--out"
    assert "exists already" in refusal(capsys, *words, mine)
    assert mine.read_bytes() == b"mine"
    for _ in range(2):
        command(capsys, *words, mine.with_stem("new"))
