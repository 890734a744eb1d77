"""Run a program under PyTorch, and again with only its import lines changed."""

import re

import numpy as np

from support import optional

_recorded = []


def same_weights(model):
    """Under PyTorch, note the weights of a module or a list. Under ours, load them."""
    is_list = isinstance(model, list)
    state = dict(enumerate(model)) if is_list else model.state_dict()
    names = list(state) + ([] if is_list else [n for n, _ in model.named_parameters()])
    if isinstance(next(iter(state.values())), optional("torch").Tensor):
        _recorded.append((names, {key: x.numpy().copy() for key, x in state.items()}))
        return model
    theirs, arrays = _recorded.pop(0)
    assert names == theirs
    if is_list:
        for x, array in zip(model, arrays.values(), strict=True):
            x.data = array
    else:
        model.load_state_dict(arrays)
    return model


def ported(source):
    source = re.sub(r"^import torch$", "import torch as torch", source, flags=re.M)
    return re.sub(r"^(import|from) torch\b", r"\1 tinyattn.torch", source, flags=re.M)


def assert_same_losses(source, name="<program>"):
    optional("torch").manual_seed(0)
    optional("torch").set_num_threads(1)  # more only slow down so small a model
    _recorded.clear()
    theirs, ours = {"__name__": "program"}, {"__name__": "program"}
    exec(compile(source, name, "exec"), theirs)
    exec(compile(ported(source), name, "exec"), ours)
    assert ours["torch"].__name__ == "tinyattn.torch" and len(ours["losses"]) > 3
    np.testing.assert_allclose(ours["losses"], theirs["losses"], rtol=1e-4, atol=1e-6)
