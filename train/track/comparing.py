"""How a stage is checked: the same call is made on the learner's code and on ours.

Their results must agree, and so must the gradients of every input and weight. If they
do not, the call is also made on copies of our code that each have one common mistake.
If a copy gives the learner's results, its mistake becomes the hint.
"""

import contextlib
import functools
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from tinyattn import Tensor
from tinyattn.nest import Nest, leaves, map_nest

from ..exercises.code import Code, Package
from ..exercises.properties import CUT, Failure, expect, same
from ..exercises.submission import Call, Work, copy_array, note
from .stages import STAGES

Outcome = dict[str, Any]  # each value, under its name in a failure message


class Made:
    """Stands for a layer, such as Made("layers.Linear", 2, 3), with random weights."""

    def __init__(self, name: str, *arguments: Any) -> None:
        self.name, self.arguments = name, arguments

    def __repr__(self) -> str:
        sizes = ", ".join(str(x) for x in self.arguments if isinstance(x, int))
        return f"{self.name.partition('.')[2]}({sizes}), with random weights"

    def build(self, package: Any) -> tuple[Any, dict[str, Any]]:
        """The layer, and its weights by name. Every package gets the same values."""
        layer = attrgetter(self.name)(package)(*self.arguments)
        weights = dict(tensors_in(layer, ""))
        for name, weight in weights.items():
            random = np.random.default_rng(zlib.crc32(name.encode()))
            tenths = random.integers(1, 10, weight.shape) / 10
            weight.data = tenths * random.choice([-1, 1], weight.shape)
        return layer, weights


class Scripted:
    """Stands for a translator. Its logits depend on the source and the whole prefix."""

    def __init__(self, random: np.random.Generator, words: int) -> None:
        self.seed, self.words = int(random.integers(1000)), words

    def __repr__(self) -> str:
        return (
            f"a model of {self.words} words, whose logits are a fixed random function"
        )

    def on(self, package: Any) -> Callable[..., Any]:
        def logits(*read: int) -> np.ndarray:
            random = np.random.default_rng([self.seed, len(read), *read])
            return random.normal(size=self.words)

        def model(source: np.ndarray, previous: np.ndarray) -> tuple[Any, None]:
            rows = [
                [logits(*words, *prefix[: t + 1]) for t in range(len(prefix))]
                for words, prefix in zip(
                    source.tolist(), previous.tolist(), strict=True
                )
            ]
            return package.tensor.Tensor(rows), None

        return model


def tensors_in(thing: Any, name: str) -> Iterator[tuple[str, Any]]:
    if is_tensor(thing):
        yield name, thing
    elif not isinstance(thing, np.ndarray):
        parts = getattr(thing, "__dict__", thing)
        parts = dict(enumerate(parts)) if isinstance(parts, list) else parts
        for key, part in parts.items() if isinstance(parts, dict) else []:
            yield from tensors_in(part, f"{name}.{key}")


def is_tensor(x: Any) -> bool:
    return hasattr(x, "edges") and hasattr(x, "shape")


@functools.cache
def reference(stage: str = "", old: str = "", new: str = "") -> Any:
    """Our package; or ours with one replacement in one stage, which is a mistake."""
    files = {name: each.reference for name, each in STAGES.items()}
    if stage:
        files[stage] = files[stage].replace(old, new)
    return Package(Code(files, lent=list(files)))


@dataclass(frozen=True)
class Comparing:
    """`mistakes` maps a hint to the replacement in our file that makes that mistake."""

    stage: str
    mistakes: Mapping[str, tuple[str, str]]

    def __call__(self, work: Work, name: str, /, **given: Any) -> None:
        """Compare that function. Tensors and each `Made` are built in both packages."""
        self.trial(work, name, functools.partial(self.call, name), **given)

    def trial(
        self, work: Work, name: str, f: Callable[..., Outcome], /, **given: Any
    ) -> None:
        """For anything else: `f(package, **given)` gives what is to be compared."""

        def outcome(package: Any) -> Outcome:
            return f(package, **map_nest(copy_array, given))

        quoted = {key: repr(x) for key, x in given.items() if isinstance(x, str)}
        got = outcome(note(work, Call(name, given | quoted)))
        want = outcome(reference())
        wrong = [key for key in want if not same(got.get(key), want[key])]
        if not wrong:
            return
        what, hint = wrong[0], ""
        if "gradient" in what and all(not np.any(got.get(key, 1)) for key in wrong):
            hint = CUT
        for mistake, change in self.mistakes.items():
            with contextlib.suppress(Exception):
                made = outcome(reference(self.stage, *change))
                if all(same(got.get(key), made[key], nan=True) for key in made):
                    hint = mistake
                    break
        expect(got.get(what), want[what], what, {hint: got.get(what)} if hint else {})

    def call(self, name: str, package: Any, /, **given: Any) -> Outcome:
        inputs: dict[str, Any] = {}  # the tensors whose gradients are compared

        def converted(key: str, x: Any) -> Any:
            if isinstance(x, list):
                return [converted(f"{key}[{i}]", part) for i, part in enumerate(x)]
            if isinstance(x, Made):
                layer, weights = x.build(package)
                inputs.update({key + inner: w for inner, w in weights.items()})
                return layer
            if isinstance(x, Tensor):
                inputs[key] = package.tensor.Tensor(x.numpy())
            return inputs.get(key, x)

        arguments = [converted(key, x) for key, x in given.items()]
        try:
            f = attrgetter(name)(getattr(package, self.stage))
        except AttributeError:
            raise Failure(
                f"The file does not define `{name}`. Keep its names."
            ) from None
        result = f(*arguments)
        outcome = {"the result": values(result)}
        if outputs := [y for y in leaves(result) if is_tensor(y)]:
            self.backward(package, outputs)
        for key, x in inputs.items():
            is_unused = np.ndim(x.grad) == 0 and x.grad == 0
            outcome[f"the gradient of {key}"] = 0 * x.data if is_unused else x.grad
        for key, x in given.items():
            if isinstance(x, Tensor | np.ndarray):
                outcome[f"{key}, after the call,"] = values(inputs.get(key, x))
        return outcome

    def backward(self, package: Any, outputs: list[Any]) -> None:
        """Backpropagate the gradients 1, 2, ..., 7, 1, 2, ... from each output."""

        def edge(y: Any) -> tuple[Any, Any]:
            dy = np.arange(y.data.size).reshape(y.shape) % 7 + 1.0
            return y, lambda _: dy

        loss = package.tensor.Tensor(0.0, *map(edge, outputs))
        # The tensor stage uses our `backward`, so a bug in the learner's does not cost
        # the marks for each op. Theirs has a check of its own.
        engine = reference() if self.stage == "tensor" else package
        engine.tensor.Tensor.backward(loss)


def values(result: Nest) -> Nest:
    if isinstance(result, list | tuple):
        return tuple(values(part) for part in result)
    return result.data if is_tensor(result) else result


def padded(random: Any, B: int, S: int, V: int = 7) -> np.ndarray:
    """Ids (B, S + 1), with EOS after each sentence. The first is the shortest."""
    real = random.mask(B, S)
    ids = np.pad(random.integers(4, V, (B, S)) * real, [(0, 0), (0, 1)])
    ids[np.arange(B), real.sum(axis=1)] = 3
    return ids
