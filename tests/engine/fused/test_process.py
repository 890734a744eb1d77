"""What `fused.enabled()` does to the whole process, and who may ask for that."""

import gc
import platform
import subprocess
import sys
import threading

import pytest

from support import ROOT
from tinyattn import fused
from tinyattn.mode import mode


def test_collections_are_rare_until_the_outermost_block_ends():
    usual = gc.get_threshold()
    with fused.enabled(False):
        assert gc.get_threshold() == usual
    with pytest.raises(KeyError), fused.enabled():
        with fused.enabled(), fused.enabled(False):
            assert not mode.fused
        assert mode.fused and gc.get_threshold()[0] > 100_000
        raise KeyError
    assert gc.get_threshold() == usual and not mode.fused


def test_two_threads_may_leave_their_blocks_in_the_order_that_they_entered():
    usual, entered, leave = gc.get_threshold(), threading.Event(), threading.Event()

    def other():
        with fused.enabled():
            entered.set()
            leave.wait(60)

    thread = threading.Thread(target=other)
    thread.start()
    assert entered.wait(60) and not mode.fused
    with fused.enabled():
        leave.set()
        thread.join()
        assert mode.fused and gc.get_threshold()[0] > 100_000
    assert gc.get_threshold() == usual


PROGRAM = """
import numpy as np, psutil, tinyattn as ta
from tinyattn.train import fit, load

def is_kept():
    arrays = [np.ones(2**18) for _ in range(100)]  # 200 MB
    before = psutil.Process().memory_info().rss
    del arrays
    return before - psutil.Process().memory_info().rss < 50e6

pairs = [(f"a {i}", f"b {i}") for i in range(40)]
fit("bahdanau", pairs, out="run", steps=2, settings={"width": 8, "hidden": 8})
load("run").translate(["a 1"])
with ta.fused.enabled(False):
    print(is_kept())
with ta.fused.enabled():
    pass
print(is_kept())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc keeps memory")
def test_memory_is_kept_after_the_line_but_not_after_fit_and_load(tmp_path):
    line = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split()[-2:] == ["False", "True"], done.stderr


def test_in_the_library_only_commands_and_their_own_processes_keep_memory():
    callers = {
        file.relative_to(ROOT).as_posix(): line.strip()
        for folder in ("tinyattn", "models", "train")
        for file in (ROOT / folder).rglob("*.py")
        for line in file.read_text("utf-8").splitlines()
        if ("keep_freed_memory()" in line or "fused.enabled(" in line)
        and not file.is_relative_to(ROOT / "tinyattn/fused")
    }
    assert callers == {
        "train/command.py": "keep_freed_memory()",
        "train/experiments/kit/trials.py": (
            "keep_freed_memory()  # this process is our own"
        ),
    }
