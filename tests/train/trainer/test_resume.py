"""Whatever stops a run, it goes on to the very weights of a run that never stopped."""

import errno
import os
import random
import signal
import subprocess
import time
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import pytest

from support.runs import (
    PAIRS,
    as_flags,
    assert_same_run,
    command,
    environment,
    in_new_process,
    log,
    no_frills,
    program,
    resume,
    tiny,
    train,
    write_pairs,
)
from tinyattn.train import InputError, load, recording
from tinyattn.train.store import folder as files
from tinyattn.train.store import storage
from tinyattn.train.trainer import loop
from tinyattn.train.trainer.sharding import Stepper


class Killed(BaseException):
    """Stands in for a kill: nothing in the trainer catches it."""


@contextmanager
def before_each_step(action):
    real = Stepper.step

    def step(self, batch, number, rate):
        action(number)
        return real(self, batch, number, rate)

    with mock.patch.object(Stepper, "step", step):
        yield


def signal_at(step, number=signal.SIGINT):
    return before_each_step(lambda now: now == step and signal.raise_signal(number))


def stop_at(step, out, *arguments, **options):
    with signal_at(step), pytest.raises(KeyboardInterrupt):
        train(out, *arguments, **options)


def steps_saved(out):
    return storage.read(out / files.RESUME)[1]["progress"]["steps"]


@pytest.fixture
def frequent(monkeypatch):
    """Validate and log within a few steps, and go by val however small it is."""
    monkeypatch.setattr(loop, "LOG_STEPS", 3)
    monkeypatch.setattr(recording, "VALIDATION_GAP", 1)
    monkeypatch.setattr(recording, "FEW_PAIRS", 0)


def test_a_new_process_goes_on_in_mid_epoch_with_the_same_dropout(tmp_path):
    train(tmp_path / "whole", steps=7)
    stop_at(3, tmp_path / "cut", steps=7)
    assert steps_saved(tmp_path / "cut") == 3
    line = program("train", "--out", tmp_path / "cut", "--resume", "--no-eval")
    assert b"from step 3" in in_new_process(line).stderr
    assert_same_run(tmp_path / "whole", tmp_path / "cut")


@pytest.mark.parametrize(
    ("model", "settings", "options"),
    [
        ("luong", {"attention": "hard"}, {"steps": 8}),
        ("transformer", {"average": 3, "validations": 4}, {"steps": 8}),
        ("bahdanau", {"optimizer": "adadelta"}, {"epochs": 1.5, "seed": 7}),
        (
            "cho",
            {"optimizer": "sgd", "schedule": "halving"},
            {"steps": 8, "workers": 3},
        ),
    ],
)
def test_resuming_forgets_nothing(tmp_path, frequent, model, settings, options):
    settings = {"validations": 2} | settings
    train(tmp_path / "whole", model, settings, **options)
    stop_at(4, tmp_path / "cut", model, settings, **options)
    with signal_at(7), pytest.raises(KeyboardInterrupt):
        resume(tmp_path / "cut")
    resume(tmp_path / "cut")
    assert_same_run(tmp_path / "whole", tmp_path / "cut")


def test_an_epoch_shows_every_pair_once(tmp_path):
    with mock.patch.object(Stepper, "step", return_value=(1, 1)) as step:
        train(tmp_path / "run", epochs=2)
    seen = [str(pair) for call in step.call_args_list for pair in call.args[0]]
    assert len(seen) == 80 and len(set(seen[:40])) == len(set(seen[40:])) == 40
    assert seen[:40] != seen[40:]


def test_the_saved_model_is_the_mean_of_the_last_checkpoints(tmp_path, frequent):
    with mock.patch.object(recording.scores, "bleu", side_effect=[1, 2, 3, 4]):
        run = train(
            tmp_path / "run", settings={"average": 2, "validations": 3}, steps=6
        )
    arrays, _ = storage.read(tmp_path / "run" / files.RESUME)
    before, last = (arrays[f"snapshot {i}/W_c.weight"] for i in (0, 1))
    assert (last == arrays["weights/W_c.weight"]).all() and (last != before).any()
    assert run.model.W_c.weight.numpy() == pytest.approx((before + last) / 2)


