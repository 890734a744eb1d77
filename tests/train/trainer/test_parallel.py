"""Workers and MPI ranks share a batch, and together get the gradient of one."""

import json
import os
import shutil
import sys
import sysconfig

import numpy as np
import pytest
import threadpoolctl

import tinyattn as ta
from support import missing, optional
from support.gpu_models import gradient
from support.runs import (
    as_flags,
    in_new_process,
    program,
    refusal,
    tiny,
    train,
    write_pairs,
)
from tinyattn import nn
from tinyattn.train import load
from tinyattn.train.data.batches import arrays
from tinyattn.train.systems.catalog import MODELS
from tinyattn.train.trainer import checks, machine
from tinyattn.train.trainer.recipe import Recipe
from tinyattn.train.trainer.sharding import Stepper

BATCH = [([4, 5], [6]), ([7], [8, 9, 10, 11]), ([4, 6, 8, 10], [5, 7])]  # 10 targets
# Plain descent, so that the change in the weights is the gradient itself.
DESCENT = {"dropout": 0, "optimizer": "sgd", "lr": 1, "clip": 0, "warmup": 0}


@pytest.mark.parametrize("name", ["luong", "transformer"])
@pytest.mark.parametrize("count", [1, 2, 5])  # whole, uneven and empty shards
def test_workers_give_the_gradient_of_the_whole_batch(name, count):
    model = checks.tiny(MODELS[name], {"dropout": 0.0})
    recipe = Recipe()
    loss = model.loss(*arrays(BATCH), recipe.label_smoothing) / 10
    expected = [loss, *ta.grad(loss, model.parameters())]
    found = gradient(Stepper(model, recipe, count), BATCH)
    for a, b in zip(found, expected, strict=True):
        np.testing.assert_allclose(a, b.numpy(), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 64),
        ({"cpu.max": "max 100000"}, 64),
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "9900000 100000"}, 64),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
    ],
)
def test_cores_respects_affinity_and_quota(tmp_path, monkeypatch, files, expected):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n", "ascii")
    monkeypatch.setattr(machine, "CGROUP", tmp_path)
    monkeypatch.setattr(machine, "thread_limit", lambda: 128)
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert machine.cores() == expected


@pytest.mark.parametrize("variable", ["OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"])
def test_the_users_limit_on_threads_holds(tmp_path, variable):
    """Apple's BLAS is imitated by its variable. The model is taken to be large."""
    script = f"""
import pathlib, threading, threadpoolctl
from support.runs import PAIRS, train
from tinyattn.models import Luong
from tinyattn.train.trainer import machine
machine.is_large, machine.allowed_cores = lambda model: True, lambda: set(range(8))
used, encode = set(), Luong.encode
def counted(self, source, mask):
    blas = threadpoolctl.threadpool_info()[0]["num_threads"]
    blas = 1 if "VECLIB" in {variable!r} else blas  # Apple's would obey by itself
    if len(self.embedding.weight) > 12:  # not the miniature
        used.add(blas if threading.current_thread() is threading.main_thread() else 8)
    return encode(self, source, mask)
Luong.encode = counted
out = pathlib.Path({str(tmp_path)!r}, "run")
run = train(out, steps=1, workers=None, batch_tokens=999)
run.translate([source for source, _ in PAIRS] * 9), run.translate(["The cat."])
print(run.plan.workers, max(used))
"""
    done = in_new_process([sys.executable, "-c", script], **{variable: "1"})
    assert done.stdout.split() == [b"1", b"1"], done.stderr


def test_a_limit_set_by_threadpoolctl_holds():
    with threadpoolctl.threadpool_limits(1):
        assert machine.cores() == 1


def test_default_shards_are_never_too_small_to_pay():
    sizes = [(4096, 2), (4096, 64), (1024, 2), (64, 2), (64, 64)]  # tokens, cores
    for model, expected in [
        (nn.Linear(1, 1), [2, 8, 2, 1, 1]),
        (nn.GRU(1, 1), [2, 4, 1, 1, 1]),
    ]:
        assert [machine.default_workers(model, *size) for size in sizes] == expected


def test_mpiexec_without_mpi4py_says_what_to_install(capsys, monkeypatch):
    monkeypatch.setenv("PMI_SIZE", "2")
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    assert ".[mpi]" in refusal(capsys, "train")


@pytest.fixture
def two_ranks(tmp_path):
    """Trains with mpiexec. Each rank has its own folder, as on two machines."""
    optional("mpi4py")
    beside_python = shutil.which("mpiexec", path=sysconfig.get_path("scripts"))
    mpiexec = beside_python or shutil.which("mpiexec") or missing("mpiexec")
    data = write_pairs(tmp_path / "pairs.tsv")
    for rank in "01":
        (tmp_path / rank).mkdir()

    def run(*words, setup=""):
        start = (
            "import os, signal\nfrom mpi4py import MPI\nrank = MPI.COMM_WORLD.rank\n"
            f"os.chdir(os.path.join({str(tmp_path)!r}, str(rank)))\n"
        )
        words = ["--model", "luong", "--data", data, "--out", "run", *words]
        words += ["--workers", 2, "--batch-tokens", 24, "--json"]
        words += as_flags(tiny("luong", **DESCENT))
        line = program("train", *words, setup=start + setup)
        return in_new_process([mpiexec, "-n", "2", *line])

    return run


def at_step_2(action):
    return (
        "from tinyattn.train.trainer.sharding import Stepper\nreal = Stepper.step\n"
        f"Stepper.step = lambda *a: (a[2] == 2 and {action}, real(*a))[1]"
    )


def test_two_ranks_stop_resume_and_end_with_the_weights_of_one(two_ranks, tmp_path):
    """A batch has two to four pairs, so the four shards are often not all filled."""
    interrupt = at_step_2("signal.raise_signal(signal.SIGINT)")
    stopped = two_ranks("--steps", 5, setup=interrupt)
    assert stopped.returncode and b"Saved at step 2" in stopped.stderr
    done = two_ranks("--resume")
    assert done.returncode == 0 and json.loads(done.stdout)["steps"] == 5
    assert done.stderr.count(b"workers: 4") == 1 and b"from step 2" in done.stderr
    assert not list((tmp_path / "1").iterdir())

    alone = train(tmp_path / "alone", settings=DESCENT, steps=5, batch_tokens=24)
    found = load(tmp_path / "0" / "run").model.state_dict()
    for name, expected in alone.model.state_dict().items():
        np.testing.assert_allclose(found[name], expected, rtol=1e-4, atol=1e-6)


def test_a_rank_that_fails_ends_the_job(two_ranks):
    done = two_ranks("--steps", 5, setup=at_step_2("rank == 1 and 1 / 0"))
    assert done.returncode and b"ZeroDivisionError" in done.stderr
