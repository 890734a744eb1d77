"""Every everyday name agrees with NumPy, or with PyTorch where NumPy lacks it."""

import inspect
import operator

import numpy as np
import pytest

import tinyattn as ta
from support import optional
from support.everyday import CASES, DIFFERENTIABLE, RANDOM, drawn, ours, tensors
from tinyattn import Tensor

FROM_PYTORCH = {"gelu", "softplus", "one_hot", "topk"}


def theirs(name):
    """The function that defines the right answer, on NumPy's arrays."""
    if name == "logsumexp":
        return lambda x, **where: np.log(np.exp(x).sum(**where))
    if name not in FROM_PYTORCH:
        return operator.attrgetter(name.replace("Tensor", "ndarray"))(np)
    torch = optional("torch")

    def on_arrays(x, *args, **kwargs):
        f = getattr(torch.nn.functional, name, torch.topk)
        y = f(torch.tensor(x), *args, **kwargs)
        return tuple(z.numpy() for z in y) if name == "topk" else y.numpy()

    return on_arrays


def results(y):
    return y if isinstance(y, tuple) else (y,)


def seeds(name, count):
    return range(count * (8 if name in ("einsum", "linalg.norm", "pad") else 1))


def test_no_name_is_missing_from_the_cases():
    public = {name: x for name, x in vars(ta).items() if not name.startswith("_")}
    public |= {f"linalg.{name}": ours(f"linalg.{name}") for name in ta.linalg.__all__}
    files = "creation shapes elementwise reductions linalg sorting products"
    homes = {f"tinyattn.extras.{file}" for file in files.split()}
    public = {name: inspect.unwrap(x) for name, x in public.items() if callable(x)}
    found = {name for name, x in public.items() if getattr(x, "__module__", 0) in homes}
    assert found == {name for name in [*CASES, *RANDOM] if "Tensor." not in name}

    core = """argmax astype backward broadcast_to detach item max mean min numpy reshape
        retain_grad sum swapaxes to transpose updatable wrap"""  # tested elsewhere
    methods = {name for name in dir(Tensor) if callable(getattr(Tensor, name))}
    others = {name for name in methods - set(core.split()) if name[0] != "_"}
    assert {f"Tensor.{name}" for name in others} <= CASES.keys()


@pytest.mark.parametrize("name", CASES)
def test_values_shapes_and_dtypes_agree(name):
    for seed in seeds(name, 25):
        arrays, apply = drawn(name, seed)
        expected = results(apply(theirs(name), *arrays))
        for dtype, tolerance in (np.float64, 1e-12), (np.float32, 1e-5):
            found = results(apply(ours(name), *tensors(arrays, dtype)))
            for y, right in zip(found, expected, strict=True):
                y, right = y.numpy() if isinstance(y, Tensor) else y, np.asarray(right)
                if right.dtype.kind == "f" and not isinstance(y, list | float):
                    right = right.astype(dtype if arrays else np.float32)
                np.testing.assert_allclose(
                    y, right, tolerance, tolerance, err_msg=f"seed {seed}", strict=True
                )


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_gradients_equal_the_slopes_of_the_reference(name):
    random, step = np.random.default_rng(0), 1e-6
    for seed in seeds(name, 10):
        arrays, apply = drawn(name, seed)
        inputs = tensors(arrays)
        y = results(apply(ours(name), *inputs))[0]
        dy = random.standard_normal(y.shape)
        dxs = ta.grad(y, inputs, dy) if y.requires_grad else map(ta.zeros_like, inputs)
        vs = [random.standard_normal(a.shape) for a in arrays]
        ends = [
            [np.asarray(a + h * v) for a, v in zip(arrays, vs, strict=True)]
            for h in (step, -step)
        ]
        above, below = (results(apply(theirs(name), *end))[0] for end in ends)
        expected = (dy * (above - below)).sum() / (2 * step)
        found = sum((dx.numpy() * v).sum() for dx, v in zip(dxs, vs, strict=True))
        assert found == pytest.approx(expected, rel=1e-6, abs=1e-7), seed


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_gradcheck_passes_to_second_order(name):
    for seed in range(3):
        arrays, apply = drawn(name, seed)

        def f(*inputs, apply=apply):
            return ta.sin(results(apply(ours(name), *inputs))[0])  # sin adds curvature

        report = ta.gradcheck(f, *tensors(arrays), directions=2, order=2)
        assert report, (seed, str(report))


@pytest.mark.parametrize("name", [n for n in DIFFERENTIABLE if n not in FROM_PYTORCH])
def test_integers_give_numpys_values_and_no_float64(name):
    for seed in seeds(name, 4):
        arrays, apply = drawn(name, seed)
        arrays = [np.asarray(np.ceil(3 * a), int) for a in arrays]
        found = apply(ours(name), *map(Tensor, arrays))
        expected = apply(theirs(name), *arrays)
        assert found.dtype == (np.float32 if expected.dtype.kind == "f" else np.int64)
        np.testing.assert_allclose(found.numpy(), expected, 1e-5, 1e-5)