def test_a_worse_model_does_not_replace_the_best_after_resuming(tmp_path, frequent):
    out = tmp_path / "run"
    with mock.patch.object(recording.scores, "bleu", side_effect=[10, 30, 20, 5]):
        stop_at(5, out, settings={"validations": 4}, steps=8)
        best = (out / files.MODEL).read_bytes()
        run = resume(out)
    assert (out / files.MODEL).read_bytes() == best
    assert [row["val_bleu"] for row in log(out) if "val_bleu" in row] == [10, 30, 20, 5]
    assert run.score(*PAIRS[0]) == load(out).score(*PAIRS[0])


@contextmanager
def clock(seconds_in_step):
    """Time passes only in steps."""
    now = [0.0]
    clock = SimpleNamespace(monotonic=lambda: sum(now))
    with (
        mock.patch.object(loop, "time", clock),
        mock.patch.object(recording, "time", clock),
        before_each_step(lambda step: now.append(seconds_in_step(step))),
    ):
        yield


def test_a_run_of_minutes_resumes_with_the_time_it_had_left(tmp_path):
    with clock(lambda step: 6):
        stop_at(4, tmp_path / "run", minutes=1)
    with clock(lambda step: 12):
        summary = resume(tmp_path / "run").summary
    assert (summary["steps"], summary["train_seconds"]) == (4 + 3, 60)


def test_a_closed_lid_spends_no_minutes(tmp_path):
    with clock(lambda step: 8 * 3600 if step == 3 else 6):
        assert train(tmp_path / "run", minutes=1).summary["steps"] == 10


def test_a_larger_budget_extends_a_finished_run(tmp_path, capsys):
    constant = {"schedule": "constant"}
    whole = train(tmp_path / "whole", settings=constant, steps=6)
    train(tmp_path / "run", settings=constant, steps=3)
    assert resume(tmp_path / "run").summary["steps"] == 3
    assert "budget is spent" in capsys.readouterr().err
    assert resume(tmp_path / "run", steps=6).score(*PAIRS[0]) == whole.score(*PAIRS[0])
    assert resume(tmp_path / "run", epochs=2).summary["steps"] == 10


def test_a_change_is_applied_or_refused_but_never_ignored(tmp_path, capsys):
    out = tmp_path / "run"
    train(out, steps=2)
    before = {file.name: file.read_bytes() for file in out.iterdir()}
    for change, named in [
        ({"settings": {"dropout": 0.5}}, "dropout from 0.2 to 0.5"),
        ({"settings": {"lr": 1}}, "lr from 0.02 to 1"),
        ({"seed": 3}, "seed from 0 to 3"),
        ({"batch_tokens": 99}, "batch-tokens from 64 to 99"),
        ({"init": out}, "init from"),
        ({"model": "cho"}, "luong, not of cho"),
        ({"langs": ["fr", "en"]}, "data is not"),
        ({"data": write_pairs(tmp_path / "less.tsv", PAIRS[1:])}, "data is not"),
    ]:
        with pytest.raises(InputError, match=named):
            resume(out, steps=4, **change)
    assert before == {file.name: file.read_bytes() for file in out.iterdir()}

    moved = (tmp_path / "pairs.tsv").rename(tmp_path / "moved.tsv")
    resume(out, steps=3, workers=2, plain=True, data=moved, settings={"width": 8})
    assert "workers: 2, plain code" in capsys.readouterr().err
    assert resume(out).plan.workers == 2
    assert "fused twins on" in capsys.readouterr().err  # --plain held for one command


def test_without_its_resume_file_a_run_is_not_started_over(tmp_path):
    train(tmp_path / "run", steps=2)
    (tmp_path / "run" / files.RESUME).unlink()
    with pytest.raises(InputError, match="no resume.safetensors.*--init"):
        resume(tmp_path / "run", steps=4)


def test_a_run_that_dies_at_any_write_ends_the_same(tmp_path, frequent):
    """The writer dies after 10 bytes: of the plan, of the first save, and so on."""
    options = {"settings": {"validations": 2, "average": 2}, "steps": 2}
    with mock.patch.object(os, "replace", wraps=os.replace) as renames:
        train(tmp_path / "whole", **options)
    assert renames.call_count > 10
    for fatal in range(renames.call_count):
        out, done, real = tmp_path / f"cut-{fatal}", [], os.replace

        def rename(draft, path, fatal=fatal, done=done, real=real):
            if len(done) == fatal:
                draft.write_bytes(draft.read_bytes()[:10])
                raise Killed
            done.append(real(draft, path))

        with mock.patch.object(os, "replace", rename), pytest.raises(Killed):
            train(out, **options)
        if (out / files.MODEL).exists():
            load(out)
        train(out, resume=True, **options)
        assert_same_run(tmp_path / "whole", out)


