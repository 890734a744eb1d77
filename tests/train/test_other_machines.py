"""What differs on other systems, drives and clusters, imitated on this one."""

import ctypes
import errno
import os
import re
import shutil
import signal
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
from matplotlib import font_manager

from support import ROOT, missing
from support.runs import (
    PAIRS,
    as_flags,
    command,
    environment,
    no_frills,
    program,
    refusal,
    resume,
    tiny,
    train,
    write_pairs,
)
from tinyattn import backend
from tinyattn.debug import cuda
from tinyattn.fused import process
from tinyattn.train import fit, load
from tinyattn.train.pictures import plots
from tinyattn.train.trainer import checks, machine
from tinyattn.train.trainer.cluster import Cluster

# macOS and Windows


def test_a_font_that_cannot_be_added_is_skipped(monkeypatch):
    """As LastResort.otf on macOS."""
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: ["LastResort.otf"])
    broken = mock.Mock(side_effect=TypeError)
    monkeypatch.setattr(font_manager.fontManager, "addfont", broken)
    assert plots.as_typed("猫") and broken.called


def test_training_needs_nothing_that_only_linux_has(tmp_path, monkeypatch):
    for module, name in [(signal, "SIGHUP"), (os, "sched_getaffinity"), (os, "fork")]:
        monkeypatch.delattr(module, name, raising=False)
    monkeypatch.setattr(process.platform, "libc_ver", lambda: ("", ""))
    process.keep_freed_memory()
    assert train(tmp_path / "run", steps=2, workers=None).summary["steps"] == 2


def test_the_docs_give_no_command_that_powershell_lacks():
    activate = r"source \S*activate|\S*Scripts\\activate"
    shell_only = rf"(^ {{4}}|`)({activate}|export |[A-Z_]{{4,}}=\S+ \w)"
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        assert not re.search(shell_only, page.read_text("utf-8"), re.M), page


def test_make_refuses_an_old_python_before_it_makes_anything(tmp_path):
    make = shutil.which("make") or missing("make")
    old = "import sys; sys.version_info = (3, 10); exec(sys.argv[2])"
    (tmp_path / "old.py").write_text(old, "utf-8")
    python = f'PYTHON="{sys.executable}" "{tmp_path / "old.py"}"'
    line = [make, "-C", ROOT, "demo", python, f"VENV={tmp_path.as_posix()}/venv"]
    done = subprocess.run(line, capture_output=True, timeout=120)
    assert done.returncode and b"needs Python 3.11" in done.stderr
    assert not (tmp_path / "venv").exists()


# Drives, terminals and notebooks


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_drive_without_locks_gets_one_folder(tmp_path, monkeypatch, capsys, code):
    fcntl = pytest.importorskip("fcntl", reason="Windows locks in another way")
    monkeypatch.setattr(fcntl, "flock", mock.Mock(side_effect=OSError(code, "No")))
    monkeypatch.chdir(tmp_path)
    with no_frills():
        fit("cho", PAIRS, steps=1, settings=tiny("cho"), evaluate=False)
    assert len(list((tmp_path / "runs").iterdir())) == 1
    assert "Another process" not in capsys.readouterr().err


def test_training_goes_on_when_nobody_reads_its_messages(tmp_path):
    words = ["--data", write_pairs(tmp_path / "a.tsv"), "--out", tmp_path / "run"]
    line = program("train", *words, "--steps", 3, *as_flags(tiny("bahdanau")))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(line, env=environment(), **pipes) as process:
        process.stdout.close()
    assert process.returncode == 0 and load(tmp_path / "run").history[-1]["step"] == 3


def test_a_broken_pipe_during_training_is_no_success(tmp_path, capsys, monkeypatch):
    """As when a user's model prints."""
    monkeypatch.setattr(checks, "tiny", mock.Mock(side_effect=BrokenPipeError))
    words = "--data", write_pairs(tmp_path / "a.tsv"), "--out", tmp_path / "run"
    assert "--resume" in refusal(capsys, "train", *words)


def test_only_a_command_changes_the_allocator(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(process, "sys", mock.Mock(platform="linux"))
    monkeypatch.setattr(process.platform, "libc_ver", lambda: ("glibc", "2"))
    monkeypatch.setattr(process, "ctypes", libc := mock.Mock(spec=ctypes))
    run = train(tmp_path / "run", steps=1)
    load(run.path).translate(["The cat."])
    assert not libc.CDLL.called
    command(capsys, "translate", run.path, "The cat.")
    assert libc.CDLL.return_value.mallopt.called


def test_numpys_numbers_do_what_pythons_do(tmp_path):
    numbers = {"steps": 2, "seed": 3, "batch_tokens": 64, "workers": 1}
    settings = {"width": np.int64(8), "lr": np.float32(0.5), "dropout": np.float16(0.5)}
    a = train(tmp_path / "a", settings={"lr": 0.5, "dropout": 0.5}, **numbers)
    numbers = {key: np.int64(n) for key, n in numbers.items()}
    b = train(tmp_path / "b", settings=settings, **numbers)
    assert load(a.path).plan == load(b.path).plan
    assert train(tmp_path / "c", epochs=np.float32(0.25)).summary["steps"] == 2
    assert b.translate(["The cat."], beam=np.int64(2)) == a.translate(["The cat."], 2)


# The GPU and clusters


def test_on_another_device_the_workers_are_chosen_again(tmp_path, monkeypatch, capsys):
    """The "GPU" here is NumPy under another name."""
    run = train(tmp_path / "run", steps=1, workers=3)
    assert resume(run.path, steps=2).plan.workers == 3
    monkeypatch.setattr(backend, "module_for", lambda device: np)
    monkeypatch.setattr(backend, "move", lambda array, device: array)
    assert resume(run.path, steps=3, device="cuda").plan.workers == 1
    assert resume(run.path, steps=4, workers=2).plan.workers == 2
    train(tmp_path / "new", steps=1, device="cuda")
    assert "ran on the CPU" in capsys.readouterr().err


def test_the_advice_never_adds_a_second_cupy():
    assert "Colab" in cuda.INSTALL
    assert "as on Colab, install nothing" in (ROOT / "docs/gpu.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("bindings", "cores", "warns"),
    [
        ([range(8), range(8)], 4, False),
        ([range(4), range(4, 8)], 4, False),
        ([[0], [1]], 1, True),
    ],
)
def test_ranks_divide_only_the_cores_that_they_share(
    monkeypatch, capsys, bindings, cores, warns
):
    monkeypatch.setattr(os, "cpu_count", lambda: 8)
    monkeypatch.setattr(machine, "quota", lambda: 64)
    monkeypatch.setattr(machine, "thread_limit", lambda: 64)
    monkeypatch.setattr(machine, "allowed_cores", lambda: set(bindings[0]))
    cluster = Cluster()
    cluster.size, cluster.neighbours = 2, [set(x) for x in bindings]
    assert cluster.cores() == cores
    assert ("--bind-to none" in capsys.readouterr().err) == warns


@pytest.mark.parametrize("rank", ["0", "1"])
def test_a_rank_of_slurm_never_trains_as_a_job_of_its_own(monkeypatch, capsys, rank):
    monkeypatch.setenv("PMIX_RANK", rank)
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "2")
    alone = mock.Mock(MPI=mock.Mock(COMM_WORLD=mock.Mock(rank=0, size=1)))
    monkeypatch.setitem(sys.modules, "mpi4py", alone)
    assert "another MPI" in refusal(capsys, "train")
