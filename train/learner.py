"""What a training algorithm is to the run around it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import torch

from tindahan_env.agents.neural.model import Model
from tindahan_env.agents.protocols import Agent
from tindahan_env.core.setup import Setup
from tindahan_env.support.errors import InputError
from tindahan_env.train.cores import Cores
from tindahan_env.train.selfplay.method import Method, RunSoFar
from tindahan_env.train.settings import Settings
from tindahan_env.train.snapshots import Snapshots
from tindahan_env.workers.pool import Workers

Item = TypeVar("Item")


class Diverged(InputError):
    def __init__(self) -> None:
        super().__init__("Training diverged; any earlier checkpoint is kept. Start again with a lower --learning-rate.")


@dataclass(frozen=True)
class Plan:
    """The settings, with what they name checked and loaded."""

    settings: Settings
    setups: list[Setup]
    model: Model
    opponents: list[Agent]
    snapshots: Snapshots
    cores: Cores
    workers: Workers | None = None  # where self-play's deals are played, if not here
    method: Method | None = None

    def learning_rate(self, fraction: float) -> float:
        return self.settings.learning_rate * (1 - 0.98 * fraction)

    def entropy(self, fraction: float) -> float:
        return self.settings.entropy * (1 - 0.9 * fraction)


class Learner(Protocol):
    optimizers: Sequence[torch.optim.Optimizer]

    def play(self, iteration: int, fraction: float) -> int:
        """Gather experience, changing no weight, and say how many decisions. `fraction` of the run is done."""

    def learn(self, run: RunSoFar, share: float = 1.0) -> dict[str, float]:
        """Learn from that experience, or from the `first_share` of its minibatches, and give the figures to log."""

    def measures(self, setup: Setup) -> dict[str, float]:
        """What it adds to an evaluation."""
        return {}


def first_share(minibatches: Iterable[Item], share: float) -> Iterable[Item]:
    """It lets a run stop at an exact step without taking a noisy gradient step on a few decisions."""
    if share == 1:
        return minibatches
    every = list(minibatches)
    return every[: math.ceil(share * len(every))]
