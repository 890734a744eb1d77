"""`@pointwise`: one launch, NumPy's numbers, and source that the real NVRTC accepts."""

import re

import numpy as np
import pytest

from support import ROOT
from support.gpu_models import BATCH, build, stepper
from tinyattn import backend
from tinyattn.fused.kernels import pointwise


@pointwise
def example(x, row, total, rate, squash):
    y = x * rate - row
    total += np.exp(y) / np.sqrt(x * x + 1)
    if squash:
        np.tanh(y, out=y)
    return np.maximum(y, 0), y >= row, np.concatenate([y, x, total], axis=1)


def arguments(device, dtype=np.float32):
    x = np.random.default_rng(0).standard_normal((3, 8)).astype(dtype)
    x[0, 0] = np.nan
    x = backend.move(x, device)
    return x[:, ::2], x[1, :4].copy(), x[:, 4:].copy()


@pytest.mark.parametrize("squash", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_results_and_writes_are_numpys(dtype, squash):
    def run(device):
        arrays = arguments(device, dtype)
        return [
            backend.move(a, "cpu") for a in [*example(*arrays, 0.1, squash), *arrays]
        ]

    for found, expected in zip(run("cuda"), run("cpu"), strict=True):
        rounding = 8 * np.finfo(dtype).eps
        np.testing.assert_allclose(found, expected, rounding, rounding, strict=True)


def test_it_takes_one_launch_whatever_the_number(log):
    arrays = arguments("cuda")
    log.clear()
    example(*arrays, 0.1, True)
    example(*arrays, 7, True)
    assert log == [("launch", "tinyattn_example", False)] * 2


@pytest.mark.parametrize(
    "f", [np.sin, np.add.reduce, np.sum, lambda x: x if x >= 0 else -x]
)
def test_what_it_cannot_translate_is_an_error(f):
    with pytest.raises(TypeError, match="@pointwise"):
        pointwise(f)(arguments("cuda")[0])


def test_nvrtc_compiles_every_kernel_for_float32_and_float64(log):
    from cupy.cuda import nvrtc

    from support.emulator import device

    def ptx_of(kernel):
        program = nvrtc.createProgram(kernel.source, kernel.name, [], [])
        nvrtc.compileProgram(program, [*kernel.options, "-ftz=true", "-arch=sm_75"])
        assert nvrtc.getCUBIN(program)
        return nvrtc.getPTX(program)

    source = "".join(p.read_text("utf-8") for p in (ROOT / "tinyattn").rglob("*.py"))
    marked = {f"tinyattn_{f}" for f in re.findall(r"@pointwise\ndef (\w+)", source)}
    for dtype in (np.float32, np.float64):
        log.clear()
        for name in ("bahdanau", "bahdanau, pytorch's gru", "luong", "lm"):
            model = build(name, "cuda")
            for p in model.parameters():
                p.data = p.data.astype(dtype)
            stepper(model).step(BATCH, 1, 0.01)
        used = {(e.name, e.float64) for e in log if e.name.startswith("tinyattn_")}
        assert {name for name, _ in used} == marked

        # CuPy makes a variant for each layout of the arrays. One for each body will do.
        kernels = [k for k in device.kernels if (k.name, k.float64) in used]
        for kernel in {(k.name, k.source.count("\n")): k for k in kernels}.values():
            ptx = ptx_of(kernel)
            assert dtype == np.float64 or b".f64" not in ptx, kernel.name
