"""An iteration's deals as tasks, for `--workers` and `--ray`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from tindahan_env.agents.bots.rule_bots import Coach
from tindahan_env.agents.entrants import Lineup
from tindahan_env.agents.neural.compute import using_threads
from tindahan_env.agents.neural.model import Architecture, Model
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.support.types import Ints
from tindahan_env.train.selfplay.rollout import Coaching, Experience, collect
from tindahan_env.train.settings import Settings
from tindahan_env.workers.pool import Workers

TASK_DEALS = 256  # for any number of workers, because the size of a batch changes a network's rounding
Arrays = list[NDArray[Any]]


@dataclass(frozen=True)
class Rollout:
    """Some deals, played with these weights. The lineup holds the fixed opponents."""

    settings: Settings
    setup: Setup
    architecture: Architecture
    weights: dict[str, NDArray[Any]]
    first_deal: int
    seating: Ints  # [deal, seat]
    barred_rows: int | None  # None without the coach

    def run(self, lineup: Lineup) -> Arrays:
        settings = self.settings
        model = Model(settings.game, self.architecture)
        model.network.load_state_dict({name: torch.from_numpy(array) for name, array in self.weights.items()})
        deals = Deals.dealt(
            self.setup, stream(settings.seed, "training"), self.first_deal + np.arange(len(self.seating))
        )
        coaching = None if self.barred_rows is None else Coaching(Coach(settings.seed), self.barred_rows)
        rng = np.random.default_rng([stream(settings.seed, "rollout"), self.first_deal])
        with using_threads(1):
            experience = collect(deals, model, self.seating, lineup.agents, coaching, settings.gae_lambda, rng)
        return [column.numpy() for column in experience]


def rollouts(
    settings: Settings, setup: Setup, model: Model, first_deal: int, seating: Ints, barred_rows: int | None
) -> list[Rollout]:
    weights = {name: tensor.cpu().numpy() for name, tensor in model.network.state_dict().items()}
    tasks, start = [], 0
    for some in np.array_split(seating, -(-len(seating) // TASK_DEALS)):
        barred = None if barred_rows is None else barred_rows - start
        tasks.append(Rollout(settings, setup, model.architecture, weights, first_deal + start, some, barred))
        start += len(some)
    return tasks


def gather(workers: Workers, tasks: Sequence[Rollout], device: torch.device) -> Experience:
    pieces = [arrays for _, arrays in workers.in_order(tasks)]
    return Experience(*(torch.from_numpy(np.concatenate(column)).to(device) for column in zip(*pieces, strict=True)))