SIGNALS = [x for x in signal.Signals if x.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_saves_and_says_how_to_go_on(tmp_path, capsys, request, number):
    out, handler = tmp_path / "my run", signal.default_int_handler
    before = signal.signal(number, handler)  # under nohup, SIGHUP would be ignored
    request.addfinalizer(lambda: signal.signal(number, before))
    words = ["--data", write_pairs(tmp_path / "a.tsv"), *as_flags(tiny("bahdanau"))]
    with signal_at(2, number), no_frills():
        _, err = command(capsys, "train", "--out", out, *words, status=130)
    assert f'tinyattn train --out "{out}" --resume' in err
    assert steps_saved(out) == 2 and len(load(out).translate(["The cat."])) == 1
    assert signal.getsignal(number) == handler


def test_a_second_ctrl_c_stops_at_once_and_frees_the_folder(tmp_path):
    with signal_at(2), signal_at(2), pytest.raises(KeyboardInterrupt):
        train(tmp_path / "run", steps=3)
    assert not (tmp_path / "run" / files.RESUME).exists()
    assert resume(tmp_path / "run").summary["steps"] == 3


def test_a_full_disk_leaves_the_last_good_state(tmp_path):
    train(tmp_path / "whole", steps=6)
    stop_at(3, out := tmp_path / "run", steps=6)
    full = OSError(errno.ENOSPC, "No space left on device")
    with (
        mock.patch.object(os, "fsync", side_effect=[None, None, full]),
        pytest.raises(InputError, match="resume.safetensors: No space.*--resume"),
    ):
        resume(out)
    assert steps_saved(out) == 3 and not list(out.glob("*.partial"))
    resume(out)
    assert_same_run(tmp_path / "whole", out)


def test_saves_are_periodic(tmp_path):
    def die(step):
        if step == 9:
            raise Killed

    with clock(lambda step: 6), before_each_step(die), pytest.raises(Killed):
        train(tmp_path / "run", steps=40)
    assert steps_saved(tmp_path / "run") == 6  # the first step after 30 seconds


@pytest.mark.skipif(
    not os.environ.get("TINYATTN_REQUIRE_ALL"),
    reason="slow; TINYATTN_REQUIRE_ALL runs it",
)
@pytest.mark.slow
def test_a_run_killed_at_twenty_random_moments_ends_the_same(tmp_path):
    settings = tiny("luong", attention="hard", average=3, validations=20)
    words = ["train", "--model", "luong", "--data", write_pairs(tmp_path / "a.tsv")]
    words += ["--steps", 200, "--batch-tokens", 64, "--workers", 2, "--no-eval"]
    setup = (
        "from tinyattn.train import recording as r\n"
        "r.SAVE_SECONDS, r.VALIDATION_GAP, r.FEW_PAIRS = 0, 1, 0"
    )

    def line(name):
        out = ["--out", tmp_path / name, "--resume"]
        return program(*words, *as_flags(settings), *out, setup=setup)

    assert in_new_process(line("whole")).returncode == 0
    moments, out = random.Random(0), tmp_path / "cut"
    stopped_at = []
    for _ in range(20):
        with subprocess.Popen(
            line("cut"), env=environment(), stderr=subprocess.PIPE
        ) as process:
            assert any(b"Data:" in said for said in process.stderr)
            # Going by steps and not by the clock, no machine can finish too soon.
            goal = max(stopped_at, default=0) + moments.randrange(7)
            while progress(out) < goal and process.poll() is None:
                time.sleep(0.005)
            time.sleep(moments.uniform(0, 0.03))
            assert process.poll() is None
            process.kill()
        stopped_at.append(progress(out))
    print("Killed after the saves of steps", stopped_at)
    assert in_new_process(line("cut")).returncode == 0
    assert_same_run(tmp_path / "whole", tmp_path / "cut")


def progress(out):
    return steps_saved(out) if (out / files.RESUME).exists() else 0
