"""PyTorch's optimisers, and the base of one that keeps its own `state`."""

from collections import UserDict, defaultdict
from copy import deepcopy
from typing import Any

from ... import optim
from ...extras.names import lacking
from ...optim.extras.groups import Group, OptimizerBase
from ...tensor import Tensor
from ..nn.module import clear_gradients
from . import lr_scheduler


class State(UserDict[str, Any]):
    """One parameter's state. `*=` changes a tensor that is kept here."""

    def __setitem__(self, key: str, x: Any) -> None:
        self.data[key] = x.updatable() if isinstance(x, Tensor) else x


class Optimizer(optim.Optimizer):
    """A subclass writes `step`, from `self.param_groups` and `self.state[p]`."""

    def __init__(self, params: Any, defaults: Group) -> None:
        OptimizerBase.__init__(self, params, defaults, memories=0)
        self.state: dict[Tensor, State] = defaultdict(State)

    def zero_grad(self, set_to_none: bool = True) -> None:
        clear_gradients(self.parameters, set_to_none)

    def state_dict(self) -> dict[str, Any]:
        """A copy. In its groups, each parameter is replaced by its shape."""
        groups = [
            g | {"params": [p.shape for p in g["params"]]} for g in self.param_groups
        ]
        state = [
            (self.steps[p], [*map(Tensor, self.memory_of(p))], dict(self.state[p]))
            for p in self.parameters
        ]
        name = type(self).__name__
        return deepcopy({"of": name, "param_groups": groups, "state": state})

    def load_state_dict(self, state: Any) -> None:
        if outline(state) != outline(self.state_dict()):
            raise ValueError("This state is from another optimiser or another model.")
        for group, saved in zip(self.param_groups, state["param_groups"], strict=True):
            group |= saved | {"params": group["params"]}
        for p, saved in zip(self.parameters, deepcopy(state["state"]), strict=True):
            self.steps[p], memory, own = saved
            self.memory[p] = [x.data for x in memory]
            for key, x in own.items():
                self.state[p][key] = x.to(p.device) if isinstance(x, Tensor) else x


def outline(state: Any) -> tuple[str, list[Any]]:
    return state["of"], [group["params"] for group in state["param_groups"]]


def built_in(ours: Any, **defaults: float) -> Any:
    """Our optimiser, with the methods above. `fused` and `foreach` change no result."""

    def start(self: Any, params: Any, *args: Any, **options: Any) -> None:
        options = {key: options[key] for key in options.keys() - {"fused", "foreach"}}
        ours.__init__(self, params, *args, **(options if args else defaults | options))
        self.state = defaultdict(State)

    return type(ours.__name__, (Optimizer, ours), {"__init__": start})


SGD = built_in(optim.SGD, lr=1e-3)
Adam, AdamW = built_in(optim.Adam), built_in(optim.AdamW)
Adagrad, Adadelta = built_in(optim.Adagrad), built_in(optim.Adadelta)
RMSprop = built_in(optim.RMSprop)

__getattr__ = lacking(__name__)
