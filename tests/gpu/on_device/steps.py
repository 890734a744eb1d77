"""A training step suits a GPU, by the emulator's log of all that the device does."""

import functools
import sys

import pytest

from support.gpu_models import MODELS, build, stepper

# 13 words and EOS on each side, which is usual in Multi30k, and some padding.
BATCH = [([4] * 13, [5] * 13), ([6] * 10, [7] * 13), ([8] * 8, [9] * 12)]

# The most kernels and copies in one fused step, besides two for each parameter: one
# to clip its gradient and one to update it.
LAUNCHES = {
    "sutskever": 600,
    "cho": 675,
    "bahdanau": 1325,
    "luong": 1125,
    "luong, local-m": 1775,
    "luong, local-p": 2550,
    "luong, hard": 1525,
    "transformer": 750,
    "lm": 325,
}


@functools.cache
def second_step(name, twins):
    """The first step also fills caches, and on the first use probes the device."""
    from support.emulator.device import log

    steps = stepper(build(name, "cuda"), twins)
    steps.step(BATCH, 1, 0.01)
    log.clear()
    steps.step(BATCH, 2, 0.01)
    return list(log)


@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_a_float32_step_computes_nothing_in_float64(log, name, twins):
    assert {event.name for event in second_step(name, twins) if event.float64} == set()


@pytest.mark.parametrize("twins", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_the_host_waits_only_for_the_norm_and_the_loss(log, name, twins):
    kinds = [event.kind for event in second_step(name, twins)]
    assert kinds.count("download") == kinds.count("wait") == 2


@pytest.mark.parametrize("name", LAUNCHES)
def test_a_step_takes_few_launches(log, name):
    launches = [event for event in second_step(name, True) if event.kind != "wait"]
    assert len(launches) <= LAUNCHES[name] + 2 * len(build(name, "cpu").parameters())


def test_blocks_for_a_cpus_cache_add_no_launches(log, monkeypatch):
    usual = second_step("lm", True)
    for module in ("extras.blocks", "fused.output"):
        monkeypatch.setattr(sys.modules[f"tinyattn.{module}"], "BLOCK", 16)
    assert second_step.__wrapped__("lm", True) == usual
