"""PyTorch's spellings give on the device what they give with NumPy."""

import pytest

import tinyattn.torch as torch
from support.pytorch_names import CASES, LAYERS, assert_agree, evaluate, names


@pytest.mark.parametrize("code", CASES)
def test_values_and_gradients_equal_numpys(code):
    assert_agree(*(evaluate(code, names(torch, device)) for device in ("cuda", "cpu")))


@pytest.mark.parametrize(("layer", "call"), LAYERS)
def test_a_layer_equals_numpys(layer, call):
    def results(device):
        torch.manual_seed(0)
        scope = names(torch, device)
        scope["f"] = eval(layer, scope).to(torch.device(device))
        return evaluate(call, scope)

    assert_agree(results("cuda"), results("cpu"))


def test_an_optimiser_is_saved_from_the_device_and_goes_on(tmp_path):
    assert torch.cuda.is_available()
    w = torch.ones(2, device="cuda:0", requires_grad=True)
    optimizer = torch.optim.SGD([w], lr=0.5, momentum=0.5)
    for _ in range(2):
        optimizer.zero_grad(set_to_none=False)
        (w / w.size).sum().backward()
        w.grad.mul_(2)
        optimizer.step()
        torch.save(optimizer.state_dict(), tmp_path / "state")
        optimizer.load_state_dict(torch.load(tmp_path / "state"))
    assert w.is_cuda and w.tolist() == [-0.25, -0.25]
