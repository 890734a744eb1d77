"""A print or a breakpoint in a textbook function is reached on the real batches."""

import bdb
import inspect
import sys
import threading
from itertools import groupby
from pathlib import Path

import pytest

from support import ROOT
from support.runs import PAIRS, in_new_process, train
from tinyattn import nn
from tinyattn.models import Luong, search
from tinyattn.train import load
from tinyattn.train.trainer import machine, step

WHY = "The plain code runs, because it prints or a debugger is watching it."


def edit(monkeypatch, function, line):
    """Add a first line to the function's code, as a reader would in its file."""
    plain = inspect.unwrap(function)
    source = inspect.getsource(plain)
    head, quotes, body = source[source.index("def ") :].rpartition('"""\n')
    scope = dict(plain.__globals__)
    exec(f"{head}{quotes}    {line}\n{body}", scope)
    monkeypatch.setattr(plain, "__code__", scope[plain.__name__].__code__)


def calls_by_step(out, count, model="transformer"):
    """How much `count()` grows in each of three steps with two shards."""
    totals = []
    train(out, model, steps=4, workers=2, callback=lambda _: totals.append(count()))
    return [b - a for a, b in zip(totals, totals[1:], strict=False)]


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_print_fires_in_every_step(tmp_path, monkeypatch, capsys, stream):
    edit(monkeypatch, nn.attend, f"print('seen', file=__import__('sys').{stream})")
    said = []

    def count():
        said.extend(capsys.readouterr())
        return "".join(said).count("seen")

    assert calls_by_step(tmp_path / "run", count) == [6, 6, 6]  # three layers a shard
    assert count() and "".join(said).count(WHY) == 1
    load(tmp_path / "run").translate(["The red cat sleeps."])
    out, err = capsys.readouterr()
    assert WHY in err and (out + err).count("seen") > 10


@pytest.mark.parametrize(
    ("function", "rows", "calls"),
    [(nn.attend, "scores", 6), (step.loss_and_gradients, "batch", 2)],
)
def test_a_breakpoint_first_stops_on_a_real_batch_in_this_thread(
    tmp_path, monkeypatch, function, rows, calls
):
    edit(monkeypatch, function, f"breakpoint(len({rows}))")
    stops = []
    hook = lambda rows: stops.append((rows, threading.current_thread()))  # noqa: E731
    monkeypatch.setattr(sys, "breakpointhook", hook)
    assert calls_by_step(tmp_path / "run", lambda: len(stops)) == [calls] * 3
    assert stops[0][0] > 2  # the checks have two sentences
    assert {thread for _, thread in stops} == {threading.current_thread()}


def test_a_debugger_stops_in_every_step_and_changes_no_result(tmp_path, capsys):
    stops, code = [], inspect.unwrap(nn.attend).__code__

    class Debugger(bdb.Bdb):
        def dispatch_call(self, frame, argument):
            stops.extend([1] * (frame.f_code is code))

    Debugger().set_trace()
    try:
        found = calls_by_step(tmp_path / "run", lambda: len(stops))
    finally:
        sys.settrace(None)
    assert found == [6, 6, 6] and capsys.readouterr().err.count(WHY) == 1
    fast = train(tmp_path / "fast", "transformer", steps=4, workers=2)
    expected = pytest.approx(fast.score(*PAIRS[0]), rel=1e-4)
    assert load(tmp_path / "run").score(*PAIRS[0]) == expected


PDB = """
import inspect, pathlib, pdb, sys
from support.runs import PAIRS, tiny
from tinyattn import nn
from tinyattn.train import fit
code, debugger = inspect.unwrap(nn.attend).__code__, pdb.Pdb(readrc=False)
debugger.set_break(code.co_filename, code.co_firstlineno, funcname="attend")
options = {"settings": tiny("transformer"), "workers": 2, "steps": 1}
debugger.runcall(fit, "transformer", PAIRS, out=sys.argv[1], **options)
"""


def test_pdb_first_stops_on_a_real_batch(tmp_path):
    typed = b"continue\np 'rows', len(scores)\nquit\n"
    done = in_new_process([sys.executable, "-c", PDB, tmp_path / "run"], typed)
    assert b"('rows', 20)" in done.stdout and WHY.encode() in done.stderr


def test_a_breakpoint_in_the_beam_search_stops_in_this_thread(tmp_path, monkeypatch):
    path, threads = train(tmp_path / "run", steps=1).path, set()
    edit(monkeypatch, search.beam_search_one, "breakpoint()")
    monkeypatch.setattr(
        sys, "breakpointhook", lambda: threads.add(threading.get_ident())
    )
    monkeypatch.setattr(machine, "cores", lambda: 2)
    run = load(path)
    run.system.search_tokens = 1  # so that each sentence is a batch
    run.translate(["The cat.", "The dog."], beam=1)
    assert threads == {threading.get_ident()}


def test_a_print_in_the_plain_beam_search_fires(tmp_path, monkeypatch, capsys):
    run = train(tmp_path / "run", steps=1)
    edit(monkeypatch, search.beam_search_one, "print('beam of', beam)")
    load(run.path).translate(["The cat."], beam=7)
    assert "beam of 7" in capsys.readouterr().out


def test_a_print_that_no_twin_hides_leaves_the_twins_on(tmp_path, capsys):
    class Talking(Luong):
        def encode(self, source, mask):
            print(source.shape)
            return super().encode(source, mask)

    train(tmp_path / "run", Talking, steps=1)
    assert "fused twins on" in capsys.readouterr().err


def test_the_way_from_fit_to_the_loss_is_short_and_never_turns_back(
    tmp_path, monkeypatch
):
    stacks, loss = [], Luong.loss

    def traced(*arguments, **keywords):
        stacks.append([Path(frame.filename) for frame in inspect.stack(0)])
        return loss(*arguments, **keywords)

    monkeypatch.setattr(Luong, "loss", traced)
    train(tmp_path / "run", steps=1)
    [stack] = [s for s in stacks if any(file.name == "loop.py" for file in s)]
    ours = [file for file in stack if file.is_relative_to(ROOT / "train")]
    assert len(ours) + 1 <= 6  # with the loss itself
    assert len(list(groupby(ours))) == len(set(ours))
