"""An iteration's deals, cut into tasks for this machine's cores, or for `--workers` and `--ray`."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tindahan_env.agents.bots.montecarlo import MonteCarlo
from tindahan_env.agents.bots.rule_bots import Coach, Greedy, Heuristic, Random
from tindahan_env.agents.entrants import Lineup
from tindahan_env.agents.neural.agent import FrozenAgent
from tindahan_env.agents.neural.compute import using_threads
from tindahan_env.agents.neural.model import Model
from tindahan_env.agents.neural.rule_ranges import varied_deals
from tindahan_env.agents.protocols import Agent, NeuralAgent
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.setup import Setup
from tindahan_env.support.types import Ints
from tindahan_env.train.cores import TASK_DEALS
from tindahan_env.train.learner import Plan
from tindahan_env.train.selfplay.rollout import Coaching, Experience, collect
from tindahan_env.train.settings import Settings

Arrays = list[NDArray[Any]]


def _can_be_copied(opponent: Agent, setup: Setup) -> bool:
    """Whether a copy on another core would play the same moves. A user's code may keep state, or draw by itself."""
    if isinstance(opponent, NeuralAgent):
        return not opponent.model_for(setup).architecture.is_users
    return type(opponent) in (Random, Greedy, Heuristic, MonteCarlo)


@dataclass(frozen=True)
class Rollout:
    """Some deals, played by this model. The lineup holds the fixed opponents, and `league` those after them."""

    settings: Settings
    setup: Setup
    model: Model
    league: Sequence[Model]
    first_deal: int
    seating: Ints  # [deal, seat]
    barred_rows: int | None  # None without the coach

    def experience(self, opponents: Sequence[Agent]) -> Experience:
        seed, numbers = self.settings.seed, self.first_deal + np.arange(len(self.seating))
        rng = np.random.default_rng([stream(seed, "rollout"), self.first_deal])
        deals = varied_deals(
            self.setup, stream(seed, "training"), numbers, self.model.rule_ranges, bool(opponents), rng
        )
        coaching = None if self.barred_rows is None else Coaching(Coach(seed), self.barred_rows)
        return collect(
            deals, self.model, self.seating, self._others(opponents), coaching, self.settings.gae_lambda, rng
        )

    def _others(self, opponents: Sequence[Agent]) -> list[Agent]:
        """The league samples from its policies, as they did when they were the learner."""
        setup, frozen = self.setup, partial(FrozenAgent, key=stream(self.settings.seed, "league"))
        fixed = (
            frozen(one.model_for(setup), one.name, temperature=one.temperature_for(setup))
            if isinstance(one, NeuralAgent)
            else one
            for one in opponents
        )
        return [*fixed, *(frozen(model, "a snapshot", temperature=1) for model in self.league)]

    def tasks(self) -> list["Rollout"]:
        """Their models are on the CPU, so they play alike here and in a worker."""
        model, *league = (one if one.device.type == "cpu" else copy.copy(one) for one in (self.model, *self.league))
        whole, tasks, start = replace(self, model=model, league=league), [], 0
        for some in np.array_split(self.seating, -(-len(self.seating) // TASK_DEALS)):
            barred = None if self.barred_rows is None else self.barred_rows - start
            tasks.append(replace(whole, first_deal=self.first_deal + start, seating=some, barred_rows=barred))
            start += len(some)
        return tasks

    def run(self, lineup: Lineup) -> Arrays:
        with using_threads(1):
            return [column.numpy() for column in self.experience(lineup.agents)]

    def gathered(self, plan: Plan) -> Experience:
        pieces: Iterable[Iterable[Tensor]]
        if plan.workers:
            pieces = (map(torch.from_numpy, arrays) for _, arrays in plan.workers.in_order(self.tasks()))
        elif plan.cores.take_shares:
            each = plan.cores.map if all(_can_be_copied(one, self.setup) for one in plan.opponents) else map
            pieces = each(partial(Rollout.experience, opponents=plan.opponents), self.tasks())
        else:
            return self.experience(plan.opponents)
        return Experience(*(torch.cat(column).to(self.model.device) for column in zip(*pieces, strict=True)))
