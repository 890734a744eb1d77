"""What `fit` hands to a system: the plan, and all that a file cannot hold."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tinyattn.models import Translator

from ..store.plan import Plan
from .cluster import Cluster
from .settings import Build


@dataclass(frozen=True)
class Progress:
    """What a callback is given after each step."""

    step: int
    loss: float  # of this step's batch, per token
    model: Translator = field(repr=False)
    stop: Callable[[], None] = field(repr=False)  # validate, save and end the run


@dataclass(frozen=True)
class Job:
    build: Build
    plan: Plan
    earlier: Plan | None  # the plan of the run that is being resumed
    asked: list[str]  # the arguments of `fit` that were given, and need gradient steps
    device: str
    cluster: Cluster
    optimizer: Callable[[Any], Any] | None
    schedule: Callable[[int, float], float] | None
    callback: Callable[[Progress], object] | None
    folder: Path = Path()  # known once it has been claimed
